/** Each provider's way of signing a delivery. All are HMAC-SHA256. */

import { Buffer } from "node:buffer";
import { createHmac, timingSafeEqual } from "node:crypto";
import type { WebhookSettings } from "../../analysis/blocks.ts";
import { Failure } from "../../base/diagnostic.ts";

type Provider = WebhookSettings["provider"];

const TOLERANCE_SECONDS = 300;

interface Signature {
  /** A sender that is changing its key offers several. */
  readonly digests: readonly string[];
  /** What is signed before the body. */
  readonly prefix?: string;
  /** The time in that. */
  readonly time?: string;
  readonly encoding?: "base64";
}

const after = (prefix: string, header: string | null) =>
  header?.startsWith(prefix) ? [header.slice(prefix.length)] : [];

const SIGNATURES: Readonly<Record<Provider, (headers: Headers) => Signature>> = {
  github: (headers) => ({ digests: after("sha256=", headers.get("x-hub-signature-256")) }),
  stripe(headers) {
    const fields = (headers.get("stripe-signature") ?? "").split(",").map((field) => field.trim());
    const [digests, [time = ""]] = ["v1=", "t="].map((key) => fields.flatMap((field) => after(key, field)));
    return { digests, time, prefix: `${time}.` };
  },
  slack(headers) {
    const time = headers.get("x-slack-request-timestamp") ?? "";
    return { digests: after("v0=", headers.get("x-slack-signature")), time, prefix: `v0:${time}:` };
  },
  standard(headers) {
    const [id, time, list] = ["id", "timestamp", "signature"].map((name) => headers.get(`webhook-${name}`) ?? "");
    const digests = id === "" ? [] : list.split(" ").flatMap((each) => after("v1,", each));
    return { digests, time, prefix: `${id}.${time}.`, encoding: "base64" };
  },
  custom: (headers) => ({ digests: after("", headers.get("x-signature")) }),
};

/** Throws if the provider has no such secrets. */
export function signingKey(provider: Provider, secret: string): Uint8Array {
  if (provider !== "standard") return Buffer.from(secret);
  const encoded = /^(?:whsec_)?([A-Za-z\d+/]{2,}={0,2})$/.exec(secret.trim())?.[1];
  if (encoded) return Buffer.from(encoded, "base64");
  const hint = "To make one: echo whsec_$(openssl rand -base64 32)";
  throw new Failure("config", 'A secret of the provider standard must be "whsec_" and then Base64', hint);
}

export function verifySignature(
  provider: Provider,
  key: Uint8Array,
  headers: Headers,
  body: Uint8Array,
): "genuine" | "forged" | "stale" {
  const { digests, prefix = "", time, encoding = "hex" } = SIGNATURES[provider](headers);
  // A header has one character for each byte.
  const expected = Buffer.from(createHmac("sha256", key).update(prefix, "latin1").update(body).digest(encoding));
  const offered = digests.map((digest) => Buffer.from(encoding === "hex" ? digest.toLowerCase() : digest));
  if (!offered.some((digest) => digest.length === expected.length && timingSafeEqual(digest, expected))) {
    return "forged";
  }
  if (time === undefined) return "genuine";
  return /^\d+$/.test(time) && Math.abs(Date.now() / 1000 - Number(time)) <= TOLERANCE_SECONDS ? "genuine" : "stale";
}

/** Standard Webhooks' endpoint verification. Its key is a derived one, so that no delivery can be signed this way. */
export function challengeResponse(key: Uint8Array, challenge: string): string {
  const derived = createHmac("sha256", key).update("wev-v1").digest();
  return `v1,${createHmac("sha256", derived).update(challenge, "latin1").digest("base64")}`;
}
