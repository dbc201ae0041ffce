/** A function or an agent as a model's tool. Its signature is the schema, and the comment above it the description. */

import { takesAnything } from "../../../analysis/agents.ts";
import { writtenParameters } from "../../../analysis/bindings.ts";
import { Failure } from "../../../base/diagnostic.ts";
import { suggest } from "../../../base/suggest.ts";
import { cite } from "../../../base/text.ts";
import type { Bridge } from "../../../bridge/bridge.ts";
import { contentHash } from "../../../bridge/journal/canonical.ts";
import { dispatchHooks } from "../../../bridge/journal/dispatch.ts";
import type { ToolCall } from "../../../bridge/journal/events.ts";
import { underJournal } from "../../../bridge/journal/hooks.ts";
import type { Journal } from "../../../bridge/journal/journal.ts";
import type { ToolOffer } from "../../../bridge/models/conversation.ts";
import { enforce } from "../../../bridge/policy/gate.ts";
import { checkRulesOrAsk } from "../../../bridge/policy/inline.ts";
import { callerOf } from "../../../bridge/principal.ts";
import type { Cleared } from "../../../bridge/tools/batch.ts";
import type { ToolResult } from "../../../bridge/tools/permit.ts";
import { nameOnlyQuestion, showArguments } from "../../../bridge/tools/question.ts";
import { checkType } from "../../../eval/annotations.ts";
import { Closure } from "../../../eval/callables.ts";
import { startCall } from "../../../eval/calls.ts";
import type { RunContext } from "../../../eval/context.ts";
import { throwIfErrorValue } from "../../../eval/failures.ts";
import { readJson } from "../../../eval/json_read.ts";
import { textOrJson, writeJson } from "../../../eval/json_write.ts";
import { LiteralMaker } from "../../../eval/literals.ts";
import { ScriptMap } from "../../../eval/map.ts";
import { settled, type Task } from "../../../eval/tasks/task.ts";
import { AgentHandle, describe, type Value } from "../../../eval/values.ts";
import { parameterShape } from "../../../project/policy/arguments.ts";
import { commentAbove } from "../../../syntax/comments.ts";
import type * as tree from "../../../syntax/tree.ts";
import { recipientAt } from "../recipients.ts";
import { conformed, isRequired, jsonSchema } from "../returns.ts";

export interface CodeTool {
  readonly offer: ToolOffer;
  readonly parameters: readonly tree.Parameter[];
  call(cx: RunContext, args: ScriptMap): Task;
}

const NOWHERE = { start: 0, end: 0 };

/** What an agent takes that declares nothing. */
const MESSAGE: tree.Parameter = {
  name: { kind: "name", text: "message", ...NOWHERE },
  type: { kind: "type", name: { kind: "name", text: "string", ...NOWHERE }, args: [], optional: false, ...NOWHERE },
};

export function codeTool(cx: RunContext, item: Value): CodeTool {
  const { depth } = cx;
  if (item instanceof Closure && item.routine.procedure.kind !== "lambda") {
    const { procedure } = item.routine;
    const description = commentAbove(procedure.source, procedure.declaredAt ?? 0);
    return described(
      cx,
      procedure.name,
      description,
      writtenParameters(procedure),
      (cx, args) => settled(startCall(cx, depth + 1, item, args.values(), args.keys())),
    );
  }
  if (!(item instanceof AgentHandle || item instanceof ScriptMap)) {
    const hint = "A model needs a name and a signature. Declare a function that does it, and list that";
    throw new Failure(
      "type",
      `A tool is a manifest's name, a declared function or an agent, not ${
        item instanceof Closure ? "a lambda" : describe(item)
      }`,
      hint,
    );
  }
  const agent = recipientAt(cx, item);
  if (!("handle" in agent)) {
    return described(
      cx,
      agent.name,
      agent.system,
      [MESSAGE],
      (cx, args) => settled(startCall(cx, depth + 1, cx.linker.natives.get("ask")!, [item, ...args.values()])),
    );
  }
  const { handle: { name }, node, source, details } = agent;
  const isFreeForm = takesAnything(agent);
  const description = commentAbove(source, node.start) || details.get("description");
  return described(cx, name, description, isFreeForm ? [MESSAGE] : node.parameters, function* (cx, args) {
    cx.depth = depth;
    return (yield* cx.linker.externals.call(cx, name, args.values(), isFreeForm ? undefined : args.keys()))!;
  });
}

