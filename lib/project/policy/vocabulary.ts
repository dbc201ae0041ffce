/** Every request that a project can put to Cedar, with its types. Rules are checked against this. */

import type { TypeAndId } from "@cedar-policy/cedar-wasm";
import { cite, quote } from "../../base/text.ts";
import { type Config, OPERATOR_NAME, ORCHESTRATOR_NAME, secretKey, UNTRUSTED } from "../config.ts";
import type { ToolSummary, Transport } from "../tool_index.ts";
import { ActionNames } from "./action_names.ts";
import {
  ANSWER_ENCODINGS,
  type Encoding,
  type GuardedAction,
  guardedEncodings,
  messageEncodings,
  toolEncodings,
} from "./actions.ts";
import { manifestShape, manifestTexts } from "./arguments.ts";
import type { Declared } from "./declared.ts";
import { type NameProblem, type Names, namesOf } from "./names.ts";
import type { Rule } from "./rules.ts";
import {
  ANY,
  BOOL,
  type Entity,
  entityOf,
  LONG,
  recordOf,
  type RecordShape,
  setOf,
  type Shape,
  STRING,
  type Text,
} from "./shapes.ts";
import { PATHS } from "./spellings.ts";

export interface RequestType {
  readonly encodings: readonly (Encoding & { readonly entity: Entity })[];
  readonly context: RecordShape;
  /** It can be forbidden, and a permit changes nothing. */
  readonly needsNoPermit?: boolean;
  readonly tool?: ToolSummary;
}

const OPEN = recordOf({}, { others: ANY });

const RESOLVED: Readonly<Record<Transport, Record<string, Shape>>> = {
  command: { argv: setOf(STRING) },
  http: { http_method: oneOf("method", ["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD"]), http_url: STRING },
  mcp: { mcp_server: STRING, mcp_tool: STRING, upstream_arguments: OPEN },
};

export class Vocabulary {
  readonly principal: Entity;
  readonly labels: readonly string[];
  readonly actions: ActionNames;
  readonly requests: readonly RequestType[];
  /** The part of the context that every request has. */
  readonly common: { has_human_approval: Shape; caller: Shape; seen: Shape; calls: RecordShape; sums: RecordShape };
  /** To an agent whose name a rule does not care about. */
  readonly anyMessage: RequestType;
  readonly #tools: Names;
  readonly #recipient: Entity;
  /** Those that a rule is tried on if it names no action. */
  readonly #usual: readonly RequestType[];
  readonly #byAction = new Map<string, RequestType[]>();

