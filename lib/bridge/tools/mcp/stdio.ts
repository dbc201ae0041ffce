/** A server that is a process of ours. The library's own transport would start it outside any group or sandbox. */

import { type JSONRPCMessage, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { Buffer, isUtf8 } from "node:buffer";
import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../../../base/diagnostic.ts";
import { tryParseJson } from "../../../base/plain_json.ts";
import { cite } from "../../../base/text.ts";
import { decodeComplaint } from "../../decoding.ts";
import { type Launch, signalGroup, withProcess } from "../process.ts";
import type { Prepared } from "../sandbox.ts";
import { Ended, GRACE_MS, Inbox, type Link, MAX_MESSAGE_BYTES, type OnBreak, settlesWithin, tooLong } from "./link.ts";

/** Much more is kept than is shown, so that a secret is whole when it is masked. */
const [KEPT_BYTES, SHOWN_CHARACTERS] = [64 * 1024, 2000];

/** How long after its stdout a process may take to end, for its status to be told. */
const EXIT_MS = 500;

const LINE_FEED = 10;

export class StdioLink implements Link {
  readonly transport: Transport = {
    start: () => Promise.resolve(),
    send: (message) => this.#send(message),
    close: () => Promise.resolve(this.transport.onclose?.()),
  };
  readonly #inbox = new Inbox();
  readonly #killer = new AbortController();
  readonly #started = Promise.withResolvers<{ child: Deno.ChildProcess; stdin: WritableStreamDefaultWriter }>();
  readonly #ended: Promise<void>;
  #program?: Prepared;
  #stderr = Buffer.alloc(0);

  /** `onChange` hears that it may have become outdated. */
  constructor(readonly launch: Launch, readonly onBreak: OnBreak, readonly onChange: () => void) {
    this.#ended = withProcess(launch, this.#killer.signal, (...started) => this.#attend(...started)).catch(onBreak);
  }

  takeStderr(): string {
    const text = this.launch.environment.mask(stripVTControlCharacters(decodeComplaint(this.#stderr))).trim();
    this.#stderr = Buffer.alloc(0);
    return text.length > SHOWN_CHARACTERS ? `…${text.slice(-SHOWN_CHARACTERS).toWellFormed()}` : text;
  }

  outdated(): string | undefined {
    try {
      const path = this.#program?.view.unguarded();
      return path && `it was stopped, to keep it from the protected ${cite(path)}, which is new or was replaced`;
    } catch (thrown) {
      return `it was stopped, as the project's protected files could not be found. ${messageOf(thrown)}`;
    }
  }

  /** As the protocol asks: the end of its input, then SIGTERM, and only then SIGKILL. */
  async close(manner: "politely" | "at once"): Promise<void> {
    const started = manner === "politely" && await Promise.race([this.#started.promise, this.#ended]);
    if (started) {
      started.stdin.close().catch(() => {});
      if (!await settlesWithin(GRACE_MS, this.#ended)) signalGroup(started.child, this.#program!.politeSignal);
      await settlesWithin(GRACE_MS, this.#ended);
    }
    this.#killer.abort();
    await this.#ended;
  }

  async #send(message: JSONRPCMessage): Promise<void> {
    const { stdin } = await this.#started.promise;
    this.#inbox.noteSent(message);
    // A broken pipe says less than the end of the process will.
    await stdin.write(Buffer.from(serializeMessage(message))).catch(() => {});
  }

  async #attend(child: Deno.ChildProcess, program: Prepared): Promise<void> {
    this.#program = program;
    using _changes = program.view.onChange(this.onChange);
    const stdin = child.stdin.getWriter();
    this.#started.resolve({ child, stdin });
    const { signal } = this.#killer;
    const write = (chunk: Uint8Array) => this.#keep(chunk);
    const stderrEnded = child.stderr.pipeTo(new WritableStream({ write }), { signal }).catch(() => {});
    // What the program has left running would keep its pipes open.
    const exit = child.status.finally(() => signalGroup(child));
    try {
      await child.stdout.pipeTo(linesTo((line) => this.#hear(line)), { signal });
      const hasEnded = await settlesWithin(EXIT_MS, Promise.all([exit, stderrEnded]));
      this.onBreak(hasEnded ? new Ended(`it ended with ${describe(await exit)}`) : "it closed its stdout");
      await exit;
    } finally {
      stdin.abort().catch(() => {});
    }
  }

  #hear(line: Buffer): void {
    const text = line.toString();
    if (/^Content-Length: \d+\s*$/i.test(text)) {
      throw new Error(`it sent ${cite(text)}, where MCP has a message a line`);
    }
    // Servers often log to stdout.
    if (!isMeantAsMessage(text)) return this.#keep(Buffer.concat([line, Buffer.of(LINE_FEED)]));
    if (!isUtf8(line)) throw new Error("it wrote bytes that are not UTF-8 text");
    const message = this.#inbox.read(text);
    if (message) this.transport.onmessage?.(message);
  }

  #keep(bytes: Uint8Array): void {
    this.#stderr = Buffer.concat([this.#stderr, bytes]).subarray(-KEPT_BYTES);
  }
}

function isMeantAsMessage(line: string): boolean {
  const json = tryParseJson(line);
  if (json === undefined) return /^\s*(?:\[?\{.*)?["']jsonrpc["']|^\s*\{\s*["'](?:id|result|error)["']/s.test(line);
  const [first] = [json].flat();
  const has = (key: string) => typeof first === "object" && first !== null && key in first;
  return has("jsonrpc") || (has("id") && (has("result") || has("error")));
}

function linesTo(hear: (line: Buffer) => void): WritableStream<Uint8Array> {
  let [parts, length]: [Uint8Array[], number] = [[], 0];
  function add(part: Uint8Array): void {
    if ((length += part.length) > MAX_MESSAGE_BYTES) throw tooLong();
    parts.push(part);
  }
  function flush(): void {
    if (length > 0) hear(Buffer.concat(parts));
    [parts, length] = [[], 0];
  }
  return new WritableStream({
    write(chunk): void {
      let start = 0;
      for (let end; (end = chunk.indexOf(LINE_FEED, start)) >= 0; start = end + 1) {
        add(chunk.subarray(start, end));
        flush();
      }
      add(chunk.subarray(start));
    },
    close: flush,
  });
}

function describe({ code, signal }: Deno.CommandStatus): string {
  return signal ?? `the status ${code}`;
}
