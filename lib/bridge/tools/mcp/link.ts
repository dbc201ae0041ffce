/** What both ways of reaching a server share. */

import { type JSONRPCMessage, parseJSONRPCMessage, type Transport } from "@modelcontextprotocol/client";
import { setTimeout } from "node:timers/promises";
import { tryParseJson } from "../../../base/plain_json.ts";
import { cite, showMegabytes } from "../../../base/text.ts";
import { readForeignJson } from "../../../eval/json_read.ts";
import { writeJson } from "../../../eval/json_write.ts";
import type { ScriptMap } from "../../../eval/map.ts";
import { UNMETERED } from "../../../eval/meter.ts";

export const MAX_MESSAGE_BYTES = 10 * 2 ** 20;

/** How long a server has for each step of shutting down. */
export const GRACE_MS = 2000;

const METHOD_NOT_FOUND = -32601;

export interface Link {
  readonly transport: Transport;
  /** Takes the end of what the server has written besides its messages, with secrets masked. */
  takeStderr(): string;
  /** Why a program must not go on with the view of the files that it has, if it must not. */
  outdated?(): string | undefined;
  /** It never fails. */
  close(manner: "politely" | "at once"): Promise<void>;
}

/** Hears why a link is of no more use. A reason completes "The server failed: …". */
export type OnBreak = (reason: unknown) => void;

/** The reason, when the server's program has ended by itself. */
export class Ended extends Error {}

/** The library drops a reply that it cannot read or place, and waits on. It also rounds numbers. So this reads first. */
export class Inbox {
  /** By id, whether it is still to be answered. */
  readonly #asked = new Map<string, boolean>();

  noteSent(message: JSONRPCMessage): void {
    if ("method" in message && "id" in message) this.#asked.set(String(message.id), true);
  }

  awaitsAnswerTo(message: JSONRPCMessage): boolean {
    return "method" in message && "id" in message && this.#asked.get(String(message.id)) === true;
  }

  /** Gives nothing for a message that is harmless and of no use, and throws for one that is malformed. */
  read(text: string): JSONRPCMessage | undefined {
    const malformed = (fault: string) => new Error(`it sent a malformed reply, ${fault}: ${cite(text.trim())}`);
    const given = tryParseJson(text);
    if (given === undefined) throw malformed("which is not JSON");
    if (answersNotification(given)) return undefined;
    const message = attempt(() => parseJSONRPCMessage(given));
    if (message && "method" in message) return message;
    if (given?.error && (given.id ?? null) === null) throw malformed("an error that has no id");
    if (!message) throw malformed("which is not a JSON-RPC 2.0 message");
    if (!this.#asked.has(String(message.id))) throw malformed("whose id is that of no request");
    this.#asked.set(String(message.id), false);
    return withExactNumbers(message, text);
  }
}

/** The JSON text of a result's structured content, as `Inbox` has kept it. */
export function structuredJson(structuredContent: unknown): string | undefined {
  return (structuredContent as { json: string } | undefined)?.json;
}

function withExactNumbers(message: JSONRPCMessage, text: string): JSONRPCMessage {
  if ("result" in message && "structuredContent" in message.result) {
    const exact = ((readForeignJson(text) as ScriptMap).get("result") as ScriptMap).get("structuredContent") ?? null;
    message.result.structuredContent = exact === null ? undefined : { json: writeJson(exact, UNMETERED) };
  }
  if ("error" in message) {
    const digits = (_key: string, value: unknown, context?: { source?: string }) =>
      Number.isInteger(value) && !Number.isSafeInteger(value) ? context!.source : value;
    message.error.data = JSON.parse(text, digits).error.data;
  }
  return message;
}

/** A careless server answers a notification, with nothing or with "no such method". */
function answersNotification(given: { id?: unknown; result?: unknown; error?: { code?: unknown } } | null): boolean {
  if ((given?.id ?? null) !== null) return false;
  return given?.error?.code === METHOD_NOT_FOUND || ["{}", "null"].includes(JSON.stringify(given?.result));
}

function attempt<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

export function tooLong(): Error {
  return new Error(`it sent a message larger than the limit of ${showMegabytes(MAX_MESSAGE_BYTES)}`);
}

/** Whether it settles in time. */
export async function settlesWithin(milliseconds: number, work: Promise<unknown>): Promise<boolean> {
  const timer = new AbortController();
  const settled = work.then(() => true, () => true);
  return await Promise.race([settled, setTimeout(milliseconds, false, timer)]).finally(() => timer.abort());
}
