/** A model's turns, on their way in and back out. They stay whole, but for what would get a request refused. */

import { isObject } from "../../base/plain_json.ts";
import { canonicalJson, sha256 } from "../journal/canonical.ts";
import type { ToolCall } from "../journal/events.ts";
import { EARLIER_REASONING } from "./concessions.ts";
import type { Message, ModelRequest, Turn } from "./conversation.ts";
import { fieldsOf, listOf, parse, stringify, textOf, without } from "./json.ts";
import type { Outgoing, Wire, WireReply } from "./wires/wire.ts";

/** One model at one address, on one wire. */
export interface Endpoint {
  readonly wire: Wire;
  readonly identity: string;
}

/** `content` is the answer that has been read out of `reply`. `isAfresh` says that earlier reasoning was refused. */
export function incoming(
  reply: WireReply,
  { content, isAfresh }: { content: string; isAfresh: boolean },
  { conversation, options: { tools = [] } }: ModelRequest,
  endpoint: Endpoint,
): Turn & { readonly calls: ToolCall[] } {
  const offered = new Map(tools.map(({ name }) => [possibleName(name), name]));
  const unique = uniqueIds(conversation);
  const calls = reply.calls.map(({ id, name, arguments: given }) => ({
    call_id: unique(typeof id === "string" ? id : ""),
    name: offered.get(textOf(name)) ?? textOf(name),
    arguments: argumentsOf(given),
  }));
  const { parts } = reply;
  const plain = { content, calls: calls.map(mended) };
  const addsNothing =
    canonicalJson(endpoint.wire.turn(plain)) === canonicalJson(endpoint.wire.turn({ ...plain, parts }));
  if (addsNothing && !isAfresh) return { content, calls };
  return { content, calls, native: { seal: sealOf(endpoint, content), parts, ...isAfresh && { afresh: true } } };
}

/** `refused` has the fields of a turn that the server sends, but will not take back. */
export function outgoing(
  conversation: readonly Message[],
  endpoint: Endpoint,
  refused: ReadonlySet<string>,
): Outgoing[] {
  const natives = conversation.map((message) => {
    const native = fieldsOf(message.role === "assistant" && message.native);
    return native.seal && native.seal === sealOf(endpoint, message.content) ? native : undefined;
  });
  // A turn that was made without the reasoning before it must be sent back without it too.
  const first = refused.has(EARLIER_REASONING) ? Infinity : natives.findLastIndex((native) => native?.afresh);
  return conversation.map((message, i) => {
    if (message.role !== "assistant") return message;
    const { role, content, calls = [] } = message;
    const parts = i >= first && natives[i] ? listOf(natives[i].parts) : undefined;
    return { role, content, calls: calls.map(mended), parts: parts?.map((part) => without(part, ...refused)) };
  });
}

/** The hash keeps it apart from every other name. */
export function possibleName(name: string): string {
  return /^[\w-]{1,64}$/.test(name) ? name : `${name.replace(/[^\w-]/g, "_").slice(0, 55)}_${sha256(name).slice(0, 8)}`;
}

/** Native parts go only to the model that gave them, and only with the text that they came with. */
function sealOf({ identity }: Endpoint, content: string): string {
  return sha256(`${identity}\n${content}`).slice(0, 32);
}

function argumentsOf(given: unknown): string {
  const text = typeof given === "string" ? given : JSON.stringify(given ?? null);
  return /^\s*(?:null\s*)?$/.test(text) ? "{}" : text;
}

/** Arguments that are no JSON object become one, so that the model can still see what it wrote. */
function mended({ call_id, name, arguments: given }: ToolCall): ToolCall {
  const parsed = parse(given);
  const sound = !isObject(parsed) ? { invalid_arguments: given } : /\\ud[89a-f]/i.test(given) ? parsed : undefined;
  return { call_id, name: possibleName(name), arguments: sound ? stringify(sound) : given };
}

/** Gives each call its own id, or else one of nine letters and digits, which is all that Mistral takes. */
function uniqueIds(conversation: readonly Message[]): (id: string) => string {
  const earlier = conversation.flatMap((message) => message.role === "assistant" ? message.calls ?? [] : []);
  const taken = new Set(["", ...earlier.map(({ call_id }) => call_id)]);
  return (id) => {
    for (let n = taken.size; taken.has(id); n++) id = `call${String(n).padStart(5, "0")}`;
    taken.add(id);
    return id;
  };
}
