import type { Procedure } from "../../analysis/bindings.ts";
import { Failure } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { textTable } from "../../base/table.ts";
import { cite } from "../../base/text.ts";
import { bindArguments } from "../../catalog/signature.ts";
import type { RunContext } from "../../eval/context.ts";
import type { AgentDefinition, Definitions } from "../../eval/definitions.ts";
import { keyOf, namesIn } from "../../eval/namespaces.ts";
import { cancelledBecause } from "../../eval/tasks/cancellation.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { callAs, findAgent } from "../../runtime/agents.ts";
import { executeInBackground, stopAll } from "../../runtime/background.ts";
import { bindText } from "../../runtime/input.ts";
import { type Transition, TRANSITIONS, wrongState } from "../../runtime/lifecycle.ts";
import { AGENT_SETTINGS } from "../../syntax/grammar/declarations.ts";
import { report, type Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";
import type { Call, Command, Parameter } from "./command.ts";

export const ID: Parameter = {
  name: "id",
  // Ids would double the list, so they are offered only once one has been begun.
  candidates: ({ definitions }, _earlier, typed) =>
    [...definitions.agents.toMap().values()].flatMap(({ handle }) => typed ? [handle.name, handle.id] : handle.name),
};

const COMMANDS: readonly Command[] = [
  { name: "agents", aliases: ["agent list"], summary: "List the agents", run: ({ workspace }) => list(workspace) },
  transitionCommand("start", "Start an agent, so that it can execute behaviors"),
  transitionCommand("stop", "Stop an agent, and cancel its background runs"),
  transitionCommand("pause", "Pause an agent, and hold its background runs"),
  transitionCommand("resume", "Let a paused agent go on"),
  transitionCommand("destroy", "Remove an agent, and cancel its background runs"),
  {
    name: "agent execute",
    flag: "--background",
    parameters: [
      ID,
      {
        name: "behavior",
        candidates: ({ definitions }, [id]) => [...availableTo(findAgent(definitions, id), definitions).keys()],
      },
      { name: "text", optional: true, rest: true },
    ],
    summary: "Run a behavior as an agent",
    run: execute,
  },
  {
    name: "agent debug",
    parameters: [ID],
    summary: "Show an agent's details",
    run: ({ workspace }, id) => debug(findAgent(workspace.definitions, id), workspace),
  },
];

export const AGENT_COMMANDS: readonly Command[] = COMMANDS.map((command) => ({ ...command, replayed: true }));

function transitionCommand(transition: Transition, summary: string): Command {
  return {
    name: `agent ${transition}`,
    parameters: [ID],
    summary,
    *run({ workspace, cx }, id): Task<Result> {
      const { handle } = findAgent(workspace.definitions, id);
      const { to, done } = TRANSITIONS[transition];
      workspace.runtime.lifecycle.change(transition, handle);
      cx.emit({ type: `Agent${done}`, agent: handle, detail: handle.name });
      if (to === "Destroyed") workspace.forgetAgent(handle);
      if (to === "Stopped" || to === "Destroyed") {
        const messages = workspace.runtime.live.values().filter((run) =>
          run.kind === "message" && run.involves(handle)
        );
        yield* stopAll(
          cx,
          [...workspace.executions(handle), ...messages],
          cancelledBecause(`the agent was ${done.toLowerCase()}`),
        );
      }
      return report(`${done} agent ${cite(handle.name)}`);
    },
  };
}

/** The agent's own functions and behaviors, and then the session's. */
function availableTo(agent: AgentDefinition, definitions: Definitions): Map<string, Procedure> {
  const shared = namesIn(definitions).flatMap((name) => {
    const procedure = definitions.functions.get(keyOf(name, definitions))?.procedure;
    return procedure ? [[name, procedure] as const] : [];
  });
  return new Map([...shared, ...agent.functions]);
}

/** Whatever can be refused is refused before anything runs. */
function* execute({ workspace: { runtime }, cx, flagged }: Call, id: string, name: string, text: string): Task<Result> {
  const { definitions } = cx;
  const agent = findAgent(definitions, id);
  const { handle } = agent;
  if (handle.state !== "Running") throw wrongState(`execute ${cite(name)} as agent ${cite(handle.name)}`, handle);
  const procedure = agent.functions.get(name) ?? cx.linker.declaredFunction(name)?.procedure;
  if (!procedure) {
    const hint = suggest(name, availableTo(agent, definitions).keys()) ??
      (agent.hasBody
        ? `To run its body, call ${handle.name}(...)`
        : "Declare it with: behavior Name { steps { ... } }");
    throw new Failure("undefined", `Behavior ${cite(name)} not found`, hint);
  }
  const given = yield* bindText({ procedure, definitions }, text);
  const callee = cx.linker.closure(procedure);
  bindArguments(callee.signature, given.args, given.names);
  // A behavior counts its own executions.
  const countedAs = procedure.kind === "behavior" ? undefined : name;
  const call = (cx: RunContext) => callAs(runtime, cx, agent, callee, given, countedAs);
  if (!flagged) return { kind: "value", value: yield* call(cx) };
  executeInBackground(runtime, cx, handle, name, call);
  return report(`Running ${name} in the background as agent ${cite(handle.name)}`);
}

function list({ definitions, spawned }: Workspace): Result {
  const rows = [...definitions.agents.toMap().values()].map(({ handle: { id, name, state } }) => [id, name, state]);
  for (const { id, name } of spawned) rows.push([id, name, "Spawned"]);
  if (rows.length === 0) return report("No agents. Declare one with: agent Name {}");
  return report(textTable(["ID", "Name", "State"], rows));
}

function debug(agent: AgentDefinition, workspace: Workspace): Result {
  const { handle, details, capabilities } = agent;
  const fields = {
    "ID": handle.id,
    "Name": details.get("name") ?? handle.name,
    "Version": details.get("version"),
    "State": handle.state,
    "Created": `${String(handle.created).slice(0, 19).replace("T", " ")} UTC`,
    "Description": details.get("description"),
    "Author": details.get("author"),
    ...Object.fromEntries(
      [...details].filter(([key]) => !AGENT_SETTINGS.includes(key)).map(([key, text]) => [`Metadata ${key}`, text]),
    ),
    "Background Runs": workspace.executions(handle).length || undefined,
    "Available Functions/Behaviors": availableTo(agent, workspace.definitions).size,
    "Required Capabilities": capabilities.size,
  };
  const oneLine = (text: string | number) => String(text).replace(/\s*\n\s*/g, " ");
  return report(
    "Agent Debug Information:",
    ...Object.entries(fields).flatMap(([label, value]) => value === undefined ? [] : `  ${label}: ${oneLine(value)}`),
    ...capabilities.values().map((name) => `    - ${oneLine(name)}`),
  );
}
