/** The envelope of JSON-RPC 2.0: what is a request, and how a reply is written. */

import { isObject } from "../../base/plain_json.ts";

const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const EVALUATION_FAILED = -32000;

/** All its replies are held until the last. */
const LONGEST_BATCH = 100_000;

export class RpcError extends Error {
  constructor(readonly code: number, message: string, readonly data?: unknown) {
    super(message);
  }
}

export type Params = Readonly<Record<string, unknown>> | readonly unknown[];

/** An id is kept as its JSON text, so that it goes back exactly as it came. */
export type Id = string;

export interface Request {
  /** A notification has none. */
  readonly id?: Id;
  readonly method: string;
  readonly params: Params;
}

/** Something that is no request. It is answered, with its id if one can be made out. */
interface Invalid {
  readonly id: Id;
  readonly error: RpcError;
}

export type Message = Request | Invalid;

/** A numeral that a double cannot hold. */
class Numeral {
  constructor(readonly text: string) {}
}

/** An array is a batch. */
export function readLine(line: string): Message | Message[] {
  let parsed: unknown;
  try {
    parsed = /\d{16}/.test(line) ? JSON.parse(line, keepLongIds) : JSON.parse(line);
  } catch {
    return { id: "null", error: new RpcError(PARSE_ERROR, "Parse error") };
  }
  if (Array.isArray(parsed) && parsed.length > LONGEST_BATCH) {
    return { id: "null", error: new RpcError(INVALID_REQUEST, `A batch may have at most ${LONGEST_BATCH} messages`) };
  }
  return Array.isArray(parsed) && parsed.length > 0 ? parsed.map(readMessage) : readMessage(parsed);
}

function keepLongIds(key: string, value: unknown, context?: { source?: string }): unknown {
  return key === "id" && typeof value === "number" && !Number.isSafeInteger(value)
    ? new Numeral(context!.source!)
    : value;
}

export function readId(id: unknown): Id | undefined {
  if (id instanceof Numeral) return id.text;
  return id === null || typeof id === "string" || typeof id === "number" ? JSON.stringify(id) : undefined;
}

function readMessage(message: unknown): Message {
  const invalid = (reason: string, id = "null") => ({
    id,
    error: new RpcError(INVALID_REQUEST, "Invalid Request", reason),
  });
  if (!isObject(message)) return invalid("Expected an object");
  // The Rust reference's clients leave the version out.
  const { jsonrpc = "2.0", id: given, method, params = {} } = message;
  const id = readId(given);
  if (given !== undefined && id === undefined) return invalid('"id" must be a string, a number or null');
  if (jsonrpc !== "2.0") return invalid('"jsonrpc" must be "2.0"', id);
  if (typeof method !== "string") return invalid('"method" must be a string', id);
  if (typeof params !== "object" || params === null) return invalid('"params" must be an object or an array', id);
  return { id, method, params: params as Params };
}

export function writeResult(id: Id, result: unknown): string {
  return `{"jsonrpc":"2.0","result":${JSON.stringify(result)},"id":${id}}`;
}

export function writeError(id: Id, { code, message, data }: RpcError): string {
  return `{"jsonrpc":"2.0","error":${JSON.stringify({ code, message, data })},"id":${id}}`;
}
