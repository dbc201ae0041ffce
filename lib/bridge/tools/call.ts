/** One tool call as an effect: its arguments are validated, Cedar decides, and then perhaps a person. */

import { Failure, messageOf } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { CLASS_NAMES } from "../../catalog/effects.ts";
import { within } from "../../eval/concurrency.ts";
import { abortable, type RunContext, type Task, wait } from "../../eval/context.ts";
import { readJson } from "../../eval/json_read.ts";
import { textOrJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import { onFile } from "../../project/reading.ts";
import { type Boundary, readBoundary } from "../boundary.ts";
import type { Bridge } from "../bridge.ts";
import type { Effect } from "../effect.ts";
import { readEnvironment } from "../environment.ts";
import { dispatchHooks } from "../journal/dispatch.ts";
import type { ToolCall } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import { requestRules } from "../network/exchange.ts";
import { conclude } from "../policy/denial.ts";
import { decide, type Decision, enforce } from "../policy/gate.ts";
import type { PolicyAction } from "../policy/inline.ts";
import { readPolicy } from "../policy/rules.ts";
import { callerOf } from "../principal.ts";
import { writeAtomically } from "../writing.ts";
import { approval } from "./approval.ts";
import { validate } from "./arguments.ts";
import type { Arguments, Plan } from "./backend.ts";
import { envelope } from "./envelope.ts";
import { evidencePath } from "./evidence.ts";
import { mockedResult } from "./mocked.ts";
import { nameOnlyQuestion, toolQuestion } from "./question.ts";
import { refuseIfBroken, type Tool, type Toolbox } from "./toolbox.ts";

export interface ToolPermit {
  readonly tool: Tool;
  readonly args: Arguments;
  readonly plan: Plan;
  readonly fingerprint: string;
  readonly decision: Decision;
  readonly scanId: string;
  readonly evidence?: () => string;
}

export interface ToolResult {
  readonly failed: boolean;
  /** The envelope. */
  readonly text: string;
}

export function toolEffect(
  bridge: Bridge,
  cx: RunContext,
  journal: Journal,
  toolbox: Toolbox,
  call: ToolCall,
): Effect<ToolPermit, ToolResult> {
  const { project } = bridge;
  const environment = bridge.current(readEnvironment);
  const caller = callerOf(cx);

  const sandboxed = cx.agent?.safeguards.sandboxed === true || project.config.sandboxTier !== undefined;

  function* admit(): Task<ToolPermit> {
    const tool = toolbox.tools.get(call.name) ?? (yield* refuseUnknown(bridge, cx, toolbox, call.name));
    const boundary = bridge.current(readBoundary);
    const args = validate(readArguments(call.arguments, cx), tool.manifest.args, project, boundary);
    const scanId = `${Math.floor(Date.now() / 1000)}-${crypto.getRandomValues(new Uint32Array(1))}`;
    const sandbox = sandboxed ? { ours: bridge.memoryFolders } : undefined;
    const plan = tool.plan(args, { environment, scanId, sandbox });
    yield* bridge.checkRules(cx, actionOf(tool, args, plan, boundary));
    const evidence = evidencePath(tool.manifest, scanId, project, boundary);
    const { question, fingerprint } = toolQuestion(caller, tool, args, plan, sandboxed);
    const decision = yield* enforce(bridge, question);
    if (tool.manifest.tool.human_approval) {
      const approved = yield* approval(bridge, cx, tool, args, plan);
      const lack = approved === null ? "there is no terminal to ask in" : "it was not given";
      const cause = `${tool.file} sets human_approval, and ${lack}`;
      conclude(bridge, approved ? decision : { question, allowed: false, cause, rules: [] });
    }
    return { tool, args, plan, fingerprint, decision, scanId, evidence };
  }

  function* act({ tool, plan, scanId, evidence }: ToolPermit, cx: RunContext): Task<ToolResult> {
    using _shown = cx.user?.waiting(tool.name);
    const [started, timestamp] = [performance.now(), new Date().toISOString()];
    const seconds = tool.manifest.tool.timeout_seconds;
    const run = (signal: AbortSignal) => {
      const running = plan.run(signal).catch((thrown) =>
        Promise.reject(new Failure("tool", environment.mask(messageOf(thrown))))
      );
      // A process that has been killed has yet to be reaped.
      bridge.background.add(running);
      return running;
    };
    const raw = yield* within(cx, seconds * 1000, () => abortable(run));
    if (!raw) throw new Failure("tool", `The tool timed out after ${seconds}s, and was stopped`);
    if (evidence) onFile("keep the evidence of", tool.name, () => writeAtomically(evidence(), raw.output));
    const duration_ms = Math.round(performance.now() - started);
    return { failed: raw.failed, text: envelope(cx, tool, raw, { scan_id: scanId, duration_ms, timestamp }) };
  }

  const hooks = dispatchHooks<ToolPermit, ToolResult>(
    journal,
    ({ fingerprint }) => ({ call_id: call.call_id, call_fingerprint: fingerprint, tool_name: call.name }),
    ({ failed, text }) => ({ observation: text, failed }),
  );
  return {
    kind: "execute",
    name: "tool_call",
    target: call.name,
    rules: "own",
    hooks,
    admit,
    act,
    query: (permit) => ({ effect: "tool", request: () => recordedForm(permit) }),
    mock: mockedResult,
  };
}

/** With what it would run, so that an edited manifest is not given the old one's results. */
function recordedForm({ tool: { name }, args, plan, scanId }: ToolPermit): object {
  const resolved = JSON.parse(JSON.stringify(plan.resolved).replaceAll(scanId, "{_scan_id}"));
  return { name, arguments: Object.fromEntries(args), resolved };
}

/** A pattern with the tool's name binds its arguments, and one with its class binds its name. */
function actionOf(
  { name, manifest }: Tool,
  args: Arguments,
  { resolved: { http_method, http_url } }: Plan,
  boundary: Boundary,
): PolicyAction {
  const keys = Object.keys(manifest.args);
  // A rule sees a path from the root, as it does that of a file.
  const spelt = (key: string, text: string) =>
    ["path", "credential_file"].includes(manifest.args[key].type) ? boundary.leadsTo(text) : text;
  const seen = ScriptMap.from(Array.from(args, ([key, text]) => [key, spelt(key, text)]));
  const http = http_url ? requestRules({ method: http_method as string, url: new URL(http_url as string) }) : undefined;
  return {
    description: `call the tool ${cite(name)}`,
    names: [name, "tool_call", ...CLASS_NAMES.execute, ...http?.names ?? []],
    operands: [name],
    ownOperands: keys.map((key) => seen.get(key) ?? null),
    spell: (text, place, named) => named === name ? spelt(keys[place], text) : text,
    request: { ...http?.request, arguments: seen, needs_approval: manifest.tool.human_approval },
  };
}

/** A name that no manifest has is denied like any other. If it is permitted, the fault is the name's. */
function* refuseUnknown(bridge: Bridge, cx: RunContext, toolbox: Toolbox, name: string): Task<never> {
  refuseIfBroken(toolbox, name);
  const { tools, broken } = toolbox;
  const hint = suggest(name, tools.keys()) ?? (broken.length > 0 ? `${broken[0].file} is broken: see :tools` : "");
  const absence = `There is no tool ${cite(name)}${hint && `. ${hint}`}`;
  const decision = decide(yield* wait(bridge.current(readPolicy)), nameOnlyQuestion(callerOf(cx), name));
  conclude(bridge, {
    ...decision,
    cause: `${decision.cause} (${absence})`,
    remedy: hint ? undefined : decision.remedy,
  });
  throw new Failure("tool", absence);
}

/** A null counts as not given, as models send it for that. */
function readArguments(json: string, cx: RunContext): Arguments {
  const given = readJson(json);
  if (!(given instanceof ScriptMap)) throw new Failure("tool", "The arguments must be a JSON object");
  const present = [...given].filter(([, value]) => value !== null);
  return new Map(present.map(([name, value]) => [name, textOrJson(value, cx)]));
}
