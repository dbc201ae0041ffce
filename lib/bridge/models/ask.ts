/** Deciding the parameters of one request: the script's, then the configuration's, then symbi's own. */

import { isObject } from "../../base/plain_json.ts";
import type { ProviderSettings } from "../../project/config.ts";
import { type Choices, type Concession, EARLIER_REASONING } from "./concessions.ts";
import { type ModelOptions, type ModelRequest, USUAL_TEMPERATURE } from "./conversation.ts";
import { type Fields, fieldsOf, without } from "./json.ts";
import type { Provider } from "./provider.ts";
import { formatFor } from "./schema.ts";
import { type Endpoint, outgoing, possibleName } from "./turns.ts";
import type { Ask, Format } from "./wires/wire.ts";

interface RequestContext {
  readonly provider: Provider;
  readonly settings: ProviderSettings;
  readonly endpoint: Endpoint;
  readonly concessions: readonly Concession[];
  /** What the budgets allow the reply. */
  readonly maxTokens: number;
  readonly isWatched: boolean;
}

export function compose(request: ModelRequest, given: RequestContext): { ask: Ask; body: Fields; chosen: Choices } {
  const { provider, settings, endpoint, concessions } = given;
  const refused = new Set(concessions.flatMap(({ refused }) => refused ?? []));
  const lowered = Math.min(...concessions.map(({ maxTokens = Infinity }) => maxTokens));
  const { conversation, options } = request;
  const extra = settings.options ?? {};
  const hasOwnLimit = (options.max_tokens ?? settings.max_tokens) !== undefined;
  const hasOwnTemperature = (options.temperature ?? extra.temperature) !== undefined;
  const ask: Ask = {
    model: provider.model,
    messages: outgoing(conversation, endpoint, refused),
    tools: (options.tools ?? []).map((tool) => ({ ...tool, name: possibleName(tool.name) })),
    maxTokens: hasOwnLimit ? given.maxTokens : Math.min(given.maxTokens, lowered),
    temperature: options.temperature ?? (refused.has("temperature") ? undefined : USUAL_TEMPERATURE),
    format: formatOf(options, provider, refused),
    stream: given.isWatched && !refused.has("stream"),
    refused,
  };
  const ours = endpoint.wire.body(ask) as Fields;
  const body = merged(ours, options.temperature === undefined ? extra : without(extra, "temperature"));

  const echoed = ask.messages.flatMap((message) => message.role === "assistant" ? message.parts ?? [] : []);
  const parameters = [
    ...echoed.length > 0 ? [EARLIER_REASONING] : [],
    ...["stream_options", "include", "stream"].filter((name) => ours[name] && !(name in extra)),
    ...hasOwnTemperature || ask.temperature === undefined ? [] : ["temperature"],
    ...provider.wire === "chat" ? ["max_tokens", ...new Set(echoed.flatMap(unspecifiedFields))] : [],
    ...provider.wire === "anthropic" && ours.system ? ["cache_control"] : [],
    ...ask.format && (ours.response_format ?? ours.text ?? ours.output_config) ? [ask.format.type] : [],
  ];
  return { ask, body, chosen: { parameters, maxTokens: hasOwnLimit ? undefined : ask.maxTokens } };
}

function formatOf(options: ModelOptions, { isOriginal }: Provider, refused: ReadonlySet<string>): Format | undefined {
  const { schema, json = schema?.type === "object", tools = [], mustAnswer } = options;
  // Other servers hold the whole reply to the format, and then the model cannot call a tool.
  if (tools.length > 0 && !isOriginal && !mustAnswer) return undefined;
  if (schema && !refused.has("json_schema")) return formatFor(schema);
  return json && !refused.has("json_object") ? { type: "json_object" } : undefined;
}

function unspecifiedFields(message: Fields): string[] {
  return Object.keys(without(message, "content", "tool_calls"));
}

/** A table such as `text` or `output_config` may have fields of both. */
function merged(ours: Fields, theirs: Fields): Fields {
  const both = Object.entries(theirs).map(([name, value]) => [
    name,
    isObject(value) ? { ...fieldsOf(ours[name]), ...value } : value,
  ]);
  return { ...ours, ...Object.fromEntries(both) };
}
