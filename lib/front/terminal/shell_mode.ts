/** The prompt of `symbi shell`. While it takes code, it is the REPL's in all but name. */

import { wrapProse } from "../../base/prose.ts";
import type { Presenter } from "../../session/jobs.ts";
import type { Session } from "../../session/session.ts";
import type { Shell } from "../../session/shell/shell.ts";
import type { Mode } from "./mode.ts";
import type { Output } from "./output.ts";
import { presenterFor } from "./present.ts";
import { replMode } from "./repl_mode.ts";

export function shellMode(session: Session, shell: Shell, stdout: Output): Mode {
  const [code, present] = [replMode(session, stdout), presenterFor(stdout)];
  const isCode = (text: string) => shell.takesCode && !/^\s*\/[a-z]/.test(text);
  const asCommand = (text: string) => /^\s*[/:][a-z]/.test(text) ? text.replace(/[/:]/, ":") : undefined;
  // A terminal would break a reply in the middle of its words.
  const fitted: Presenter<string> = (result, meter) =>
    present(
      result.kind === "report" ? { ...result, value: wrapProse(result.value as string, stdout.width) } : result,
      meter,
    );
  return {
    get prompt(): string {
      return shell.prompt;
    },
    historyFile: "shell_history",
    isComplete: (text, next) => !isCode(text) || code.isComplete(text, next),
    split: (text) => isCode(text) ? code.split(text) : text.trim() === "" ? [] : [text],
    evaluate: (input, options) => shell.evaluate(input, fitted, options),
    highlight: (text) => isCode(text) ? code.highlight(text) : [],
    indent: (before, line) => isCode(before) ? code.indent(before, line) : undefined,
    complete: (before) => shell.complete(before),
    summarize: (before) => code.summarize(asCommand(before) ?? before),
    explain: (before) =>
      isCode(before) ? code.explain(before) : code.explain(asCommand(before) ?? "")?.replace(/^:/, "/"),
    review: async (text, cursor) => isCode(text) ? await code.review(text, cursor) : [],
  };
}
