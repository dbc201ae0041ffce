/** What becomes of a request. A delivery is acknowledged only once an inbox has it. */

import type { WebhookSettings } from "../../analysis/blocks.ts";
import { isSecretReference } from "../../analysis/inline_keys.ts";
import { Failure } from "../../base/diagnostic.ts";
import { isCompressed, mediaTypeOf } from "../../bridge/network/content.ts";
import { secretValue } from "../../bridge/secrets.ts";
import type { Repeat } from "../../bridge/store/store.ts";
import { Bodies } from "../../bridge/webhooks/bodies.ts";
import { fingerprintOf, openDeliveries } from "../../bridge/webhooks/seen.ts";
import { signingKey, verifySignature } from "../../bridge/webhooks/signatures.ts";
import type { AgentDefinition } from "../../eval/definitions.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { requireAvailable } from "../agents.ts";
import type { Runtime } from "../runtime.ts";
import { agentNamed, type Content } from "./delivery.ts";
import type { Inbox } from "./inbox.ts";
import { logLine, runName } from "./log.ts";
import { readPayload, wantsEvent, wantsPayload } from "./payload.ts";
import { CONVENTIONS, type Envelope } from "./providers.ts";

const RELABELLED = "This body came before under another delivery id or event. Only the body is signed, so this " +
  "cannot be told from a replay, and it is not run. A new event needs a body of its own";

interface Answer {
  readonly status: number;
  readonly outcome: string;
  /** The sender is told this. */
  readonly reason?: string;
  /** Only the log is. */
  readonly detail?: string;
  /** In place of the usual one. */
  readonly response?: Response;
}

interface Opened extends Envelope, Content {
  /** By what the filter asks of its payload. */
  readonly isWanted: boolean;
}

export class Receiver {
  constructor(
    readonly runtime: Runtime,
    readonly inbox: Inbox,
    readonly log: (path: string, line: string) => void,
    readonly bodies: Bodies = new Bodies(runtime.bridge.project),
  ) {}

  keyOf({ provider, secret }: WebhookSettings): Uint8Array {
    return signingKey(provider, isSecretReference(secret) ? secretValue(this.runtime.bridge, secret) : secret);
  }

  /** Throws if it takes no calls now. */
  agentFor(hook: WebhookSettings): AgentDefinition {
    const agent = agentNamed(this.runtime.definitions, hook.agent);
    requireAvailable(agent);
    return agent;
  }

  /** The sender never learns the cause of a fault of ours. The signal gives up on a body that is still arriving. */
  async receive(
    request: Request,
    path: string,
    hook: WebhookSettings | undefined,
    signal: AbortSignal,
  ): Promise<Response> {
    const answer = await this.#answer(request, hook, signal)
      .catch((thrown): Answer => ({ status: 503, outcome: "unavailable", detail: asFailure(thrown).message }));
    const { outcome, reason, detail = reason } = answer;
    const isEmpty = answer.status < 300 && CONVENTIONS[hook!.provider].wantsEmpty200;
    const status = isEmpty ? 200 : answer.status;
    this.log(path, logLine(path, `${status} ${outcome}${detail ? `: ${detail}` : ""}`));
    const headers: HeadersInit = status === 429 || status === 503 ? { "retry-after": "1" } : {};
    return answer.response ??
      (isEmpty ? new Response() : Response.json({ status: outcome, reason }, { status, headers }));
  }

  async #answer(request: Request, hook: WebhookSettings | undefined, signal: AbortSignal): Promise<Answer> {
    if (!hook) return { status: 404, outcome: "unknown path" };
    const { method, headers } = request;
    if (method !== "POST") return { status: 405, outcome: "not a POST" };
    const body = await this.bodies.read(request, signal);
    if (body === "stalled") return { status: signal.aborted ? 503 : 408, outcome: body };
    if (body === "oversized") {
      const { max_body } = this.runtime.bridge.project.config.listener;
      return { status: 413, outcome: body, detail: `max_body under [http] is ${max_body}` };
    }
    if (isCompressed(headers.get("content-encoding"))) return { status: 415, outcome: "compressed" };
    const key = this.keyOf(hook);
    const response = CONVENTIONS[hook.provider].answerProbe?.(headers, body, key);
    if (response) return { status: 200, outcome: "housekeeping", detail: "a check of the endpoint", response };
    const verdict = verifySignature(hook.provider, key, headers, body);
    return verdict === "genuine" ? await this.#answerGenuine(hook, headers, body) : { status: 401, outcome: verdict };
  }

  async #answerGenuine(hook: WebhookSettings, headers: Headers, body: Uint8Array): Promise<Answer> {
    const opened = open(hook, headers, body);
    if (opened instanceof Failure) return { status: 400, outcome: "unreadable", reason: opened.message };
    const { input, isWanted, event, claims, isHousekeeping, echo } = opened;
    if (isHousekeeping) {
      return { status: 200, outcome: "housekeeping", detail: event, response: echo ? new Response(echo) : undefined };
    }
    const filtered = { status: 200, outcome: "filtered", detail: event };
    if (!isWanted) return filtered;
    const fingerprint = fingerprintOf(hook.path, body, opened);
    if (!wantsEvent(hook, event)) {
      // Or it could be sent again as an event that is wanted.
      const repeat = claims && await (await openDeliveries(this.runtime.bridge)).passOver(fingerprint);
      return repeat ? answerRepeat(repeat) : filtered;
    }
    const delivery = { hook, agent: this.agentFor(hook), input, event };
    const receipt = await this.inbox.accept(delivery, fingerprint);
    if (receipt === "busy") return { status: 429, outcome: receipt };
    if ("hasOtherLabel" in receipt) return answerRepeat(receipt);
    return { status: 202, outcome: "accepted", detail: runName(receipt.run) };
  }
}

/** A provider tries again until it gets a success. But that must not hide an event that will never be run. */
function answerRepeat({ hasOtherLabel, run }: Repeat): Answer {
  if (hasOtherLabel) return { status: 409, outcome: "conflict", reason: RELABELLED };
  return { status: 200, outcome: "repeated", detail: run && runName(run) };
}

/** A failure here is the sender's, who is told of it. */
function open(hook: WebhookSettings, headers: Headers, body: Uint8Array): Opened | Failure {
  try {
    const charset = mediaTypeOf(headers.get("content-type"))?.params.get("charset") ?? undefined;
    const { json: input, plain } = readPayload(hook, body, charset);
    const envelope = CONVENTIONS[hook.provider].envelopeOf(headers, plain);
    return { ...envelope, input, isWanted: !envelope.isHousekeeping && wantsPayload(hook, input) };
  } catch (thrown) {
    if (thrown instanceof Failure) return thrown;
    throw thrown;
  }
}
