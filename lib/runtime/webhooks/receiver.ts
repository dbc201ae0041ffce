/** What becomes of a delivery. It is acknowledged only once it has a place in the queue, and then it is run. */

import type { WebhookSettings } from "../../analysis/blocks.ts";
import { isSecretReference } from "../../analysis/inline_keys.ts";
import { Failure } from "../../base/diagnostic.ts";
import { renderLocation } from "../../base/render.ts";
import { cite, shorten } from "../../base/text.ts";
import { isCompressed, mediaTypeOf } from "../../bridge/network/content.ts";
import { secretValue } from "../../bridge/secrets.ts";
import { readAtMost } from "../../bridge/streams.ts";
import { Seen } from "../../bridge/webhooks/seen.ts";
import { verifySignature } from "../../bridge/webhooks/signatures.ts";
import type { RunContext } from "../../eval/context.ts";
import type { AgentDefinition } from "../../eval/definitions.ts";
import { throwIfErrorValue } from "../../eval/failures.ts";
import { ScriptMap } from "../../eval/map.ts";
import { show } from "../../eval/show.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import { UNTRUSTED } from "../../project/config.ts";
import { argumentsFor, callAgent, requireAvailable } from "../agents.ts";
import type { Runtime } from "../runtime.ts";
import { passesFilter, readPayload } from "./payload.ts";

const MAX_BODY_BYTES = 64 * 1024;
const RUNS_AT_ONCE = 10;
const LONGEST_QUEUE = 100;

export class Receiver {
  #seen?: Seen;
  #accepted = 0;
  #running = 0;
  readonly #waiting = new Set<() => void>();

  constructor(readonly runtime: Runtime, readonly log: (path: string, status: number, outcome: string) => void) {}

  secretOf({ secret }: WebhookSettings): string {
    return isSecretReference(secret) ? secretValue(this.runtime.bridge, secret) : secret;
  }

  /** The sender learns the status, and never the cause of a fault of ours. */
  async receive(request: Request, path: string, hook: WebhookSettings | undefined): Promise<Response> {
    const answer = (status: number, outcome: string, detail = "") => {
      this.log(path, status, outcome + (detail && `: ${detail}`));
      return Response.json({ status: outcome, ...status === 400 && { reason: detail } }, {
        status,
        headers: status === 429 || status === 503 ? { "retry-after": "1" } : {},
      });
    };
    if (!hook) return answer(404, "unknown path");
    if (request.method !== "POST") return answer(405, "not a POST");
    try {
      const body = await readAtMost(request.body, MAX_BODY_BYTES);
      if (!body) return answer(413, "oversized");
      if (isCompressed(request.headers.get("content-encoding"))) return answer(415, "compressed");
      const verdict = verifySignature(hook.provider, this.secretOf(hook), request.headers, body);
      if (verdict !== "genuine") return answer(401, verdict);
      const payload = payloadOf(hook, body, request.headers);
      if (payload instanceof Failure) return answer(400, "unreadable", payload.message);
      if (hook.provider === "slack" && payload instanceof ScriptMap && payload.get("type") === "url_verification") {
        this.log(path, 200, "challenge");
        return new Response(String(payload.get("challenge")));
      }
      const [seen, key] = [this.#seen ??= new Seen(this.runtime.bridge.project), Seen.keyOf(hook.path, body)];
      // A provider tries again until it gets a 2xx.
      if (seen.has(key)) return answer(200, "repeated");
      if (!passesFilter(hook, payload)) return answer(200, "filtered");
      if (this.#accepted >= RUNS_AT_ONCE + LONGEST_QUEUE) return answer(429, "busy");
      const agent = this.agentFor(hook);
      seen.add(key);
      this.deliver(hook, agent, payload);
      return answer(202, "accepted");
    } catch (thrown) {
      return answer(503, "unavailable", asFailure(thrown).message);
    }
  }

  /** Throws if it takes no calls now. */
  agentFor(hook: WebhookSettings): AgentDefinition {
    const agent = this.runtime.definitions.agents.get(hook.agent);
    if (!agent) throw new Failure("agent", `Agent ${cite(hook.agent)} not found`);
    requireAvailable(agent);
    return agent;
  }

  /** Resolves, when its run has ended, to what became of it. */
  deliver(hook: WebhookSettings, agent: AgentDefinition, payload: Value, signal?: AbortSignal): Promise<string> {
    this.#accepted++;
    const { result } = this.runtime.start({
      origin: { kind: "delivery", cooperative: true, signal },
      task: (cx) => this.#run(cx, agent, payload),
    });
    return result.then(
      (shown) => `finished: ${shown}`,
      ({ message, location }: Failure) =>
        `failed: ${shorten(message, 500)}${location ? ` (at ${renderLocation(location)})` : ""}`,
    ).then((outcome) => {
      this.log(hook.path, 0, `${hook.agent} ${outcome}`);
      return `${hook.agent} ${outcome}`;
    });
  }

  *#run(cx: RunContext, agent: AgentDefinition, payload: Value): Task<string> {
    const { runtime } = this;
    cx.run.ledger.see([UNTRUSTED]);
    try {
      using _place = yield* this.#awaitPlace(cx);
      const value = yield* callAgent(runtime, cx, agent, argumentsFor(agent, cx.definitions, payload, "message"), true);
      throwIfErrorValue(value, cx);
      return show(runtime.bridge.maskValue(value, cx), cx, { budget: 200 });
    } finally {
      this.#accepted--;
    }
  }

  /** A place that comes free goes straight to the delivery that has waited longest. */
  *#awaitPlace({ fiber }: RunContext): Task<Disposable> {
    if (this.#running < RUNS_AT_ONCE) this.#running++;
    else {
      yield* fiber.waitFor<void>((settle) => {
        const take = () => settle({ value: undefined });
        this.#waiting.add(take);
        return () => this.#waiting.delete(take);
      });
    }
    return {
      [Symbol.dispose]: () => {
        const [next] = this.#waiting;
        if (this.#waiting.delete(next)) next();
        else this.#running--;
      },
    };
  }
}

/** A failure here is the sender's, who is told of it. */
function payloadOf(hook: WebhookSettings, body: Uint8Array, headers: Headers): Value | Failure {
  try {
    return readPayload(hook, body, mediaTypeOf(headers.get("content-type"))?.params.get("charset") ?? undefined);
  } catch (thrown) {
    if (thrown instanceof Failure) return thrown;
    throw thrown;
  }
}
