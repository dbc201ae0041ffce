/** Every request that a project can put to Cedar, with its types. Rules are checked against this. */

import type { TypeAndId } from "@cedar-policy/cedar-wasm";
import { cite } from "../../base/text.ts";
import { type Config, OPERATOR_NAME, secretKey, UNTRUSTED } from "../config.ts";
import type { ToolSummary, Transport } from "../tool_index.ts";
import {
  ANSWER_ENCODINGS,
  doubtOfAction,
  type Encoding,
  guardedEncodings,
  messageEncodings,
  toolEncodings,
} from "./actions.ts";
import { manifestShape, PATHS } from "./arguments.ts";
import type { Declared } from "./declared.ts";
import { type Doubt, type Names, namesOf } from "./names.ts";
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
import { showEntity } from "./terms.ts";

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
  readonly requests: readonly RequestType[];
  /** The part of the context that every request has. */
  readonly common: { has_human_approval: Shape; seen: Shape; calls: RecordShape; sums: RecordShape };
  readonly #tools: Names;
  readonly #recipient: Entity;
  readonly #recipients: readonly string[];
  readonly #doubts = new Map<string, Doubt | undefined>();

  constructor(config: Config, readonly tools: readonly ToolSummary[], readonly declared: Declared) {
    const { callables, capabilities } = declared;
    const named = (kind: string) => callables.filter((each) => each.kind === kind).map(({ name }) => name);
    const agents = this.#recipients = [...new Set([...named("agent"), ...named("spawned agent")])];
    const signatures = [...callables, ...tools.map(({ name, args }) => ({ name, args: manifestShape(args) }))];
    const labels = this.labels = [UNTRUSTED, ...tools.flatMap(({ labels }) => labels), ...config.labels.keys()];
    const byTool = (shape: (args: RecordShape) => Shape, others: Shape) =>
      recordOf(Object.fromEntries(signatures.map(({ name, args }) => [name, shape(args)])), {
        others,
        names: this.#tools,
      });

    this.#tools = namesOf("tool", signatures.map(({ name }) => name));
    this.principal = agentOf(principalsOf(named("agent"), named("spawned agent")), capabilities);
    this.#recipient = agentOf(namesOf("agent", agents), capabilities);
    this.common = {
      has_human_approval: BOOL,
      seen: setOf(oneOf("label", labels)),
      calls: byTool(() => LONG, LONG),
      sums: byTool(amountsOf, OPEN),
    };
    const guarded = (action: "http" | "write" | "secret", context: Record<string, Shape>) =>
      this.#request(guardedEncodings(action), context, {}, true);
    this.requests = [
      ...tools.map((tool) => this.#manifestCall(tool)),
      ...callables.map(({ name, args }) => this.#codeCall(name, args)),
      ...agents.map((name) => this.messageTo(name)),
      this.messageTo(undefined),
      this.#request(ANSWER_ENCODINGS, {}, {}, true),
      guarded("http", { host: hostsOf(config), method: oneOf("method", ["GET", "POST"]) }),
      guarded("write", { path: { type: "String", names: PATHS } }),
      guarded("secret", { name: { type: "String", names: secretsOf(config) } }),
    ];
  }

  doubtOfAction(uid: TypeAndId): Doubt | undefined {
    return this.#doubts.getOrInsertComputed(showEntity(uid), () =>
      doubtOfAction(uid, {
        tools: this.tools.map(({ name }) => name),
        callables: this.declared.callables,
        agents: this.#recipients,
        all: this.requests.flatMap(({ encodings }) => encodings),
      }));
  }

  /** Without a name, it is to an agent that is spawned under one that is not known. */
  messageTo(name: string | undefined): RequestType {
    return this.#request(messageEncodings(name ?? "").slice(0, name === undefined ? 1 : 2), { message: STRING });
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
        names: type === "Resource" ? oneOf("resource", [id]).names : this.#tools,
      }, attributes);
    return {
      encodings: encodings.map((each) => ({ ...each, entity: entity(each.resource) })),
      context: recordOf({ ...this.common, ...context }, { optional: new Set(["approved_fingerprint"]) }),
      needsNoPermit,
    };
  }

  #manifestCall(tool: ToolSummary): RequestType {
    const [name, args] = [this.#toolName(tool.name), manifestShape(tool.args)];
    const texts = (...keys: string[]) => Object.fromEntries(keys.map((key) => [key, STRING]));
    const context = callContext(name, args, {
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
  // A path is absolute here, and only a list of allowed values still holds.
  const asText = (shape: Shape) => shape.type === "String" && shape.names?.isClosed ? shape : STRING;
  const texts = { ...args, fields: new Map(Array.from(args.fields, ([key, shape]) => [key, asText(shape)])) };
  const action = recordOf({ ToolCall: recordOf({ name }) });
  const invocation = recordOf({ fingerprint: STRING, action, arguments: texts, ...more });
  return { args, invocation, approved_fingerprint: STRING };
}

function amountsOf({ fields }: RecordShape): RecordShape {
  return recordOf(Object.fromEntries(fields.entries().filter(([, { type }]) => type === "Long" || type === "decimal")));
}

function oneOf(noun: string, names: readonly string[]): Text {
  return { type: "String", names: namesOf(noun, names, { isClosed: true }) };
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
    doubt: (text) =>
      spawned.includes(text) && !declared.includes(text)
        ? { message: `The spawned agent ${cite(text)} is never a principal`, hint, isMistake: true }
        : names.doubt(text),
  };
}

function hostsOf({ allowedHosts }: Config): Text {
  const hostIn = (text: string) =>
    URL.parse(text.includes("://") ? text : `http://${text}`)?.hostname.replace(/^\[(.*)\]$|\.$/, "$1") ?? text;
  const [wild, exact] = [true, false].map((isWild) =>
    allowedHosts.map(hostIn).filter((host) => host.startsWith("*.") === isWild)
  );
  const admits = wild.length > 0 ? (host: string) => wild.some((each) => host.endsWith(each.slice(1))) : undefined;
  return { type: "String", names: namesOf("allowed host", exact, { respell: hostIn, admits }) };
}

function secretsOf({ secrets }: Config): Names {
  return namesOf("secret", secrets.keys(), { respell: secretKey });
}