  constructor(config: Config, readonly tools: readonly ToolSummary[], readonly declared: Declared) {
    const { callables, capabilities } = declared;
    const named = (kind: string) => callables.filter((each) => each.kind === kind).map(({ name }) => name);
    const agents = [...new Set([...named("agent"), ...named("spawned agent")])];
    const signatures = [...callables, ...tools.map(({ name, args }) => ({ name, args: manifestShape(args) }))];
    const names = { problemWith: (name: string) => this.#problemWithCount(name) };
    const byTool = (shape: (args: RecordShape) => Shape, others: Shape) =>
      recordOf(Object.fromEntries(signatures.map(({ name, args }) => [name, shape(args)])), {
        others,
        names,
        hasAll: true,
      });

    this.labels = [UNTRUSTED, ...tools.flatMap(({ labels }) => labels), ...config.labels.keys()];
    this.#tools = namesOf("tool", signatures.map(({ name }) => name));
    this.principal = agentOf(principalsOf(named("agent"), named("spawned agent")), capabilities);
    this.#recipient = agentOf(namesOf("agent", agents), capabilities);
    this.common = {
      has_human_approval: BOOL,
      caller: STRING,
      seen: setOf(oneOf("label", this.labels, "mistake")),
      calls: byTool(() => LONG, LONG),
      sums: byTool(amountsOf, OPEN),
    };

    const guarded = (action: GuardedAction, context: Record<string, Shape>) =>
      this.#request(guardedEncodings(action), context, {}, true);
    const manifests = tools.map((tool) => this.#manifestCall(tool));
    const code = callables.map(({ name, args }) => this.#codeCall(name, args));
    const messages = agents.map((name) => this.#messageTo(name));
    this.anyMessage = this.#request(messageEncodings("").slice(0, 1), { message: STRING });
    const others = [
      this.anyMessage,
      this.#request(ANSWER_ENCODINGS, {}, {}, true),
      guarded("http", { host: hostsOf(config), method: oneOf("method", ["GET", "POST"]) }),
      guarded("write", { path: { type: "String", names: PATHS } }),
      guarded("secret", { name: { type: "String", names: secretsOf(config) } }),
    ];
    this.requests = [...manifests, ...code, ...messages, ...others];
    this.#usual = [...manifests, ...code.filter((_, i) => callables[i].isListed), ...others];
    for (const request of [...manifests, ...code, ...others]) {
      for (const { action } of request.encodings) this.#byAction.getOrInsert(action, []).push(request);
    }
    const encodings = this.requests.flatMap(({ encodings }) => encodings);
    this.actions = new ActionNames(encodings, tools.map(({ name }) => name), callables);
  }

  /** One of each type that a rule could be asked about. */
  requestsFor({ actions, mentions }: Rule): RequestType[] {
    const named = [...mentions].flatMap((action) => this.#byAction.get(action) ?? this.#delegation(action));
    return [...new Set([...actions ? [] : this.#usual, ...named])];
  }

  /** An agent may be spawned under any name. */
  #delegation(action: string): RequestType[] {
    const [, id, name] = /^Action::"(delegate::([^\\]*))"$/.exec(action) ?? [];
    return id && this.actions.problemWith({ type: "Action", id })?.kind !== "mistake" ? [this.#messageTo(name)] : [];
  }

  #messageTo(name: string): RequestType {
    return this.#request(messageEncodings(name), { message: STRING });
  }

  #problemWithCount(name: string): NameProblem | undefined {
    const problem = this.#tools.problemWith(name);
    if (!problem) return this.actions.problemWithCalls(name);
    const isAction = this.#byAction.has(`Action::${quote(name)}`);
    return isAction ? { ...problem, kind: "mistake", hint: "Only tool calls are counted" } : problem;
  }

  #request(
    encodings: readonly Encoding[],
    context: Record<string, Shape>,
    attributes: Record<string, Shape> = {},
    needsNoPermit = false,
  ): RequestType {
    const entity = ({ type, id }: TypeAndId) =>
      type === "Agent" ? this.#recipient : entityOf(type, {
        type: "String",
        value: id,
        names: type === "Resource" ? oneOf("resource", [id], "mistake").names : this.#tools,
      }, attributes);
    return {
      encodings: encodings.map((each) => ({ ...each, entity: entity(each.resource) })),
      context: recordOf({ ...this.common, ...context }, { optional: new Set(["approved_fingerprint"]) }),
      needsNoPermit,
    };
  }

  #manifestCall(tool: ToolSummary): RequestType {
    const name = this.#toolName(tool.name);
    const texts = (...keys: string[]) => Object.fromEntries(keys.map((key) => [key, STRING]));
    const context = callContext(name, manifestShape(tool.args), {
      arguments: manifestTexts(tool.args),
      contract: recordOf({
        name,
        ...texts("version", "digest", "action_type", "action_id", "resource_type", "resource_id"),
        requires_approval: BOOL,
      }),
      resolved: recordOf({
        command_boundary: STRING,
        execution_transport: { ...oneOf("transport", Object.keys(RESOLVED)), value: tool.transport },
        // An MCP server may be at an address.
        ...tool.transport === "mcp" && RESOLVED.http,
        ...RESOLVED[tool.transport],
      }, { optional: new Set(tool.transport === "mcp" ? Object.keys(RESOLVED.http) : []) }),
    });
    const attributes = { tool_name: name, ...texts("version", "contract_hash", "call_fingerprint") };
    return { ...this.#request(toolEncodings(tool.name, tool.cedar), context, attributes), tool };
  }

  #codeCall(name: string, args: RecordShape): RequestType {
    const tool_name = this.#toolName(name);
    return this.#request(toolEncodings(name), callContext(tool_name, args), { tool_name }, true);
  }

  #toolName(value: string): Text {
    return { type: "String", value, names: this.#tools };
  }
}

function callContext(name: Text, args: RecordShape, more: Record<string, Shape> = {}): Record<string, Shape> {
  const texts = { ...args, fields: new Map(args.fields.keys().map((key) => [key, STRING])) };
  const action = recordOf({ ToolCall: recordOf({ name }) });
  const invocation = recordOf({ fingerprint: STRING, action, arguments: texts, ...more });
  return { args, invocation, approved_fingerprint: STRING };
}

function amountsOf({ fields }: RecordShape): RecordShape {
  return recordOf(Object.fromEntries(fields.entries().filter(([, { type }]) => type === "Long" || type === "decimal")));
}

function oneOf(noun: string, names: readonly string[], others: NameProblem["kind"] = "impossible"): Text {
  return { type: "String", names: namesOf(noun, names, { others }) };
}

function agentOf(names: Names, capabilities: readonly string[]): Entity {
  return entityOf("Agent", { type: "String", names }, {
    name: { type: "String", names },
    capabilities: setOf({ type: "String", names: namesOf("capability", capabilities) }),
  });
}

function principalsOf(declared: readonly string[], spawned: readonly string[]): Names {
  const respell = (text: string) => /^(?:operator|prompt)$/i.test(text) ? OPERATOR_NAME : text;
  const names = namesOf("agent", [OPERATOR_NAME, ...declared], { respell });
  const hint = "A spawned agent acts as whoever messages it. Declare the agent, or name its caller";
  return {
    ...names,
    problemWith: (text) =>
      text === ORCHESTRATOR_NAME
        ? undefined
        : spawned.includes(text) && !declared.includes(text)
        ? { kind: "mistake", message: `The spawned agent ${cite(text)} is never a principal`, hint }
        : names.problemWith(text),
  };
}

function hostsOf({ allowedHosts }: Config): Text {
  const hostIn = (text: string) =>
    URL.parse(text.includes("://") ? text : `http://${text}`)?.hostname.replace(/^\[(.*)\]$|\.$/, "$1") ?? text;
  const { wild = [], exact = [] } = Object.groupBy(
    allowedHosts.map(hostIn),
    (host) => host.startsWith("*.") ? "wild" : "exact",
  );
  const endings = wild.map((host) => host.slice(1));
  return { type: "String", names: namesOf("allowed host", exact, { respell: hostIn, endings }) };
}

function secretsOf({ secrets }: Config): Names {
  return namesOf("secret", secrets.keys(), { respell: secretKey });
}
