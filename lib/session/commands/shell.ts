/** The commands that `symbi shell` is built around. What does their work loads on first use. */

import { Failure, messageOf } from "../../base/diagnostic.ts";
import { cite, counted } from "../../base/text.ts";
import { now } from "../../bridge/ambient.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { report, type Result, showResult } from "../result.ts";
import type { Conversation, Wanted } from "../shell/conversation.ts";
import type { Call, Command, Parameter } from "./command.ts";
import { unquoted } from "./session.ts";

const TEXT: Parameter = { name: "text", rest: true };
const DESCRIPTION: Parameter = { name: "description", rest: true };
const AGENT: Parameter = {
  name: "agent",
  candidates: ({ definitions, spawned }) => [...definitions.agents.names(), ...spawned.map(({ name }) => name)],
};
const TEAM: Parameter = {
  name: "a,b,c",
  candidates: (workspace, earlier, typed) =>
    AGENT.candidates!(workspace, earlier, typed).map((name) => typed.replace(/[^,]*$/, "") + name),
};

export const SHELL_COMMANDS: readonly Command[] = [
  {
    name: "say",
    parameters: [TEXT],
    summary: "Talk to the orchestrator, as plain text does in symbi shell",
    run: (call, text) => exchange(call, text, converse(call, text)),
  },
  draftCommand("spawn", "agent", "Draft an agent"),
  draftCommand("behavior", "behavior", "Draft a behavior"),
  draftCommand("tool", "tool", "Draft a tool's manifest"),
  {
    ...teamCommand("run", "run", [AGENT, { name: "input", optional: true, rest: true }], "Call an agent"),
    flag: "--as-prompt",
  },
  teamCommand("ask", "askOne", [AGENT, TEXT], "Send an agent a message, and show its reply"),
  teamCommand("send", "send", [AGENT, TEXT], "Send an agent a message, and go on"),
  teamCommand("chain", "chain", [TEAM, TEXT], "Give each agent the reply of the one before"),
  teamCommand("parallel", "inParallel", [TEAM, TEXT], "Ask several at once, and show every reply"),
  teamCommand("race", "inRace", [TEAM, TEXT], "Ask several at once, and take the first reply"),
  teamCommand("debate", "debate", [TEAM, TEXT], "Have agents answer one another, for two rounds"),
  {
    name: "model",
    parameters: [{
      name: "name",
      optional: true,
      candidates: ({ bridge }) => [...bridge.project.config.models.keys()],
    }],
    summary: "Show the model, or choose another for this session",
    replayed: true,
    *run({ workspace: { bridge }, cx }, name): Task<Result> {
      return report(...(yield* wait(import("../shell/spending.ts"))).chooseModel(bridge, cx, name));
    },
  },
  {
    name: "cost",
    summary: "Show the session's tokens and cost",
    run: async ({ workspace: { monitor } }) => report((await import("../shell/spending.ts")).costs(monitor)),
  },
  {
    name: "new",
    summary: "Begin a new conversation with the orchestrator",
    *run(call): Task<Result> {
      (yield* conversationIn(call)).restart();
      return report("Began a new conversation");
    },
  },
  {
    name: "export",
    parameters: [{ name: "file", optional: true, rest: true }],
    summary: "Write the conversation to a new Markdown file",
    *run(call, given): Task<Result> {
      const file = unquoted(given) || `conversation-${now(call.cx).stamp}.md`;
      const count = (yield* conversationIn(call)).exportTo(call.workspace.bridge, file);
      return report(`Wrote ${counted(count, "exchange")} to ${cite(file)}`);
    },
  },
  {
    name: "dsl",
    summary: "In symbi shell, switch between talk and code",
    *run(call): Task<Result> {
      const conversation = yield* conversationIn(call);
      if (!conversation.mode) {
        throw new Failure("command", "Only symbi shell takes anything but code", "Use :say to talk");
      }
      conversation.mode = conversation.mode === "talk" ? "code" : "talk";
      return report(
        conversation.mode === "code" ? "Lines are now code. /dsl goes back" : "Lines now go to the orchestrator",
      );
    },
  },
];

function* conversationIn({ workspace }: Call): Task<Conversation> {
  return (yield* wait(import("../shell/conversation.ts"))).conversationOf(workspace.bridge);
}

function* converse({ workspace, cx }: Call, text: string, wanted?: Wanted): Task<Result> {
  return yield* (yield* wait(import("../shell/authoring.ts"))).converse(workspace, cx, text, wanted);
}

/** Keeps what was said, and what came of it, for `:export`. */
function* exchange(call: Call, said: string, work: Task<Result>): Task<Result> {
  const conversation = yield* conversationIn(call);
  conversation.begin(said);
  try {
    const result = yield* work;
    conversation.addToAnswer(showResult(result, call.cx.aside()));
    return result;
  } catch (thrown) {
    conversation.addToAnswer(`Error: ${messageOf(thrown)}`);
    throw thrown;
  }
}

export function draft(call: Call, name: string, wanted: Wanted, description: string): Task<Result> {
  return exchange(call, `/${name} ${description}`, converse(call, description, wanted));
}

function draftCommand(name: string, wanted: Wanted, summary: string): Command {
  return {
    name,
    parameters: [DESCRIPTION],
    summary,
    run: (call, description) => draft(call, name, wanted, description),
  };
}

function teamCommand(
  name: string,
  work: keyof typeof import("../shell/teams.ts"),
  parameters: readonly Parameter[],
  summary: string,
): Command {
  return {
    name,
    parameters,
    summary,
    replayed: true,
    *run(call, agents, text): Task<Result> {
      const teams = yield* wait(import("../shell/teams.ts"));
      return yield* exchange(call, `/${name} ${agents} ${text}`.trimEnd(), teams[work](call, agents, text));
    },
  };
}
