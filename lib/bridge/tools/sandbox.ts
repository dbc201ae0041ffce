/** Confining a tool's program with bubblewrap, or guarding what can be guarded where that does not work. */

import { join, resolve } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { cite, listed } from "../../base/text.ts";
import { fromRoot, type Held, type Zone } from "../../project/held.ts";
import { onFile } from "../../project/reading.ts";
import { Boundary, readBoundary } from "../boundary.ts";
import type { Bridge } from "../bridge.ts";
import type { Census } from "../confinement/census.ts";
import { newHost } from "../confinement/host.ts";
import { fileHolding, type Mount, mountArguments, mountsOf } from "../confinement/mounts.ts";
import { type NamedPaths, type Paths, resolveNamed } from "../confinement/named_paths.ts";
import { placePlaceholders } from "../confinement/placeholders.ts";
import { socketFilter } from "../confinement/socket_filter.ts";
import type { Inquiry, Surroundings } from "../confinement/surroundings.ts";
import { foldersOutside, ISOLATION, NoBubblewrap } from "../confinement/survey.ts";
import { refuseHiddenBeneath } from "../confinement/unconfined.ts";
import { beginWatch, type Watch } from "../confinement/watch.ts";
import { zonesOf } from "../confinement/zones.ts";
import { readEnvironment } from "../environment.ts";
import { sha256 } from "../journal/canonical.ts";
import { evidenceRoot } from "./evidence.ts";

const MOST_NAMED = 5;

/**
 * The sandbox's first process, with which the kernel ends all the others. Bubblewrap waits for this one, where it would
 * not for its own, so nothing that the program has left running can write after the call.
 */
const INIT = ["--as-pid-1", "--", "/bin/sh", "-c", '(exec "$@"); exit', "sh"];

export interface Needs {
  /** The tool, or its MCP server. Each has caches of its own. */
  readonly owner: string;
  /** As the manifest has them. */
  readonly paths: Paths;
  readonly writesEvidence?: boolean;
  /** Tier 1: no network, and no running without bubblewrap. */
  readonly isolated: boolean;
  warn(message: string): void;
}

export interface Program {
  readonly argv: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

/** Dispose of it once the program's processes are gone. */
export interface Prepared extends Program, Disposable {
  readonly isConfined: boolean;
}

/** Why tools cannot be confined here, if they cannot. */
export function obstacleToConfinement(bridge: Bridge): Promise<string | undefined> {
  return bridge.kept(newHost).obstacle(trustedFolders(bridge));
}

/** For one start of one program. */
export class Sandbox {
  /** The rules for the tool's arguments. */
  readonly boundary: Boundary;
  readonly #named: NamedPaths;
  #given: readonly string[] = [];
  #isConfined = false;

  constructor(readonly bridge: Bridge, readonly needs: Needs) {
    const boundary = bridge.current(readBoundary);
    this.#named = resolveNamed(needs.paths, boundary, bridge.current(readEnvironment).get("HOME"));
    this.boundary = this.#named.lifted.read.length > 0 ? new Boundary(bridge.project, this.#named.lifted) : boundary;
  }

  /** The real paths that the tool's arguments name, once `boundary` has admitted them. */
  give(paths: readonly string[]): void {
    this.#given = paths;
  }

