/** How a tool call is put to Cedar. */

import { cite, quote } from "../../base/text.ts";
import { readJson } from "../../eval/json_read.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Value } from "../../eval/values.ts";
import { toolEncodings } from "../../project/policy/actions.ts";
import { manifestShape } from "../../project/policy/arguments.ts";
import { plainUrl } from "../../project/policy/spellings.ts";
import type { Boundary } from "../boundary.ts";
import { contentHash } from "../journal/canonical.ts";
import type { Question } from "../policy/decision.ts";
import type { Principal } from "../principal.ts";
import { type Arguments, isJson, type Plan } from "./backend.ts";
import type { Parameter } from "./schema.ts";
import type { Tool } from "./toolbox.ts";

export function nameOnlyQuestion(principal: Principal, name: string): Question {
  const description = `call the tool ${cite(name)}`;
  return { principal, description, encodings: toolEncodings(name), attributes: { tool_name: name }, context: {} };
}

export function isPath({ type }: Parameter): boolean {
  return type === "path" || type === "credential_file";
}

/** The one spelling that rules see. Undefined for a type whose text is taken as it is. */
export function speltAs(parameter: Parameter, text: string, boundary: Boundary): string | undefined {
  if (isPath(parameter)) return boundary.leadsTo(text);
  if (parameter.type === "url") return plainUrl(text);
  const { allowed } = parameter;
  return allowed?.includes(text) ? undefined : allowed?.find((each) => each.toLowerCase() === text.toLowerCase());
}

/** As rules see them: each of its own type, and in its one spelling. */
export function typedArguments({ manifest }: Tool, args: Arguments, boundary: Boundary): ScriptMap {
  function seen(value: Value, parameter: Parameter | undefined): Value {
    if (!parameter) return value;
    if (typeof value === "string") return speltAs(parameter, value, boundary) ?? value;
    if (Array.isArray(value)) return value.map((item) => seen(item, parameter.items));
    if (!(value instanceof ScriptMap)) return value;
    return ScriptMap.from(Array.from(value, ([key, item]) => [key, seen(item, parameter.fields?.[key])]));
  }
  return ScriptMap.from(Array.from(args, ([key, text]) => {
    const parameter = manifest.args[key];
    return [key, seen(isJson(parameter.type) ? readJson(text) : text, parameter)];
  }));
}

export interface PlannedCall {
  readonly tool: Tool;
  readonly args: Arguments;
  readonly typed: ScriptMap;
  readonly plan: Plan;
  readonly sandboxed: boolean;
}

export function toolQuestion(principal: Principal, { tool, args, typed, plan, sandboxed }: PlannedCall): Question {
  const { name, digest, transport, file, manifest } = tool;
  const { version, cedar, human_approval, risk_tier } = manifest.tool;
  const encodings = toolEncodings(name, cedar);
  const { uid: action, resource } = encodings.at(-1)!;
  const invocation = {
    action: { ToolCall: { name } },
    arguments: Object.fromEntries(args),
    contract: {
      name,
      version,
      digest,
      action_type: action.type,
      action_id: action.id,
      resource_type: resource.type,
      resource_id: resource.id,
      requires_approval: human_approval,
    },
    resolved: { command_boundary: sandboxed ? "tier1" : "host", execution_transport: transport, ...plan.resolved },
  };
  const fingerprint = contentHash({ principal: principal.id, invocation });
  return {
    ...nameOnlyQuestion(principal, name),
    encodings,
    // Both resources have them, so that a forbid written for one encoding does not fail on the other.
    attributes: { tool_name: name, version, contract_hash: digest, call_fingerprint: fingerprint },
    context: { invocation: { fingerprint, ...invocation } },
    call: { name, args: typed, shape: manifestShape(manifest.args), fingerprint },
    particulars: () => [...showArguments(args), `It runs: ${plan.summary}`, `Its risk is ${risk_tier}`],
    needsApproval: human_approval ? `${file} sets human_approval` : undefined,
  };
}

export function showArguments(args: Iterable<[string, string]>): string[] {
  return Array.from(args, ([name, value]) => `  ${name}: ${quote(value)}`);
}
