/**
 * A session with one server, opened by the first call. A server that is lost takes its state with it, so some call is
 * always told of that before another starts the server again.
 */

import {
  Client,
  type ContentBlock,
  ProtocolError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Tool,
} from "@modelcontextprotocol/client";
import { addAbortListener } from "node:events";
import { setTimeout } from "node:timers/promises";
import { Failure, messageOf } from "../../../base/diagnostic.ts";
import { cite, shorten } from "../../../base/text.ts";
import type { Connection } from "../../../eval/connections.ts";
import { VERSION } from "../../../project/version.ts";
import { Ended, type Link, type OnBreak, structuredJson } from "./link.ts";
import type { Address } from "./server.ts";
import { StdioLink } from "./stdio.ts";

/** The caller's signal carries the time-out. */
const NO_TIMEOUT = { timeout: 2 ** 31 - 1 };

/** A process's stderr is another pipe than its reply, and may come just after it. */
const STDERR_LAG_MS = 50;

const LONGEST_DETAIL = 2000;

interface Call {
  readonly name: string;
  readonly args: Record<string, unknown>;
  /** As it has just been listed, if it has. */
  readonly definition?: Tool;
  readonly isReadOnly: boolean;
}

export interface CallResult {
  readonly content: readonly ContentBlock[];
  /** JSON. */
  readonly structured?: string;
  readonly failed: boolean;
  /** Of a call that failed. */
  readonly stderr: string;
}

export class McpSession implements Connection {
  #peer?: Peer;

  /** Each call brings the address, so that a server that it starts is in that call's sandbox. */
  listTools(address: Address, signal: AbortSignal): Promise<Tool[]> {
    return this.#use(address, signal, listAll);
  }

  callTool(address: Address, { name, args, definition, isReadOnly }: Call, signal: AbortSignal): Promise<CallResult> {
    return this.#use(address, signal, async (client, options, peer) => {
      // From 2026 on, a tool's schema may ask for some of its arguments in headers.
      const listed = definition ??
        (client.getProtocolEra() === "modern" ? await listAll(client, options) : []).find((tool) => tool.name === name);
      // The library would compile the server's schema to JavaScript. `[output.schema]` is the operator's to give.
      const toolDefinition = { name, inputSchema: listed?.inputSchema ?? { type: "object" as const } };
      // A server may ignore a cancellation. Only its end makes sure that a tool has stopped writing.
      using _stop = isReadOnly || !("launch" in address)
        ? undefined
        : addAbortListener(signal, () => peer.break("it was stopped, when a call to it was cut off"));
      const result = await client.callTool({ name, arguments: args }, { ...options, toolDefinition });
      const failed = result.isError === true;
      const stderr = failed ? await peer.lastWords() : "";
      if (!failed && peer.users === 1) peer.forgetWords();
      return { content: result.content, structured: structuredJson(result.structuredContent), failed, stderr };
    });
  }

  async close(): Promise<void> {
    await this.#peer?.close("politely");
  }

  async #use<T>(address: Address, signal: AbortSignal, work: Work<T>): Promise<T> {
    const peer = this.#peer ??= new Peer(address);
    peer.review();
    const wasLost = peer.broken.aborted || peer.outdated !== undefined;
    const stop = AbortSignal.any([signal, peer.broken]);
    peer.users++;
    try {
      if (peer.outdated) throw new Error(peer.outdated);
      const client = await unless(stop, peer.client);
      return await unless(stop, work(client, { ...NO_TIMEOUT, signal: stop }, peer));
    } catch (thrown) {
      if (!peer.isReady && peer.users === 1) peer.break(thrown);
      if ((wasLost || peer.broken.aborted) && this.#peer === peer) this.#peer = undefined;
      const stderr = signal.aborted || (wasLost && peer.outdated) ? "" : await peer.lastWords();
      if (peer.broken.aborted) await peer.close("at once");
      signal.throwIfAborted();
      throw failureOf(address, peer.broken.aborted ? peer.broken.reason : thrown, stderr, wasLost);
    } finally {
      peer.users--;
      peer.endIfOutdated();
    }
  }
}

type Work<T> = (client: Client, options: RequestOptions, peer: Peer) => Promise<T>;

function failureOf(address: Address, cause: unknown, stderr: string, wasLost: boolean): Failure {
  const loss = wasLost ? ". Its session is lost, and the next call starts another" : "";
  const words = explain(cause) + loss + (stderr && `. Its stderr: ${stderr}`);
  const hint = "launch" in address && address.launch.sandbox.failed(cause instanceof Ended ? undefined : words);
  const message = `The MCP server ${cite(address.name)} failed: ${words}${hint ? `\n${hint}` : ""}`;
  return new Failure("tool", address.environment.mask(message));
}

