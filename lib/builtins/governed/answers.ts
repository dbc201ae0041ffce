/** Finding the typed answer in a reply. Nothing is guessed: a reply that is not clear is sent back with the reason. */

import { Failure } from "../../base/diagnostic.ts";
import { JsonError } from "../../base/json.ts";
import { cite, counted } from "../../base/text.ts";
import type { Message } from "../../bridge/models/conversation.ts";
import { mismatch, showType } from "../../eval/annotations.ts";
import { equals } from "../../eval/compare.ts";
import type { RunContext } from "../../eval/context.ts";
import { readJson } from "../../eval/json_read.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Value } from "../../eval/values.ts";
import type * as tree from "../../syntax/tree.ts";
import { conformed, jsonSchema, readType, type Schema } from "./returns.ts";

const ATTEMPTS = 3;

/** One that is never closed takes the rest, or else each escaped quote in it would begin the search again. */
const STRING = /"(?:[^"\\]|\\[^])*"?/g;
const STRING_OR_BRACKET = /"(?:[^"\\]|\\[^])*"?|[[\]{}]/g;
const FENCED = /```\w*\s([^]*?)```/g;

/** How JSON begins, and prose in brackets does not. */
const OPENING = /\{(?=\s*["'}]|\s*\w+\s*:)|\[(?=\s*(?:["'[\]{\d-]|true|false|null))/g;

/** Either the value, or what the reply is instead. */
type Reading = { readonly value: Value; readonly found?: undefined } | { readonly found: string };

/** What one call asks for with `returns`. */
export class ExpectedAnswer {
  readonly schema: Schema;
  readonly #type: tree.Type;
  #attempts = 0;

  constructor(returns: Value, cx: RunContext) {
    this.#type = readType(returns);
    this.schema = jsonSchema(this.#type, cx.definitions);
  }

  /** Not every server can hold a model to a schema, and none shows it the schema that it is held to. */
  instruct(system: string | undefined): string {
    const instruction = `Answer with nothing but JSON that meets this schema: ${JSON.stringify(this.schema)}`;
    return [system, instruction].filter(Boolean).join("\n\n");
  }

  /** Gives the value, or the message that asks again. Throws after the last attempt. */
  read(reply: string, cx: RunContext): { readonly value: Value } | { readonly retort: Message } {
    const reading = this.#among(jsonIn(reply, cx), cx);
    if (reading.found === undefined) return reading;
    if (++this.#attempts < ATTEMPTS) {
      const content = `That is ${reading.found}. Answer again, with nothing but JSON that meets the schema.`;
      return { retort: { role: "user", content } };
    }
    const message = `The model gave no ${showType(this.#type)} in ${counted(ATTEMPTS, "attempt")}`;
    throw new Failure("provider", `${message}: its last reply is ${reading.found}`, `It replied ${cite(reply)}`);
  }

  #among(candidates: readonly (Value | JsonError)[], cx: RunContext): Reading {
    const readings = candidates.map((each) =>
      each instanceof JsonError ? { found: `not JSON (${each.reason})` } : this.#fit(each, cx)
    );
    const [first, ...others] = readings.flatMap((reading) => reading.found === undefined ? [reading.value] : []);
    if (first === undefined) return readings.at(-1)!;
    // An answer that is broken may be the one that was meant.
    const isClear = others.every((other) => equals(other, first, cx)) && !(candidates.at(-1) instanceof JsonError);
    return isClear ? { value: first } : { found: "more than one answer" };
  }

  /** As it is, or else inside its one key. */
  #fit(given: Value, cx: RunContext): Reading {
    const direct = this.#check(given, cx);
    if (direct.found === undefined || !(given instanceof ScriptMap) || given.size !== 1 || given.has("error")) {
      return direct;
    }
    const inner = this.#check(given.values()[0], cx);
    return inner.found === undefined ? inner : direct;
  }

  #check(given: Value, cx: RunContext): Reading {
    if (isSchemaOf(this.schema, given)) return { found: "the schema itself, and no answer" };
    const fields = Object.keys(this.schema.properties ?? {});
    const value = conformed(given, this.#type, cx.definitions);
    const found = mismatch(value, this.#type, cx);
    if (found !== undefined) return { found };
    // If all of a struct's fields are optional, any map at all would pass for it.
    const isForeign = given instanceof ScriptMap && given.size > 0 && fields.length > 0 &&
      !fields.some((field) => given.has(field));
    return isForeign ? { found: `a map with none of the fields of ${showType(this.#type)}` } : { value };
  }
}

/** Such a reply repeats the schema's `type`, and has the key that goes with it. */
function isSchemaOf(schema: Schema, given: Value): boolean {
  return given instanceof ScriptMap && given.get("type") === schema.type &&
    ["properties", "items", "additionalProperties"].some((key) =>
      key in schema && given.get(key) instanceof ScriptMap && !Object.hasOwn(schema.properties ?? {}, key)
    );
}

/** The whole reply if it is JSON, and otherwise each piece of it that is, or that begins as JSON does. Never empty. */
export function jsonIn(reply: string, cx: RunContext): (Value | JsonError)[] {
  cx.charge(reply.length);
  const whole = parsed(reply);
  if (!(whole instanceof JsonError)) return [whole];
  const pieces: (Value | JsonError)[] = [];
  const [opening, next] = [new RegExp(OPENING), new RegExp(STRING_OR_BRACKET)];
  for (let start; (start = opening.exec(reply)?.index) !== undefined;) {
    let [depth, end] = [0, reply.length];
    next.lastIndex = start;
    for (let token; (token = next.exec(reply)?.[0]) !== undefined;) {
      depth += token.length > 1 ? 0 : "[{".includes(token) ? 1 : -1;
      if (depth > 0) continue;
      end = next.lastIndex;
      break;
    }
    pieces.push(parsed(reply.slice(start, opening.lastIndex = end)));
  }
  const scalars = Array.from(reply.matchAll(FENCED), ([, text]) => parsed(text))
    .filter((each) => !(each instanceof JsonError || each instanceof ScriptMap || Array.isArray(each)));
  return scalars.length + pieces.length > 0 ? [...scalars, ...pieces] : [whole];
}

/** Models leave line breaks in strings as they are. Nothing else is mended, since that could invent a value. */
function parsed(text: string): Value | JsonError {
  const escaped = text.replace(
    STRING,
    (string) => string.replace(/[\n\r\t]/g, (raw) => JSON.stringify(raw).slice(1, -1)),
  );
  try {
    return readJson(escaped, { relaxed: true });
  } catch (thrown) {
    if (thrown instanceof JsonError) return thrown;
    throw thrown;
  }
}
