/**
 * Calling the orchestrator. It is a child run like any agent's, so policy, journals, budgets and cancelling apply. But
 * it has definitions of its own: it sees none of the session's, and no script can reach what it is lent.
 */

import { resolve } from "../../analysis/resolve.ts";
import { type Diagnostic, Failure } from "../../base/diagnostic.ts";
import { renderDiagnostic } from "../../base/render.ts";
import { Source } from "../../base/source.ts";
import { identify } from "../../bridge/ambient.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { hostNative } from "../../bridge/host.ts";
import type { Reference } from "../../bridge/journal/events.ts";
import { requireProvider } from "../../bridge/models/infer.ts";
import { policyInForce } from "../../bridge/policy/in_force.ts";
import type { RunContext } from "../../eval/context.ts";
import { Cell, type Definitions, emptyDefinitions } from "../../eval/definitions.ts";
import { toPlain } from "../../eval/plain.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { AgentHandle, DateTime } from "../../eval/values.ts";
import { agentSources } from "../../project/agent_files.ts";
import { ORCHESTRATOR_NAME } from "../../project/config.ts";
import { policyFiles } from "../../project/policy/files.ts";
import { manifestFiles, type Project } from "../../project/project.ts";
import { callAgent } from "../../runtime/agents.ts";
import { parse } from "../../syntax/parse.ts";
import { declare, extended, settingOf } from "../declare.ts";
import type { Workspace } from "../workspace.ts";
import { checkDrafts } from "./checking.ts";
import { conversationOf } from "./conversation.ts";
import { type Draft, draftOf, MOST_DRAFTS, readForModel } from "./drafts.ts";
import SOURCE from "./orchestrator.symbi" with { type: "text" };
import { lookUp, referenceFor } from "./reference.ts";

export interface Answer {
  readonly reply: string;
  readonly drafts: readonly Draft[];
}

export function* consult({ runtime, bridge }: Workspace, cx: RunContext, message: string): Task<Answer> {
  requireProvider(bridge, cx);
  // Its answer would be paid for, and then denied.
  const { fault } = yield* policyInForce(bridge, cx);
  if (fault) {
    throw new Failure(
      "policy",
      `The policy cannot be used: ${fault}`,
      "Until that is mended, the orchestrator may not answer",
    );
  }
  const drafts = new Map<string, Draft>();
  const definitions = definitionsOf(bridge, cx, lentFunctions(bridge, drafts));
  const agent = definitions.agents.get(ORCHESTRATOR_NAME)!;
  const args = [message, conversationOf(bridge).thread, referenceFor(bridge.project.config)];
  const { linker } = cx;
  cx.linker = runtime.linker(definitions, true);
  try {
    const { response, termination_reason: reason, audit } = toPlain(yield* callAgent(runtime, cx, agent, { args })) as
      & Record<"response" | "termination_reason", string>
      & { audit: Reference };
    bridge.audit.add({ agent_id: agent.handle.id, operation: "reason", call_id: ORCHESTRATOR_NAME, audit });
    if (reason === "Completed") return { reply: response.trim(), drafts: [...drafts.values()] };
    const hint = reason === "MaxTokens" ? "If the conversation has grown long, :new begins another" : undefined;
    throw new Failure(
      reason.startsWith("PolicyDenial") ? "policy" : "provider",
      `The orchestrator gave no answer: ${reason}`,
      hint,
    );
  } finally {
    cx.linker = linker;
  }
}

function definitionsOf(bridge: Bridge, cx: RunContext, lent: ReturnType<typeof lentFunctions>): Definitions {
  const program = parse(new Source("<orchestrator>", SOURCE));
  const empty = emptyDefinitions();
  const { changes } = declare(settingOf(program), resolve(program), { definitions: empty, metadata: new Map() }, {
    newAgent(name): AgentHandle {
      const { id, created } = identify(cx, name);
      return conversationOf(bridge).handle ??= new AgentHandle(id, name, new DateTime(Date.parse(created)), "Created");
    },
  });
  for (const [name, host] of Object.entries(lent)) {
    changes.variables.set(name, new Cell(hostNative(name, host, bridge)));
  }
  return extended(empty, changes);
}

function lentFunctions(bridge: Bridge, drafts: Map<string, Draft>): Record<string, (...args: string[]) => unknown> {
  const { project } = bridge;
  async function check(draft: Draft): Promise<string> {
    return showDiagnostics(await checkDrafts(project, [...new Map(drafts).set(draft.path, draft).values()])) ||
      "No diagnostics";
  }
  return {
    shell_list: () => contentsOf(project),
    shell_read: (path) => readForModel(bridge, path),
    shell_look_up: lookUp,
    shell_check: (path, text) => check(draftOf(bridge, path, text)),
    shell_propose(path, text): Promise<string> {
      const draft = draftOf(bridge, path, text);
      if (drafts.size >= MOST_DRAFTS && !drafts.has(draft.path)) {
        throw new Failure("limit", `At most ${MOST_DRAFTS} files can be proposed at once`);
      }
      drafts.set(draft.path, draft);
      return check(draft);
    },
  };
}

function contentsOf(project: Project): object {
  const { allowedCapabilities, allowedHosts, secrets } = project.config;
  return {
    agents: agentSources(project, true).map(({ name }) => name),
    tools: manifestFiles(project),
    policies: policyFiles(project).map(({ name }) => name),
    allowed_capabilities: allowedCapabilities ?? "any",
    allowed_hosts: allowedHosts,
    secrets: [...secrets.keys()],
  };
}

const MOST_DIAGNOSTICS = 20;

export function showDiagnostics(diagnostics: readonly Diagnostic[]): string {
  return diagnostics.slice(0, MOST_DIAGNOSTICS).map((diagnostic) => renderDiagnostic(diagnostic)).join("\n");
}