function described(
  { definitions }: RunContext,
  name: string,
  description: string | undefined,
  parameters: CodeTool["parameters"],
  call: CodeTool["call"],
): CodeTool {
  if (!/^[\w-]{1,64}$/.test(name)) {
    throw new Failure(
      "value",
      `${cite(name)} cannot name a tool`,
      "Providers allow up to 64 ASCII letters, digits and underscores",
    );
  }
  const properties = Object.fromEntries(
    parameters.map(({ name, type }) => [name.text, type ? jsonSchema(type, definitions) : {}]),
  );
  const required = parameters.filter(isRequired).map(({ name }) => name.text);
  return {
    offer: { name, description: description || name, parameters: { type: "object", properties, required } },
    parameters,
    call,
  };
}

/** It needs no permit, since all that it does is put to policy in turn. A rule that names it can still forbid it. */
export function* clearCall(
  bridge: Bridge,
  cx: RunContext,
  journal: Journal,
  tool: CodeTool,
  call: ToolCall,
): Task<Cleared> {
  const { name, call_id } = call;
  const args = argumentsFor(cx, tool, call.arguments);
  const caller = callerOf(cx);
  const question = nameOnlyQuestion(caller, name);
  const all = withDefaults(tool, args);
  const seen = ScriptMap.from([...all].filter(([key, value]) => value !== null || args.has(key)));
  const needsApproval = yield* checkRulesOrAsk(bridge, cx, (isApproved) => ({
    description: question.description,
    names: [name],
    operands: [],
    callee: { name, args: all, isTool: true },
    request: { arguments: seen, needs_approval: isApproved },
    trusted: true,
  }));

  const texts = Array.from(seen, ([key, value]): [string, string] => [key, textOrJson(value, cx).toWellFormed()]);
  const invocation = { action: { ToolCall: { name } }, arguments: Object.fromEntries(texts) };
  const fingerprint = contentHash({ principal: caller.id, invocation });
  const shape = parameterShape(tool.parameters, (name) => cx.definitions.types.get(name)?.node);
  const decision = yield* enforce(bridge, cx, {
    ...question,
    context: { invocation: { fingerprint, ...invocation } },
    call: { name, args: seen, shape, fingerprint },
    free: true,
    particulars: () => showArguments(texts),
    needsApproval,
  });

  const hooks = dispatchHooks<null, ToolResult>(
    journal,
    () => ({ call_id, call_fingerprint: fingerprint, tool_name: name }),
    ({ failed, text }) => ({ observation: text, failed }),
  );
  return {
    arguments: writeJson(args, cx),
    decision,
    failsCleanly: true,
    run: (cx) =>
      underJournal(cx, hooks, null, function* () {
        const value = yield* tool.call(cx, args);
        throwIfErrorValue(value, cx);
        return { failed: false, text: textOrJson(value, cx) };
      }),
  };
}

/** Leaving an argument out must not get its default past a rule. Null stands for one that has to be computed. */
function withDefaults({ parameters }: CodeTool, args: ScriptMap): ScriptMap {
  const literals = new LiteralMaker();
  return ScriptMap.from(parameters.map(({ name: { text }, fallback }) => [
    text,
    args.get(text) ?? (fallback && literals.make(fallback)) ?? null,
  ]));
}

/** By name, and checked. A null stands for an argument that is left out. */
function argumentsFor(cx: RunContext, { offer, parameters }: CodeTool, json: string): ScriptMap {
  const given = readJson(json);
  if (!(given instanceof ScriptMap)) throw new Failure("tool", "The arguments must be a JSON object");
  const names = parameters.map(({ name }) => name.text);
  const stray = given.keys().find((key) => !names.includes(key));
  if (stray !== undefined) {
    throw new Failure(
      "tool",
      `${offer.name}() has no argument ${cite(stray)}. ${suggest(stray, names) ?? ""}`.trimEnd(),
    );
  }
  return ScriptMap.from(parameters.flatMap((parameter) => {
    const { name: { text }, type, fallback } = parameter;
    if (isRequired(parameter) && !given.has(text)) throw new Failure("tool", `Argument ${cite(text)} must be given`);
    const value = conformed(given.get(text) ?? null, type, cx.definitions);
    if (value === null && fallback) return [];
    if (type) checkType(value, type, `Argument ${cite(text)}`, cx);
    return [[text, value]];
  }));
}
