/**
 * The Symbiont agent language as a library: read it, check it, and run it with functions of your own.
 *
 * @example Evaluate some code
 * ```ts
 * import assert from "node:assert/strict";
 * import { Session } from "@symbi/symbi";
 *
 * await using session = await Session.open();
 * await session.evaluate("function greet(value: string) { return upper(value) }");
 * assert.equal((await session.evaluate('greet("hello")')).value, "HELLO");
 * ```
 *
 * @module
 */

export type { DecisionGrounds, PromptMessage, RunEvent, RunEventType } from "./lib/eval/events.ts";
export { SymbiError } from "./lib/front/library/error.ts";
export { Session } from "./lib/front/library/session.ts";
export type { EvaluateOptions, Evaluation, HostFunction, Run, SessionOptions } from "./lib/front/library/session.ts";
export { check, type Declaration, parse, type Parsed, type SourceOptions } from "./lib/front/library/syntax.ts";
export type { DiagnosticRecord, Place } from "./lib/base/record.ts";
