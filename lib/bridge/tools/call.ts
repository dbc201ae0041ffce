/** One tool call as an effect: its arguments are validated, Cedar decides, and then perhaps a person. */

import { Failure, messageOf } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { CLASS_NAMES } from "../../catalog/effects.ts";
import type { RunContext } from "../../eval/context.ts";
import type { AsyncStep } from "../../eval/handler.ts";
import { readJson } from "../../eval/json_read.ts";
import { ScriptMap } from "../../eval/map.ts";
import { CutOff } from "../../eval/tasks/cancellation.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { readFileLabels } from "../../project/policy/labels.ts";
import { onFile } from "../../project/reading.ts";
import { labelsOf } from "../../project/tool_index.ts";
import { type Boundary, readBoundary } from "../boundary.ts";
import type { Bridge } from "../bridge.ts";
import type { Effect } from "../effect.ts";
import { readEnvironment } from "../environment.ts";
import { dispatchHooks } from "../journal/dispatch.ts";
import type { ToolCall } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import { isOutage, requestRules } from "../network/request.ts";
import { conclude } from "../policy/denial.ts";
import { consult, enforce } from "../policy/gate.ts";
import { checkRulesOrAsk } from "../policy/inline.ts";
import type { PolicyAction } from "../policy/operands.ts";
import { callerOf } from "../principal.ts";
import { writeAtomically } from "../writing.ts";
import { validate } from "./arguments.ts";
import type { Arguments } from "./backend.ts";
import { envelope } from "./envelope.ts";
import { evidencePath } from "./evidence.ts";
import { idempotencyKey } from "./idempotency.ts";
import { mockedResult } from "./mocked.ts";
import { pathsIn, writesEvidence } from "./needs.ts";
import { withoutBlanks } from "./omitted.ts";
import type { ToolPermit, ToolResult } from "./permit.ts";
import { isPath, nameOnlyQuestion, type PlannedCall, speltAs, toolQuestion, typedArguments } from "./question.ts";
import { Sandbox } from "./sandbox.ts";
import { refuseIfBroken, type Tool, type Toolbox } from "./toolbox.ts";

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
    const { manifest } = tool;
    const sandbox = new Sandbox(bridge, {
      name: manifest.mcp?.server ?? tool.name,
      isServer: tool.transport === "mcp",
      paths: tool.paths,
      writesEvidence: writesEvidence(manifest),
      isolated: sandboxed,
      warn: (message) => cx.warn(message),
    });
    const args = validate(readArguments(call.arguments), manifest.args, project, sandbox.boundary);
    sandbox.give(pathsIn(args, manifest));
    const scanId = `${Math.floor(Date.now() / 1000)}-${crypto.getRandomValues(new Uint32Array(1))}`;
    const plan = tool.plan(args, {
      environment,
      scanId,
      idempotencyKey: idempotencyKey(cx, tool.name, args),
      sandbox,
      connections: cx.run.connections,
      pool: manifest.tool.read_only ? bridge.pool : undefined,
    });
    const planned = { tool, args, typed: typedArguments(tool, args, boundary), plan, sandboxed };
    const ownRule = yield* checkRulesOrAsk(bridge, cx, (isApproved) => actionOf(planned, boundary, isApproved));
    const evidence = evidencePath(tool.manifest, scanId, project, boundary);
    const question = toolQuestion(caller, planned);
    const decision = yield* enforce(bridge, cx, { ...question, needsApproval: question.needsApproval ?? ownRule });
    // From now, so that the later calls of a turn are decided as if its result had come.
    cx.run.ledger.see(labelsOfCall(bridge, tool, args));
    const { fingerprint } = question.call!;
    return { tool, args, plan, fingerprint, decision, scanId, evidence };
  }

  async function act(permit: ToolPermit, signal: AbortSignal): Promise<ToolResult> {
    const { tool, plan, scanId, evidence } = permit;
    const [elapsed, timestamp] = [cx.stopwatch(), new Date().toISOString()];
    const seconds = tool.manifest.tool.timeout_seconds;
    const overdue = new AbortController();
    const clearTimer = cx.run.scheduler.machine.after(seconds * 1000, () => overdue.abort());
    const running = plan.run(AbortSignal.any([signal, overdue.signal]));
    // A process that has been killed has yet to be reaped.
    cx.run.defer(running);
    const raw = await running.finally(clearTimer).catch((thrown) => {
      if (overdue.signal.aborted) {
        const failure = new CutOff("tool", `The tool ${cite(tool.name)} timed out after ${seconds}s, and was stopped`);
        throw Object.assign(failure, { isOutage: tool.transport === "http" });
      }
      const failure = new Failure("tool", bridge.mask(messageOf(thrown)));
      const { isOutage, wasNotDone } = thrown instanceof Failure ? thrown : failure;
      throw Object.assign(failure, { isOutage, wasNotDone });
    });
    if (evidence) onFile("keep the evidence of", tool.name, () => writeAtomically(evidence(), bridge.mask(raw.output)));
    const duration_ms = Math.round(elapsed());
    const text = envelope(tool, raw, { scan_id: scanId, duration_ms, timestamp });
    return { failed: raw.failed, text, ...raw.details && { details: raw.details } };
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
    sends: ({ args }) => [...args.values()],
    act,
    step: stepOf,
    decision: ({ decision }) => decision,
    mock: mockedResult,
  };
}

