/**
 * The machine as a tool sees it. The system is read-only, and the places where users and their services keep things are
 * covered. What is installed under a cover is shown through it.
 */

import { basename, dirname, join } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { contains, innermost } from "../../project/held.ts";
import type { Access } from "../boundary.ts";
import type { Mount } from "./mounts.ts";
import { realPaths } from "./survey.ts";

/** The sockets in `/run` would let a tool ask a service to act for it. */
const COVERED = ["/home", "/root", "/run"];
const SCRATCH = ["/tmp", "/var/tmp"];

/** A home that is one of these, as a daemon's may be, is no home. */
const SYSTEM = /^\/(?:usr(?:\/s?bin)?|s?bin|dev(?:\/null)?)?$/;

/** What the system may keep under a cover. */
const SYSTEM_NEEDS = ["/etc/resolv.conf", "/run/current-system", "/run/opengl-driver"];

/** Many programs do not start unless they can write here. Nothing else in the home can be, so no result is lost in it. */
const SCRATCH_IN_HOME = [".config", ".local", ".cargo"];

/** Kept for each tool, or `npx` would download its package for every call. */
const CACHES = [".cache", ".npm"];

/** What version managers need of the home, though no PATH leads there. */
const TOOLCHAINS = `.rustup .pyenv .nvm/versions .asdf .tool-versions .volta .local/share/mise .config/mise/config.toml
  .local/share/uv/python .local/share/pnpm .bun/install/global`.split(/\s+/);

/** A folder with a `bin` and one of these holds an installation and nothing else. Of any other, only parts are shown. */
const MARKS = ["shims", "pyvenv.cfg", "conda-meta", "Cellar", "lib/modules", "pkg/tool"];
const PARTS = ["bin", "lib", "lib64", "libexec", "include"];

/** Absolute paths. */
export interface SystemQuery {
  readonly root: string;
  readonly home?: string;
  /** Where bubblewrap is looked for. */
  readonly trusted: readonly string[];
  /** The tool's PATH, outside the project. */
  readonly folders: readonly string[];
  /** Where its program may be. */
  readonly candidates: readonly string[];
  /** The project's hidden files that are links. What they lead to is hidden too. */
  readonly hiddenLinks: readonly string[];
  readonly named: Readonly<Record<Access, readonly string[]>>;
}

export interface SystemView {
  readonly bubblewrap: string;
  readonly hasProgram: boolean;
  readonly mounts: readonly Mount[];
}

