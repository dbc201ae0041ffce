/** Keeping secrets out of what an effect gives away. */

import { Failure } from "../base/diagnostic.ts";
import { isDistinctive, type KnownSecrets, type Secret } from "./known_secrets.ts";
import type { ModelRequest } from "./models/conversation.ts";

/** Their values are a protocol's own words, such as "user". */
const TAGS: ReadonlySet<string> = new Set(["role", "type"]);

const UNMAPPED = "A script may send only the secrets that [secrets] maps";

/** What each kind of effect may not give away. A mapped secret is there to be sent to a server or a tool. */
const OUTLETS = {
  model: { act: "send the request to the model", allowsMapped: false, hint: "Nothing was sent" },
  write: { act: "write to", allowsMapped: false, hint: "Nothing was written" },
  network: { act: "send the request to", allowsMapped: true, hint: UNMAPPED },
  execute: { act: "give these arguments to", allowsMapped: true, hint: UNMAPPED },
} as const;

type Outlet = keyof typeof OUTLETS;

/** `data` is any JSON value. `target` is fit to be shown. */
export function refuseLeak(secrets: KnownSecrets, outlet: Outlet, target: string, data: unknown): void {
  const { act, allowsMapped, hint } = OUTLETS[outlet];
  const found = secretIn(secrets, data, ({ isMapped }) => !(allowsMapped && isMapped));
  if (!found) return;
  const message = `Policy violation: cannot ${act} ${target}: that would give away the secret ${found.name}`;
  const byChance = isDistinctive(found) ? "" : ". A secret so short can be in data by chance: choose a longer one";
  throw new Failure("policy", message, hint + byChance);
}

function secretIn(secrets: KnownSecrets, data: unknown, wanted: (secret: Secret) => boolean): Secret | undefined {
  if (secrets.all.length === 0) return undefined;
  const unmistakable = (secret: Secret) => wanted(secret) && isDistinctive(secret);
  const pending: [key: string, value: unknown][] = [["", data]];
  for (const [key, value] of pending) {
    const found = secrets.find(key, unmistakable) ??
      (typeof value === "string" ? secrets.find(value, TAGS.has(key) ? unmistakable : wanted) : undefined);
    if (found) return found;
    if (typeof value === "object" && value !== null) { for (const entry of Object.entries(value)) pending.push(entry); }
  }
  return undefined;
}

/** A tool's result is not the script's doing, so a secret in it is masked, and the conversation goes on. */
export function withMaskedResults({ mask }: KnownSecrets, request: ModelRequest): ModelRequest {
  const conversation = request.conversation.map((message) =>
    message.role === "tool" ? { ...message, content: mask(message.content) } : message
  );
  return { ...request, conversation };
}
