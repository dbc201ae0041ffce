import { toText } from "../../eval/show.ts";
import { typeName } from "../../eval/values.ts";
import type { Presenter } from "../../session/jobs.ts";
import { showOutput } from "../../session/result.ts";
import type { Session } from "../../session/session.ts";
import { INVALID_PARAMS, type Params, RpcError } from "./protocol.ts";

type Method = (session: Session, params: Params, signal: AbortSignal) => unknown;

/** The guide's form of a result. */
const asValue: Presenter<object> = ({ value, milliseconds }, cx) => (
  { value: toText(value, cx), type: typeName(value), milliseconds }
);

/** The form that the Rust reference's clients expect. */
const asOutput: Presenter<object> = (result, cx) => ({ output: showOutput(result, cx) });

export const METHODS: ReadonlyMap<string, Method> = new Map<string, Method>([
  ["evaluate", evaluate],
  ["execute", (session, params, signal) => session.evaluate(text(params, "command"), asOutput, { signal })],
  ["complete", complete],
]);

function evaluate(session: Session, params: Params, signal: AbortSignal): Promise<object> {
  if (!("code" in params)) return session.evaluate(text(params, "input"), asValue, { signal });
  if ("input" in params) throw invalidParams('Give "input" or "code", not both');
  return session.evaluate(text(params, "code"), asOutput, { signal });
}

function complete(session: Session, params: Params): object {
  const input = text(params, "code" in params ? "code" : "input");
  const cursor = parameter(params, "cursor", 1) ?? input.length;
  if (typeof cursor !== "number" || !Number.isInteger(cursor) || cursor < 0 || cursor > input.length) {
    throw invalidParams('"cursor" must be an offset in the input');
  }
  const { start, candidates } = session.complete(input.slice(0, cursor));
  return { start, completions: candidates };
}

export function parameter(params: Params, name: string, position: number): unknown {
  return Array.isArray(params) ? params[position] : (params as Record<string, unknown>)[name];
}

function text(params: Params, name: string): string {
  const value = parameter(params, name, 0);
  if (typeof value !== "string") throw invalidParams(`"${name}" must be a string`);
  return value;
}

export function invalidParams(reason: string): RpcError {
  return new RpcError(INVALID_PARAMS, "Invalid params", reason);
}
