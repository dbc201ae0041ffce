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
import { MAX_OUTPUT_BYTES, tooMuchOutput } from "./process.ts";

/** The manifest's time-out ends the process, and so the request. */
const NO_TIMEOUT = { timeout: 2 ** 31 - 1 };

const LAST_WORDS = 500;

export async function callTool(
  child: Deno.ChildProcess,
  name: string,
  args: Record<string, unknown>,
): Promise<{ content: unknown; failed: boolean }> {
  const writer = child.stdin.getWriter();
  const transport: Transport = {
    start: () => Promise.resolve(),
    send: (message) => writer.write(Buffer.from(serializeMessage(message))),
    close: () => writer.close().catch(() => {}),
  };
  const client = new Client({ name: "symbi", version: VERSION });
  let complaints = "";
  child.stderr.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (complaints = (complaints + text).slice(-LAST_WORDS)) }));

  async function converse(): Promise<{ content: unknown; failed: boolean }> {
    await client.connect(transport, NO_TIMEOUT);
    const { content, isError } = await client.callTool({ name, arguments: args }, undefined, NO_TIMEOUT);
    return { content, failed: isError === true };
  }

  try {
    return await Promise.race([converse(), relay(child.stdout, transport)]);
  } catch (thrown) {
    if (thrown instanceof Failure) throw thrown;
    throw new Failure("tool", `The MCP server failed: ${messageOf(thrown)}. ${complaints}`.trim());
  } finally {
    transport.onclose?.();
    await transport.close();
  }
}

async function relay(stdout: ReadableStream<Uint8Array>, transport: Transport): Promise<never> {
  const buffer = new ReadBuffer();
  let bytes = 0;
  for await (const chunk of stdout) {
    if ((bytes += chunk.length) > MAX_OUTPUT_BYTES) throw tooMuchOutput();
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
