/** `symbi audit`. Each command gives its exit status. */

import { basename, join } from "node:path";
import { Failure, messageOf } from "../../base/diagnostic.ts";
import { alignColumns } from "../../base/style.ts";
import { cite, counted, printable, printableJson, shorten } from "../../base/text.ts";
import { MAX_JOURNAL_BYTES, showReason } from "../../bridge/journal/events.ts";
import { FOLDER, projectPublicKey, verifyingKey } from "../../bridge/journal/keys.ts";
import { inspect } from "../../bridge/journal/verify.ts";
import type { Project } from "../../project/project.ts";
import { filesIn, onFile, requirePlainFile } from "../../project/reading.ts";
import type { Output } from "../terminal/output.ts";
import type { Options } from "./arguments.ts";

const STATUS = { complete: 0, invalid: 1, incomplete: 2 } as const;

const JOURNALS = join(".symbiont", FOLDER);
const FILE_NAME = /^([\da-f-]{36})\.([\da-f-]{36})\.jsonl$/;

type Checked =
  & { readonly path: string }
  & (
    | { readonly state: "invalid"; readonly fault: string }
    | { readonly state: "complete" | "incomplete" } & ReturnType<typeof inspect>
  );

export function auditInspect(project: Project, path: string, options: Options, stdout: Output): number {
  const runId = options["run-id"]?.toLowerCase() ?? FILE_NAME.exec(basename(path))?.[2];
  if (!runId) throw new Failure("audit", `The name of ${cite(path)} does not give its run`, "Give it with --run-id");
  const checked = check(path, trustedKey(project, options), runId);
  if (checked.state === "invalid") throw new Failure("audit", `The journal ${cite(path)} is invalid: ${checked.fault}`);
  stdout.writeLine(printableJson(JSON.stringify(checked.inspection, null, 2)));
  return checked.inspection.requires_reconciliation ? STATUS.incomplete : STATUS.complete;
}

export function auditList(project: Project, options: Options, stdout: Output): number {
  const rows = checkAll(project, options).map((checked) => {
    if (checked.state === "invalid") return ["", "", "", "INVALID", checked.path];
    const { first: { timestamp, agent_id, event }, inspection: { terminal_reason }, path } = checked;
    const { agent_name = agent_id, operation = "" } = event.Started!.execution_context ?? {};
    const ending = checked.state === "complete" ? showReason(terminal_reason!).split(" ")[0] : "incomplete";
    return [timestamp, shorten(agent_name, 40), operation, ending, path];
  }).sort(([a], [b]) => a.localeCompare(b));
  const table = alignColumns([["Started", "Caller", "Operation", "Ended", "Journal"], ...rows]);
  stdout.writeLine(rows.length > 0 ? printable(table.join("\n")) : "No journals");
  return 0;
}

export function auditVerify(project: Project, options: Options, stdout: Output): number {
  const all = checkAll(project, options);
  const { complete = [], incomplete = [], invalid = [] } = Object.groupBy(all, ({ state }) => state);
  for (const checked of [...incomplete, ...invalid]) {
    const finding = checked.state === "invalid"
      ? `invalid: ${checked.fault}`
      : "incomplete: the run has not ended, or its end was cut off";
    stdout.writeLine(printable(`${checked.path} is ${finding}`));
  }
  stdout.writeLine(
    `${
      counted(all.length, "journal")
    }: ${complete.length} complete, ${incomplete.length} incomplete, ${invalid.length} invalid`,
  );
  if (all.length > 0) stdout.writeLine(`Public key: ${trustedKey(project, options)}`);
  return STATUS[invalid.length > 0 ? "invalid" : incomplete.length > 0 ? "incomplete" : "complete"];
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
    const isMisnamed = checked.state !== "invalid" && checked.first.agent_id !== agentId;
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
    const found = inspect(bytes, verifyingKey(key), runId);
    return { path, state: found.inspection.journal_complete ? "complete" : "incomplete", ...found };
  } catch (thrown) {
    return { path, state: "invalid", fault: messageOf(thrown) };
  }
}