/** One life of a server's process, or one session of a remote server. */
class Peer {
  readonly client: Promise<Client>;
  users = 0;
  isReady = false;
  /** Why it is to take no more calls. Those under way may finish. */
  outdated?: string;
  readonly #breaker = new AbortController();
  #link?: Link;
  #closed?: Promise<void>;
  #lastWords?: Promise<string>;

  /**
   * The handshake of 2025 comes first, since many a server ends or falls silent if anything else does. One that refuses
   * it is asked for the protocol of 2026.
   */
  constructor(readonly address: Address) {
    this.client = this.#connect("legacy").catch((thrown) => {
      const isRefusal = thrown instanceof ProtocolError || (thrown instanceof SdkHttpError && thrown.status === 400);
      if (isRefusal) return this.#connect("auto");
      throw thrown;
    });
    this.client.then(() => this.isReady = true, (thrown) => this.break(thrown));
  }

  get broken(): AbortSignal {
    return this.#breaker.signal;
  }

  review(): void {
    if (this.broken.aborted) return;
    this.outdated ??= this.#link?.outdated?.();
    this.endIfOutdated();
  }

  endIfOutdated(): void {
    if (this.outdated && this.users === 0) this.break(this.outdated);
  }

  break(reason: unknown): void {
    this.#breaker.abort(reason);
    this.close("at once");
  }

  close(manner: "politely" | "at once"): Promise<void> {
    this.#breaker.abort("its session was closed");
    return this.#closed ??= Promise.resolve(this.#link?.close(manner)).then(() => this.#link?.transport.close());
  }

  /** Calls that fail together are told the same. */
  lastWords(): Promise<string> {
    return this.#lastWords ??= setTimeout(STDERR_LAG_MS).then(() => {
      this.#lastWords = undefined;
      return this.#link?.takeStderr() ?? "";
    });
  }

  /** What went with a call that succeeded explains no later failure. */
  forgetWords(): void {
    this.#link?.takeStderr();
  }

  async #connect(mode: "legacy" | "auto"): Promise<Client> {
    const refused = this.#link;
    this.#link = undefined;
    await refused?.close("at once");
    const open = await opener(this.address, () => this.review());
    this.broken.throwIfAborted();
    const link: Link = this.#link = open((reason) => this.#link === link && this.break(reason));
    const client = new Client({ name: "symbi", version: VERSION }, { versionNegotiation: { mode } });
    await client.connect(link.transport, NO_TIMEOUT);
    return client;
  }
}

/** A project that has only processes does not load the HTTP client. */
async function opener(address: Address, onChange: () => void): Promise<(onBreak: OnBreak) => Link> {
  if ("launch" in address) return (onBreak) => new StdioLink(address.launch, onBreak, onChange);
  const { StreamableLink } = await import("./streamable.ts");
  return (onBreak) => new StreamableLink(address, onBreak);
}

async function listAll(client: Client, options: RequestOptions): Promise<Tool[]> {
  // Otherwise the library would say so on our stdout.
  if (!client.getServerCapabilities()?.tools) return [];
  return (await client.listTools(undefined, { ...options, cacheMode: "bypass" })).tools;
}

async function unless<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  const { promise, reject } = Promise.withResolvers<never>();
  using _listener = addAbortListener(signal, () => reject(signal.reason));
  const value = await Promise.race([promise, work]);
  signal.throwIfAborted();
  return value;
}

/** Completes "The server failed: …". */
function explain(thrown: unknown): string {
  const brief = (text: string) => shorten(text.trim().replace(/\.$/, ""), LONGEST_DETAIL);
  if (thrown instanceof ProtocolError) {
    const data = thrown.data === undefined ? "" : `. Its data: ${brief(JSON.stringify(thrown.data))}`;
    return `${brief(thrown.message)} (error ${thrown.code})${data}`;
  }
  if (thrown instanceof SdkHttpError) {
    const { status, data: { text } } = thrown;
    const advice = status === 401 ? ". Give it an Authorization in its headers" : "";
    const words = status < 400 ? thrown.message : String(text ?? "");
    return `it answered ${status}${words.trim() && `: ${brief(words)}`}${advice}`;
  }
  const isMalformed = thrown instanceof SdkError && thrown.code === SdkErrorCode.InvalidResult;
  return isMalformed ? `it sent a malformed reply. ${brief(thrown.message.replace(/\s+/g, " "))}` : messageOf(thrown);
}
