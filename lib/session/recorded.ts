/** An input, as a recording has it. */

import { asFailure } from "../eval/failures.ts";
import { isReplayed, runInput, withoutSecret } from "./commands/dispatch.ts";
import type { Engine } from "./engine.ts";
import { type Result, type RunOptions, showResult } from "./result.ts";

/** Runs an input of a session that is being recorded. */
export async function recorded(engine: Engine, input: string, options: RunOptions): Promise<Result> {
  if (/^\s*(?::record\b|$)/.test(input)) return await runInput(engine, input, options);
  const handler = engine.recorder!;
  const strand = handler.begin(withoutSecret(input));
  const result = runInput(engine, input, isReplayed(input) ? { ...options, handler, strand } : options);
  handler.end(await outputOf(engine, result), await result.then(() => undefined, (thrown) => asFailure(thrown).code));
  return await result;
}

/** In full, and of an error only the message: its place moves whenever a file is edited. */
export function outputOf(engine: Engine, result: Promise<Result>): Promise<string> {
  return result.then(({ kind, value }) => {
    const cx = engine.invocation({});
    return showResult({ kind, value: engine.bridge.maskValue(value, cx) }, cx);
  }).catch((thrown) => `Error: ${asFailure(thrown).message}`);
}
