/** The demo, run in a real pseudo-terminal, cell for cell as xterm.js has it. */

import type { IBufferCell, IBufferLine } from "@xterm/headless";
import { join } from "node:path";
import { symbi } from "../../tests/support/process.ts";
import { scratchProject } from "../../tests/support/project.ts";
import { newDisplay, typeInto } from "../../tests/support/walkthrough.ts";

const COMMANDS = ["symbi run support -i @tickets/2.txt", "symbi run support -i @tickets/3.txt", "symbi runs show"];

const [COLUMNS, CELL_WIDTH, CELL_HEIGHT, MARGIN] = [107, 8.4, 18, 20];
const PALETTE = ["#484f58", "#ff7b72", "#56d364", "#e3b341", "#79c0ff", "#d2a8ff", "#56d4dd", "#e6edf3"];
const FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";

function styleOf(cell: IBufferCell): string {
  const colour = cell.isFgPalette() ? ` fill="${PALETTE[cell.getFgColor() % 8]}"` : "";
  return colour + (cell.isBold() ? ' font-weight="bold"' : "") + (cell.isDim() ? ' opacity=".65"' : "");
}

/** Each word is put at its column, so the picture holds in whichever font the reader has. */
function wordsOf(line: IBufferLine, row: number): string {
  const words: { column: number; text: string; style: string }[] = [];
  for (let column = 0; column < line.length; column++) {
    const cell = line.getCell(column)!;
    const [text, style, last] = [cell.getChars().trim(), styleOf(cell), words.at(-1)];
    if (!text) continue;
    if (last?.style === style && last.column + last.text.length === column) last.text += text;
    else words.push({ column, text, style });
  }
  const spans = words.map(({ column, text, style }) => {
    const escaped = text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
    return `<tspan x="${(MARGIN + column * CELL_WIDTH).toFixed(1)}"${style}>${escaped}</tspan>`;
  });
  return `<text y="${MARGIN + 13 + row * CELL_HEIGHT}">${spans.join("")}</text>`;
}

export async function drawTerminal(folder: string): Promise<void> {
  using project = scratchProject();
  symbi(project.root, ["init", "--demo"]);
  const display = newDisplay(COLUMNS);
  for (const command of COMMANDS) {
    await typeInto(display, project.root, command, ["y"]);
    await new Promise<void>((resolve) => display.write("\r\n", resolve));
  }

  const { active } = display.buffer;
  const rows = Array.from({ length: active.cursorY - 1 }, (_, row) => wordsOf(active.getLine(row)!, row));
  const [width, height] = [Math.ceil(COLUMNS * CELL_WIDTH) + 2 * MARGIN, rows.length * CELL_HEIGHT + 2 * MARGIN];
  const size = `width="${width}" height="${height}"`;
  Deno.writeTextFileSync(
    join(folder, "terminal.svg"),
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="0 0 ${width} ${height}">
<rect ${size} rx="8" fill="#0d1117"/>
<g font-family="${FONTS}" font-size="14" fill="${PALETTE[7]}">
${rows.join("\n")}
</g>
</svg>
`,
  );
}
