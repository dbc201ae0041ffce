/** The further paths that a manifest names under `[confinement]`. */

import { join, resolve } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { isWithin } from "../../project/paths.ts";
import type { Access, Boundary } from "../boundary.ts";
import { STATE } from "../protected_files.ts";

export type Paths = Readonly<Record<Access, readonly string[]>>;

/** Absolute paths. */
export interface NamedPaths {
  readonly outside: Paths;
  /** In the project, and protected. Naming a folder that is not lifts nothing inside it. */
  readonly lifted: Paths;
  /** In the project, to be written, and not protected. */
  readonly plain: readonly string[];
}

export function resolveNamed(written: Paths, boundary: Boundary, home: string | undefined): NamedPaths {
  const { root } = boundary;
  const none = (): Record<Access, string[]> => ({ read: [], write: [] });
  const named = { outside: none(), lifted: none(), plain: [] as string[] };
  for (const access of ["read", "write"] as const) {
    for (const text of written[access]) {
      const refuse = (why: string) => new Failure("tool", `confinement.${access}: Cannot name ${cite(text)}: ${why}`);
      if (text.startsWith("~") && !home) throw refuse("HOME is not set");
      const path = resolve(root, text.startsWith("~") ? join(home!, text.slice(1)) : text);
      if (path === "/") throw refuse("name the folders that the tool needs");
      if (!isWithin(root, path)) {
        named.outside[access].push(path);
        continue;
      }
      const rules = boundary.rulesAt(path);
      if (rules.includes(STATE)) throw refuse("it holds the signing key and the journals");
      if (access === "write" && rules.some(({ governs }) => governs)) throw refuse("symbi acts on what it says");
      // A tool could have made the link, to have something else shown.
      if (resolve(root, boundary.leadsTo(path)) !== path) throw refuse("it is behind a link. Name where that leads");
      if (rules.length === 0 && access === "write") named.plain.push(path);
      if (rules.length > 0) { for (const each of new Set(["read", access] as const)) named.lifted[each].push(path); }
    }
  }
  return named;
}
