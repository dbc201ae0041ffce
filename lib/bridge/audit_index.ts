import type { Reference } from "./journal/events.ts";

const MOST_ENTRIES = 256;

interface AuditEntry {
  readonly agent_id: string;
  readonly operation: string;
  readonly call_id: string;
  readonly audit: Reference;
}

/** The latest journals of calls whose results have no place for a reference. */
export class AuditIndex {
  readonly entries: AuditEntry[] = [];
  /** How many older ones have been dropped. Their files remain. */
  omitted = 0;

  add(entry: AuditEntry): void {
    if (this.entries.push(entry) <= MOST_ENTRIES) return;
    this.entries.shift();
    this.omitted++;
  }
}
