/**
 * The project's tools. All that a manifest asks for is checked here, so that one that cannot be honoured never runs.
 */

import { basename } from "node:path";
import { howToWaive, isSandboxTier, isWaived } from "../../analysis/safeguards.ts";
import { Failure, messageOf } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { Validator } from "../../eval/schema/validator.ts";
import { readDrafted } from "../../project/drafts.ts";
import { manifestFiles, type Project, SANDBOX_TIER, waiversOf } from "../../project/project.ts";
import { Boundary } from "../boundary.ts";
import { type Paths, resolveNamed } from "../confinement/named_paths.ts";
import { readEnvironment } from "../environment.ts";
import { contentHash } from "../journal/canonical.ts";
import { withBasicType } from "./arguments.ts";
import type { Backend } from "./backend.ts";
import { commandBackend } from "./command.ts";
import { httpBackend } from "./http.ts";
import { mcpBackend } from "./mcp.ts";
import { readServer } from "./mcp/server.ts";
import { pathsOf } from "./needs.ts";
import { readToml, tomlIn } from "./read_toml.ts";
import { MANIFEST, type Manifest, NAMED } from "./schema.ts";

export interface Tool {
  readonly name: string;
  readonly file: string;
  /** Its arguments are in order, and of basic types. */
  readonly manifest: Manifest;
  readonly digest: string;
  readonly transport: "command" | "http" | "mcp";
  readonly plan: Backend;
  /** What it may reach though it is confined. */
  readonly paths: Paths;
  /** Of its output. */
  readonly validator?: Validator;
}

export interface Toolbox {
  readonly tools: ReadonlyMap<string, Tool>;
  readonly broken: readonly { readonly file: string; readonly name?: string; readonly fault: string }[];
  /** By their text, so that the next reading parses only those that have changed. */
  readonly manifests: ReadonlyMap<string, Manifest>;
}

const BACKENDS = { command: commandBackend, http: httpBackend, mcp: mcpBackend } as const;

export function readToolbox(project: Project, earlier?: Toolbox): Toolbox {
  const manifests = new Map<string, Manifest>();
  const sound: Tool[] = [];
  const broken: Toolbox["broken"][number][] = [];
  for (const file of manifestFiles(project)) {
    try {
      const { text } = readDrafted(project, file);
      const written = earlier?.manifests.get(text) ?? tomlIn(text, file, [], MANIFEST)!;
      manifests.set(text, written);
      sound.push(toolOf(project, file, written));
    } catch (thrown) {
      broken.push({ file, name: nameIn(project, file), fault: messageOf(thrown) });
    }
  }
  const tools = new Map<string, Tool>();
  for (const tool of sound) {
    const { name, file } = tool;
    const namesake = [...sound, ...broken].find((other) => other.name === name && other.file !== file);
    if (namesake) broken.push({ file, name, fault: `${namesake.file} also has the name ${cite(name)}` });
    else tools.set(name, tool);
  }
  return { tools, broken, manifests };
}

/** A manifest whose name cannot be read is known by that of its file. */
export function brokenTool({ broken }: Toolbox, name: string): Toolbox["broken"][number] | undefined {
  const stem = (file: string) => basename(file).split(".")[0];
  return broken.find((each) => (each.name ?? stem(each.file)) === name);
}

export function refuseIfBroken(toolbox: Toolbox, name: string): void {
  const found = brokenTool(toolbox, name);
  if (found) throw new Failure("tool", `The tool ${cite(name)} cannot be used. ${found.file}: ${found.fault}`);
}

function nameIn(project: Project, file: string): string | undefined {
  try {
    return readToml(project, file, [], NAMED)?.tool.name;
  } catch {
    return undefined;
  }
}

function toolOf(project: Project, file: string, written: Manifest): Tool {
  const args = Object.entries(written.args).sort(([, a], [, b]) => a.position - b.position)
    .map(([name, parameter]) => [name, withBasicType(project, name, parameter)]);
  const manifest: Manifest = { ...written, args: Object.fromEntries(args) };
  const [transport, other] = (["http", "mcp", "command"] as const)
    .filter((kind) => kind === "command" ? manifest.command?.template || manifest.command?.exec : manifest[kind]);
  if (!transport || other) {
    throw new Failure("tool", "It needs exactly one of command.template, command.exec, [http] and [mcp]");
  }
  if (manifest.command?.env && transport !== "command") {
    throw new Failure("tool", "command.env: Only a tool with a command has variables");
  }
  const { sandboxTier } = project.config;
  const waivers = waiversOf(project);
  if (sandboxTier && !isSandboxTier(sandboxTier) && !isWaived(waivers, SANDBOX_TIER) && transport !== "http") {
    const wish = `the configuration asks for the sandbox tier ${cite(sandboxTier)}`;
    throw new Failure(
      "tool",
      `Not supported: ${wish}, and there is only bubblewrap. ${howToWaive(waivers, [SANDBOX_TIER])}`,
    );
  }
  const plan = BACKENDS[transport](manifest, project);
  if (transport === "http" && manifest.confinement) {
    throw new Failure("tool", "confinement: An HTTP tool runs no program");
  }
  const server = manifest.mcp && readServer(project, manifest.mcp.server);
  const paths = pathsOf(manifest, server);
  if (manifest.confinement || server?.confinement) {
    resolveNamed(paths, new Boundary(project), readEnvironment(project).get("HOME"));
  }
  const validator = manifest.output.schema && validatorOf(manifest.output.schema);
  return { name: manifest.tool.name, file, manifest, digest: contentHash(manifest), transport, plan, paths, validator };
}

function validatorOf(schema: object): Validator {
  // TOML gives a bigint for an integer that a double cannot hold.
  const json = JSON.stringify(schema, (_key, value) => typeof value === "bigint" ? Number(value) : value);
  try {
    return new Validator(json);
  } catch (thrown) {
    throw new Failure("tool", `output.schema: ${messageOf(thrown)}`);
  }
}
