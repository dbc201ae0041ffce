/** symbi in a real pseudo-terminal, made by util-linux's `script`, with xterm.js keeping the screen. */

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import xterm from "@xterm/headless";
import { lacks, symbiArguments, until } from "./process.ts";

export const NO_TERMINAL = lacks("script", /util-linux/);

export const KEYS = {
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  home: "\x1b[H",
  end: "\x1b[F",
  delete: "\x1b[3~",
  pageUp: "\x1b[5~",
  shiftTab: "\x1b[Z",
  f2: "\x1bOQ",
  escape: "\x1b",
  backspace: "\x7F",
  ctrlC: "\x03",
  ctrlD: "\x04",
};

export const ctrl = (letter: string) => String.fromCharCode(letter.toUpperCase().charCodeAt(0) - 64);
export const alt = (key: string) => `\x1b${key}`;
export const pasted = (text: string) => `\x1b[200~${text.replaceAll("\n", "\r")}\x1b[201~`;

export async function openTerminal(
  cwd: string,
  env: Record<string, string> = {},
  permissions?: string[],
  args: string[] = [],
) {
  // Deno draws on a terminal unless it is quiet, and users do not ask it to be.
  const words = [Deno.execPath(), ...symbiArguments(args, permissions)].filter((word) => word !== "--quiet").map((
    word,
  ) => `'${word.replaceAll("'", `'\\''`)}'`);
  const { NO_COLOR: _, VISUAL: __, ...inherited } = Deno.env.toObject();
  const nameFile = Deno.makeTempFileSync();
  const child = spawn("script", [
    "-qefc",
    `tty > '${nameFile}'; stty cols 100 rows 200; exec ${words.join(" ")}`,
    "/dev/null",
  ], {
    cwd,
    env: { ...inherited, TERM: "xterm-256color", SHELL: "/bin/sh", ...env },
  });
  const exited = once(child, "close").then(([status]) => status);
  const display = new xterm.Terminal({ cols: 100, rows: 200, allowProposedApi: true });
  let raw = "";
  child.stdout.setEncoding("utf8").on("data", (text) => display.write(text, () => raw += text));

  display.onData((answer) => child.stdin.writable && child.stdin.write(answer));

  const whole = () => {
    const { active } = display.buffer;
    return Array.from({ length: active.length }, (_, row) => active.getLine(row)!.translateToString().trimEnd()).join(
      "\n",
    ).trimEnd();
  };
  /** Without the names that values are given. */
  const screen = () => whole().replace(/ {2}# _\d+$/gm, "");
  /** Types, and waits until the screen ends in a text or matches a pattern. */
  const type = async (keys: string, expected: string | RegExp) => {
    child.stdin.write(keys);
    await until(
      () => typeof expected === "string" ? screen().endsWith(expected) : expected.test(screen()),
      () => `${expected} in\n${screen()}`,
    );
  };
  if (args.length === 0) await type("", "symbi>");
  return {
    type,
    screen,
    whole,
    /** Types, and waits until the cursor is in a column, on a row that reads so. */
    async move(keys: string, row: string, column: number) {
      child.stdin.write(keys);
      const place = () => {
        const { active } = display.buffer;
        return `${active.cursorX} in ${active.getLine(active.baseY + active.cursorY)!.translateToString().trimEnd()}`;
      };
      await until(() => place() === `${column} in ${row}`, () => `the cursor at ${column} in ${row}, not ${place()}`);
    },
    /** Of the first cell of the last place where some ASCII text stands. */
    styleOf(text: string) {
      const lines = whole().split("\n");
      const row = lines.findLastIndex((line) => line.includes(text));
      const cell = display.buffer.active.getLine(row)!.getCell(lines[row].lastIndexOf(text))!;
      const colour = ["black", "red", "green", "yellow", "blue", "magenta", "cyan"][cell.getFgColor()];
      return [colour, cell.isDim() && "dim", cell.isUnderline() && "underline", cell.isInverse() && "inverse"].filter(
        Boolean,
      ).join(" ");
    },
    resize(columns: number, rows = 200) {
      display.resize(columns, rows);
      execFileSync("stty", ["-F", Deno.readTextFileSync(nameFile).trim(), "cols", `${columns}`, "rows", `${rows}`]);
    },
    raw: () => raw,
    /** Types, and gives the exit status. */
    leave(keys: string) {
      child.stdin.write(keys);
      return exited;
    },
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await exited;
      await new Promise<void>((resolve) => display.write("", resolve));
      display.dispose();
      Deno.removeSync(nameFile);
    },
  };
}
