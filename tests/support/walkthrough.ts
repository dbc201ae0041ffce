/** Following a page as its reader would: each command is typed into a shell in a real pseudo-terminal. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
import xterm, { type Terminal } from "@xterm/headless";
import { symbiArguments } from "./process.ts";

/** These pages promise that no network is needed. */
const PERMISSIONS = ["--allow-read=.", "--allow-write=.", "--allow-env", "--allow-run"];

const QUESTION = "[y/N] ";
const ID = /\b[\da-f]{8}\b(?:(?:-[\da-f]{4}){3}-[\da-f]{12})?/g;

export function newDisplay(cols: number): Terminal {
  return new xterm.Terminal({ cols, rows: 200, allowProposedApi: true });
}

/** Shows a prompt and the command, and then runs it. Each question gets the next of the answers. */
export async function typeInto(display: Terminal, cwd: string, command: string, answers: string[] = []): Promise<void> {
  const show = (text: string) => new Promise<void>((resolve) => display.write(text, resolve));
  await show(`\x1b[2m$\x1b[0m \x1b[1m${command}\x1b[0m\r\n`);
  const words = [Deno.execPath(), ...symbiArguments([], PERMISSIONS)].map((word) => `'${word}'`).join(" ");
  const script = `stty cols ${display.cols} rows ${display.rows}; symbi() { ${words} "$@"; }\n${command}`;
  const needed = Object.entries(Deno.env.toObject()).filter(([name]) => /^(?:PATH|HOME|DENO_|XDG_|NPM_)/i.test(name));
  const env = { ...Object.fromEntries(needed), TERM: "xterm-256color", SHELL: "/bin/sh", USER: "kim" };
  const child = spawn("script", ["-qefc", script, "/dev/null"], { cwd, env, timeout: 120_000 });
  const [closed, left] = [once(child, "close"), [...answers]];
  for await (const text of child.stdout.setEncoding("utf8")) {
    await show(text);
    if (linesOf(display).at(-1)?.endsWith(QUESTION.trim())) child.stdin.write(`${left.shift() ?? ""}\r`);
  }
  child.stdin.end();
  await closed;
}

function linesOf({ buffer: { active } }: Terminal): string[] {
  const rows = Array.from({ length: active.length }, (_, row) => active.getLine(row)!);
  const text = rows.map((row) => `${row.isWrapped ? "" : "\n"}${row.translateToString()}`).join("");
  return text.trim().split("\n").map((line) => line.trimEnd());
}

/** Without what differs from one run to the next, and without the padding that depends on it. */
function steady(text: string): string {
  return text.replace(/\b[\da-f]{64}\b/g, "<hash>").replace(ID, "<id>")
    .replace(/\d{4}-\d\d-\d\d[ T][\d:.]+Z?/g, "<time>").replace(/\b[\d.]+m?s\b/g, "<duration>")
    .replace(/ +/g, " ").trim();
}

/** In a page, `…` stands for more of a line, and a line of `...` for any number of lines. */
function patternOf(shown: string): RegExp {
  const lines = steady(shown).split("\n").map((line) =>
    line === "..." ? "(?:.*\n)*" : `${line.split("…").map(RegExp.escape).join(".*")}\n`
  );
  return new RegExp(`^${lines.join("")}$`);
}

/**
 * Runs the page's `sh-session` blocks in order. A block with a `title` is a file to save, and one with `from` quotes a
 * file that is there.
 */
export async function follow(page: string, root: string): Promise<void> {
  /** From each id in the page to the one that was printed in its place. */
  const ids = new Map<string, string>();
  for (const [, kind, role, name, text] of page.matchAll(/^```([\w-]+)(?: (title|from)="(.+)")?\n([^]*?)^```/gm)) {
    const path = join(root, name ?? "");
    if (role === "from") assert(Deno.readTextFileSync(path).includes(text), `${name} does not have:\n${text}`);
    if (role === "title") {
      Deno.mkdirSync(dirname(path), { recursive: true });
      Deno.writeTextFileSync(path, text);
    }
    if (kind !== "sh-session") continue;
    for (const shown of text.split(/^(?=\$ )/m)) {
      const typed = shown.split("\n")[0].slice(2);
      const command = typed.replace(ID, (id) => ids.get(id) ?? id);
      const answers = shown.split(QUESTION).slice(1).map((rest) => rest.split("\n")[0]);
      const display = newDisplay(200);
      await typeInto(display, root, command, answers);
      const seen = linesOf(display).join("\n");
      display.dispose();
      assert(patternOf(shown).test(`${steady(seen)}\n`), `The page has:\n${shown}\nThe terminal has:\n${seen}`);
      const printed = seen.match(ID) ?? [];
      shown.match(ID)?.forEach((id, i) => ids.getOrInsert(id, printed[i]));
    }
  }
}
