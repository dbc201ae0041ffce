/** An input as a run: some text or a host's call, which a recording keeps and a replay gives again. */

import { Failure } from "../base/diagnostic.ts";
import { exceedsSourceLimit } from "../base/limits.ts";
import type { RunContext } from "../eval/context.ts";
import { toStored } from "../eval/plain.ts";
import type { Task } from "../eval/tasks/task.ts";
import type { Run } from "../runtime/run.ts";
import type { RunOptions } from "../runtime/spec.ts";
import { SOURCE_TOO_LARGE } from "../syntax/parse.ts";
import { isReplayed, runInput, withoutSecret } from "./commands/dispatch.ts";
import { callByName, type HostCall, type Job, type Presenter, startJob } from "./jobs.ts";
import type { Result } from "./result.ts";
import type { Workspace } from "./workspace.ts";

export type Input = string | HostCall;

export function jobFor(workspace: Workspace, input: Input): Job {
  return function* (cx): Task<Result> {
    if (typeof input !== "string") return { kind: "value", value: yield* callByName(workspace, cx, input) };
    if (exceedsSourceLimit(input)) throw Failure.from(SOURCE_TOO_LARGE);
    const { results } = workspace;
    const result = yield* results.during(cx, runInput(workspace, cx, input));
    // A replay must number them alike, and it passes over some commands.
    const isKept = result.kind === "value" && result.value !== null && isReplayed(input);
    return isKept ? { ...result, number: results.add(result.value) } : result;
  };
}

/** Records it, if the session is being recorded. */
export function startInput<T>(workspace: Workspace, input: Input, present: Presenter<T>, options: RunOptions): Run<T> {
  const { recorder } = workspace;
  const job = jobFor(workspace, input);
  const isText = typeof input === "string";
  const connections = isText ? workspace.connections : undefined;
  if (!recorder?.isOpen || (isText && /^\s*(?::record\b|$)/.test(input))) {
    return startJob(workspace, job, present, { ...options, connections });
  }

  const task = String(++recorder.inputs);
  const command = isText ? withoutSecret(input) : `${input.name}(…)`;
  const call = isText ? undefined : { ...input, input: input.input === undefined ? undefined : toStored(input.input) };
  const isPlayed = !isText || isReplayed(input);
  const origin = {
    ...options,
    connections,
    handler: isPlayed ? recorder : undefined,
    taskPath: task,
    onArrival: ({ linker }: RunContext) =>
      recorder.command({ command, task, call, cooperative: linker.cooperative || undefined }),
  };
  const run = startJob(workspace, job, present, origin, (output) => recorder.write({ output, task }));
  if (isPlayed) onPrinted(run, (printed, task) => recorder.write({ printed, task }));
  return run;
}

export function onPrinted(run: Run, hear: (text: string, task: string) => void): void {
  run.events.listen((event) => event?.type === "Printed" && hear(event.detail, event.task));
}
