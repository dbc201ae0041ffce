/**
 * Tier 1, which here is bubblewrap: no network, the system read-only, and the project writable but for its protected
 * files. A mount can cover only what exists, so a protected file that a tool creates is moved aside afterwards.
 */

import { join, relative, sep } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { cite, listed } from "../../base/text.ts";
import type { Project } from "../../project/project.ts";
import { Boundary, type ProtectedEntry } from "../boundary.ts";
import { preparedStatePath } from "../state_folder.ts";

export const BUBBLEWRAP = "bwrap";

/** `/dev` is the sandbox's own, and is gone with it. */
const SCRATCH = "/dev/shm";

const ISOLATION = [
  ...[
    "--unshare-all",
    "--die-with-parent",
    "--cap-drop",
    "ALL",
    "--ro-bind",
    "/",
    "/",
    "--dev",
    "/dev",
    "--proc",
    "/proc",
  ],
  // The sockets of the system's services are there.
  ...["--tmpfs", "/run", "--setenv", "TMPDIR", SCRATCH],
];

export interface Sandbox {
  /** The real paths of the memory folders that this session writes, which may appear while a tool runs. */
  readonly ours: ReadonlySet<string>;
}

export async function inSandbox<T>(
  { ours }: Sandbox,
  project: Project,
  argv: readonly string[],
  run: (argv: readonly string[]) => Promise<T>,
): Promise<T> {
  const { root } = project;
  const before = new Boundary(project).protectedEntries();
  // Hidden ones come last, as they may lie inside the others.
  const mounts = before.filter(({ info }) => !info.isSymlink).sort((a, b) => Number(a.hidden) - Number(b.hidden))
    .flatMap(({ path, hidden, info }) => {
      if (!hidden) return ["--ro-bind", path, path];
      return info.isDirectory ? ["--tmpfs", path, "--remount-ro", path] : ["--ro-bind", "/dev/null", path];
    });
  const [outcome] = await Promise.allSettled([
    run([BUBBLEWRAP, ...ISOLATION, "--bind", root, root, ...mounts, "--chdir", root, "--", ...argv]),
  ]);
  quarantineNew(project, before, ours);
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}

/** A link cannot be mounted over, so it could have been replaced. */
function identityOf({ path, info }: ProtectedEntry): string {
  return info.isSymlink ? `${path}\0${info.ctime?.getTime()}` : path;
}

function quarantineNew(project: Project, before: readonly ProtectedEntry[], ours: ReadonlySet<string>): void {
  const known = new Set(before.map(identityOf));
  const isOurs = (path: string) => ours.values().some((folder) => (folder + sep).startsWith(path + sep));
  const made = new Boundary(project).protectedEntries()
    .filter((entry) => !known.has(identityOf(entry)) && !isOurs(entry.path))
    // What is inside a new folder goes with it.
    .filter(({ path }, _, all) => !all.some((other) => path.startsWith(other.path + sep)))
    .map(({ path }) => relative(project.root, path));
  if (made.length === 0) return;
  const batch = crypto.randomUUID();
  for (const name of made) {
    Deno.renameSync(join(project.root, name), preparedStatePath(project, "quarantine", batch, ...name.split("/")));
  }
  throw new Failure(
    "tool",
    `The protected ${
      listed(made.map(cite), "and")
    } appeared while the tool ran, and went to .symbiont/quarantine/${batch}`,
  );
}
