/** Confining a tool's program with bubblewrap, or guarding what can be guarded where that does not work. */

import { join, resolve } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { cite, listed } from "../../base/text.ts";
import { fromRoot, type Held, type Zone } from "../../project/held.ts";
import { MCP_CONFIG } from "../../project/project.ts";
import { onFile } from "../../project/reading.ts";
import { Boundary, readBoundary } from "../boundary.ts";
import type { Bridge } from "../bridge.ts";
import type { Census } from "../confinement/census.ts";
import { newHost } from "../confinement/host.ts";
import { fileHolding, type Mount, mountArguments, mountsOf } from "../confinement/mounts.ts";
import { type NamedPaths, type Paths, resolveNamed } from "../confinement/named_paths.ts";
import { placeholdersFor, placePlaceholders } from "../confinement/placeholders.ts";
import { socketFilter } from "../confinement/socket_filter.ts";
import { foldersOutside, ISOLATION, NoBubblewrap } from "../confinement/survey.ts";
import type { SystemQuery, SystemView } from "../confinement/system_view.ts";
import { refuseHiddenBeneath } from "../confinement/unconfined.ts";
import { View } from "../confinement/view.ts";
import { beginWatch } from "../confinement/watch.ts";
import { zonesOf } from "../confinement/zones.ts";
import { readEnvironment } from "../environment.ts";
import { sha256 } from "../journal/canonical.ts";
import { evidenceRoot } from "./evidence.ts";

const MOST_NAMED = 5;

/**
 * The sandbox's first process, with which the kernel ends all the others. Bubblewrap waits for this one, where it would
 * not for its own, so nothing that the program has left running can write after the call.
 */
const INIT = '(exec "$@"); exit';

/**
 * SIGTERM would end bubblewrap, and so kill the server with no warning. This lies stopped beside the server, and when it
 * gets SIGCONT, which harms nothing else, it sends SIGTERM to what is in the sandbox.
 */
const RELAY = "/bin/sh -c 'kill -s STOP $$; kill -s TERM -- -1' >/dev/null 2>&1 &";

/** How programs say that a file, or the network, is out of their reach. */
const NO_FILE = /\b(?:ENOENT|EROFS|EACCES|EPERM)\b|no such file|read-only file|permission denied|not permitted/i;
const NO_NETWORK = /\b(?:ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED)\b|fetch failed|unreachable|resol(?:ve|ution)/i;

export interface Needs {
  /** Of the tool, or of its MCP server. Each has caches of its own. */
  readonly name: string;
  /** A server outlasts its call. */
  readonly isServer: boolean;
  /** As they are written under `confinement`. */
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
  /** For its process group, to ask a server to end. */
  readonly politeSignal: Deno.Signal;
  readonly view: View;
}

/** Why tools cannot be confined here, if they cannot. */
export function obstacleToConfinement(bridge: Bridge): Promise<string | undefined> {
  return bridge.kept(newHost).obstacle(trustedFolders(bridge));
}

/** For one call. */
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

  /**
   * Call it when the program has failed. Gives a hint, if confinement could be the cause. A program that lives on has
   * said what went wrong, and that `complaint` decides.
   */
  failed(complaint?: string): string | undefined {
    const { name, isServer, isolated } = this.needs;
    const isSuspect = complaint === undefined || NO_FILE.test(complaint) || (isolated && NO_NETWORK.test(complaint));
    if (!this.#isConfined || !isSuspect) return undefined;
    this.bridge.kept(newHost).forget();
    const remedy = isServer
      ? `give that to symbi mcp add with --read or --write, or list it under [servers.${name}.confinement] in ` +
        MCP_CONFIG
      : "its manifest must list that under [confinement], in read or write";
    return `The ${isServer ? "server" : "tool"} ran confined${isolated ? ", with no network" : ""}. ` +
      `If it needs a path that is hidden, read-only or outside the project, ${remedy}`;
  }

  /** Refuses a call that would need confinement where there is none. A server may be running already. */
  async admit(): Promise<void> {
    this.#admitWith(await obstacleToConfinement(this.bridge));
  }

  /** What to start in the program's place. */
  async prepare(program: Program): Promise<Prepared> {
    const host = this.bridge.kept(newHost);
    const found = await host.systemView(this.#systemQuery(program));
    this.#admitWith(found instanceof NoBubblewrap ? found.message : undefined);
    if (!(found instanceof NoBubblewrap || found.hasProgram)) {
      host.forget();
      throw new Failure("tool", `Cannot run ${cite(program.argv[0])}: there is no such program`);
    }
    const { root } = this.bridge.project;
    const isConfined = this.#isConfined;
    const opened = this.#named.lifted.write.map((path) => fromRoot(root, path));
    const census = this.#census();
    const watch = onFile("watch", ".", () =>
      beginWatch(census, opened, () => {
        placePlaceholders(root, placeholdersFor({ isConfined, isServer: this.needs.isServer }, opened));
        return this.#zones(census);
      }));
    using stack = new DisposableStack();
    stack.defer(() => this.#report(onFile("watch", ".", watch.end)));
    const started = found instanceof NoBubblewrap ? program : this.#wrapped(program, found, watch.zones);
    const view = new View(root, watch.zones, () => this.#zones(census));
    const politeSignal = isConfined ? "SIGCONT" : "SIGTERM";
    const ending = stack.move();
    return { ...started, isConfined, politeSignal, view, [Symbol.dispose]: () => ending.dispose() };
  }

  #admitWith(obstacle: string | undefined): void {
    this.#isConfined = obstacle === undefined;
    if (obstacle === undefined) return;
    if (this.needs.isolated) throw new Failure("tool", `The tool must run in a sandbox, and ${obstacle}`);
    for (const path of this.#given) refuseHiddenBeneath(this.boundary, path, obstacle);
  }

  #systemQuery({ argv: [name], env }: Program): SystemQuery {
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

  #zones(census: Census): Zone[] {
    const { root } = this.bridge.project;
    const inner = (path: string) => fromRoot(root, path);
    const { lifted: { read, write }, plain } = this.#named;
    const lifted = read.map((path): Zone => ({ path: inner(path), access: write.includes(path) ? "write" : "read" }))
      .sort((a, b) => a.path.length - b.path.length);
    const isPlain = (path: string) => this.boundary.rulesAt(path).length === 0;
    const needed = [...plain, ...this.#given.filter(isPlain)].map(inner);
    return zonesOf(census, { lifted, needed });
  }

  #wrapped({ argv, env }: Program, { bubblewrap, mounts }: SystemView, zones: readonly Zone[]): Program {
    const { project, project: { root } } = this.bridge;
    const { name, isServer, isolated, writesEvidence } = this.needs;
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
      ...mountArguments(root, sha256(isServer ? `server ${name}` : name).slice(0, 16), all),
      ...[["TMPDIR", "/tmp"], ...loader].flatMap((variable) => ["--setenv", ...variable]),
      ...["--chdir", root],
    ];
    // Deno hands a program no descriptor but the first three.
    const opener = isolated ? ["/bin/sh", "-c", 'exec "$@" 3<"$0"', fileHolding(root, "filter", socketFilter())] : [];
    const init = ["--as-pid-1", "--", "/bin/sh", "-c", isServer ? `${RELAY} ${INIT}` : INIT, "sh"];
    return { argv: [...opener, bubblewrap, ...options, ...init, ...argv], env: Object.fromEntries(others) };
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
