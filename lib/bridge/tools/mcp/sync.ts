/** Writing the manifests of a server's tools, and bringing them up to date. Neither grants anything. */

import { join, resolve } from "node:path";
import { Failure } from "../../../base/diagnostic.ts";
import { isObject } from "../../../base/plain_json.ts";
import { cite } from "../../../base/text.ts";
import { manifestFiles, MCP_CONFIG, type Project } from "../../../project/project.ts";
import { entryAt, onFile, readSource } from "../../../project/reading.ts";
import { parseToml, writeToml } from "../../../project/toml.ts";
import { Bridge } from "../../bridge.ts";
import { readEnvironment } from "../../environment.ts";
import { writeAtomically } from "../../writing.ts";
import { type Needs, Sandbox } from "../sandbox.ts";
import { MCP_SERVER, type McpServer } from "../schema.ts";
import { manifestFor, merge, type Table, writeManifest } from "./manifest.ts";
import { changesIn, type Pin, pinOf, readPin } from "./pin.ts";
import { addressOf, readServer, requireSound } from "./server.ts";
import { McpSession } from "./session.ts";

/** A first start may have to download the server. */
const LISTING_SECONDS = 120;

/** Providers allow 64 characters, and a suffix may be needed. */
const LONGEST_NAME = 60;

const HEADING = "# Written by symbi mcp. Edit anything but `pinned`: symbi mcp sync keeps your changes.\n[tool]";

export type Finding =
  & { readonly name: string; readonly file: string }
  & (
    | { readonly state: "added" | "same"; readonly pin: Pin }
    | { readonly state: "gone" }
    | { readonly state: "changed"; readonly before: Pin; readonly pin: Pin; readonly clashes: readonly string[] }
  );

type Warn = Needs["warn"];

interface Written {
  readonly file: string;
  readonly text: string;
  readonly manifest: Table;
  readonly name: unknown;
  readonly mcp: Table;
}

/** `declared` is its table for the configuration. Nothing is written unless the server lists its tools. */
export async function addServer(project: Project, name: string, declared: Table, warn: Warn): Promise<Finding[]> {
  if (!/^[A-Za-z][\w-]{0,31}$/.test(name)) {
    const hint = "It starts with a letter, and has up to 32 letters, digits, hyphens and underscores";
    throw new Failure("command", `${cite(name)} cannot be the name of a server`, hint);
  }
  if (readServer(project, name)) {
    const hint = `Choose another name, or edit it there and run: symbi mcp sync ${name}`;
    throw new Failure("command", `${MCP_CONFIG} already has a server ${cite(name)}`, hint);
  }
  const { data: server, error } = MCP_SERVER.safeParse(declared);
  if (error) throw new Failure("command", `Cannot add the server ${cite(name)}: ${error.issues[0].message}`);
  requireSound(name, server, project);
  // A manifest that cannot be read is to stop this before anything is written.
  writtenManifests(project);
  const tools = await listTools(project, name, server, warn);
  const path = resolve(project.root, MCP_CONFIG);
  const earlier = entryAt(path) ? readSource(path, MCP_CONFIG).text : "";
  const gap = /^$|\n\n$/.test(earlier) ? "" : earlier.endsWith("\n") ? "\n" : "\n\n";
  const addition = gap + writeToml({ servers: { [name]: declared } });
  onFile("add the server to", MCP_CONFIG, () => {
    // It would not be TOML if `servers` is written inline.
    parseToml(earlier + addition);
    // To replace the file would uncover it for the servers that are running.
    Deno.writeTextFileSync(path, addition, { append: true });
  });
  return bringUpToDate(project, name, server, tools);
}

export async function syncServer(project: Project, name: string, warn: Warn): Promise<Finding[]> {
  const server = readServer(project, name);
  if (!server) throw new Failure("command", `There is no server ${cite(name)} in ${MCP_CONFIG}`);
  return bringUpToDate(project, name, server, await listTools(project, name, server, warn));
}

