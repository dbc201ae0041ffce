/** A server that speaks Streamable HTTP. The library has the protocol, and its requests go the way that all ours do. */

import { type JSONRPCMessage, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { createParser } from "eventsource-parser";
import { cite } from "../../../base/text.ts";
import { decodeComplaint, decodeOr, decoderFor } from "../../decoding.ts";
import { openResponse } from "../../network/client.ts";
import type { Variables } from "../../network/proxy.ts";
import { mediaTypeOf } from "../../network/content.ts";
import { type HttpRequest, showUrl } from "../../network/request.ts";
import { readAtMost } from "../../streams.ts";
import { GRACE_MS, Inbox, type Link, MAX_MESSAGE_BYTES, type OnBreak, settlesWithin, tooLong } from "./link.ts";
import { clearFor } from "./server.ts";

const [ACCEPTED, NOT_FOUND, NOT_ALLOWED] = [202, 404, 405];

export class StreamableLink implements Link {
  readonly transport: StreamableHTTPClientTransport;
  readonly #inbox = new Inbox();

  constructor(
    readonly server: Pick<HttpRequest, "url" | "headers"> & { environment: Variables },
    readonly onBreak: OnBreak,
  ) {
    const transport = this.transport = new StreamableHTTPClientTransport(server.url, {
      requestInit: { headers: server.headers },
      fetch: (url, init = {}) => this.#fetch(new URL(url), init),
    });
    const send = transport.send.bind(transport);
    transport.send = (message, options) => this.#sendAndFollow(send, message as JSONRPCMessage, options);
  }

  takeStderr(): string {
    return "";
  }

  async close(): Promise<void> {
    await settlesWithin(GRACE_MS, this.transport.terminateSession());
    await this.transport.close();
  }

  /** A failure to send is the request's own, so this lasts until the answer has come, or no longer can. */
  async #sendAndFollow(send: Transport["send"], ...[message, options]: Parameters<Transport["send"]>): Promise<void> {
    const stream = Promise.withResolvers<void>();
    this.#inbox.noteSent(message);
    await send(message, { ...options, onRequestStreamEnd: stream.resolve });
    if (this.#inbox.awaitsAnswerTo(message)) await stream.promise;
    if (this.#inbox.awaitsAnswerTo(message)) throw new Error("its response ended without an answer");
  }

  async #fetch(url: URL, { method = "GET", body, signal, ...init }: RequestInit): Promise<Response> {
    const headers = Object.fromEntries(new Headers(init.headers));
    // Nothing that a server says unasked is of use. A GET that resumes a response is.
    if (method === "GET" && !headers["last-event-id"]) return new Response(null, { status: NOT_ALLOWED });
    if (url.origin !== this.server.url.origin) throw new Error(`it redirects to ${cite(showUrl(url))}`);
    const request = clearFor(this.server.url, { method, url, headers, body: body as string | undefined });
    const { content, ...head } = await openResponse(request, this.server.environment, signal!);
    if (head.status === NOT_FOUND && headers["mcp-session-id"]) this.onBreak("it has ended the session");
    const type = mediaTypeOf(head.headers["content-type"])?.essence;
    const isOk = head.status >= 200 && head.status < 300;
    if (isOk && type === "text/event-stream") return new Response(ReadableStream.from(this.#events(content)), head);

    const bytes = await readAtMost(content, MAX_MESSAGE_BYTES);
    if (!bytes) throw tooLong();
    const sent: JSONRPCMessage | undefined = request.body && JSON.parse(request.body);
    if (!isOk) return new Response(decodeComplaint(bytes) || null, head);
    if (!sent || !this.#inbox.awaitsAnswerTo(sent)) return new Response(null, head);
    if (head.status === ACCEPTED || type !== "application/json") {
      throw new Error(`it answered ${head.status} with ${type ?? "no content type"}, which is not MCP`);
    }
    const message = this.#inbox.read(decodeOr(bytes, "utf-8", refuseBytes));
    if (this.#inbox.awaitsAnswerTo(sent)) throw new Error("its response holds no answer");
    return Response.json(message, head);
  }

  /** The same events, once their messages have been through the inbox. */
  async *#events(content: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    const lines: string[] = [];
    const parser = createParser({
      onRetry: (milliseconds) => lines.push(`retry: ${milliseconds}\n`),
      onEvent: ({ id, event = "message", data }) => {
        const message = event === "message" && data.trim() && this.#inbox.read(data);
        lines.push(`${id ? `id: ${id}\n` : ""}data: ${message ? JSON.stringify(message) : ""}\n\n`);
        unread = 0;
      },
    });
    const decoder = decoderFor("utf-8");
    let unread = 0;
    for await (const chunk of content) {
      try {
        if ((unread += chunk.length) > MAX_MESSAGE_BYTES) throw tooLong();
        parser.feed(decoder.decode(chunk, { stream: true }));
      } catch (thrown) {
        return this.onBreak(thrown);
      }
      yield new TextEncoder().encode(lines.splice(0).join(""));
    }
  }
}

function refuseBytes(): never {
  throw new Error("it sent bytes that are not UTF-8 text");
}
