/** `symbi audit`. Each command gives its exit status. */

import { basename, join } from "node:path";
import { Failure, messageOf } from "../../base/diagnostic.ts";
import { alignColumns } from "../../base/style.ts";
import { cite, counted, listed, printable, printableJson, shorten } from "../../base/text.ts";
import { type ExecutionContext, MAX_JOURNAL_BYTES, showReason } from "../../bridge/journal/events.ts";
import { FOLDER, projectPublicKey, verifyingKey } from "../../bridge/journal/keys.ts";
import { hasNotBegun, inspect, type Inspection } from "../../bridge/journal/verify.ts";
import type { Project } from "../../project/project.ts";
import { filesIn, onFile, requirePlainFile } from "../../project/reading.ts";
import type { Output } from "../terminal/output.ts";
import type { Options } from "./arguments.ts";

const STATUS = { complete: 0, invalid: 1, incomplete: 2 } as const;

const JOURNALS = join(".symbiont", FOLDER);
const FILE_NAME = /^([\da-f-]{36})\.([\da-f-]{36})\.jsonl$/;

const DEEPEST_INDENT = 8;

interface Authentic extends ReturnType<typeof inspect> {
  readonly path: string;
  readonly state: keyof Omit<typeof STATUS, "invalid">;
}

/** It has no line that can be trusted. */
interface Unread {
  readonly path: string;
  readonly state: "invalid" | "incomplete";
  readonly fault: string;
}

type Checked = Authentic | Unread;

export function auditInspect(project: Project, path: string, options: Options, stdout: Output): number {
  const runId = options["run-id"]?.toLowerCase() ?? FILE_NAME.exec(basename(path))?.[2];
  if (!runId) throw new Failure("audit", `The name of ${cite(path)} does not give its run`, "Give it with --run-id");
  const checked = check(path, trustedKey(project, options), runId);
  if ("fault" in checked) {
    const finding = `The journal ${cite(path)} is ${checked.state}: ${checked.fault}`;
    if (checked.state === "invalid") throw new Failure("audit", finding);
    stdout.writeLine(printable(finding));
    return STATUS.incomplete;
  }
  stdout.writeLine(printableJson(JSON.stringify(checked.inspection, null, 2)));
  return checked.inspection.requires_reconciliation ? STATUS.incomplete : STATUS.complete;
}

/** Journals are grouped by the input or delivery that they began with, and indented under their callers. */
export function auditList(project: Project, options: Options, stdout: Output): number {
  const all = checkAll(project, options);
  const sound = all.filter((checked) => "first" in checked).sort((a, b) =>
    a.first.timestamp.localeCompare(b.first.timestamp)
  );
  const groups = [...Map.groupBy(sound, (checked) => contextOf(checked).root_run)];
  const parents = new Map(sound.map(contextOf).map(({ run, parent_run }) => [run, parent_run]));
  const depthOf = (run?: string): number =>
    run && parents.has(run) && parents.get(run) !== run ? 1 + depthOf(parents.get(run)) : 0;
  const rows = groups.flatMap(([, journals]) =>
    journals.map((checked) => {
      const { agent_name = checked.first.agent_id, operation = "", run = "", parent_run } = contextOf(checked);
      const indent = "  ".repeat(Math.min(depthOf(parent_run), DEEPEST_INDENT));
      const ending = checked.state === "complete"
        ? showReason(checked.inspection.terminal_reason!).split(" ")[0]
        : checked.state;
      return [
        checked.first.timestamp,
        run.slice(0, 8),
        indent + shorten(agent_name, 40),
        operation,
        ending,
        checked.path,
      ];
    })
  );
  const others = all.filter((checked) => !("first" in checked))
    .map(({ state, path }) => ["", "", "", "", state === "invalid" ? "INVALID" : state, path]);
  const [header, ...table] = alignColumns([
    ["Started", "Run", "Caller", "Operation", "Ended", "Journal"],
    ...rows,
    ...others,
  ]);
  let next = 0;
  const take = (count: number) => table.slice(next, next += count);
  const lines = [
    header,
    ...groups.flatMap((
      [root, { length }],
    ) => ["", root ? `Run ${root}` : "From before journals named their runs", ...take(length)]),
    ...others.length > 0 ? ["", ...take(others.length)] : [],
  ];
  stdout.writeLine(all.length > 0 ? printable(lines.join("\n")) : "No journals");
  return 0;
}

function contextOf({ first }: Authentic): Partial<ExecutionContext> {
  return first.event.Started!.execution_context ?? {};
}

export function auditVerify(project: Project, options: Options, stdout: Output): number {
  const all = checkAll(project, options);
  const { complete = [], incomplete = [], invalid = [] } = Object.groupBy(all, ({ state }) => state);
  for (const checked of [...incomplete, ...invalid]) {
    const finding = "fault" in checked ? checked.fault : whatIsMissing(checked.inspection);
    stdout.writeLine(printable(`${checked.path} is ${checked.state}: ${finding}`));
  }
  stdout.writeLine(
    `${
      counted(all.length, "journal")
    }: ${complete.length} complete, ${incomplete.length} incomplete, ${invalid.length} invalid`,
  );
  if (all.length > 0) stdout.writeLine(`Public key: ${trustedKey(project, options)}`);
  return STATUS[invalid.length > 0 ? "invalid" : incomplete.length > 0 ? "incomplete" : "complete"];
}

function whatIsMissing({ journal_complete, effects }: Inspection): string {
  const open = effects.filter(({ finish_sequence }) => finish_sequence === null)
    .flatMap(({ details }) => "tool_name" in details ? cite(String(details.tool_name)) : []);
  if (!journal_complete) {
    return `the run has not ended, or its end was cut off${open.length > 0 ? `, during ${listed(open, "and")}` : ""}`;
  }
  return open.length > 0 ? `the call of ${listed(open, "and")} was cut off, and may have done part of its work` : "";
}

function trustedKey(project: Project, options: Options): string {
  const key = options["public-key"] ?? onFile("read", JOURNALS, () => projectPublicKey(project));
  if (!key) throw new Failure("audit", "The project has no signing key to check against", "Give one with --public-key");
  if (!/^[\da-f]{64}$/i.test(key)) throw new Failure("audit", "A public key is 64 hexadecimal digits");
  return key;
}

function checkAll(project: Project, options: Options): Checked[] {
  const paths = filesIn(project.root, JOURNALS, /\.jsonl$/i);
  const key = paths.length > 0 ? trustedKey(project, options) : "";
  return paths.map((path) => {
    const [, agentId, runId = ""] = FILE_NAME.exec(basename(path)) ?? [];
    const checked = check(path, key, runId);
    const isMisnamed = "first" in checked && checked.first.agent_id !== agentId;
    return isMisnamed ? { path, state: "invalid", fault: "it is named after another agent" } : checked;
  });
}

function check(path: string, key: string, runId: string): Checked {
  try {
    const bytes = onFile(
      "read",
      path,
      () => requirePlainFile(path, path, MAX_JOURNAL_BYTES) && Deno.readFileSync(path),
    );
    if (hasNotBegun(bytes)) return { path, state: "incomplete", fault: "it has no whole line" };
    const found = inspect(bytes, verifyingKey(key), runId);
    return { path, state: whatIsMissing(found.inspection) ? "incomplete" : "complete", ...found };
  } catch (thrown) {
    return { path, state: "invalid", fault: messageOf(thrown) };
  }
}
