import type { Document } from "../document.ts";

/** What the project adds to a file. */
export interface Context {
  /** Its ceiling, if it has one. */
  readonly allowedCapabilities?: readonly string[];
  readonly allowUnenforced?: boolean;
  readonly tools?: ReadonlySet<string>;
  /** The files of `agents/`, for one that is among them or has tests, and so can use their declarations. */
  readonly lendersTo?: (document: Document) => readonly Document[];
}
