/** The text of a reply as it comes, fit to be shown: with no thinking, and no secret even if chunks divide one. */

import type { KnownSecrets } from "../known_secrets.ts";
import { ThinkingFilter } from "./thinking.ts";

export class LiveText {
  /** All that has been let through. */
  shown = "";
  readonly #thinking = new ThinkingFilter();
  #held = "";

  constructor(readonly secrets: Pick<KnownSecrets, "mask" | "texts">, readonly show?: (text: string) => void) {}

  readonly hear = (chunk: string): void => {
    const { mask, texts } = this.secrets;
    const text = this.#held + this.#thinking.push(chunk);
    const whole = text.length - Number(/[\uD800-\uDBFF]/.test(text.slice(-1)));
    const cut = Math.min(whole, ...texts.map((secret) => unfinishedAt(text, secret)));
    const ready = mask(text.slice(0, cut));
    // What may begin one secret may also end another.
    const dividesOne = cut < text.length && ready + mask(text.slice(cut)) !== mask(text);
    this.#held = dividesOne ? text : text.slice(cut);
    if (!dividesOne) this.#let(ready);
  };

  /** Not for a reply that broke off, which may have done so inside a secret. */
  end(): void {
    this.#let(this.secrets.mask(this.#held + this.#thinking.end()));
  }

  #let(text: string): void {
    this.shown += text;
    if (text) this.show?.(text);
  }
}

/** Where the end of the text is the beginning of the secret, or else the text's length. */
function unfinishedAt(text: string, secret: string): number {
  let at = text.indexOf(secret[0], text.length - secret.length + 1);
  while (at >= 0 && !secret.startsWith(text.slice(at))) at = text.indexOf(secret[0], at + 1);
  return at < 0 ? text.length : at;
}
