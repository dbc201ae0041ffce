/** Putting the chunks of a chat completion together, with the fields that no specification has. */

import { isObject } from "../../../base/plain_json.ts";
import { BrokenOff, ProviderError } from "../failures.ts";
import { type Fields, fieldsOf, listOf, parse, textOf, without } from "../json.ts";
import { DONE } from "../transport.ts";

/** These come in pieces. Of any other field, a later value replaces an earlier. */
const PIECEMEAL = /^(?:content|refusal|arguments|text|summary|thinking|reasoning(?:_content|_text)?)$/;

type Growing = Record<string, unknown>;

export async function assemble(events: AsyncIterable<Fields>, hear: (text: string) => void): Promise<Fields> {
  const [body, choice, message] = [growing(), growing(), growing()];
  const calls: Growing[] = [];
  let isDone = false;
  for await (const chunk of events) {
    isDone ||= chunk === DONE;
    const [{ delta, ...others } = {}] = listOf(chunk.choices);
    hear(textIn(fieldsOf(delta).content));
    if (chunk.error) throw new ProviderError(chunk);
    merge(body, without(chunk, "choices"));
    merge(choice, without(others, "logprobs"));
    merge(message, without(fieldsOf(delta), "tool_calls"));
    for (const piece of listOf(fieldsOf(delta).tool_calls)) merge(callFor(piece, calls), piece);
  }
  if (!isDone && !choice.finish_reason) throw new BrokenOff("The reply broke off");
  return { ...body, choices: [{ ...choice, message: { ...message, tool_calls: calls } }] };
}

/** Content is a text, or a list of parts of which some may be thinking. */
export function textIn(content: unknown): string {
  if (!Array.isArray(content)) return textOf(content);
  return partsOf(content).map(({ type = "text", text }) => /^(?:output_)?text$/.test(`${type}`) ? textOf(text) : "")
    .join("");
}

function partsOf(content: unknown): Fields[] {
  return listOf([content].flat().map((part) => part && typeof part === "string" ? { type: "text", text: part } : part));
}

/** Some servers give no index, or the same to every call. Some repeat the name in every piece. */
function callFor({ index, id, function: called }: Fields, calls: Growing[]): Growing {
  const latest = calls.findLast((call) => typeof index !== "number" || call.index === index);
  const [known, added] = [fieldsOf(latest?.function), fieldsOf(called)];
  const isWhole = (given: unknown) => typeof given === "string" ? given.endsWith("}") && isObject(parse(given)) : given;
  const isAnother = known.name && added.name &&
    (id && id !== latest?.id || added.name !== known.name || added.arguments && isWhole(known.arguments));
  if (latest && !isAnother) return latest;
  calls.push(growing());
  return calls.at(-1)!;
}

function merge(whole: Growing, piece: Fields): Growing {
  for (const [name, value] of Object.entries(piece)) {
    const before = whole[name];
    if (value === null || (value === "" && before !== undefined)) continue;
    if (name === "content" && (Array.isArray(value) || Array.isArray(before))) {
      whole[name] = append(Array.isArray(before) ? before : append([], partsOf(before)), partsOf(value));
    } else if (Array.isArray(value)) whole[name] = append(Array.isArray(before) ? before : [], value);
    else if (isObject(value) && name !== "arguments") {
      whole[name] = merge(isObject(before) ? before : growing(), value);
    } else if (typeof before === "string" && typeof value === "string" && PIECEMEAL.test(name)) {
      whole[name] = before + value;
    } else whole[name] = value;
  }
  return whole;
}

/** A block of reasoning comes in fragments, and its signature holds only for the whole. An encrypted one has `data`. */
function append(items: unknown[], pieces: readonly unknown[]): unknown[] {
  for (const piece of pieces) {
    const last = items.at(-1);
    const goesOn = isObject(piece) && isObject(last) && piece.type === last.type && piece.index === last.index &&
      !("data" in piece) && !last.signature &&
      Object.keys(piece).some((name) => PIECEMEAL.test(name) || name === "signature");
    if (goesOn) merge(last, piece);
    else items.push(isObject(piece) ? merge(growing(), piece) : piece);
  }
  return items;
}

/** It has no prototype for a server's field to reach. */
function growing(): Growing {
  return Object.create(null);
}
