/** Checking all of a project's journals, each by itself and then against their chain. */

import { basename, join } from "node:path";
import { messageOf } from "../../base/diagnostic.ts";
import { cite, listed } from "../../base/text.ts";
import type { Project } from "../../project/project.ts";
import { entryAt, filesIn, onFile, requirePlainFile } from "../../project/reading.ts";
import { CHAIN_FILE, readChain } from "./chain.ts";
import { type ExecutionContext, MAX_JOURNAL_BYTES } from "./events.ts";
import { FOLDER, verifyingKey } from "./keys.ts";
import { hasNotBegun, inspect, type Inspection } from "./verify.ts";

export const JOURNALS: string = join(".symbiont", FOLDER);
export const FILE_NAME = /^([\da-f-]{36})\.([\da-f-]{36})\.jsonl$/;

const CHAIN = join(JOURNALS, CHAIN_FILE);

interface Authentic extends ReturnType<typeof inspect> {
  readonly path: string;
  readonly state: "complete" | "incomplete";
}

/** It has no line that can be trusted. */
interface Unread {
  readonly path: string;
  readonly state: "invalid" | "incomplete" | "missing";
  readonly fault: string;
}

type Checked = Authentic | Unread;

export function hasJournals({ root }: Project): boolean {
  return filesIn(root, JOURNALS, /\.jsonl$/i).length > 0 || entryAt(join(root, CHAIN)) !== undefined;
}

/** A chain that is not authentic is listed as an invalid journal is. */
export function checkProject({ root }: Project, key: string): { journals: Checked[]; heads: readonly string[] } {
  const chainBytes = () => entryAt(join(root, CHAIN)) ? Deno.readFileSync(join(root, CHAIN)) : new Uint8Array();
  // Work may be going on. What the chain lists now must be there, and what is there must be listed afterwards.
  const earlier = onFile("read", CHAIN, chainBytes);
  const journals = filesIn(root, JOURNALS, /\.jsonl$/i).map((path) => checkInPlace(path, key));
  try {
    const later = chainBytes();
    const chain = readChain(later, verifyingKey(key));
    const expected = later.length === earlier.length ? chain : readChain(earlier, verifyingKey(key));
    const absent = expected.journals.difference(new Set(journals.map(({ path }) => basename(path))));
    const missing = Array.from(absent, (name): Checked => (
      { path: join(JOURNALS, name), state: "missing", fault: "the chain lists it, and it has been deleted or renamed" }
    ));
    const placed = journals.map((each) => chain.journals.has(basename(each.path)) ? each : unlisted(each));
    return { journals: [...placed, ...missing], heads: chain.heads };
  } catch (thrown) {
    return { journals: [...journals, { path: CHAIN, state: "invalid", fault: messageOf(thrown) }], heads: [] };
  }
}

/** A journal is listed before it gets its second line. */
function unlisted(checked: Checked): Checked {
  if ("fault" in checked || !contextOf(checked).chained || checked.inspection.verified_records === 1) return checked;
  return { path: checked.path, state: "invalid", fault: "the chain does not list it, so the chain was cut or deleted" };
}

function checkInPlace(path: string, key: string): Checked {
  const [, agentId, runId = ""] = FILE_NAME.exec(basename(path)) ?? [];
  const checked = checkJournal(path, key, runId);
  const isMisnamed = "first" in checked && checked.first.agent_id !== agentId;
  return isMisnamed ? { path, state: "invalid", fault: "it is named after another agent" } : checked;
}

export function checkJournal(path: string, key: string, runId: string): Checked {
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

export function contextOf({ first }: Authentic): Partial<ExecutionContext> {
  return first.event.Started!.execution_context ?? {};
}

export function whatIsMissing({ journal_complete, effects }: Inspection): string {
  const open = effects.filter(({ finish_sequence }) => finish_sequence === null)
    .flatMap(({ details }) => "tool_name" in details ? cite(String(details.tool_name)) : []);
  if (!journal_complete) {
    return `the run has not ended, or its end was cut off${open.length > 0 ? `, during ${listed(open, "and")}` : ""}`;
  }
  return open.length > 0 ? `the call of ${listed(open, "and")} was cut off, and may have done part of its work` : "";
}
