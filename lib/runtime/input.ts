/** Turns input from outside into a call's arguments: a message, a delivery, `--input`, a host's call or typed text. */

import { ARGS, type Procedure, signatureOf, writtenParameters } from "../analysis/bindings.ts";
import { Failure } from "../base/diagnostic.ts";
import { Source } from "../base/source.ts";
import { cite, counted } from "../base/text.ts";
import { readTime } from "../builtins/time.ts";
import { basicTypeOf, showType } from "../eval/annotations.ts";
import type { ArgumentNames } from "../eval/callables.ts";
import type { Definitions } from "../eval/definitions.ts";
import { ScriptMap } from "../eval/map.ts";
import type { Task } from "../eval/tasks/task.ts";
import type { Value } from "../eval/values.ts";
import { lex } from "../syntax/lexer.ts";
import type * as tree from "../syntax/tree.ts";
import { readData, readLiteral } from "./literals.ts";

export interface Arguments {
  readonly args: readonly Value[];
  readonly names?: ArgumentNames;
}

interface Callee {
  readonly procedure: Procedure;
  readonly definitions: Definitions;
  /** It is an agent without a body, whose task is whatever it is given. */
  readonly takesAnything?: boolean;
}

/**
 * - `arguments` were written for this callee, so a stray key is a mistake.
 * - `names` are a host's, which are never a value for a lone parameter.
 * - A `message` may have been written for anyone. It is never taken apart for a lone parameter, and what the callee
 *   has no parameter for is left out.
 */
export type InputForm = "arguments" | "names" | "message";

/** A map gives the arguments by name. Anything else, or a map that is meant as a value, is the first. */
export function bindInput(callee: Callee, input: Value | undefined, form: InputForm): Arguments {
  if (input === undefined) return { args: [] };
  const parameters = writtenParameters(callee.procedure);
  if (parameters.length === 0 && callee.takesAnything) return { args: [input] };
  if (parameters.length === 0 && form === "message") return { args: [] };
  const typed = (value: Value, parameter?: tree.Parameter) => fromText(value, parameter?.type, callee.definitions);
  if (!givesNames(input, parameters, callee, form)) return { args: [typed(input, parameters[0])] };
  const byName = new Map(parameters.map((parameter) => [parameter.name.text, parameter]));
  const names = input.keys().filter((key) => form !== "message" || byName.has(key));
  return { args: names.map((name) => typed(input.get(name)!, byName.get(name))), names };
}

function givesNames(
  input: Value,
  parameters: readonly tree.Parameter[],
  { definitions }: Callee,
  form: InputForm,
): input is ScriptMap {
  if (!(input instanceof ScriptMap)) return false;
  const namesOne = parameters.some(({ name }) => input.has(name.text));
  if (form === "message") return parameters.length > 1 && namesOne;
  if (form === "names" || parameters.length !== 1 || namesOne) return true;
  const [lone] = parameters;
  return (input.size === 0 && lone.fallback !== undefined) || ![undefined, "map"].includes(typeOf(lone, definitions));
}

/** JSON has no way to write a duration, a size or a datetime but as a string. */
export function fromText(value: Value, declared: tree.Type | undefined, definitions: Definitions): Value {
  if (typeof value !== "string") return value;
  const type = typeOf({ type: declared }, definitions);
  if (type === "datetime") return readTime(value);
  return type === "duration" || type === "size" ? readLiteral(value) ?? value : value;
}

/** The text of `:agent execute`: an object, or else words in order. It is data, and none of it is ever evaluated. */
export function* bindText(callee: Callee, text: string): Task<Arguments> {
  const { procedure } = callee;
  const parameters = writtenParameters(procedure);
  const object = parameters.length > 0 && text.startsWith("{") ? yield* readData(text) : undefined;
  const bound = object instanceof ScriptMap ? bindInput(callee, object, "arguments") : yield* bindWords(callee, text);
  const { args, names = args.map(() => undefined) } = bound;
  const getsText = procedure.parameters.length > parameters.length;
  return getsText ? { args: [...args, text], names: [...names, ARGS] } : bound;
}

function* bindWords({ procedure, definitions }: Callee, text: string): Task<Arguments> {
  const parameters = writtenParameters(procedure);
  const args: Value[] = [];
  let rest = text;
  for (const parameter of parameters) {
    if (rest === "") break;
    const type = typeOf(parameter, definitions);
    const takesRest = parameter === parameters.at(-1) && (!parameter.type || type === "string");
    const word = takesRest ? rest : firstWord(rest);
    args.push(yield* readWord(word, parameter, type));
    rest = rest.slice(word.length).trimStart();
  }
  if (rest === "" || (parameters.length === 0 && procedure.kind === "behavior")) return { args };
  const message = `${procedure.name} takes ${counted(parameters.length, "input")}, and ${cite(rest)} is left over`;
  throw new Failure("argument", message, `It is declared as ${signatureOf(procedure).text}`);
}

/** A quoted string or a bracketed value is one word. */
function firstWord(text: string): string {
  if (/^["[{]/.test(text)) {
    const { tokens } = lex(new Source("", text));
    const { end } = tokens[Math.max(0, tokens[0].partner)];
    if (!/\S/.test(text.charAt(end))) return text.slice(0, end);
  }
  return /^\S+/.exec(text)![0];
}

function* readWord(word: string, input: tree.Parameter, type: string | undefined): Task {
  const literal = yield* readData(word);
  if (type === "string") return typeof literal === "string" ? literal : word;
  if (type === "datetime") return readTime(typeof literal === "string" ? literal : word);
  if (literal !== undefined || type === undefined) return literal === undefined ? word : literal;
  const message = `Input ${cite(input.name.text)} must be ${showType(input.type!)}, but is ${cite(word)}`;
  throw new Failure("type", message);
}

export function typeOf(
  { type }: Pick<tree.Parameter, "type">,
  scope: Definitions,
  seen: tree.Type[] = [],
): string | undefined {
  if (!type || seen.includes(type)) return undefined;
  const declared = scope.types.get(type.name.text)?.node;
  if (declared?.kind === "alias") return typeOf(declared, scope, [...seen, type]);
  return declared?.kind === "enum" ? "string" : basicTypeOf(type, scope);
}
