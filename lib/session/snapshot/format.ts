/**
 * The snapshot file. Every released version must stay readable, so a change here needs a new version and a migration.
 *
 * Code is kept as the source text that it came from, and pointed to by offset. Lists, maps, closures and agents are
 * kept in one flat heap and pointed to by index, which preserves sharing and cycles and needs no recursion.
 */

import { z } from "zod";
import { Failure } from "../../base/diagnostic.ts";
import { sha256 } from "../../bridge/journal/canonical.ts";

const FORMAT = "symbi-snapshot";
const VERSION = 2;

/** A JSON number is an integer. `[7]` is the eighth entry of the heap. */
export type Slot =
  | null
  | boolean
  | string
  | number
  | [index: number]
  | ["integer" | "number" | "datetime" | "builtin", text: string]
  | ["quantity", ticks: string, unit: string]
  | ["unset"];

export type HeapEntry =
  | { list: Slot[] }
  /** `keys` is an index into the session's `keys`. */
  | { keys: number; values: Slot[] }
  /** A variable that closures share. */
  | { cell: Slot }
  /** `body` is an offset into a source. So is the first of each pair, where the captured variable is declared. */
  | { source: number; body: number; captures: [number, Slot][] }
  | { agent: number };

export interface SavedType {
  name: string;
  args: SavedType[];
  optional: boolean;
}

const INDEX = z.int().nonnegative();
const PAIRS = z.array(z.tuple([z.string(), z.string()]));
const TYPE: z.ZodType<SavedType> = z.lazy(() =>
  z.object({ name: z.string(), args: z.array(TYPE), optional: z.boolean() })
);

const NAMESPACE = z.object({ module: z.string().optional(), sharesNames: z.boolean().optional(), imported: PAIRS });

const SESSION = z.object({
  /** `variables` are those at top level that the source's lambdas may assign. */
  sources: z.array(
    z.object({ name: z.string(), text: z.string(), variables: z.array(z.string()), namespace: NAMESPACE.optional() }),
  ),
  /** Destroyed ones too, if a value still refers to them. */
  agents: z.array(z.object({
    id: z.uuid(),
    name: z.string(),
    created: z.iso.datetime(),
    state: z.enum(["Created", "Running", "Paused", "Stopped", "Destroyed"]),
  })),
  /** Of two with one name, the later has it, and the earlier is kept for a handle. */
  spawned: z.array(
    z.object({
      id: z.uuid(),
      name: z.string(),
      owner: z.uuid(),
      system: z.string(),
      tools: z.array(z.string()).readonly(),
      json: z.boolean(),
    }),
  ),
  declarations: z.array(z.object({ source: INDEX, start: INDEX, agent: INDEX.optional(), details: PAIRS.optional() })),
  /** As `Definitions` has them. */
  imports: PAIRS.optional(),
  modules: PAIRS.optional(),
  /** The other names under which types were imported, each with the declared one. */
  renamedTypes: PAIRS.optional(),
  metadata: PAIRS,
  variables: z.array(z.object({ name: z.string(), type: TYPE.optional(), value: z.custom<Slot>() })),
  keys: z.array(z.array(z.string())),
  // Checked as it is read: a schema would take seconds over a million rows.
  heap: z.custom<HeapEntry[]>(Array.isArray),
});

export type SavedSession = z.infer<typeof SESSION>;

export function damaged(reason: string): Failure {
  return new Failure("file", `the file is damaged: ${reason}`);
}

export function serialise(session: SavedSession): string {
  const text = JSON.stringify(session);
  return `{"format":"${FORMAT}","version":${VERSION},"sha256":"${sha256(text)}",\n"session":${text}}\n`;
}

/** Whether a text begins as a snapshot of any version does. */
export function isSnapshot(text: string): boolean {
  return new RegExp(String.raw`^\s*\{\s*"format"\s*:\s*"${FORMAT}"`).test(text);
}

export function deserialise(text: string): { version: number; session: SavedSession } {
  let file: Record<string, unknown> | null;
  try {
    file = JSON.parse(text);
  } catch {
    throw isSnapshot(text) ? damaged("it is cut short, or is not valid JSON") : notASnapshot();
  }
  if (file?.format !== FORMAT) throw notASnapshot();
  if (typeof file.version === "number" && file.version > VERSION) {
    const reason = `it has format version ${file.version}, and this symbi reads up to version ${VERSION}`;
    throw new Failure("file", reason, "It was saved by a newer symbi. Upgrade to restore it");
  }
  if (file.version !== VERSION && file.version !== 1) throw damaged("it has no valid version");
  // Of the compact form, so that a file survives a formatter or a change of line ends.
  if (file.sha256 !== sha256(JSON.stringify(file.session) ?? "")) throw damaged("its checksum does not match");
  const { data, error } = SESSION.safeParse(file.session);
  if (error) throw damaged(`${["session", ...error.issues[0].path].join(".")} is not valid`);
  return { version: file.version, session: data };
}

function notASnapshot(): Failure {
  return new Failure("file", "the file is not a snapshot");
}
