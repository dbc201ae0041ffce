/**
 * Which files a script may reach. Deno's permissions cannot be relied on for this: they follow a link out of the
 * folder, and an embedder may have granted everything. So links are followed here, one step at a time and never beyond
 * the root, and the rules apply both to the path as written and to the place where it leads.
 */

import { dirname, join, relative, resolve, sep } from "node:path";
import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { isWithin } from "../project/paths.ts";
import type { Project } from "../project/project.ts";
import { entryAt, onFile } from "../project/reading.ts";
import {
  CONFIGURATION,
  GOVERNED,
  holdsPrivateKey,
  IMPORTED,
  MEMORY,
  PRIVATE_KEY,
  type Rule,
  ruleForName,
} from "./protected_files.ts";

export type Access = "read" | "write";

/** What is protected for where it is, whatever its name. */
interface Place {
  readonly path: string;
  readonly rule: Rule;
}

const MAX_LINKS = 40;

export const MEMORY_FOLDER = "data/agents";
const GOVERNED_FOLDERS = ["policies", "tools", "agents", "scope"];

/** The rules as the disk stands now. Make a new one for each input, since the operator may add a link at any time. */
export class Boundary {
  readonly root: string;
  readonly #places: Place[] = [];
  readonly #lifted: Readonly<Record<Access, readonly string[]>>;
  /** Finding them takes a walk of the project, so it waits for the first question about writing. */
  #imported?: Project["imported"];

  /** `lifted` has the protected paths that a tool's manifest names, for checking that tool's arguments. */
  constructor(
    { root, config, configFile, imported }: Project,
    lifted: Record<Access, readonly string[]> = { read: [], write: [] },
  ) {
    this.root = root;
    this.#lifted = lifted;
    this.#imported = imported;
    this.#protect(MEMORY_FOLDER, MEMORY);
    if (configFile) this.#protect(configFile, CONFIGURATION);
    for (const { script } of [config.provider, ...config.models.values()]) {
      if (script) this.#protect(script, CONFIGURATION);
    }
    for (const folder of [...GOVERNED_FOLDERS, ...config.governedFolders]) this.#protect(folder, GOVERNED, true);
    for (const { name, isSymlink } of onFile("read", ".", () => [...Deno.readDirSync(root)])) {
      const rule = isSymlink ? this.#ruleFor(join(root, name), "write") : undefined;
      if (rule) this.#protect(name, rule);
    }
  }

  /** The real path that a script's path leads to. It need not exist. */
  admit(path: string, access: Access): string {
    return this.#admit(path, access);
  }

  /** The real path of a folder that is to hold agents' memory. */
  admitMemory(path: string): string {
    return this.#admit(path, "write", MEMORY);
  }

  /** From the root. A path that leads out of it is given as it is, and will be refused. */
  leadsTo(path: string): string {
    const written = resolve(this.root, path);
    const real = isWithin(this.root, written) && !path.includes("\0")
      ? onFile("read", path, () => this.#follow(written))
      : undefined;
    return real === undefined ? path : relative(this.root, real).replaceAll(sep, "/") || ".";
  }

  get places(): readonly Place[] {
    this.#protectImported();
    return this.#places;
  }

  /** The rules that cover an absolute path in the project, as it is written. */
  rulesAt(path: string, access: Access = "write"): Rule[] {
    if (access === "write") this.#protectImported();
    return [
      ...relative(this.root, path).split(sep).flatMap((part) => ruleForName(part) ?? []),
      ...this.#places.filter((place) => isWithin(fold(place.path), fold(path))).map(({ rule }) => rule),
      ...holdsPrivateKey(path) ? [PRIVATE_KEY] : [],
    ];
  }

  #admit(path: string, access: Access, exempt?: Rule): string {
    const refuse = (reason: string) =>
      new Failure("policy", `Policy violation: cannot ${access} ${cite(path)}: ${reason}`);
    if (path === "" || path.includes("\0")) throw new Failure("file", `Cannot ${access} ${cite(path)}: it is no path`);
    const written = resolve(this.root, path);
    if (!isWithin(this.root, written)) throw refuse("it is outside the project root");
    const real = onFile(access, path, () => this.#follow(written));
    if (real === undefined) throw refuse("a link leads outside the project root");
    const rule = this.#ruleFor(written, access, exempt) ?? this.#ruleFor(real, access, exempt);
    if (rule) throw refuse(rule.reason);
    return real;
  }

  /** What a script would find at a path, if it may read there. */
  reachable(path: string): { real: string; info: Deno.FileInfo } | undefined {
    try {
      const real = this.admit(path, "read");
      const info = entryAt(real);
      return info && { real, info };
    } catch (thrown) {
      if (thrown instanceof Failure) return undefined;
      throw thrown;
    }
  }

  /** Protects a place, and wherever it leads. With `linksToo`, also wherever the links inside it lead. */
  #protect(place: string, rule: Rule, linksToo = false): void {
    const written = resolve(this.root, place);
    const real = isWithin(this.root, written) ? onFile("read", place, () => this.#follow(written)) : undefined;
    if (real === undefined || this.#places.some((known) => known.path === real && known.rule === rule)) return;
    this.#places.push({ path: written, rule }, { path: real, rule });
    if (linksToo && entryAt(real)?.isDirectory) {
      for (const link of onFile("read", place, () => [...linksUnder(real)])) this.#protect(link, rule, true);
    }
  }

  #protectImported(): void {
    for (const file of this.#imported?.all() ?? []) this.#protect(file, IMPORTED);
    this.#imported = undefined;
  }

  #ruleFor(path: string, access: Access, exempt?: Rule): Rule | undefined {
    if (this.#lifted[access].some((named) => isWithin(named, path))) return undefined;
    return this.rulesAt(path, access).find((rule) => rule !== exempt && (rule.hidden || access === "write"));
  }

  /** Undefined if a link on the way, dangling or not, points outside the root. */
  #follow(path: string, linksFollowed = 0): string | undefined {
    if (linksFollowed > MAX_LINKS) throw new Error("Too many levels of links");
    const parts = relative(this.root, path).split(sep);
    let reached = this.root;
    for (const [i, part] of parts.entries()) {
      reached = join(reached, part);
      if (!entryAt(reached)?.isSymlink) continue;
      const target = resolve(dirname(reached), Deno.readLinkSync(reached), ...parts.slice(i + 1));
      return isWithin(this.root, target) ? this.#follow(target, linksFollowed + 1) : undefined;
    }
    return reached;
  }
}

export function readBoundary(project: Project): Boundary {
  return new Boundary(project);
}

function fold(path: string): string {
  return path.normalize().toLowerCase();
}

function* linksUnder(folder: string): Generator<string> {
  for (const { name, isSymlink, isDirectory } of Deno.readDirSync(folder)) {
    if (isSymlink) yield join(folder, name);
    else if (isDirectory && name !== "node_modules") yield* linksUnder(join(folder, name));
  }
}
