/** Speaking MCP to a process of ours. The library's own transport would start it with more variables, and no group. */

// @ts-types="@modelcontextprotocol/sdk/client/index"
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
// @ts-types="@modelcontextprotocol/sdk/shared/stdio"
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
// @ts-types="@modelcontextprotocol/sdk/shared/transport"
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { Buffer } from "node:buffer";
import { Failure, messageOf } from "../../base/diagnostic.ts";
import { VERSION } from "../../project/version.ts";
import { decodeComplaint, decoderFor } from "../decoding.ts";
import { MAX_OUTPUT_BYTES, tooMuchOutput } from "./process.ts";

/** The manifest's time-out ends the process, and so the request. */
const NO_TIMEOUT = { timeout: 2 ** 31 - 1 };

const LAST_WORDS = 500;

export interface McpResult {
  readonly content: readonly { readonly type: string; readonly text?: string }[];
  readonly structured: unknown;
  readonly failed: boolean;
}

export async function callTool(
  child: Deno.ChildProcess,
  name: string,
  args: Record<string, unknown>,
): Promise<McpResult> {
  const writer = child.stdin.getWriter();
  const transport: Transport = {
    start: () => Promise.resolve(),
    send: (message) => writer.write(Buffer.from(serializeMessage(message))),
    close: () => writer.close().catch(() => {}),
  };
  const client = new Client({ name: "symbi", version: VERSION });
  let complaints = Buffer.alloc(0);
  const write = (chunk: Uint8Array) => void (complaints = Buffer.concat([complaints, chunk]).subarray(-LAST_WORDS));
  child.stderr.pipeTo(new WritableStream({ write }));

  async function converse(): Promise<McpResult> {
    await client.connect(transport, NO_TIMEOUT);
    const { content, structuredContent, isError } = await client.callTool(
      { name, arguments: args },
      undefined,
      NO_TIMEOUT,
    );
    return { content: content as McpResult["content"], structured: structuredContent, failed: isError === true };
  }

  try {
    return await Promise.race([converse(), relay(child.stdout, transport)]);
  } catch (thrown) {
    if (thrown instanceof Failure) throw thrown;
    throw new Failure("tool", `The MCP server failed: ${messageOf(thrown)}. ${decodeComplaint(complaints)}`.trim());
  } finally {
    transport.onclose?.();
    await transport.close();
  }
}

async function relay(stdout: ReadableStream<Uint8Array>, transport: Transport): Promise<never> {
  const buffer = new ReadBuffer();
  const decoder = decoderFor("utf-8");
  let bytes = 0;
  for await (const chunk of stdout) {
    if ((bytes += chunk.length) > MAX_OUTPUT_BYTES) throw tooMuchOutput();
    try {
      // The buffer would make U+FFFD of a stray byte.
      decoder.decode(chunk, { stream: true });
    } catch {
      throw new Error("it wrote bytes that are not UTF-8 text");
    }
    buffer.append(Buffer.from(chunk));
    for (let more = true; more;) {
      try {
        const message = buffer.readMessage();
        if (message) transport.onmessage?.(message);
        else more = false;
      } catch {
        // Servers often log to stdout. The line has been taken off the buffer.
      }
    }
  }
  throw new Error("it ended without an answer");
}
