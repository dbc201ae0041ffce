import { displayWidth } from "./style.ts";

/**
 * A printable text with its long lines broken between words. What is broken off stands under the line's last column or
 * its list mark. Code between fences is left as it is, so that it can be copied.
 */
export function wrapProse(text: string, width: number): string {
  let isCode = false;
  return text.split("\n").map((line) => {
    if (/^\s*```/.test(line)) isCode = !isCode;
    return isCode || displayWidth(line) <= width ? line : wrapLine(line, width);
  }).join("\n");
}

function wrapLine(line: string, width: number): string {
  const [lead] = /^(?:.* {2}(?=\S)| *(?:[-*]|\d+\.) )?/.exec(line.slice(0, width / 2))!;
  return wrapAfter(lead, line.slice(lead.length), width);
}

/** `lead` begins the first row, and the others are indented as far. */
export function wrapAfter(lead: string, text: string, width: number): string {
  const margin = displayWidth(lead);
  const rows = [lead];
  let used = margin;
  for (const [, gap, word] of text.trimEnd().matchAll(/( *)([^ ]+)/g)) {
    const cells = displayWidth(word);
    // A word that fits on no row, as a sentence of Japanese may be, is left to the terminal.
    const breaks = used > margin && used + gap.length + cells > width && margin + cells <= width;
    if (breaks) rows.push(" ".repeat(margin) + word);
    else rows[rows.length - 1] += gap + word;
    used = breaks ? margin + cells : (used + gap.length + cells - 1) % width + 1;
  }
  return rows.join("\n");
}
