/** An agent's `deny` that can match nothing. It was meant to stop something, so until it is mended it stops all. */

import {
  type IdleName,
  idleNames,
  isEffectName,
  remedyFor,
  type RuleSubjects,
  stopsAgent,
} from "../../analysis/idle_rules.ts";
import { selectorsOf } from "../../analysis/rules.ts";
import type { RunContext } from "../../eval/context.ts";
import type { AgentDefinition } from "../../eval/definitions.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import type { Code } from "../../project/policy/declared.ts";
import { waiversOf } from "../../project/project.ts";
import type * as tree from "../../syntax/tree.ts";
import type { Bridge } from "../bridge.ts";

interface IdleDeny {
  readonly rule: tree.Rule;
  readonly reason: string;
  readonly remedy?: string;
}

function soundAgents(): WeakSet<AgentDefinition> {
  return new WeakSet();
}

export function* idleDeny(bridge: Bridge, cx: RunContext): Task<IdleDeny | undefined> {
  const agent = cx.agent!;
  // Until the project is read again.
  const sound = bridge.current(soundAgents);
  if (sound.has(agent)) return undefined;
  const denies = agent.policies.flatMap(({ rules }) => rules).filter(({ effect, subject }) =>
    effect === "deny" &&
    selectorsOf(subject)?.some(({ name, operands }) => !isEffectName(name) || typeof operands[0] === "string")
  );
  const idle = denies.length > 0 ? yield* firstIdle(bridge, cx, denies) : undefined;
  if (!idle) sound.add(agent);
  return idle;
}

function* firstIdle(bridge: Bridge, cx: RunContext, denies: readonly tree.Rule[]): Task<IdleDeny | undefined> {
  const [{ indexTools }, { declaredIn, projectCode }, { codeOf }] = yield* wait(Promise.all([
    import("../../project/tool_index.ts"),
    import("../../project/policy/declared.ts"),
    import("./in_force.ts"),
  ]));
  const waivers = waiversOf(bridge.project);
  const loaded = codeOf(cx.definitions);

  function among(code: readonly Code[]): (IdleDeny & IdleName)[] {
    const subjects: RuleSubjects = {
      tools: bridge.current(indexTools).map(({ name }) => name),
      callables: [
        ...declaredIn(code).callables,
        ...Array.from(cx.spawned.visible.names(), (name) => ({ name, kind: "spawned agent", isListed: true })),
      ],
      hostFunctions: [...cx.linker.natives].filter(([, { traits }]) => traits.fromHost).map(([name]) => name),
    };
    return denies.flatMap((rule) => idleNames(rule, subjects).map((idle) => ({ rule, ...idle })));
  }

  // The project's other files are read only if the session cannot account for a name, and again only for a fault.
  const stops = (name: IdleName) => stopsAgent(name, waivers);
  const files = bridge.kept(lastRead);
  if (among(loaded).length === 0 || (files.code && !among([...loaded, ...files.code]).some(stops))) return undefined;
  const stopping = among([...loaded, ...files.code = bridge.current(projectCode)]).filter(stops);
  return stopping[0] && { ...stopping[0], remedy: remedyFor(stopping, waivers) };
}

function lastRead(): { code?: readonly Code[] } {
  return {};
}
