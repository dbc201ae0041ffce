/** `symbi audit`. Each command gives its exit status. */

import { basename } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { alignColumns } from "../../base/style.ts";
import { cite, counted, printable, shorten } from "../../base/text.ts";
import { checkAll, checkJournal, contextOf, FILE_NAME, whatIsMissing } from "../../bridge/journal/checking.ts";
import { showReason } from "../../bridge/journal/events.ts";
import { type Shelf, shelfOf } from "../../bridge/journal/shelves.ts";
import type { Project } from "../../project/project.ts";
import type { Output } from "../terminal/output.ts";

interface Options {
  readonly "public-key"?: string;
  readonly "run-id"?: string;
  readonly head?: string;
}

const STATUS = { complete: 0, invalid: 1, incomplete: 2 } as const;

const DEEPEST_INDENT = 8;

export async function auditInspect(project: Project, path: string, options: Options, stdout: Output): Promise<number> {
  await using shelf = shelfOf(project);
  const runId = options["run-id"]?.toLowerCase() ?? FILE_NAME.exec(basename(path))?.[2];
  if (!runId) throw new Failure("audit", `The name of ${cite(path)} does not give its run`, "Give it with --run-id");
  const checked = await checkJournal(shelf, path, trustedKey(shelf, options), runId);
  if ("fault" in checked) {
    const finding = `The journal ${cite(path)} is ${checked.state}: ${checked.fault}`;
    if (checked.state === "invalid") throw new Failure("audit", finding);
    stdout.writeLine(printable(finding));
    return STATUS.incomplete;
  }
  stdout.writeJson(checked.inspection);
  return checked.inspection.requires_reconciliation ? STATUS.incomplete : STATUS.complete;
}

/** Journals are grouped by the input or delivery that they began with, and indented under their callers. */
export async function auditList(project: Project, options: Options, stdout: Output): Promise<number> {
  await using shelf = shelfOf(project);
  const all = await shelf.isEmpty() ? [] : (await checkAll(shelf, trustedKey(shelf, options))).journals;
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
    .map(({ state, path }) => ["", "", "", "", state === "incomplete" ? state : state.toUpperCase(), path]);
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

export async function auditVerify(project: Project, options: Options, stdout: Output): Promise<number> {
  await using shelf = shelfOf(project);
  if (await shelf.isEmpty()) {
    const hint = "Run this in the project's root. A journal is written by each model call, tool call and HTTP request";
    throw new Failure("audit", `There is nothing to verify in ${shelf.place}`, hint);
  }
  const key = trustedKey(shelf, options);
  const { journals, heads } = await checkAll(shelf, key);
  const { complete = [], incomplete = [], invalid = [], missing = [] } = Object.groupBy(journals, ({ state }) => state);
  for (const checked of [...incomplete, ...invalid, ...missing]) {
    const finding = "fault" in checked ? checked.fault : whatIsMissing(checked.inspection);
    stdout.writeLine(printable(`${checked.path} is ${checked.state}: ${finding}`));
  }
  const tally = Object.entries({ complete, incomplete, invalid, ...missing.length > 0 && { missing } })
    .map(([state, { length }]) => `${length} ${state}`);
  stdout.writeLine(`${counted(journals.length, "journal")}: ${tally.join(", ")}`);
  stdout.writeLine(`Public key: ${key}`);
  if (heads.length > 0) stdout.writeLine(`Chain head: ${heads.at(-1)}`);
  if (options.head !== undefined && !heads.includes(options.head.toLowerCase())) {
    throw new Failure("audit", `The chain never had the head ${cite(options.head)}, or its end has been cut off`);
  }
  return STATUS[invalid.length + missing.length > 0 ? "invalid" : incomplete.length > 0 ? "incomplete" : "complete"];
}

function trustedKey(shelf: Shelf, options: Options): string {
  const key = options["public-key"] ?? shelf.publicKey();
  if (!key) throw new Failure("audit", "The project has no signing key to check against", "Give one with --public-key");
  if (!/^[\da-f]{64}$/i.test(key)) throw new Failure("audit", "A public key is 64 hexadecimal digits");
  return key;
}
