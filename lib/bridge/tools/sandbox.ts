/**
 * Tier 1, which here is bubblewrap: no network, the system read-only, and the project writable but for its protected
 * files. A mount can cover only what exists, so a protected file that a tool creates is moved aside afterwards.
 */

import { join, relative } from "node:path";
import type { Project } from "../../project/project.ts";
import { Failure } from "../../syntax/diagnostic.ts";
import { cite, listed } from "../../syntax/text.ts";
import { Boundary } from "../boundary.ts";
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

export async function inSandbox<T>(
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
  quarantineNew(project, before);
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}

function quarantineNew(project: Project, before: ReturnType<Boundary["protectedEntries"]>): void {
  // A link cannot be mounted over, so it could have been replaced.
  const known = new Map(before.map(({ path, info }) => [path, info.isSymlink ? info.ctime?.getTime() : undefined]));
  const made = new Boundary(project).protectedEntries()
    .filter(({ path, hidden, info }) =>
      !hidden && (!known.has(path) || known.get(path) !== (info.isSymlink ? info.ctime?.getTime() : undefined))
    )
    .map(({ path }) => relative(project.root, path));
  if (made.length === 0) return;
  const batch = crypto.randomUUID();
  for (const name of made) {
    Deno.renameSync(join(project.root, name), preparedStatePath(project, "quarantine", batch, ...name.split("/")));
  }
  throw new Failure(
    "tool",
    `The tool made the protected ${listed(made.map(cite), "and")}, now moved to .symbiont/quarantine/${batch}`,
  );
}
