/** Checking all of a project's journals, each by itself and then against their chain. */

import { basename, join } from "node:path";
import { messageOf } from "../../base/diagnostic.ts";
import { cite, listed } from "../../base/text.ts";
import { DiskFault } from "../disk_fault.ts";
import { CHAIN_FILE, readChain } from "./chain.ts";
import type { ExecutionContext } from "./events.ts";
import { verifyingKey } from "./keys.ts";
import type { Shelf } from "./shelves.ts";
import { hasNotBegun, inspect, type Inspection } from "./verify.ts";

export const FILE_NAME = /^([\da-f-]{36})\.([\da-f-]{36})\.jsonl$/;

export interface Authentic extends ReturnType<typeof inspect> {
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

/** A chain that is not authentic is listed as an invalid journal is. */
export async function checkAll(shelf: Shelf, key: string): Promise<{ journals: Checked[]; heads: readonly string[] }> {
  // Work may be going on. What the chain lists now must be there, and what is there must be listed afterwards.
  const [earlier, journals] = [await shelf.chain(), [] as Checked[]];
  for (const path of await shelf.paths()) journals.push(await checkInPlace(shelf, path, key));
  const later = await shelf.chain();
  try {
    const chain = readChain(later, verifyingKey(key));
    const expected = later.length === earlier.length ? chain : readChain(earlier, verifyingKey(key));
    const absent = expected.journals.difference(new Set(journals.map(({ path }) => basename(path))));
    const missing = Array.from(absent, (name): Checked => (
      {
        path: join(shelf.place, name),
        state: "missing",
        fault: "the chain lists it, and it has been deleted or renamed",
      }
    ));
    const placed = journals.map((each) => chain.journals.has(basename(each.path)) ? each : unlisted(each));
    return { journals: [...placed, ...missing], heads: chain.heads };
  } catch (thrown) {
    const path = join(shelf.place, CHAIN_FILE);
    return { journals: [...journals, { path, state: "invalid", fault: messageOf(thrown) }], heads: [] };
  }
}

/** A journal is listed before it gets its second line. */
function unlisted(checked: Checked): Checked {
  if ("fault" in checked || !contextOf(checked).chained || checked.inspection.verified_records === 1) return checked;
  return { path: checked.path, state: "invalid", fault: "the chain does not list it, so the chain was cut or deleted" };
}

export async function checkInPlace(shelf: Shelf, path: string, key: string): Promise<Checked> {
  const [, agentId, runId = ""] = FILE_NAME.exec(basename(path)) ?? [];
  const checked = await checkJournal(shelf, path, key, runId);
  const isMisnamed = "first" in checked && checked.first.agent_id !== agentId;
  return isMisnamed ? { path, state: "invalid", fault: "it is named after another agent" } : checked;
}

export async function checkJournal(shelf: Shelf, path: string, key: string, runId: string): Promise<Checked> {
  try {
    const bytes = await shelf.read(path);
    if (hasNotBegun(bytes)) return { path, state: "incomplete", fault: "it has no whole line" };
    const found = inspect(bytes, verifyingKey(key), runId);
    return { path, state: whatIsMissing(found.inspection) ? "incomplete" : "complete", ...found };
  } catch (thrown) {
    // That a database is out of reach says nothing of the journal.
    if (thrown instanceof DiskFault) throw thrown;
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