export async function systemViewFor(query: SystemQuery): Promise<SystemView> {
  const { root, home, trusted, folders, candidates, hiddenLinks, named } = query;
  const bubblewraps = trusted.map((folder) => join(folder, "bwrap"));
  const toolchains = home ? TOOLCHAINS.map((name) => join(home, name)) : [];
  const wanted = [...SYSTEM_NEEDS, ...toolchains, ...folders];
  const links = folders.filter((folder) => !SYSTEM.test(folder)).map((folder) => `${folder}/`);
  const fixed = [...bubblewraps, ...COVERED, ...SCRATCH, ...home ? [home] : [], ...named.read, ...named.write];
  const real = await realPaths([
    ...fixed,
    ...wanted,
    ...candidates,
    ...links,
    ...hiddenLinks.flatMap((link) => [link, `${link}/.`]),
  ], trusted);
  const realOf = (paths: readonly string[]) => paths.flatMap((path) => real.get(path) ?? []);

  const realHome = realOf(home ? [home] : []).find((path) => !SYSTEM.test(path) && path !== root);
  const covers = [...realOf(COVERED), ...realHome ? [realHome] : []];
  const layout = new Layout(root);
  for (const path of covers) layout.put({ path, kind: "covered" });
  for (const path of realOf(SCRATCH)) layout.put({ path, kind: "scratch" });

  const program = candidates.find((path) => real.has(path));
  const linked = [...real.keys()].filter((path) => links.includes(`${dirname(path)}/`));
  const programs = [...linked, ...program && !contains(root, program) ? [program] : []];
  const prefixes = new Set(
    [...realOf(folders), ...realOf(programs).map(dirname)].flatMap((folder) =>
      /^(?:s?bin|shims)$/.test(basename(folder)) && layout.hides(folder) ? dirname(folder) : []
    ),
  );
  const packages = realOf([...folders, ...programs]).flatMap((path) =>
    /^.*?\/node_modules(?=\/)/.exec(path)?.[0] ?? []
  );
  const installed = [...await installations([...prefixes], trusted), ...packages, ...realOf([...wanted, ...programs])];
  const isPrivate = (path: string) => [...covers, ...realOf(SCRATCH)].some((cover) => contains(path, cover));
  for (const path of installed.filter((each) => !isPrivate(each)).sort((a, b) => a.length - b.length)) {
    if (layout.hides(path)) layout.put({ path, kind: "read" });
  }

  for (const path of realOf(named.read)) layout.put({ path, kind: "read" });
  for (const path of named.write) {
    if (real.has(path)) layout.put({ path: real.get(path)!, kind: "write" });
    else throw new Failure("tool", `confinement.write: Cannot name ${cite(path)}: it does not exist`);
  }
  for (const link of hiddenLinks) {
    const path = real.get(link);
    if (!path || path === "/" || contains(path, root) || contains(root, path)) continue;
    if (layout.hides(path) || realOf([...named.read, ...named.write]).includes(path)) continue;
    layout.put(real.has(`${link}/.`) ? { path, kind: "covered" } : { path, kind: "read", source: "/dev/null" });
  }
  const written = [...home ? [home] : [], ...wanted, ...programs, ...named.read, ...named.write];
  for (const path of written.sort((a, b) => a.length - b.length)) {
    const source = real.get(path) ?? path;
    if (source !== path && layout.hides(path)) layout.put({ path, kind: "link", source });
  }
  if (realHome) layout.furnish(realHome);
  return {
    bubblewrap: bubblewraps.find((path) => real.has(path)) ?? "/usr/bin/bwrap",
    hasProgram: program !== undefined,
    mounts: layout.mounts,
  };
}

async function installations(prefixes: readonly string[], trusted: readonly string[]): Promise<string[]> {
  if (prefixes.length === 0) return [];
  const real = await realPaths(prefixes.flatMap((prefix) => [...MARKS, ...PARTS].map((n) => join(prefix, n))), trusted);
  return prefixes.flatMap((prefix) => {
    const present = (names: readonly string[]) =>
      names.map((name) => join(prefix, name)).filter((n) => real.get(n) === n);
    const isWhole = present(MARKS).length > 0 && basename(prefix) !== ".local";
    return [...isWhole ? [prefix] : [], ...present(PARTS)];
  });
}

class Layout {
  readonly #mounts = new Map<string, Mount>();

  constructor(readonly root: string) {}

  get mounts(): Mount[] {
    return [...this.#mounts.values()];
  }

  /** Nothing is shown inside the project, whose own rules must hold. */
  put(mount: Mount): void {
    if (mount.kind === "covered" || !contains(this.root, mount.path)) this.#mounts.set(mount.path, mount);
  }

  hides(path: string): boolean {
    const kind = innermost(this.#mounts.values(), path)?.kind;
    return !contains(this.root, path) && (kind === "covered" || kind === "scratch");
  }

  furnish(home: string): void {
    for (const name of [...SCRATCH_IN_HOME, ...CACHES]) {
      const path = join(home, name);
      // A tool could leave a link in its cache, where bubblewrap would next make a mount point.
      const isEmpty = ![this.root, ...this.#mounts.keys()].some((inner) => contains(path, inner));
      if (this.hides(path)) this.put({ path, kind: CACHES.includes(name) && isEmpty ? "cache" : "scratch" });
    }
  }
}
