/**
 * What a model has refused of the parameters that symbi chose for it. Nothing is guessed from its name: a request is
 * made in the usual way, and changed only when the provider's error names something in it that the user did not ask for.
 */

import type { ProviderError } from "./failures.ts";

export interface Concessions {
  /** Parameters, JSON modes, and fields of earlier turns. */
  readonly refused: ReadonlySet<string>;
  /** A lower limit than the usual one. */
  readonly maxTokens?: number;
}

export const NO_CONCESSIONS: Concessions = { refused: new Set() };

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
  json_schema: JSON_MODE,
  json_object: JSON_MODE,
  include: /\binclude\b|encrypted.content/i,
  stream: /\bstream(?:ing)?\b/i,
  max_tokens: /\bmax_tokens\b/,
};

const LIMIT = /max_(?:completion_|output_|new_)?tokens|(?:output|completion) tokens|in the (?:completion|output)/i;
const TOO_MANY = /too (?:large|high|big)|at most|less than|exceed|maximum|range|[<>]/i;

/** Undefined if the error is about none of the choices. */
export function concede(error: ProviderError, chosen: Choices, made: Concessions): Concessions | undefined {
  const { status, evidence } = error;
  if (status !== 400 && status !== 422) return undefined;
  if (LIMIT.test(evidence) && TOO_MANY.test(evidence)) {
    const maxTokens = chosen.maxTokens && lowered(evidence, chosen.maxTokens);
    return maxTokens && made.maxTokens === undefined ? { ...made, maxTokens } : undefined;
  }
  const named = chosen.parameters.find((name) =>
    !made.refused.has(name) &&
    (Object.hasOwn(NAMED_BY, name) ? NAMED_BY[name] : new RegExp(`\\b${RegExp.escape(name)}\\b`, "i")).test(evidence)
  );
  return named === undefined ? undefined : { ...made, refused: new Set(made.refused).add(named) };
}

/** An error about the limit states it. One about the context has numbers that hold only for this prompt. */
function lowered(evidence: string, asked: number): number | undefined {
  const numbers = Array.from(evidence.matchAll(/(?<![\w.-])\d{4,}\b/g), Number);
  const stated = /context/i.test(evidence) ? [] : numbers.filter((number) => number < asked);
  if (stated.length > 0) return stated.reduce((a, b) => Math.max(a, b));
  return asked > MODEST_MAX_TOKENS ? MODEST_MAX_TOKENS : undefined;
}
