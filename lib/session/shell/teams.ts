/** Putting agents to work with text that was typed. The text is data, and is never evaluated. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { attempted } from "../../bridge/handlers/outcomes.ts";
import { ask, parallel, race, sendTo } from "../../builtins/governed/messages.ts";
import { recipientAt } from "../../builtins/governed/recipients.ts";
import { throwIfErrorValue } from "../../eval/failures.ts";
import { readJson } from "../../eval/json_read.ts";
import { textOrJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import { show } from "../../eval/show.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import { argumentsFor, callAgent, findAgent, promptAgent } from "../../runtime/agents.ts";
import { inputAsJson } from "../../runtime/given_text.ts";
import { bindText } from "../../runtime/input.ts";
import type { Call } from "../commands/command.ts";
import { report, type Result } from "../result.ts";
import { refuseIfUnloaded } from "./agent_loading.ts";

const DEBATE_ROUNDS = 2;

/** As `name(...)` at the prompt, so it needs no permit. */
export function* run({ workspace, cx, flagged }: Call, name: string, text: string): Task<Result> {
  refuseIfUnloaded(workspace, name);
  const { definitions } = cx;
  const agent = findAgent(definitions, name);
  const { body: procedure, node: { parameters }, hasBody } = agent;
  const input = () => text === "" ? undefined : readJson(inputAsJson(text, parameters));
  if (flagged) return shown(workspace, yield* promptAgent(workspace.runtime, cx, agent, input()));
  const given = hasBody || parameters.length > 0
    ? yield* bindText({ procedure, definitions }, text)
    : argumentsFor(agent, definitions, input(), "arguments");
  const value = yield* callAgent(workspace.runtime, cx, agent, given);
  throwIfErrorValue(value, cx);
  return shown(workspace, value);
}

export function* askOne(call: Call, name: string, text: string): Task<Result> {
  return shown(call.workspace, yield* answerOf(call, recipient(call, name), messageIn(text)));
}

export function* send(call: Call, name: string, text: string): Task<Result> {
  yield* sendTo(call.workspace.bridge, call.cx, recipient(call, name), messageIn(text));
  return report(`Sent to ${cite(name)}`);
}

export function* chain(call: Call, names: string, text: string): Task<Result> {
  const [team, first] = teamAndText(call, names, text);
  let value = messageIn(first);
  for (const [i, name] of team.entries()) {
    value = yield* keeping(call, i > 0 ? [labelled(call, team[i - 1], value)] : [], answerOf(call, name, value));
  }
  return shown(call.workspace, value);
}

export function* inParallel(call: Call, names: string, text: string): Task<Result> {
  const [team, message] = teamAndText(call, names, text);
  const replies = (yield* parallel(call.workspace.bridge, call.cx, letters(team, message))) as Value[];
  return shown(call.workspace, replies.map((reply, i) => labelled(call, team[i], reply)).join("\n"));
}

export function* inRace(call: Call, names: string, text: string): Task<Result> {
  return shown(call.workspace, yield* race(call.workspace.bridge, call.cx, letters(...teamAndText(call, names, text))));
}

export function* debate(call: Call, names: string, text: string): Task<Result> {
  const [team, topic] = teamAndText(call, names, text);
  if (team.length < 2) throw new Failure("command", "A debate needs at least two agents", "Name them as a,b");
  const turns: string[] = [];
  for (const name of Array.from({ length: DEBATE_ROUNDS }, () => team).flat()) {
    const task = turns.length === 0
      ? `You are ${name}. Open the debate with your view.`
      : `So far:\n\n${turns.join("\n\n")}\n\nYou are ${name}. Answer the others, and give your view.`;
    const reply = yield* keeping(call, turns, answerOf(call, name, `The topic of a debate: ${topic}\n\n${task}`));
    turns.push(`${name}: ${textOrJson(reply, call.cx)}`);
  }
  return shown(call.workspace, turns.join("\n\n"));
}

function* answerOf({ workspace, cx }: Call, name: string, message: Value): Task {
  const reply = yield* ask(workspace.bridge, cx, name, message);
  throwIfErrorValue(reply, cx);
  return reply;
}

/** What has been paid for is printed, if the next step fails. */
function* keeping({ cx }: Call, replies: readonly string[], step: Task): Task {
  try {
    return yield* step;
  } catch (thrown) {
    if (replies.length > 0) cx.emit({ type: "Printed", detail: replies.join("\n\n") });
    throw thrown;
  }
}

/** Throws if there is none of that name. */
function recipient({ workspace, cx }: Call, name: string): string {
  refuseIfUnloaded(workspace, name);
  recipientAt(cx, name);
  return name;
}

/** People put spaces after commas, so the list may go on into the text. Every name is known before any is sent to. */
function teamAndText(call: Call, first: string, rest: string): [team: string[], text: string] {
  const [, names, text] = /^((?:[^\s,]*,\s*)*[^\s,]*)\s*([^]*)/.exec(`${first} ${rest}`)!;
  if (text === "") throw new Failure("command", "Missing <text> after the agents");
  return [names.split(",").map((name) => recipient(call, name.trim())), text];
}

function letters(team: readonly string[], text: string): Value[] {
  return team.map((agent) => ScriptMap.of({ agent, message: messageIn(text) }));
}

/** An object gives an agent's arguments by name. Anything else is text. */
function messageIn(text: string): Value {
  const read = text.startsWith("{") ? attempted(() => readJson(text)) : undefined;
  return read && !read.failure ? read.value : text;
}

function labelled({ cx }: Call, name: string, value: Value): string {
  return `${name}: ${typeof value === "string" ? value.replaceAll("\n", "\n  ") : show(value, cx)}`;
}

/** Text is shown as it reads, and not as a literal. */
function shown({ bridge }: Call["workspace"], value: Value): Result {
  return typeof value === "string" && value !== "" ? report(bridge.mask(value)) : { kind: "value", value };
}
