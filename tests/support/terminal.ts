/** symbi in a real pseudo-terminal, made by util-linux's `script`, with xterm.js keeping the screen. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import xterm from "@xterm/headless";
import { lacks, symbiArguments, until } from "./process.ts";

export const NO_TERMINAL = lacks("script", /util-linux/);

export const KEYS = { up: "\x1b[A", ctrlC: "\x03", ctrlD: "\x04" };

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
  const { NO_COLOR: _, ...inherited } = Deno.env.toObject();
  const child = spawn("script", ["-qefc", `stty cols 100 rows 200; exec ${words.join(" ")}`, "/dev/null"], {
    cwd,
    env: { ...inherited, TERM: "xterm-256color", SHELL: "/bin/sh", ...env },
  });
  const exited = once(child, "close").then(([status]) => status);
  const display = new xterm.Terminal({ cols: 100, rows: 200, allowProposedApi: true });
  let raw = "";
  child.stdout.setEncoding("utf8").on("data", (text) => display.write(text, () => raw += text));

  const screen = () => {
    const { active } = display.buffer;
    return Array.from({ length: active.length }, (_, row) => active.getLine(row)!.translateToString().trimEnd()).join(
      "\n",
    ).trimEnd();
  };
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
    },
  };
}
