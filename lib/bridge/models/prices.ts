/** What a model costs, by the list prices that come with `@pydantic/genai-prices`. They are never fetched. */

import { calcPrice, findProvider, type PriceCalculation, type Usage } from "@pydantic/genai-prices";
import type { Rates } from "../../eval/tokens.ts";
import type { Provider } from "./provider.ts";

interface Priced extends Pick<Provider, "name" | "baseUrl" | "model"> {
  /** OpenAI's `service_tier`. */
  readonly tier?: unknown;
}

interface Consumed {
  /** With those that were read from a cache, or written to one. */
  readonly input: number;
  readonly output: number;
  readonly read?: unknown;
  readonly written?: unknown;
}

/** In US dollars. */
export function costOf(priced: Priced, { input, output, read, written }: Consumed): number | undefined {
  const upTo = (most: number, count: unknown) =>
    Number.isSafeInteger(count) ? Math.max(0, Math.min(most, count as number)) : 0;
  const cache_read_tokens = upTo(input, read);
  const cache_write_tokens = upTo(input - cache_read_tokens, written);
  return priceOf(priced, { input_tokens: input, output_tokens: output, cache_read_tokens, cache_write_tokens })
    ?.total_price;
}

/** The most that a token may cost with a prompt of this size. Long prompts cost more, and so does filling a cache. */
export function ratesOf(priced: Priced, prompt: number): Rates | undefined {
  const usage = { input_tokens: prompt, output_tokens: 1 };
  const [plain, cached] = [priceOf(priced, usage), priceOf(priced, { ...usage, cache_write_tokens: prompt })];
  if (!plain || !cached) return undefined;
  return { input: Math.max(plain.input_price, cached.input_price) / prompt, output: plain.output_price };
}

/** An address that the list does not have is taken for a gateway, if the model is one that only its maker sells. */
function priceOf({ name, baseUrl, model, tier }: Priced, usage: Usage): PriceCalculation | undefined {
  const listed = findProvider({ providerApiUrl: baseUrl });
  // OpenAI lists these, but has given them away for anyone to serve.
  if (!listed && /gpt-oss/i.test(model)) return undefined;
  const priceContext = typeof tier === "string" ? { service_tier: tier } : undefined;
  for (const providerId of listed ? [listed.id] : [name, "openai", "anthropic"]) {
    const price = calcPrice(usage, model, { providerId, priceContext });
    if (price) return price;
  }
}
