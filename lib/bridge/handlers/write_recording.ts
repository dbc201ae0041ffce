/** A recording's lines as text, without their line feeds. */

import type { KnownSecrets } from "../known_secrets.ts";
import { FORMAT, type Header, type Line, VERSION } from "./recording.ts";

/** Fields of a line, its value or its error that hold nothing of the user's. A short secret could only damage them. */
const OUR_WORDS: ReadonlySet<string> = new Set(["timestamp", "effect", "task", "digest", "finish", "created", "code"]);

export function headerText(header: Header): string {
  return JSON.stringify({ format: FORMAT, version: VERSION, timestamp: new Date(), ...header });
}

export function lineText(given: Line & { readonly timestamp?: Date }, { conceal }: KnownSecrets): string {
  const line: Record<string, unknown> = { timestamp: new Date(), ...given };
  const ours = [line, line.value, line.error];
  return JSON.stringify(line, function (this: unknown, key: string, value: unknown): unknown {
    return typeof value === "string" && !(OUR_WORDS.has(key) && ours.includes(this)) ? conceal(value) : value;
  });
}
