/** Each provider's way of signing a delivery. All are HMAC-SHA256, in hexadecimal. */

import { Buffer } from "node:buffer";
import { createHmac, timingSafeEqual } from "node:crypto";
import type { WebhookSettings } from "../../analysis/blocks.ts";

const TOLERANCE_SECONDS = 300;

interface Scheme {
  /** The digests that a delivery offers, and the time that they cover, if the provider signs one. */
  read(headers: Headers): { digests: string[]; time?: string };
  /** What is signed before the body. */
  prefix?(time: string): string;
}

const after = (prefix: string, header: string | null) =>
  header?.startsWith(prefix) ? [header.slice(prefix.length)] : [];

const SCHEMES: Readonly<Record<WebhookSettings["provider"], Scheme>> = {
  github: {
    read: (headers) => ({ digests: after("sha256=", headers.get("x-hub-signature-256")) }),
  },
  stripe: {
    read(headers) {
      const fields = (headers.get("stripe-signature") ?? "").split(",").map((field) => field.trim());
      const [digests, [time]] = ["v1=", "t="].map((key) => fields.flatMap((field) => after(key, field)));
      return { digests, time };
    },
    prefix: (time) => `${time}.`,
  },
  slack: {
    read: (headers) => ({
      digests: after("v0=", headers.get("x-slack-signature")),
      time: headers.get("x-slack-request-timestamp") ?? undefined,
    }),
    prefix: (time) => `v0:${time}:`,
  },
  custom: {
    read: (headers) => ({ digests: after("", headers.get("x-signature")) }),
  },
};

function digestOf({ prefix }: Scheme, secret: string, time: string, body: Uint8Array): Buffer {
  return createHmac("sha256", secret).update(prefix?.(time) ?? "").update(body).digest();
}

export function verifySignature(
  provider: WebhookSettings["provider"],
  secret: string,
  headers: Headers,
  body: Uint8Array,
): "genuine" | "forged" | "stale" {
  const scheme = SCHEMES[provider];
  const { digests, time = "" } = scheme.read(headers);
  const expected = digestOf(scheme, secret, time, body);
  if (
    !digests.some((digest) => /^[\da-f]{64}$/i.test(digest) && timingSafeEqual(Buffer.from(digest, "hex"), expected))
  ) return "forged";
  const isRecent = /^\d+$/.test(time) && Math.abs(Date.now() / 1000 - Number(time)) <= TOLERANCE_SECONDS;
  return !scheme.prefix || isRecent ? "genuine" : "stale";
}
