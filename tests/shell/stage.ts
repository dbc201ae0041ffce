import { existsSync } from "node:fs";
import { join } from "node:path";
import type { UserInteraction } from "../../lib/eval/context.ts";
import { showResult } from "../../lib/session/result.ts";
import { type Files, scratchSession } from "../support/project.ts";
import { mockProvider, type Scripted } from "../support/provider.ts";

export const fence = (language: string, text: string) => `\`\`\`${language}\n${text}\n\`\`\``;

/** The two replies in which a model proposes some files. */
export const proposing = (files: Record<string, string>): Scripted[] => [
  { calls: Object.entries(files).map(([path, text]) => ["propose_file", { path, text }]) },
  "Here it is.",
];

/** A shell in a project of its own, whose model gives these replies and then repeats the last. */
export async function stage(files: Files = {}, replies: Scripted[] = ["Hello"], config = "") {
  const provider = await mockProvider((_, i) => replies[Math.min(i, replies.length - 1)]);
  const repl = await scratchSession({ ...provider.files(config), ...files });
  const shell = await repl.session.asShell();
  const shown: string[] = [];
  return {
    ...repl,
    shell,
    /** Each change that the user was asked about. */
    shown,
    heard: provider.heard,
    has: (name: string) => existsSync(join(repl.root, name)),
    /** Without `answer` there is no terminal. */
    type(line: string, answer?: () => boolean) {
      const review: UserInteraction["review"] = answer && ((change) => (shown.push(change), Promise.resolve(answer())));
      const user = { progress() {}, waiting: () => ({ [Symbol.dispose]() {} }), review };
      return shell.evaluate(line, showResult, { user });
    },
    async [Symbol.asyncDispose]() {
      await repl[Symbol.asyncDispose]();
      await provider[Symbol.asyncDispose]();
    },
  };
}

export const YES = () => true;
export const NO = () => false;
