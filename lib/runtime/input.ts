/** Turns the text of `:agent execute` into a behavior's arguments. The text is data: none of it is ever evaluated. */

import { ARGS, type Procedure, signatureOf, writtenParameters } from "../analysis/bindings.ts";
import { Failure } from "../base/diagnostic.ts";
import { Quantity } from "../base/quantity.ts";
import { Source } from "../base/source.ts";
import { cite, counted } from "../base/text.ts";
import { readTime } from "../builtins/time.ts";
import { basicTypeOf, showType } from "../eval/annotations.ts";
import { negate } from "../eval/arithmetic.ts";
import type { Definitions } from "../eval/definitions.ts";
import { ScriptMap } from "../eval/map.ts";
import { Float, type Value } from "../eval/values.ts";
import { lex } from "../syntax/lexer.ts";
import { parse } from "../syntax/parse.ts";
import * as tree from "../syntax/tree.ts";

export async function readInputs(text: string, behavior: Procedure, scope: Definitions): Promise<Map<string, Value>> {
  const inputs = writtenParameters(behavior);
  const bound = await byName(text, inputs, scope) ?? await inOrder(text, behavior, scope);
  if (behavior.parameters.length > inputs.length) bound.set(ARGS, text);
  return bound;
}

async function byName(
  text: string,
  inputs: readonly tree.Parameter[],
  scope: Definitions,
): Promise<Map<string, Value> | undefined> {
  const object = inputs.length > 0 && text.startsWith("{") ? await readData(text) : undefined;
  if (!(object instanceof ScriptMap)) return undefined;
  // An object that does not name a lone input is meant as its value.
  if (inputs.length === 1 && !object.has(inputs[0].name.text) && acceptsObject(inputs[0], object, scope)) {
    return undefined;
  }
  const bound = new Map(object);
  for (const input of inputs) {
    const value = bound.get(input.name.text);
    // JSON has no way to write these but as strings.
    const isWritten = ["duration", "size", "datetime"].includes(typeOf(input, scope) ?? "");
    if (typeof value === "string" && isWritten) bound.set(input.name.text, await readWord(value, input, scope));
  }
  return bound;
}

function acceptsObject(input: tree.Parameter, object: ScriptMap, scope: Definitions): boolean {
  if (object.size === 0 && input.fallback) return false;
  return [undefined, "map"].includes(typeOf(input, scope));
}

async function inOrder(text: string, behavior: Procedure, scope: Definitions): Promise<Map<string, Value>> {
  const inputs = writtenParameters(behavior);
  const bound = new Map<string, Value>();
  let rest = text;
  for (const input of inputs) {
    if (rest === "") break;
    const takesRest = input === inputs.at(-1) && (!input.type || typeOf(input, scope) === "string");
    const word = takesRest ? rest : firstWord(rest);
    bound.set(input.name.text, await readWord(word, input, scope));
    rest = rest.slice(word.length).trimStart();
  }
  if (rest === "" || (inputs.length === 0 && behavior.kind === "behavior")) return bound;
  const message = `${behavior.name} takes ${counted(inputs.length, "input")}, and ${cite(rest)} is left over`;
  throw new Failure("argument", message, `It is declared as ${signatureOf(behavior).text}`);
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

async function readWord(word: string, input: tree.Parameter, scope: Definitions): Promise<Value> {
  const type = typeOf(input, scope);
  const literal = await readData(word);
  if (type === "string") return typeof literal === "string" ? literal : word;
  if (type === "datetime") return readTime(typeof literal === "string" ? literal : word);
  if (literal !== undefined || type === undefined) return literal === undefined ? word : literal;
  const message = `Input ${cite(input.name.text)} must be ${showType(input.type!)}, but is ${cite(word)}`;
  throw new Failure("type", message);
}

function typeOf(
  { type }: Pick<tree.Parameter, "type">,
  scope: Definitions,
  seen: tree.Type[] = [],
): string | undefined {
  if (!type || seen.includes(type)) return undefined;
  const declared = scope.types.get(type.name.text)?.node;
  if (declared?.kind === "alias") return typeOf(declared, scope, [...seen, type]);
  return basicTypeOf(type, scope);
}

/** JSON, or else a literal of the language. Undefined if the whole text is neither. */
async function readData(text: string): Promise<Value | undefined> {
  if (/^["[{]/.test(text)) {
    const [{ JsonError }, { readJson }] = [await import("../base/json.ts"), await import("../eval/json_read.ts")];
    try {
      return readJson(text);
    } catch (thrown) {
      if (!(thrown instanceof JsonError)) throw thrown;
    }
  }
  const { items: [item], status } = parse(new Source("", text));
  return status === "complete" && item?.start === 0 && item.end === text.length ? constantOf(item) : undefined;
}

function constantOf(node: tree.Item): Value | undefined {
  switch (node.kind) {
    case "literal": {
      const { scalar } = node;
      if (scalar.type === "quantity") return new Quantity(scalar.ticks, scalar.unit);
      return scalar.type === "null" ? null : scalar.type === "number" ? new Float(scalar.value) : scalar.value;
    }
    case "unary": {
      const isNumeral = node.operand.kind === "literal" && /integer|number|quantity/.test(node.operand.scalar.type);
      return node.operator === "-" && isNumeral ? negate(constantOf(node.operand)!) : undefined;
    }
    case "list": {
      const items = node.items.map(constantOf);
      return items.every((item) => item !== undefined) ? items : undefined;
    }
    case "record": {
      const entries = node.entries.map(({ key, value }) => [tree.wordOf(key), constantOf(value)]);
      return entries.flat().includes(undefined) ? undefined : ScriptMap.from(entries as [string, Value][]);
    }
  }
}
