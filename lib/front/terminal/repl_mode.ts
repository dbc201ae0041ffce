/** The prompt for code and `:commands`. */

import { withHint } from "../../base/diagnostic.ts";
import { askedAbout, codeStart } from "../../session/commands/dispatch.ts";
import type { Session } from "../../session/session.ts";
import { calleeEnd, highlight, indentAfter } from "./code.ts";
import { aroundCommands, inputsIn, isComplete } from "./gather.ts";
import type { Finding, Mode } from "./mode.ts";
import type { Output } from "./output.ts";
import { presenterFor } from "./present.ts";

const PROMPT = "symbi> ";

export function replMode(session: Session, stdout: Output): Required<Omit<Mode, "isOver">> {
  const present = presenterFor(stdout);
  return {
    prompt: PROMPT,
    historyFile: "history",
    isComplete,
    split: inputsIn,
    evaluate: (input, options) => session.evaluate(input, present, options),
    highlight,
    indent: indentAfter,
    complete: (before) => session.complete(before),
    summarize: (before) => session.summarize(before),
    explain: (before) => explain(session, before),
    review: (text, cursor) => review(session, text, cursor),
    pasted: withoutPrompts,
  };
}

/** The signature of the call that is open, or the usage of the command. */
function explain(session: Session, before: string): string | undefined {
  if (codeStart(before) === undefined) {
    const names = [/^\s*\S+ +\S+(?= )/, /^\s*\S+(?= )/].flatMap((pattern) => pattern.exec(before) ?? []);
    const usage = names.map((name) => session.summarize(name)).find(Boolean)?.outline;
    // The choices of a second word are of no help once one has been begun.
    return usage?.includes("|") && /\S +\S/.test(before) ? undefined : usage;
  }
  const end = calleeEnd(before);
  const outline = end === undefined ? undefined : session.summarize(before.slice(0, end))?.outline;
  return outline?.includes("(") ? outline : undefined;
}

async function review(session: Session, text: string, cursor: number): Promise<Finding[]> {
  const offset = codeStart(text);
  if (offset === undefined || askedAbout(text) || aroundCommands(text).length > 1) return [];
  return (await session.review(text.slice(offset))).flatMap(({ severity, code, message, hint, location }) => {
    const [start, end] = [location!.span.start + offset, location!.span.end + offset];
    // A name that is half typed is not wrong yet.
    const isBeingTyped = end === cursor && code === "undefined";
    if (isBeingTyped && session.complete(text.slice(0, end)).candidates.length > 0) return [];
    return { severity, start, end, message: session.mask(withHint({ message, hint })) };
  });
}

/** Of a session that was copied from the screen or the manual, only the inputs are kept. */
function withoutPrompts(text: string): string {
  if (!text.trimStart().startsWith(PROMPT)) return text;
  return Array.from(text.matchAll(/^(?: *symbi>| {3}\.\.\.)(?: (.*))?$/gm), ([, line = ""]) => line).join("\n");
}