function stepOf(permit: ToolPermit): Omit<AsyncStep<ToolResult>, "perform"> {
  const { name, manifest: { tool: { read_only, idempotent } } } = permit.tool;
  const unbroken = read_only ? undefined : `the tool ${cite(name)}`;
  return {
    effect: "tool",
    request: () => recordedForm(permit),
    waitsFor: name,
    unbroken,
    unsafe: idempotent ? undefined : unbroken,
    setback: ({ failed, details }) => !failed ? undefined : details && isOutage(details.status) ? "outage" : "failure",
  };
}

/** With what it would run, so that an edited manifest is not given the old one's results. */
function recordedForm({ tool: { name }, args, plan, scanId }: ToolPermit): object {
  const resolved = JSON.parse(JSON.stringify(plan.resolved).replaceAll(scanId, "{_scan_id}"));
  return withoutBlanks({ name, arguments: Object.fromEntries(args), resolved });
}

function labelsOfCall(bridge: Bridge, { transport, manifest }: Tool, args: Arguments): string[] {
  const paths = bridge.project.config.labels.size > 0 ? pathsIn(args, manifest, isPath) : [];
  const ofFiles = paths.flatMap((real) => onFile("read", real, () => bridge.current(readFileLabels).beneath(real)));
  return [...labelsOf(transport, manifest.tool.labels), ...ofFiles];
}

/** A pattern with the tool's name binds its arguments, and one with its class binds its name. */
function actionOf(
  { tool: { name, manifest }, typed, plan }: PlannedCall,
  boundary: Boundary,
  isApproved: boolean,
): PolicyAction {
  const parameters = Object.values(manifest.args);
  const { http_method, http_url } = plan.resolved;
  const http = http_url ? requestRules({ method: http_method as string, url: new URL(http_url as string) }) : undefined;
  const args = ScriptMap.from(Object.keys(manifest.args).map((key) => [key, typed.get(key) ?? null]));
  return {
    description: `call the tool ${cite(name)}`,
    names: [name, "tool_call", ...CLASS_NAMES.execute, ...http?.names ?? []],
    operands: [name],
    callee: { name, args, isTool: true },
    spell: (text, place, named) => named === name ? speltAs(parameters[place], text, boundary) : undefined,
    request: { ...http?.request, arguments: typed, needs_approval: isApproved || manifest.tool.human_approval },
  };
}

/** A name that no manifest has is denied like any other. If it is permitted, the fault is the name's. */
function* refuseUnknown(bridge: Bridge, cx: RunContext, toolbox: Toolbox, name: string): Task<never> {
  refuseIfBroken(toolbox, name);
  const { tools, broken } = toolbox;
  const hint = suggest(name, tools.keys()) ?? (broken.length > 0 ? `${broken[0].file} is broken: see :tools` : "");
  const absence = `There is no tool ${cite(name)}${hint && `. ${hint}`}`;
  const { decision } = yield* consult(bridge, cx, nameOnlyQuestion(callerOf(cx), name));
  conclude(bridge, {
    ...decision,
    cause: `${decision.cause} (${absence})`,
    remedy: hint ? undefined : decision.remedy,
  });
  throw new Failure("tool", absence);
}

function readArguments(json: string): ScriptMap {
  const given = readJson(json);
  if (given instanceof ScriptMap) return given;
  throw new Failure("tool", "The arguments must be a JSON object");
}
