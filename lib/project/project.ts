import { resolve } from "node:path";
import { isSandboxTier, type Waivers } from "../analysis/safeguards.ts";
import { type Diagnostic, Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { type Config, DEFAULT_CONFIG } from "./config.ts";
import { type Drafted, withDraftsIn } from "./drafts.ts";
import { ImportedFiles } from "./imports.ts";
import { refuseIfHeld, refuseIfRemoved } from "./held.ts";
import { entryAt, filesIn, onFile, readSource } from "./reading.ts";

/** The folder that a session works in, and its settings. Neither changes while the session lasts. */
export interface Project extends Drafted {
  /** A real path. */
  readonly root: string;
  readonly config: Config;
  /** Absolute. */
  readonly configFile?: string;
  /** As the operator gave it, if they did. */
  readonly configName?: string;
  readonly warnings: readonly Diagnostic[];
  readonly switches: Switches;
  readonly imported: ImportedFiles;
}

/** What only the operator can say, and no file of the project. */
export interface Switches {
  readonly allowUnenforced?: boolean;
  /** Declaring a webhook does not make it listen. */
  readonly withoutWebhooks?: boolean;
  /** The process is symbi's own, and a signal ends it at once. */
  readonly foreground?: boolean;
  /** It is a replay or a test. */
  readonly offline?: boolean;
  /** It runs for its webhooks, and ends in good order on a signal. */
  readonly serving?: boolean;
  /** It is `symbi run`, which has a folder of policies to itself. */
  readonly running?: boolean;
}

const CONFIG_NAMES = ["symbiont.toml", "symbiont.jsonc"];

/** Those of Symbiont's `up`. */
const FOREIGN_CONFIG_NAMES = ["symbi.toml", "symbi.quick.toml"];

/** What `[governance] unenforced` calls the tier of `[sandbox]`. */
export const SANDBOX_TIER = "sandbox.tier";

/** `configName` is taken from the root, unless it is absolute. */
export async function openProject(folder: string, configName?: string, switches: Switches = {}): Promise<Project> {
  const root = onFile("open", folder, () => Deno.realPathSync(folder));
  const imported = new ImportedFiles(root);
  const names = configName === undefined ? CONFIG_NAMES.filter((name) => entryAt(resolve(root, name))) : [configName];
  const warnings = configName === undefined ? unreadConfigs(root) : [];
  if (names.length === 0) { for (const name of CONFIG_NAMES) refuseIfRemoved(root, name); }
  if (names.length === 0) return { root, config: DEFAULT_CONFIG, warnings, switches, imported };
  if (names.length > 1) {
    throw new Failure("config", `Found both ${names.join(" and ")}`, "Keep one of them, or choose with --config");
  }
  const configFile = resolve(root, names[0]);
  if (configName === undefined) refuseIfHeld(root, configFile);
  const { readConfig } = await import("./config_file.ts");
  const config = await readConfig(readSource(configFile, names[0]));
  if (switches.allowUnenforced && config.sandboxTier && !isSandboxTier(config.sandboxTier)) {
    const message = `Not enforced: the sandbox tier ${cite(config.sandboxTier)}. Tools run under tier1 instead`;
    warnings.push({ severity: "warning", code: "config", message });
  }
  return { root, configFile, configName, switches, config, warnings, imported };
}

function unreadConfigs(root: string): Diagnostic[] {
  return FOREIGN_CONFIG_NAMES.filter((name) => entryAt(resolve(root, name))).map((name) => ({
    severity: "warning",
    code: "config",
    message: `${cite(name)} is not read, so none of its settings apply`,
    hint: "Move what you need from it to symbiont.toml, and remove it",
  }));
}

export function waiversOf({ switches: { allowUnenforced }, config: { waived } }: Project): Waivers {
  return { allowUnenforced, waived };
}

/** The project as a replay or a test has it. */
export function offline(project: Project): Project {
  return { ...project, switches: { ...project.switches, offline: true, withoutWebhooks: true } };
}

/** From the root. */
export function manifestFiles(project: Project): string[] {
  const [{ root, config: { toolFolder } }, pattern] = [project, /\.clad\.toml$/i];
  return withDraftsIn(project, toolFolder, pattern, filesIn(root, toolFolder, pattern));
}

export const MCP_CONFIG = "mcp-config.toml";

export function hasMcpServers({ root }: Project): boolean {
  return entryAt(resolve(root, MCP_CONFIG)) !== undefined;
}
