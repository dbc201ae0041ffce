import { alignColumns } from "../../base/style.ts";
import { cite } from "../../base/text.ts";
import type { AgentDefinition } from "../../eval/definitions.ts";
import { type Step, TRANSITIONS } from "../../runtime/lifecycle.ts";
import { AGENT_SETTINGS } from "../../syntax/grammar/declarations.ts";
import type { Engine } from "../engine.ts";
import { availableTo, execute, executeInBackground, prepare } from "../execute.ts";
import { report, type Result } from "../result.ts";
import type { Command, Parameter } from "./command.ts";

export const ID: Parameter = {
  name: "id",
  // Ids would double the list, so they are offered only once one has been begun.
  candidates: ({ definitions }, _earlier, typed) =>
    [...definitions.agents.toMap().values()].flatMap(({ handle }) => typed ? [handle.name, handle.id] : handle.name),
};

const COMMANDS: readonly Command[] = [
  { name: "agents", aliases: ["agent list"], summary: "List the agents", run: ({ engine }) => list(engine) },
  stepCommand("start", "Start an agent, so that it can execute behaviors"),
  stepCommand("stop", "Stop an agent, and cancel its background runs"),
  stepCommand("pause", "Pause an agent, and hold its background runs"),
  stepCommand("resume", "Let a paused agent go on"),
  stepCommand("destroy", "Remove an agent, and cancel its background runs"),
  {
    name: "agent execute",
    flag: "--background",
    parameters: [
      ID,
      { name: "behavior", candidates: (engine, [id]) => [...availableTo(engine.findAgent(id), engine).keys()] },
      { name: "text", optional: true, rest: true },
    ],
    summary: "Run a behavior as an agent",
    async run({ engine, options, flagged }, id, behavior, text): Promise<Result> {
      const execution = await prepare(engine, id, behavior, text);
      if (!flagged) return { kind: "value", value: await execute(engine, execution, options) };
      executeInBackground(engine, execution, options);
      return report(`Running ${behavior} in the background as agent ${cite(execution.agent.handle.name)}`);
    },
  },
  {
    name: "agent debug",
    parameters: [ID],
    summary: "Show an agent's details",
    run: ({ engine }, id) => debug(engine.findAgent(id), engine),
  },
];

export const AGENT_COMMANDS: readonly Command[] = COMMANDS.map((command) => ({ ...command, replayed: true }));

function stepCommand(step: Step, summary: string): Command {
  return {
    name: `agent ${step}`,
    parameters: [ID],
    summary,
    async run({ engine }, id): Promise<Result> {
      const { handle } = engine.findAgent(id);
      await engine.lifecycle.step(step, handle);
      if (step === "destroy") engine.forgetAgent(handle);
      return report(`${TRANSITIONS[step].done} agent ${cite(handle.name)}`);
    },
  };
}

function list({ definitions, bridge }: Engine): Result {
  const rows = [...definitions.agents.toMap().values()].map(({ handle: { id, name, state } }) => [id, name, state]);
  for (const { id, name } of bridge.spawned.values()) rows.push([id, name, "Spawned"]);
  if (rows.length === 0) return report("No agents. Declare one with: agent Name {}");
  return report(alignColumns([["ID", "Name", "State"], ...rows]).join("\n"));
}

function debug(agent: AgentDefinition, engine: Engine): Result {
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
    "Background Runs": engine.lifecycle.countRuns(handle) || undefined,
    "Available Functions/Behaviors": availableTo(agent, engine).size,
    "Required Capabilities": capabilities.size,
  };
  const oneLine = (text: string | number) => String(text).replace(/\s*\n\s*/g, " ");
  return report(
    "Agent Debug Information:",
    ...Object.entries(fields).flatMap(([label, value]) => value === undefined ? [] : `  ${label}: ${oneLine(value)}`),
    ...capabilities.values().map((name) => `    - ${oneLine(name)}`),
  );
}