  /** Call it when the program has failed. Gives a hint, if confinement could be the cause. */
  failed(): string | undefined {
    if (!this.#isConfined) return undefined;
    this.bridge.kept(newHost).forget();
    return `The tool ran confined${
      this.needs.isolated ? ", with no network" : ""
    }. If it needs a path that is hidden, ` +
      "read-only or outside the project, its manifest must list that under [confinement], in read or write";
  }

  /** What to start in the program's place. */
  async prepare(program: Program): Promise<Prepared> {
    const host = this.bridge.kept(newHost);
    const found = await host.surroundings(this.#inquiry(program));
    if (found instanceof NoBubblewrap) {
      if (this.needs.isolated) throw new Failure("tool", `The tool must run in a sandbox, and ${found.message}`);
      for (const path of this.#given) refuseHiddenBeneath(this.boundary, path, found.message);
    } else if (!found.hasProgram) {
      host.forget();
      throw new Failure("tool", `Cannot run ${cite(program.argv[0])}: there is no such program`);
    }
    const isConfined = this.#isConfined = !(found instanceof NoBubblewrap);
    const watch = onFile("watch", ".", () => this.#watch());
    using stack = new DisposableStack();
    stack.defer(() => this.#report(onFile("watch", ".", watch.end)));
    const started = found instanceof NoBubblewrap ? program : this.#wrapped(program, found, watch.zones);
    const ending = stack.move();
    return { ...started, isConfined, [Symbol.dispose]: () => ending.dispose() };
  }

  #inquiry({ argv: [name], env }: Program): Inquiry {
    const { root } = this.bridge.project;
    const home = this.bridge.current(readEnvironment).get("HOME");
    const searched = name.includes("/") ? [""] : (env.PATH ?? "/usr/bin:/bin").split(":");
    const { read, write } = this.#named.outside;
    return {
      root,
      home: home && resolve("/", home),
      trusted: trustedFolders(this.bridge),
      folders: foldersOutside(root, env.PATH),
      candidates: searched.map((folder) => resolve(root, folder, name)),
      hiddenLinks: this.#census().entriesOf("").flatMap(({ path, kind, protection }) =>
        kind === "link" && protection === "hidden" ? root + path : []
      ),
      named: { read: read.filter((path) => !isDevice(path)), write: write.filter((path) => !isDevice(path)) },
    };
  }

  #census(): Census {
    const { root, places } = this.boundary;
    const isHidden: Record<string, boolean> = {};
    for (const { path, rule } of places) isHidden[fromRoot(root, path).toLowerCase()] ||= rule.hidden;
    return this.bridge.kept(newHost).census(root, isHidden);
  }

  #watch(): Watch {
    const { root } = this.bridge.project;
    const inner = (path: string) => fromRoot(root, path);
    const census = this.#census();
    const { lifted: { read, write }, plain } = this.#named;
    const lifted = read.map((path): Zone => ({ path: inner(path), access: write.includes(path) ? "write" : "read" }))
      .sort((a, b) => a.path.length - b.path.length);
    const isPlain = (path: string) => this.boundary.rulesAt(path).length === 0;
    const needed = [...plain, ...this.#given.filter(isPlain)].map(inner);
    return beginWatch(census, write.map(inner), () => {
      if (this.#isConfined) placePlaceholders(root, write.map(inner));
      return zonesOf(census, { lifted, needed });
    });
  }

  #wrapped({ argv, env }: Program, { bubblewrap, mounts }: Surroundings, zones: readonly Zone[]): Program {
    const { project, project: { root } } = this.bridge;
    const { owner, isolated, writesEvidence } = this.needs;
    const { lifted, outside } = this.#named;
    // Git would commit an empty file in a hidden one's place, and refuses a device.
    const standIn = lifted.write.includes(join(root, ".git"))
      ? "/dev/null"
      : fileHolding(root, "empty", new Uint8Array());
    const all: Mount[] = [
      ...mounts,
      ...[...outside.read, ...outside.write].filter(isDevice).map((path) => ({ path, kind: "device" } as const)),
      ...mountsOf(root, zones, standIn),
      ...writesEvidence ? [{ path: evidenceRoot(project), kind: "write" } as const] : [],
    ];
    // These would have bubblewrap itself, which is not confined, load libraries that a tool could have written.
    const { loader = [], others = [] } = Object.groupBy(
      Object.entries(env),
      ([name]) => /^(?:LD_|GCONV_PATH$)/.test(name) ? "loader" : "others",
    );
    const options = [
      ...ISOLATION,
      ...isolated ? ["--seccomp", "3"] : ["--share-net"],
      ...mountArguments(root, sha256(owner).slice(0, 16), all),
      ...[["TMPDIR", "/tmp"], ...loader].flatMap((variable) => ["--setenv", ...variable]),
      ...["--chdir", root],
    ];
    // Deno hands a program no descriptor but the first three.
    const opener = isolated ? ["/bin/sh", "-c", 'exec "$@" 3<"$0"', fileHolding(root, "filter", socketFilter())] : [];
    return { argv: [...opener, bubblewrap, ...options, ...INIT, ...argv], env: Object.fromEntries(others) };
  }

  #report(held: Held): void {
    const names = Object.keys(held).sort().map((path) => cite(path.slice(1)));
    if (names.length === 0) return;
    const shown = names.length > MOST_NAMED
      ? [...names.slice(0, MOST_NAMED), `${names.length - MOST_NAMED} more`]
      : names;
    this.needs.warn(
      `The protected ${listed(shown, "and")} appeared or changed while a tool ran. If that was not you, look before ` +
        "anything runs it. symbi loads no such file until you name it to symbi trust",
    );
  }
}

function trustedFolders(bridge: Bridge): string[] {
  return foldersOutside(bridge.project.root, bridge.current(readEnvironment).get("PATH"));
}

function isDevice(path: string): boolean {
  return path.startsWith("/dev/");
}
