/** Keeping the notes of calls and the list of held files, which `project/held.ts` explains and reads. */

import { join } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import {
  type CallNote,
  callNotes,
  CALLS,
  contains,
  fromRoot,
  HELD,
  type Held,
  identityOf,
  isExposed,
  readHeld,
  readNote,
  type Zone,
} from "../../project/held.ts";
import { entryAt, onFile } from "../../project/reading.ts";
import { MEMORY_FOLDER } from "../boundary.ts";
import { preparedStatePath } from "../state_folder.ts";
import { writeAll, writeAtomically } from "../writing.ts";
import { Census } from "./census.ts";
import { removePlaceholders } from "./placeholders.ts";

interface Watch {
  readonly zones: CallNote["zones"];
  /** Call it once the tool's processes are gone. Gives what is held because of this call. */
  end(): Held;
}

/** A call's note is locked for as long as its process watches. */
export function beginWatch(census: Census, expected: readonly string[], plan: () => Zone[]): Watch {
  const { root, places } = census;
  using _turn = takeTurn(root);
  settleAbandoned(root);
  const zones = plan().map((zone) => ({ ...zone, identity: identityOf(root + zone.path) })).filter((zone) =>
    zone.identity
  );
  const path = join(root, CALLS, `${crypto.randomUUID()}.jsonl`);
  const draft = join(root, CALLS, "draft");
  const file = Deno.openSync(draft, { write: true, create: true, truncate: true });
  try {
    file.lockSync(true);
    writeAll(file, new TextEncoder().encode(`${JSON.stringify({ zones, places, expected })}\n`));
    Deno.renameSync(draft, path);
  } catch (thrown) {
    file.close();
    throw thrown;
  }
  return {
    zones,
    end(): Held {
      using _note = file;
      using _turn = takeTurn(root);
      return settle(path, census);
    },
  };
}

/** Says that symbi itself is about to make this, so that no call that is under way takes it for a tool's. */
export function expect(root: string, path: string): void {
  if (callNotes(root).length === 0) return;
  using _turn = takeTurn(root);
  for (const note of callNotes(root)) {
    Deno.writeTextFileSync(note, `${JSON.stringify(fromRoot(root, path))}\n`, { append: true });
  }
}

/** Lets symbi load these from now on. Gives what is still held. */
export function trust(root: string, files: readonly string[]): Held {
  return onFile("update", HELD, () => {
    using _turn = takeTurn(root);
    settleAbandoned(root);
    const held = stillThere(root, readHeld(root));
    const running = callNotes(root).map((note) => readNote(note)!);
    for (const file of files) {
      const path = fromRoot(root, file);
      const refuse = (why: string, hint?: string) => new Failure("command", `Cannot trust ${cite(file)}: ${why}`, hint);
      if (entryAt(root + path) && running.some((note) => isExposed(root, note, path))) {
        throw refuse(
          "a tool that could change it is still running",
          "Try again when that has ended. At a prompt, :clear ends the MCP servers",
        );
      }
      const names = Object.keys(held);
      const meant = names.filter((each) => contains(path, each));
      const around = names.find((each) => contains(each, path));
      if (meant.length === 0 && around) throw refuse(`all of ${cite(around.slice(1))} is held. Trust that`);
      if (meant.length === 0) throw refuse("it is not held", suggest(file, names.map((name) => name.slice(1))));
      for (const each of meant) delete held[each];
    }
    writeAtomically(join(root, HELD), JSON.stringify(held));
    return held;
  });
}

/** Other processes work in the same project. */
function takeTurn(root: string): Disposable {
  const lock = Deno.openSync(preparedStatePath({ root }, "confinement", "calls", "lock"), {
    write: true,
    create: true,
  });
  lock.lockSync(true);
  return lock;
}

/** The notes of processes that were killed. */
function settleAbandoned(root: string): void {
  for (const path of callNotes(root)) {
    using file = Deno.openSync(path);
    if (file.tryLockSync(true)) settle(path, new Census(root, readNote(path)!.places));
  }
}

function settle(file: string, census: Census): Held {
  const { root } = census;
  const note = readNote(file);
  if (!note) throw new Error("The note of the call is gone");
  const found = changesSince(note, census);
  const before = readHeld(root);
  const held = JSON.stringify({ ...stillThere(root, before), ...found });
  if (held !== JSON.stringify(before)) writeAtomically(join(root, HELD), held);
  Deno.removeSync(file);
  if (callNotes(root).length === 0) removePlaceholders(root);
  return found;
}

function stillThere(root: string, held: Held): Held {
  return Object.fromEntries(
    Object.entries(held).filter(([path, event]) => event !== "appeared" || entryAt(root + path)),
  );
}

function changesSince({ zones, expected }: CallNote, census: Census): Held {
  const found: Held = {};
  const zoned = new Set(zones.map(({ path }) => path));
  const isUnexpected = ({ path }: { path: string }) => !expected.some((each) => contains(each, path));

  function search(folder: string): void {
    for (const { path, kind, protection } of census.entriesOf(folder).filter(isUnexpected)) {
      if (zoned.has(path)) continue;
      // symbi makes the folder of memories too, so each one in it is judged alone.
      if (protection && !(kind === "folder" && path === `/${MEMORY_FOLDER}`)) found[path] = "appeared";
      else search(path);
    }
  }

  for (const { path, access, identity } of zones.filter(isUnexpected)) {
    const now = identityOf(census.root + path);
    if (access === "write") search(path);
    else if (now === undefined && access === "link") found[path] = "was removed";
    else if (now !== undefined && now !== identity) found[path] = "appeared";
  }
  return found;
}

export function describeHeld(held: Held): string {
  const lines = Object.keys(held).sort().map((path) => `Held: ${cite(path.slice(1))} ${held[path]} while a tool ran`);
  return lines.join("\n") || "No file is held";
}
