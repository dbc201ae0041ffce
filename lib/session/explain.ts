/** Putting a tool call to policy just as a run would, and not making it. */

import { Failure } from "../base/diagnostic.ts";
import { alignColumns } from "../base/style.ts";
import { shorten } from "../base/text.ts";
import { Journal } from "../bridge/journal/journal.ts";
import { type Decision, isDenial } from "../bridge/policy/decision.ts";
import { describePrincipal } from "../bridge/principal.ts";
import { Offers } from "../builtins/governed/loop/offers.ts";
import type { RunContext } from "../eval/context.ts";
import { Globals } from "../eval/globals.ts";
import type { Task } from "../eval/tasks/task.ts";
import type { Value } from "../eval/values.ts";
import { showEntity } from "../project/policy/terms.ts";
import { offline } from "../project/project.ts";
import type { RuntimeOptions } from "../runtime/runtime.ts";
import type { Program } from "../syntax/parse.ts";
import { declarationsOf } from "./declare.ts";
import { evaluateFiles } from "./evaluate.ts";
import { Workspace } from "./workspace.ts";

interface HypotheticalCall {
  /** Without one, it is the operator. */
  readonly agent?: string;
  /** The agent's arguments, for its own rules. */
  readonly inputs: ReadonlyMap<string, Value>;
  readonly tool: string;
  /** It is a function or an agent, and no manifest. */
  readonly isCode: boolean;
  /** JSON. */
  readonly args: string;
  readonly seen: readonly string[];
  readonly caller?: string;
  readonly isDelivery: boolean;
}

/** Of `files`, only the declarations are read. Whatever a person would be asked is taken as approved. */
export async function suppose(
  given: HypotheticalCall,
  files: readonly Program[],
  options: RuntimeOptions,
): Promise<Decision> {
  const workspace = new Workspace({ ...options, project: offline(options.project) });
  const { runtime, bridge } = workspace;
  const user = { progress() {}, waiting: () => ({ [Symbol.dispose]() {} }), confirm: () => Promise.resolve(true) };

  function* ask(cx: RunContext): Task<Decision> {
    const { tool: name, isCode, args } = given;
    const { functions, agents } = cx.definitions;
    const tool = isCode ? agents.get(name)?.handle ?? cx.linker.closure(functions.get(name)!.procedure) : name;
    const journal = new Journal("", { run_id: "", path: "", public_key: "" });
    try {
      return (yield* new Offers(bridge, cx, [tool]).gate(cx, journal)({ call_id: "", name, arguments: args })).decision;
    } catch (thrown) {
      if (thrown instanceof Failure && isDenial(thrown) && bridge.lastDecision?.allowed === false) {
        return bridge.lastDecision;
      }
      throw thrown;
    }
  }

  function* task(caller: RunContext): Task<Decision> {
    yield* evaluateFiles(workspace, caller, files.map(declarationsOf));
    caller.run.ledger.see(given.seen);
    caller.run.ledger.caller = given.caller ?? caller.run.ledger.caller;
    if (given.agent === undefined) return yield* ask(caller);
    const agent = caller.definitions.agents.get(given.agent)!;
    const origin = {
      kind: "call",
      caller,
      agent,
      inputs: given.inputs,
      globals: new Globals(),
      isPausable: false,
    } as const;
    return yield* runtime.start({ origin, task: ask }).joinFrom(caller);
  }

  return await runtime.start({ origin: { kind: given.isDelivery ? "delivery" : "input", user }, task }).result;
}

/** With the rules that decided, and all that Cedar was asked. */
export function showDecision(decision: Decision, verdict = decision.allowed ? "Allowed" : "Denied"): string {
  const { question: { principal, description, encodings }, allowed, cause, rules, remedy, context } = decision;
  const indented = (text: string) => text.replace(/^/gm, "  ");
  const heading = `Cedar was asked${decision.isApproved && !allowed ? ", supposing an approval" : ""}:`;
  const facts = [
    [
      "Principal",
      `${showEntity({ type: "Agent", id: principal.name })} ${JSON.stringify({ ...principal, name: undefined })}`,
    ],
    ...encodings.map(({ action, resource }) => ["Action", `${action} on ${showEntity(resource)}`]),
    ...Object.entries(context ?? {}).map(([key, value]) => [`context.${key}`, shorten(showCedar(value), 2000)]),
  ];
  return [
    `${verdict}: ${describePrincipal(principal)} may ${allowed ? "" : "not "}${description}, because ${cause}`,
    ...rules.flatMap(({ place, text }) => [place, indented(text)]),
    ...remedy ? ["This would allow it:", indented(remedy)] : [],
    ...encodings.length > 0 ? [heading, ...alignColumns(facts).map(indented)] : [],
  ].join("\n");
}

function showCedar(value: unknown): string {
  return JSON.stringify(value).replace(/\{"__extn":\{"fn":"(\w+)","arg":("[^"]*")\}\}/g, "$1($2)");
}
