/** What a `launch` request asks for, and what the command line makes of that. */

import type { Project } from "../../project/project.ts";
import type { RuntimeOptions } from "../../runtime/runtime.ts";
import type { Printers } from "../terminal/output.ts";

/** Its paths are from the root. */
export type Launch =
  | { readonly program: string; readonly agent?: string; readonly input?: unknown; readonly args?: string[] }
  | { readonly recording: string };

/** The debug console. */
export type Host = Printers;

export interface Debuggee {
  readonly project: Project;
  /** Resolves when nothing is left of it, and tells whether it succeeded. The signal ends it. */
  run(options: Omit<RuntimeOptions, "project">, signal: AbortSignal): Promise<boolean>;
}

/** Throws if it cannot be run. Nothing of it runs yet. */
export type Loader = (launch: Launch, host: Host) => Promise<Debuggee>;
