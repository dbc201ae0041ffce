/** The files under the folder of policies, and which command reads each. */

import { extname, join, relative, resolve, sep } from "node:path";
import { closest } from "../../base/suggest.ts";
import { withDraftsIn } from "../drafts.ts";
import type { Project } from "../project.ts";
import { entryAt, onFile } from "../reading.ts";

/** The folders whose rules apply only under `symbi run`, and only to deliveries. */
export const SURFACES = ["run", "http-input"] as const;
export type Surface = typeof SURFACES[number];

/** A test of rules or problems. One that is in none of those folders applies everywhere. */
export function appliesUnder(under: Surface | undefined): (each: { readonly surface?: Surface }) => boolean {
  return ({ surface }) => !surface || surface === under;
}

/** Symbiont's commands that symbi does not have. */
const FOREIGN = ["coordinator", "managed-cli", "eval", "shell"];
const READ = ["repl", ...SURFACES];

export interface PolicyFile {
  /** From the root. */
  readonly name: string;
  readonly surface?: Surface;
  /** If no command reads it: what would make one. */
  readonly advice?: string;
}

/** The folder's own files come first. */
export function policyFiles(project: Project): PolicyFile[] {
  const { root, config: { policyFolder } } = project;
  const entered = new Set<string>();

  function filesUnder(folders: readonly string[]): PolicyFile[] {
    const folder = join(policyFolder, ...folders);
    const path = resolve(root, folder);
    const entries = onFile("read", folder, () => entryAt(path) ? [...Deno.readDirSync(path)] : []);
    if (entries.length === 0 || isRepeated(path, folders)) return [];
    const names = entries.map(({ name }) => name).sort();
    const inner = names.filter((name) =>
      !name.startsWith(".") && name !== "node_modules" && !(folders.length === 0 && FOREIGN.includes(name)) &&
      isFolder(join(path, name))
    );
    return [
      // Editors leave hidden files of the same extension about.
      ...names.filter((name) => !/^\.[#_]/.test(name) && looksLikePolicy(name))
        .map((name) => ({ name: join(folder, name), ...standingOf(policyFolder, folders, name) })),
      ...inner.flatMap((name) => filesUnder([...folders, name])),
    ];
  }

  /** Links can make a circle, and `run` may well be a link to `repl`. */
  function isRepeated(path: string, folders: readonly string[]): boolean {
    const real = Deno.realPathSync(path);
    if (entered.has(real)) return !(folders.length === 1 && READ.includes(folders[0]));
    entered.add(real);
    return false;
  }

  const found = filesUnder([]);
  const drafted = withDraftsIn(project, policyFolder, /\.cedar$/i, []).filter((name) =>
    !found.some((file) => file.name === name)
  );
  return found.concat(drafted.map((name) => {
    const folders = relative(policyFolder, name).split(sep).slice(0, -1);
    return { name, ...standingOf(policyFolder, folders, name) };
  }));
}

function isFolder(path: string): boolean {
  try {
    return Deno.statSync(path).isDirectory;
  } catch (thrown) {
    if (thrown instanceof Deno.errors.NotFound) return false;
    throw thrown;
  }
}

/** Notepad adds `.txt` unasked. */
function looksLikePolicy(name: string): boolean {
  return /\.cedar(?:\.txt)?$/i.test(name) || closest(extname(name).slice(1), ["cedar"]) !== undefined;
}

function standingOf(top: string, folders: readonly string[], name: string): Omit<PolicyFile, "name"> {
  if (!/\.cedar$/i.test(name)) return { advice: "End its name in .cedar" };
  const [folder, deeper] = folders;
  if (folder === undefined || (READ.includes(folder) && !deeper)) {
    return { surface: SURFACES.find((surface) => surface === folder) };
  }
  const meant = READ.includes(folder) ? folder : closest(folder, READ);
  return { advice: meant ? `Move it to ${top}/${meant}/` : `Move it to ${top}/, or out of that folder altogether` };
}
