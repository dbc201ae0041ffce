/** What only a test may do: stand in for models and tools, and act as an agent. */

import { Failure } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import type { Mocks } from "../../bridge/handlers/mocks.ts";
import { type ModelRequest, type Reply, standInReply } from "../../bridge/models/conversation.ts";
import { readToolbox, refuseIfBroken } from "../../bridge/tools/toolbox.ts";
import { callback } from "../../eval/calls.ts";
import type { RunContext } from "../../eval/context.ts";
import { deepCopy } from "../../eval/copy.ts";
import { textOrJson, writeJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import { toText } from "../../eval/show.ts";
import { Interrupted } from "../../eval/tasks/cancellation.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { settled, type Task } from "../../eval/tasks/task.ts";
import { AgentHandle, Callable, type Value } from "../../eval/values.ts";
import { oneOf } from "../options.ts";
import { declaredAs } from "./recipients.ts";

export function mockModel(bridge: Bridge, cx: RunContext, ...replies: Value[]): null {
  const mocks = mocksFor(bridge, cx, "mock_llm");
  // Nothing would ever come after a function.
  if (mocks.replies.at(-1)?.lasts) mocks.replies.pop();
  for (const reply of replies) {
    const answer = answerer(cx, mocks, reply);
    mocks.addReply({
      lasts: reply instanceof Callable,
      *answer(asker, request): Task<Reply> {
        return asReply(yield* answer(asker, describe(request)), request, asker);
      },
    });
  }
  return null;
}

export function mockEvent(bridge: Bridge, cx: RunContext, name: string): null {
  mocksFor(bridge, cx, "mock_event");
  cx.run.ledger.event = name;
  return null;
}

export function mockTool(bridge: Bridge, cx: RunContext, name: string, result: Value, approved = false): null {
  const mocks = mocksFor(bridge, cx, "mock_tool");
  const toolbox = bridge.current(readToolbox);
  refuseIfBroken(toolbox, name);
  oneOf(name, [...toolbox.tools.keys(), "http.get", "http.post"], "There is no tool");
  mocks.tools.set(name, { approved, answer: answerer(cx, mocks, result) });
  return null;
}

export function runAs(
  bridge: Bridge,
  cx: RunContext,
  who: AgentHandle | string,
  what: Callable | string,
  ...args: Value[]
): Task {
  mocksFor(bridge, cx, "run_as");
  const { agents } = cx.definitions;
  const name = who instanceof AgentHandle ? who.name : who;
  const agent = who instanceof AgentHandle ? declaredAs(cx, who) : agents.get(name);
  if (!agent) throw new Failure("undefined", `Agent ${cite(name)} not found`, suggest(name, agents.names()));
  const callee = typeof what === "string" ? cx.linker.constant(what, agent.body) : what;
  if (!(callee instanceof Callable)) {
    const hint = suggest(what as string, cx.linker.names(agent.body));
    throw new Failure("undefined", `Behavior ${cite(what as string)} not found`, hint);
  }
  return cx.linker.externals.impersonate(cx, agent, callee, args);
}

function mocksFor({ mocks }: Bridge, { agent }: RunContext, builtin: string): Mocks {
  if (!mocks) {
    throw new Failure("command", `${builtin}() works only in a test`, 'Put it in test "name" { ... }, and run :test');
  }
  if (agent) throw mocks.fail(`Agent ${cite(agent.handle.name)} may not call ${builtin}(), which is for its test`);
  return mocks;
}

/** A function runs as the test, whoever asks. What it throws is the back end's failure, unless the test is at fault. */
function answerer(cx: RunContext, mocks: Mocks, given: Value): (asker: RunContext, question: Value) => Task {
  const fixed = deepCopy(given instanceof Callable ? null : given, cx);
  return function* (asker, question): Task {
    try {
      return given instanceof Callable ? yield* settled(callback(cx.lentTo(asker), given)(question, null)) : fixed;
    } catch (thrown) {
      const failure = asFailure(thrown);
      if (failure.code !== "thrown" && !(failure instanceof Interrupted)) mocks.faults.add(failure);
      throw failure;
    }
  };
}

function describe({ conversation, options: { tools = [] } }: ModelRequest): Value {
  const first = (wanted: string) => conversation.find(({ role }) => role === wanted)?.content ?? "";
  return ScriptMap.of({
    system: first("system"),
    prompt: first("user"),
    messages: conversation.map(({ role, content }) => ScriptMap.of({ role, content })),
    tools: tools.map(({ name }) => name),
  });
}

function asReply(value: Value, { conversation }: ModelRequest, cx: RunContext): Reply {
  const items = Array.isArray(value) ? value : [value];
  const wanted = items.filter((item) => item instanceof ScriptMap).filter((item) => item.has("tool_call"));
  const calls = (wanted.length === items.length ? wanted : []).map((call, i) => ({
    call_id: `call_${conversation.length}_${i}`,
    name: toText(call.get("tool_call")!, cx),
    arguments: writeJson(call.get("arguments") ?? ScriptMap.from(), cx),
  }));
  const content = calls.length > 0 ? "" : textOrJson(value, cx);
  return standInReply(conversation, content, calls);
}
