/** What becomes of a delivery. It is acknowledged only once it has a place in the queue, and then it is run. */

import type { WebhookSettings } from "../../analysis/blocks.ts";
import { Failure } from "../../base/diagnostic.ts";
import { renderLocation } from "../../base/render.ts";
import { cite, shorten } from "../../base/text.ts";
import { isSecretReference, readSecret } from "../../bridge/secrets.ts";
import { readAtMost } from "../../bridge/streams.ts";
import { Seen } from "../../bridge/webhooks/seen.ts";
import { verifySignature } from "../../bridge/webhooks/signatures.ts";
import { asFailure } from "../../eval/failures.ts";
import { ScriptMap } from "../../eval/map.ts";
import { show } from "../../eval/show.ts";
import type { Value } from "../../eval/values.ts";
import type { Engine } from "../../session/engine.ts";
import { inputsFrom, requireAvailable, runAgent } from "../agents.ts";
import { passesFilter, readPayload } from "./payload.ts";

const MAX_BODY_BYTES = 64 * 1024;
const RUNS_AT_ONCE = 10;
const LONGEST_QUEUE = 100;

/** For how long a policy or a secret that has been read is used for deliveries. */
const FRESH_MS = 1000;

export class Receiver {
  #seen?: Seen;
  #accepted = 0;
  #readAt = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(readonly engine: Engine, readonly log: (path: string, status: number, outcome: string) => void) {}

  secretOf({ secret }: WebhookSettings): string {
    const key = isSecretReference(secret) ? readSecret(this.engine.bridge, secret) : secret;
    if (typeof key !== "string") throw new Failure("config", `${secret} is a folder of secrets, not one`);
    return key;
  }

  /** The sender learns the status, and never the cause of a fault of ours. */
  async receive(request: Request, path: string, hook: WebhookSettings | undefined): Promise<Response> {
    const answer = (status: number, outcome: string, detail = "") => {
      this.log(path, status, outcome + (detail && `: ${detail}`));
      return Response.json({ status: outcome }, {
        status,
        headers: status === 429 || status === 503 ? { "retry-after": "1" } : {},
      });
    };
    if (!hook) return answer(404, "unknown path");
    if (request.method !== "POST") return answer(405, "not a POST");
    try {
      const body = await readAtMost(request.body, MAX_BODY_BYTES);
      if (!body) return answer(413, "oversized");
      this.#refresh();
      const verdict = verifySignature(hook.provider, this.secretOf(hook), request.headers, body);
      if (verdict !== "genuine") return answer(401, verdict);
      const payload = readPayload(body);
      if (hook.provider === "slack" && payload instanceof ScriptMap && payload.get("type") === "url_verification") {
        this.log(path, 200, "challenge");
        return new Response(String(payload.get("challenge")));
      }
      const [seen, key] = [this.#seen ??= new Seen(this.engine.bridge.project), Seen.keyOf(hook.path, body)];
      // A provider tries again until it gets a 2xx.
      if (seen.has(key)) return answer(200, "repeated");
      if (!passesFilter(hook, payload)) return answer(200, "filtered");
      if (this.#accepted >= RUNS_AT_ONCE + LONGEST_QUEUE) return answer(429, "busy");
      const run = this.prepare(hook, payload);
      seen.add(key);
      this.engine.bridge.background.add(this.#inTurn(run));
      return answer(202, "accepted");
    } catch (thrown) {
      return answer(503, "unavailable", asFailure(thrown).message);
    }
  }

  /** Throws if the agent takes no calls now. The function that it gives runs it, and gives what it logged. */
  prepare(
    hook: WebhookSettings,
    payload: Value,
    signal: AbortSignal = this.engine.bridge.background.signal,
  ): () => Promise<string> {
    const { engine } = this;
    const { definitions } = engine;
    const agent = definitions.agents.get(hook.agent);
    if (!agent) throw new Failure("agent", `Agent ${cite(hook.agent)} not found`);
    requireAvailable(agent);
    return async () => {
      const cx = engine.invocation({ signal, cooperative: true }, definitions);
      const outcome = await cx.run(runAgent(engine, cx, agent, inputsFrom(agent, payload), { pausable: false }))
        .then((value) => `finished: ${show(engine.bridge.maskValue(value, cx), cx, { budget: 200 })}`)
        .catch((thrown) => {
          const { message, location } = engine.bridge.maskFailure(asFailure(thrown));
          return `failed: ${shorten(message, 500)}${location ? ` (at ${renderLocation(location)})` : ""}`;
        });
      this.log(hook.path, 0, `${hook.agent} ${outcome}`);
      return `${hook.agent} ${outcome}`;
    };
  }

  async #inTurn(run: () => Promise<unknown>): Promise<void> {
    if (this.#accepted++ >= RUNS_AT_ONCE) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    // The answer goes out first.
    await this.engine.machine.nextTurn();
    await run();
    this.#accepted--;
    this.#waiting.shift()?.();
  }

  #refresh(): void {
    if (performance.now() - this.#readAt < FRESH_MS) return;
    this.#readAt = performance.now();
    this.engine.bridge.beginInput();
  }
}
