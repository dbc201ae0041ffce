/** What each provider's deliveries say of themselves, and how it wants to be answered. */

import { Buffer } from "node:buffer";
import { EVENT_NAME, type WebhookSettings } from "../../analysis/blocks.ts";
import { Failure } from "../../base/diagnostic.ts";
import type { Identity } from "../../bridge/webhooks/seen.ts";
import { challengeResponse } from "../../bridge/webhooks/signatures.ts";

export interface Envelope extends Identity {
  readonly event?: string;
  /** It is about the webhook itself, and runs nothing. */
  readonly isHousekeeping?: boolean;
  /** The text to answer that with. */
  readonly echo?: string;
}

interface Conventions {
  /** Answers a check of the endpoint, which need not be signed. */
  answerProbe?(headers: Headers, body: Uint8Array, key: Uint8Array): Response | undefined;
  /** Of a delivery that is genuine. Throws if its headers make no sense. */
  envelopeOf(headers: Headers, payload: unknown): Envelope;
  /** Slack takes no other success, and shows its user any text. */
  readonly wantsEmpty200?: true;
}

export const CONVENTIONS: Readonly<Record<WebhookSettings["provider"], Conventions>> = {
  github: {
    envelopeOf(headers, payload) {
      const envelope = unsigned(headers, "X-GitHub-Delivery", "X-GitHub-Event");
      // A ping is still one under another header.
      const isPing = ["zen", "hook_id"].every((key) => fieldOf(payload, key) !== undefined);
      return { ...envelope, isHousekeeping: isPing || envelope.event === "ping" };
    },
  },
  stripe: {
    envelopeOf(_headers, payload) {
      const event = textAt(payload, "type");
      return { event, signedId: textAt(payload, "id"), isHousekeeping: event === "v2.core.event_destination.ping" };
    },
  },
  slack: {
    answerProbe(_headers, body) {
      const isCheck = body.length < 1000 &&
        /^(?:\w+=\w*&)*ssl_check=1(?:&\w+=\w*)*$/.test(Buffer.from(body).toString());
      return isCheck ? new Response() : undefined;
    },
    envelopeOf(_headers, payload) {
      const type = textAt(payload, "type");
      return {
        event: textAt(payload, "event", "type") ?? type ?? textAt(payload, "command"),
        signedId: textAt(payload, "event_id"),
        isHousekeeping: type === "url_verification" || type === "app_rate_limited",
        echo: textAt(payload, "challenge"),
      };
    },
    wantsEmpty200: true,
  },
  standard: {
    answerProbe(headers, _body, key) {
      const challenge = headers.get("webhook-challenge");
      if (!challenge) return undefined;
      return new Response(null, { headers: { "webhook-challenge-response": challengeResponse(key, challenge) } });
    },
    envelopeOf: (headers, payload) => ({
      event: textAt(payload, "type"),
      signedId: headers.get("webhook-id")!,
      mayShareBody: true,
    }),
  },
  custom: {
    envelopeOf: (headers) => unsigned(headers, "X-Delivery-Id", "X-Event"),
  },
};

/** Whoever has seen a delivery can send it with other headers, so no more than a name gets from there to an agent. */
function unsigned(headers: Headers, idHeader: string, eventHeader: string): Envelope {
  const [id, event] = [idHeader, eventHeader].map((name) => headers.get(name) || undefined);
  if (event !== undefined && !EVENT_NAME.test(event)) {
    throw new Failure("value", `${eventHeader} must be a name, such as "order.paid"`);
  }
  return { event, claims: [id, event] };
}

function fieldOf(data: unknown, key: string): unknown {
  return (data as Record<string, unknown> | null | undefined)?.[key];
}

function textAt(payload: unknown, ...path: string[]): string | undefined {
  const found = path.reduce(fieldOf, payload);
  return typeof found === "string" && found !== "" ? found : undefined;
}
