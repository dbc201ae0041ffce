/**
 * What a model has refused of the parameters that symbi chose for it. Nothing is guessed from its name: a request is
 * made in the usual way, and changed only when the provider's error names something in it that the user did not ask for.
 */

import type { ProviderError } from "./failures.ts";

export interface Concession {
  /** A parameter, a JSON mode, a field of earlier turns, or `EARLIER_REASONING`. */
  readonly refused?: string;
  /** A lower limit than the usual one. */
  readonly maxTokens?: number;
  /** The fault lies with the model, and not with this request, so it is worth remembering. */
  readonly lasts: boolean;
}

/**
 * A signature may hold only while all before it is unchanged, so a shortened result or another system prompt spoils
 * it. The conversation can go on without that reasoning.
 */
export const EARLIER_REASONING = "earlier reasoning";

/** What a request had by symbi's own choice. */
export interface Choices {
  readonly parameters: readonly string[];
  readonly maxTokens?: number;
}

/** What next to no model refuses. */
const MODEST_MAX_TOKENS = 4096;

const JSON_MODE =
  /response_format|output_(?:config|format)|text\.format|json[_ ](?:schema|object|mode)|structured.output|grammar|\bschemas?\b(?! for function)/i;

/** How an error names each, where that is not just by its name. */
const NAMED_BY: Readonly<Record<string, RegExp>> = {
  [EARLIER_REASONING]: /(?:invalid|corrupt).{0,30}(?:signature|encrypted.content)|thinking.{0,60}cannot be modified/i,
  json_schema: JSON_MODE,
  json_object: JSON_MODE,
  include: /\binclude\b|encrypted.content/i,
  stream: /\bstream(?:ing)?\b/i,
  max_tokens: /\bmax_tokens\b/,
};

const LIMIT = /max_(?:completion_|output_|new_)?tokens|(?:output|completion) tokens|in the (?:completion|output)/i;
const TOO_MANY = /too (?:large|high|big)|at most|less than|exceed|maximum|range|[<>]/i;

/** A JSON mode that is refused for one of these may still serve the next request. */
const OF_THIS_REQUEST = /invalid schema|too (?:complex|large|many)|must contain|\b(?:tools?|functions?)\b/i;

/** Undefined if the error is about none of the choices. Each is conceded once, so the attempts come to an end. */
export function concede(error: ProviderError, chosen: Choices, made: readonly Concession[]): Concession | undefined {
  const { status, evidence } = error;
  if (status !== 400 && status !== 422) return undefined;
  if (LIMIT.test(evidence) && TOO_MANY.test(evidence)) {
    const isAboutContext = /context/i.test(evidence);
    const maxTokens = chosen.maxTokens && lowered(isAboutContext ? "" : evidence, chosen.maxTokens);
    const isFirst = made.every((earlier) => !earlier.maxTokens || earlier.lasts === isAboutContext);
    return maxTokens && isFirst ? { maxTokens, lasts: !isAboutContext } : undefined;
  }
  const refused = chosen.parameters.find((name) =>
    !made.some(({ refused }) => refused === name) && names(evidence, name)
  );
  if (refused === undefined) return undefined;
  const isPassing = refused === EARLIER_REASONING || (refused.startsWith("json_") && OF_THIS_REQUEST.test(evidence));
  return { refused, lasts: !isPassing };
}

function names(evidence: string, name: string): boolean {
  return (Object.hasOwn(NAMED_BY, name) ? NAMED_BY[name] : new RegExp(`\\b${RegExp.escape(name)}\\b`, "i")).test(
    evidence,
  );
}

/** An error about the limit states it. */
function lowered(evidence: string, asked: number): number | undefined {
  const stated = Array.from(evidence.matchAll(/(?<![\w.-])\d{4,}\b/g), Number).filter((number) => number < asked);
  if (stated.length > 0) return stated.reduce((a, b) => Math.max(a, b));
  return asked > MODEST_MAX_TOKENS ? MODEST_MAX_TOKENS : undefined;
}
