/** The system's own Chromium, driven by Playwright. */

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import { startSymbi, until } from "./process.ts";

const PROGRAM = Deno.env.get("PATH")!.split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

/** In CI the tests run, and fail without it. */
export const NO_CHROMIUM = !Deno.env.get("CI") && PROGRAM === undefined;

export function launchChromium(): Promise<Browser> {
  if (!PROGRAM) throw new Error("Cannot find chromium on the PATH");
  return chromium.launch({ executablePath: PROGRAM, args: ["--disable-gpu", "--disable-quic"] });
}

/** `symbi ui` in a project. */
export async function uiIn(root: string) {
  const { child, output, ended } = startSymbi(root, ["ui"], { USER: "kim" });
  const links = () => output.stdout.match(/http:\S+(?=\n)/g) ?? [];
  await until(() => links().length > 0 || child.exitCode !== null);
  if (links().length === 0) throw new Error(output.stderr);
  const stop = (signal: Deno.Signal = "SIGTERM") => {
    if (child.exitCode === null && child.signalCode === null) Deno.kill(child.pid!, signal);
    return ended;
  };
  return {
    origin: new URL(links()[0]!).origin,
    output,
    stop,
    /** The one that has not been used. */
    link: () => links().at(-1)!,
    [Symbol.asyncDispose]: async () => void await stop("SIGKILL"),
  };
}
