/** The ways in which an attempt at a provider fails, and which of them are worth another. */

import { Failure } from "../../base/diagnostic.ts";
import { isObject } from "../../base/plain_json.ts";
import { fieldsOf, listOf } from "./json.ts";

/** A failure that may pass by itself. */
export class Overloaded extends Failure {
  override isOutage = true;

  /** `retryAfter` is in milliseconds. */
  constructor(message: string, readonly retryAfter?: number) {
    super("provider", message);
  }
}

/** Something that symbi had chosen did not work, such as an option, and the next attempt does without it. */
export class Adapted extends Failure {
  constructor(message: string) {
    super("provider", message);
  }
}

/** The connection was lost after it had been made. */
export class BrokenOff extends Error {}

/** The server had closed a connection that was kept from an earlier request. */
export class Stale extends Error {}

/** No connection could be made. */
export class Unreached extends Error {}

/** Some providers say this with a 429, as if waiting would help. */
const NO_CREDIT =
  /insufficient[_ ](?:quota|balance|credit|funds)|billing_(?:error|hard_limit|not_active)|credit balance|exceeded_current_quota|spend(?:ing)?[_ ]limit/i;

/** What an error inside a 200 has in the place of a status. */
const PASSING = /\b(?:overloaded_error|rate_limit_(?:error|exceeded)|server_error|api_error|timeout_error)\b/;

/** An error in the provider's own words, whether it came with an error status or inside a 200. */
export class ProviderError extends Error {
  readonly status: number;
  /** The words, with the error's type, code and parameter. */
  readonly evidence: string;

  constructor(body: unknown, status = 200, readonly headers: Headers = new Headers()) {
    // Google sends a list of one.
    const outer = listOf(body)[0] ?? body;
    const error = fieldsOf(outer).error ?? outer;
    const { message, detail, type, code, param, metadata } = fieldsOf(error);
    // OpenRouter keeps the words of the provider behind it apart.
    const words = [message ?? detail ?? error, fieldsOf(metadata).raw].filter(Boolean);
    super(words.map((each) => typeof each === "string" ? each.trim() : JSON.stringify(each)).join(": "));
    this.status = status === 200 && typeof code === "number" && code >= 400 && code < 600 ? code : status;
    this.evidence = [this.message, type, code, param].filter((each) => each && !isObject(each)).join(" ");
  }

  get isOutOfCredit(): boolean {
    return this.status === 402 || NO_CREDIT.test(this.evidence);
  }

  get mayPass(): boolean {
    if (this.isOutOfCredit || this.headers.get("x-should-retry") === "false") return false;
    return this.status === 200 ? PASSING.test(this.evidence) : [408, 429].includes(this.status) || this.status >= 500;
  }

  /** In milliseconds. The header has seconds, or a date. */
  get retryAfter(): number | undefined {
    const header = this.headers.get("retry-after") ?? "";
    const milliseconds = /^\d+(?:\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
    return Number.isNaN(milliseconds) ? undefined : Math.max(0, milliseconds);
  }
}
