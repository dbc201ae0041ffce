/** How a tool call is put to Cedar. Symbiont's releases have two encodings, and policies for either must work. */

import { cite } from "../../base/text.ts";
import { contentHash } from "../journal/canonical.ts";
import type { Attributes, Encoding, Question } from "../policy/decision.ts";
import { DEFAULT_RESOURCE } from "../policy/gate.ts";
import type { Principal } from "../principal.ts";
import type { Arguments, Plan } from "./backend.ts";
import type { Tool } from "./toolbox.ts";

export function nameOnlyQuestion(
  principal: Principal,
  name: string,
  attributes: Attributes = { tool_name: name },
): Question {
  const encoding = { action: { type: "Action", id: `tool_call::${name}` }, resource: DEFAULT_RESOURCE, attributes };
  return {
    principal,
    description: `call the tool ${cite(name)}`,
    encodings: [encoding],
    context: { has_human_approval: false },
  };
}

/** A tool that needs approval is asked about as if it had it, so that nobody is asked to approve what is forbidden. */
export function toolQuestion(
  principal: Principal,
  tool: Tool,
  args: Arguments,
  plan: Plan,
  sandboxed: boolean,
): { question: Question; fingerprint: string } {
  const { name, digest, transport, manifest: { tool: { version, cedar, human_approval } } } = tool;
  const [plain] = nameOnlyQuestion(principal, name).encodings;
  const own = cedar &&
    { action: { type: `${cedar.resource}::Action`, id: cedar.action }, resource: { type: cedar.resource, id: name } };
  const { action, resource } = own ?? plain;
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
  // Both resources have the attributes, so that a forbid written for one encoding does not fail on the other.
  const attributes = { tool_name: name, version, contract_hash: digest, call_fingerprint: fingerprint };
  const encodings: Encoding[] = [plain, ...own ? [own] : []].map((encoding) => ({ ...encoding, attributes }));
  const context = {
    has_human_approval: human_approval,
    ...human_approval && { approved_fingerprint: fingerprint },
    invocation: { fingerprint, ...invocation },
  };
  return { question: { ...nameOnlyQuestion(principal, name), encodings, context }, fingerprint };
}
