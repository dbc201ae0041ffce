import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { callerOf } from "../../bridge/principal.ts";
import { startCall } from "../../eval/calls.ts";
import { throwIfErrorValue } from "../../eval/failures.ts";
import { textOrJson } from "../../eval/json_write.ts";
import { settled, type Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import { argumentsFor, callAgent, findAgent, requireAvailable } from "../../runtime/agents.ts";
import { NOTHING, report, type Result } from "../result.ts";
import { ID } from "./agents.ts";
import type { Call, Command } from "./command.ts";

export const CHAT_COMMAND: Command = {
  name: "chat",
  flag: "--new",
  parameters: [
    {
      ...ID,
      candidates: (workspace, ...rest) => [
        ...ID.candidates!(workspace, ...rest),
        ...workspace.spawned.map(({ name }) => name),
      ],
    },
    { name: "message", optional: true, rest: true },
  ],
  summary: "Talk with an agent, which remembers the conversation. With --new, begin another",
  replayed: true,
  run: chat,
};

function* chat({ workspace: { runtime, bridge }, cx, flagged }: Call, id: string, message: string): Task<Result> {
  const { definitions, linker } = cx;
  const isSpawned = !definitions.agents.get(id) && cx.spawned.get(id) !== undefined;
  const agent = isSpawned ? undefined : findAgent(definitions, id);
  const name = agent?.handle.name ?? id;
  const thread = `:chat ${name}`;
  if (agent) requireAvailable(agent);
  if (agent?.hasBody && agent.node.parameters.length === 0) {
    const hint = `Give it a parameter for the message: agent ${name}(message: string)`;
    throw new Failure("agent", `Cannot chat with agent ${cite(name)}: it takes no input`, hint);
  }
  if (flagged) bridge.threads.forget(cx, thread);
  if (message === "") {
    // A replay has no terminal, and has each turn as an input of its own.
    const hasPrompt = cx.step({ effect: "prompt" }, () => cx.run.user?.prompt !== undefined);
    cx.run.user?.prompt?.chatWith(name);
    if (hasPrompt) return report(`Chatting with ${name}. Ctrl-D or :quit goes back`);
    if (flagged) return NOTHING;
    const hint = `Send one message at a time: :chat ${id} <message>`;
    throw new Failure("command", ":chat without a message needs a terminal", hint);
  }

  let value: Value = null;
  // A spawned agent answers with its caller's authority.
  yield* bridge.threads.chat(cx, thread, agent ? name : callerOf(cx).name, bridge.mask(message), function* () {
    value = agent
      ? yield* callAgent(runtime, cx, agent, argumentsFor(agent, definitions, message, "message"))
      : yield* settled(startCall(cx, 1, linker.natives.get("ask")!, [name, message]));
    throwIfErrorValue(value, cx);
    return bridge.mask(textOrJson(value, cx));
  });
  return { kind: "value", value };
}
