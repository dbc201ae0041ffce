/** Keeping a caller's value a value: never the program, its code or one of its options. */

import { basename } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { templateFault, type Word } from "./template.ts";

/** These run the program that they are given. */
const WRAPPER = /^(?:env|sudo|doas|nice|nohup|setsid|stdbuf|time|timeout|xargs)$/;
const WRAPPER_OPERAND = /^(?:-|\d|\w+=)/;

const INTERPRETER = /^(?:(?:ba|da|z|k|c|fi)?sh|python[\d.]*|node|deno|bun|perl|ruby|php|lua[\d.]*|pwsh)$/;
const CODE_FLAG = /^(?:-[a-z]*[cemr][a-z]*|--eval|eval|-Command)$/;

/** Knows the common interpreters only. What any other program makes of a value is its author's to judge. */
export function refuseValueAsCode(words: readonly Word[]): void {
  const [program, ...rest] = words;
  if (!program || program.open) throw templateFault("must name a fixed program");
  const name = basename(program.text);
  if (WRAPPER.test(name)) {
    const wrapped = rest.findIndex(({ text }) => !WRAPPER_OPERAND.test(text));
    if (wrapped >= 0) refuseValueAsCode(rest.slice(wrapped));
  }
  if (!INTERPRETER.test(name)) return;
  // Up to its script, or its code, the words are the interpreter's own.
  let codeIsNext = false;
  for (const { text, open } of rest) {
    if (open) throw templateFault(`would have ${name} run a value as code. Pass the value as a later argument`);
    if (!text.startsWith("-") && (codeIsNext || /[./]/.test(text))) return;
    codeIsNext ||= CODE_FLAG.test(text);
  }
}

/** Only the template's own `--` counts as the end of the options. */
export function refuseValueAsOption(words: readonly Word[], at: number, filled: string): void {
  const { text, names } = words[at];
  const optionsHaveEnded = words.slice(0, at).some(({ text }) => text === "--");
  if (optionsHaveEnded || text.startsWith("-") || !/^-\S/.test(filled)) return;
  const remedy = 'If the program takes "--" to end its options, put that before it in the template';
  throw new Failure("tool", `Argument ${cite(names[0])} would be taken for an option. ${remedy}`);
}
