/** One attempt at a provider's endpoint, with every way that it can fail put into words. */

import { Failure, messageOf } from "../../base/diagnostic.ts";
import type { Quantity } from "../../base/quantity.ts";
import { shorten } from "../../base/text.ts";
import type { ModelRequest, Reply, Wire } from "./conversation.ts";
import type { Provider } from "./provider.ts";

const MAX_REPLY_BYTES = 4 * 2 ** 20;

const HINTS: Readonly<Record<number, string>> = {
  401: "Check the API key",
  404: "Check the base URL and the model, which may have been retired. Set model under [provider]",
};

/** A failure that may pass by itself. */
export class Overloaded extends Failure {
  /** `retryAfter` is in milliseconds. */
  constructor(message: string, readonly retryAfter?: number) {
    super("provider", message);
  }
}

export interface Attempt {
  readonly provider: Provider;
  readonly timeout: Quantity;
  readonly mask: (text: string) => string;
  readonly signal: AbortSignal;
}

export async function sendRequest(request: ModelRequest, { provider, timeout, mask, signal }: Attempt): Promise<Reply> {
  const { send }: { send: Wire } =
    await (provider.wire === "anthropic" ? import("./anthropic.ts") : import("./openai.ts"));
  // The libraries' own time-out ends when the headers have come.
  const deadline = AbortSignal.timeout(Math.ceil(timeout.amount));
  const transport = {
    fetch: boundedFetch,
    signal: AbortSignal.any([signal, deadline]),
    timeout: Math.ceil(2 * timeout.amount),
  };
  const { host } = new URL(provider.baseUrl);
  try {
    const reply = await send(provider, request, transport);
    const text = (value: unknown) => {
      if (typeof value !== "string") throw new Error("The reply is malformed");
      return value;
    };
    const calls = reply.calls.map((call) => ({
      call_id: text(call.call_id),
      name: text(call.name),
      arguments: text(call.arguments),
    }));
    return { ...reply, content: text(reply.content), calls };
  } catch (thrown) {
    if (deadline.aborted) {
      throw new Failure(
        "provider",
        `The provider at ${host} did not answer within ${timeout}`,
        "Raise timeout under [provider]",
      );
    }
    const { status, headers } = thrown as { status?: number; headers?: Headers };
    const cause = shorten(mask(messageOf(rootCause(thrown))), 500);
    if (status === undefined) throw new Failure("provider", `The call to the provider at ${host} failed: ${cause}`);
    const message = `The provider at ${host} answered ${cause}`;
    if (status === 429 || status >= 500) throw new Overloaded(message, retryAfter(headers?.get("retry-after")));
    throw new Failure("provider", message, HINTS[status]);
  }
}

function rootCause(thrown: unknown): unknown {
  return thrown instanceof Error && thrown.cause ? rootCause(thrown.cause) : thrown;
}

/** Seconds, or a date. */
function retryAfter(header: string | null | undefined): number | undefined {
  if (!header) return undefined;
  const milliseconds = /^\d+(?:\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(milliseconds) ? undefined : Math.max(0, milliseconds);
}

/** A redirect is not followed, since the key would go with it. */
const boundedFetch: typeof fetch = async (url, init) => {
  const response = await fetch(url, { ...init, redirect: "manual" });
  let bytes = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller): void {
      if ((bytes += chunk.length) <= MAX_REPLY_BYTES) controller.enqueue(chunk);
      else controller.error(new Error(`The reply is larger than ${MAX_REPLY_BYTES / 2 ** 20}MB`));
    },
  });
  return new Response(response.body?.pipeThrough(limit), response);
};