export function pinnedServers(project: Project): string[] {
  return [...new Set(writtenManifests(project).flatMap(({ mcp }) => mcp.pinned ? String(mcp.server) : []))];
}

async function listTools(project: Project, name: string, server: McpServer, warn: Warn): Promise<Map<string, Pin>> {
  const paths = server.confinement ?? { read: [], write: [] };
  const isolated = project.config.sandboxTier !== undefined;
  const sandbox = new Sandbox(new Bridge(project), { name, isServer: true, paths, isolated, warn });
  const address = addressOf(name, server, project, readEnvironment(project), sandbox);
  const session = new McpSession();
  const overdue = AbortSignal.timeout(LISTING_SECONDS * 1000);
  try {
    return new Map((await session.listTools(address, overdue)).map((tool) => [tool.name, pinOf(tool)]));
  } catch (thrown) {
    if (!overdue.aborted) throw thrown;
    throw new Failure("tool", `The MCP server ${cite(name)} did not list its tools within ${LISTING_SECONDS}s`);
  } finally {
    await session.close();
  }
}

function bringUpToDate(project: Project, server: string, { skip }: McpServer, tools: Map<string, Pin>): Finding[] {
  const all = writtenManifests(project);
  const own = all.filter(({ mcp }) => mcp.server === server);
  const findings = own.filter(({ mcp }) => mcp.pinned).map((written) => update(project, written, tools));
  const names = new Set(all.map(({ name }) => name));
  const fileOf = (name: string) => join(project.config.toolFolder, `${name}.clad.toml`);
  for (const [tool, pin] of tools) {
    if (skip.includes(tool) || own.some(({ mcp }) => mcp.tool === tool)) continue;
    // With a hyphen it could not be called as a function.
    const stem = `${server}_${tool}`.replace(/\W/g, "_").slice(0, LONGEST_NAME);
    let name = stem;
    for (let n = 2; names.has(name) || entryAt(resolve(project.root, fileOf(name))); n++) name = `${stem}_${n}`;
    write(project, fileOf(name), writeManifest(manifestFor(name, server, tool, pin), pin, HEADING));
    findings.push({ state: "added", name, file: fileOf(name), pin });
  }
  return findings;
}

function update(
  project: Project,
  { file, text, manifest, mcp, ...written }: Written,
  tools: Map<string, Pin>,
): Finding {
  const [name, server, tool] = [written.name, mcp.server, mcp.tool].map(String);
  const pin = tools.get(tool);
  if (!pin) return { state: "gone", name, file };
  const before = onPinOf(file, () => readPin(String(mcp.pinned)));
  if (changesIn(before, pin).length === 0) return { state: "same", name, file, pin };
  const clashes: string[] = [];
  const [was, is] = [before, pin].map((each) => ({ args: {}, ...manifestFor(name, server, tool, each) }));
  const merged = merge(was, manifest.args ? manifest : { ...manifest, args: {} }, is, (key) => clashes.push(key));
  write(project, file, writeManifest(merged as Table, pin, text));
  return { state: "changed", name, file, before, pin, clashes };
}

function onPinOf(file: string, read: () => Pin): Pin {
  try {
    return read();
  } catch (thrown) {
    throw thrown instanceof Failure ? new Failure("tool", `${file}: ${thrown.message}`) : thrown;
  }
}

/** As they are written, since one that the server has outdated may no longer load. */
function writtenManifests(project: Project): Written[] {
  return manifestFiles(project).map((file) => {
    const { text } = readSource(resolve(project.root, file), file);
    const manifest = onFile("read", file, () => parseToml(text)) as Table;
    const [tool, mcp] = [manifest.tool, manifest.mcp].map((table) => isObject(table) ? table : {});
    return { file, text, manifest, name: tool.name, mcp };
  });
}

function write({ root }: Project, file: string, text: string): void {
  onFile("write", file, () => writeAtomically(resolve(root, file), text));
}
