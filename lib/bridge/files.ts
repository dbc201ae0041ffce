/** The project's files, as scripts reach them. In each function, `name` is the builtin that asks. */

import { dirname, join, relative, resolve, sep } from "node:path";
import { MAX_DATA_BYTES } from "../base/limits.ts";
import { cite, quote, shorten } from "../base/text.ts";
import { NARROW_NAMES } from "../catalog/effects.ts";
import type { RunContext } from "../eval/context.ts";
import type { AsyncStep } from "../eval/handler.ts";
import { onDemand, type Task } from "../eval/tasks/task.ts";
import { entryAt, onFile, requirePlainFile } from "../project/reading.ts";
import { type Access, readBoundary } from "./boundary.ts";
import type { Bridge } from "./bridge.ts";
import { decode } from "./decoding.ts";
import { perform } from "./perform.ts";
import type { Decision } from "./policy/decision.ts";
import { obeyForbids } from "./policy/guarded.ts";
import { DRAFT, writeAtomically } from "./writing.ts";

/** Providers take no more. */
const MAX_ATTACHMENT_BYTES = 20 * 2 ** 20;

const SHOWN_FOR_APPROVAL = 4000;

interface Operation<T> {
  readonly kind: Access;
  /** Of a write. */
  readonly text?: string;
  step(): Omit<AsyncStep<T>, "perform">;
  /** `written` is a test's files, by real path. They hide those of the project, which is then left alone. */
  act(real: string, written?: Map<string, string>): T;
}

export function readFile(bridge: Bridge, cx: RunContext, name: string, path: string, encoding = "utf-8"): Task<string> {
  return performOnFile(bridge, cx, name, path, {
    kind: "read",
    step: () => ({ effect: "read", request: () => ({ path, encoding }), rereads: true }),
    act(real, written): string {
      if (written?.has(real)) return decode(new TextEncoder().encode(written.get(real)), path, encoding);
      cx.aside().reserve(requirePlainFile(real, path, MAX_DATA_BYTES).size);
      return decode(Deno.readFileSync(real), path, encoding);
    },
  });
}

/** Its bytes, in Base64. */
export function readAttachment(bridge: Bridge, cx: RunContext, name: string, path: string): Task<string> {
  return performOnFile(bridge, cx, name, path, {
    kind: "read",
    step: () => ({ effect: "attachment", request: () => ({ path }), rereads: true }),
    act(real, written): string {
      if (written?.has(real)) return new TextEncoder().encode(written.get(real)).toBase64();
      cx.aside().reserve(2 * requirePlainFile(real, path, MAX_ATTACHMENT_BYTES).size);
      return Deno.readFileSync(real).toBase64();
    },
  });
}

export function writeFile(bridge: Bridge, cx: RunContext, name: string, path: string, text: string): Task<null> {
  return performOnFile(bridge, cx, name, path, {
    kind: "write",
    text,
    step: () => ({ effect: "write", request: () => ({ path, text }), unsafe: `a write to ${cite(path)}` }),
    act: (real, written) => {
      if (/[\\/]$/.test(path)) throw new Error("It names a folder");
      if (entryAt(real)?.isDirectory) throw new Error("It is a folder");
      if (written) written.set(real, text);
      else writeAtomically(real, text);
      return null;
    },
  });
}

/**
 * Paths from the root, of the files that a script may read. No link to a folder is entered, so no walk is endless.
 */
export function* listFiles(
  bridge: Bridge,
  cx: RunContext,
  name: string,
  folder: string,
  recursive: boolean,
): Task<string[]> {
  const { root } = bridge.project;
  const meter = cx.aside();
  const admitted = (path: string) => bridge.current(readBoundary).reachable(path);

  function* walk(real: string, shown: string): Generator<string> {
    for (const entry of Deno.readDirSync(real)) {
      meter.charge(100);
      if (entry.name === DRAFT) continue;
      const path = join(shown, entry.name);
      const target = admitted(path);
      if (target?.info.isFile) yield path;
      else if (target && recursive && entry.isDirectory) yield* walk(target.real, path);
    }
  }

  const paths = yield* performOnFile(bridge, cx, name, folder, {
    kind: "read",
    step: () => ({ effect: "list", request: () => ({ path: folder, recursive }) }),
    act(real, written): string[] {
      const shown = relative(root, resolve(root, folder));
      const inside = [...written?.keys() ?? []].filter((path) => path.startsWith(real + sep));
      const added = inside.filter((path) => recursive || dirname(path) === real)
        .map((path) => join(shown, relative(real, path)));
      const found = inside.length > 0 && !entryAt(real) ? [] : walk(real, shown);
      return Array.from(new Set([...found, ...added]), (path) => path.replaceAll(sep, "/")).sort();
    },
  });
  if (bridge.project.config.labels.size === 0) return paths;
  const [written, real] = [resolve(root, folder), bridge.current(readBoundary).leadsTo(folder)];
  yield* seeLabels(bridge, cx, paths.flatMap((path) => [path, join(real, relative(written, resolve(root, path)))]));
  return paths;
}

function* seeLabels(bridge: Bridge, cx: RunContext, paths: readonly string[]): Task<void> {
  if (bridge.project.config.labels.size === 0) return;
  const { readFileLabels } = yield* bridge.kept(labelling)();
  cx.run.ledger.see(bridge.current(readFileLabels).of(paths));
}

function labelling(): () => Task<typeof import("../project/policy/labels.ts")> {
  return onDemand(() => import("../project/policy/labels.ts"));
}

function performOnFile<T>(
  bridge: Bridge,
  cx: RunContext,
  name: string,
  path: string,
  { kind, text, step, act }: Operation<T>,
): Task<T> {
  const boundary = bridge.current(readBoundary);
  let decision: Decision | undefined;
  return perform<string, T>(bridge, cx, {
    ...kind === "write" ? { kind, sends: () => [path, text] } : { kind },
    name,
    target: path,
    rules: {
      // A rule must see where a path leads, or `public/../private` would pass for public.
      target: cx.agent?.policies.length ? boundary.leadsTo(path) : path,
      names: kind === "read" ? NARROW_NAMES.fileRead : NARROW_NAMES.fileWrite,
      spell: (text, place) => place === 0 ? boundary.leadsTo(text) : undefined,
    },
    step,
    decision: () => decision,
    *admit(): Task<string> {
      const real = boundary.admit(path, kind);
      if (kind === "read") yield* seeLabels(bridge, cx, [path, real]);
      else {
        const context = { path: boundary.leadsTo(path) };
        const particulars = () => [`  text: ${quote(shorten(bridge.mask(text!), SHOWN_FOR_APPROVAL))}`];
        decision = yield* obeyForbids(bridge, cx, "write", {
          description: `write ${cite(context.path)}`,
          context,
          particulars,
        });
      }
      return real;
    },
    act: (real) => onFile(kind, path, () => act(real)),
    mock: (real, { files }) => onFile(kind, path, () => act(real, files)),
  });
}
