import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { processMachine } from "../../lib/bridge/machine.ts";
import { openProject } from "../../lib/project/project.ts";
import type { RunOptions } from "../../lib/runtime/spec.ts";
import { showResult } from "../../lib/session/result.ts";
import { Session } from "../../lib/session/session.ts";
import { CHECKOUT } from "./process.ts";

export type Files = Record<string, string | Uint8Array>;

/** The checkout's `examples/`, for a project to hold a copy of. What running one has left behind is no part of it. */
export const EXAMPLES: Files = Object.fromEntries(
  readdirSync(`${CHECKOUT}examples`, { recursive: true, encoding: "utf8" }).map((path) => `examples/${path}`)
    .filter((path) => !/\/(?:\.symbiont|results)\//.test(path) && Deno.statSync(CHECKOUT + path).isFile)
    .map((path) => [path, Deno.readFileSync(CHECKOUT + path)]),
);

/** A project folder that is removed afterwards. Its parent is scratch too, for what must lie outside the root. */
export function scratchProject(files: Files = {}) {
  const outside = Deno.realPathSync(Deno.makeTempDirSync());
  const root = join(outside, "project");
  const write = (name: string, content: string | Uint8Array) => {
    Deno.mkdirSync(dirname(join(root, name)), { recursive: true });
    Deno.writeFileSync(join(root, name), typeof content === "string" ? new TextEncoder().encode(content) : content);
  };
  Deno.mkdirSync(root);
  for (const [name, content] of Object.entries(files)) write(name, content);
  return {
    root,
    outside,
    write,
    read: (name: string) => Deno.readTextFileSync(join(root, name)),
    link: (name: string, target: string) => Deno.symlinkSync(target, join(root, name)),
    [Symbol.dispose]: () => Deno.removeSync(outside, { recursive: true }),
  };
}

/** A session in this process, in a folder that the caller owns. */
export async function sessionIn(root: string) {
  const stderr: string[] = [];
  const project = await openProject(root);
  const session = new Session({ project, machine: processMachine(), writeLine: (line) => stderr.push(line) });
  return {
    session,
    stderr,
    /** What the prompt shows. */
    run: (input: string, options?: RunOptions) => session.evaluate(input, showResult, options),
    [Symbol.asyncDispose]: () => session.close(),
  };
}

/** A session in this process, in a project of its own. */
export async function scratchSession(files?: Files) {
  const project = scratchProject(files);
  const repl = await sessionIn(project.root);
  return {
    ...project,
    ...repl,
    async [Symbol.asyncDispose]() {
      await repl[Symbol.asyncDispose]();
      project[Symbol.dispose]();
    },
  };
}

/** The options of an input that someone watches, and the text that is streamed to them, piece by piece. */
export function watching() {
  const streamed: string[] = [];
  const user: RunOptions["user"] = {
    progress() {},
    waiting: () => ({ [Symbol.dispose]() {} }),
    watch: ({ type, detail }) => type === "TextStreamed" && streamed.push(detail),
  };
  return { streamed, options: { user } };
}
