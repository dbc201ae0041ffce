/** What `symbi doctor` looks at. It changes nothing and, unless it is to ping, sends nothing. */

import { relative } from "node:path";
import { type Diagnostic, isError } from "../../base/diagnostic.ts";
import { cite, counted, listed } from "../../base/text.ts";
import { Bridge } from "../../bridge/bridge.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { obstacleToConfinement } from "../../bridge/tools/sandbox.ts";
import { readToolbox } from "../../bridge/tools/toolbox.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { readHeld } from "../../project/held.ts";
import { readPolicy } from "../../project/policy/policy.ts";
import type { Project } from "../../project/project.ts";
import { policyFindings } from "../problems.ts";
import { examineAgents, wantsSandbox } from "./agents.ts";
import { examineKeys } from "./keys.ts";
import { fault, note, type Outcome } from "./outcome.ts";
import { examineProviders } from "./providers.ts";
import { examineTools } from "./tools.ts";

interface Examined extends Outcome {
  readonly subject: string;
}

export async function* examine(open: () => Promise<Project>, ping: boolean): AsyncGenerator<Examined> {
  let project: Project;
  try {
    project = await open();
  } catch (thrown) {
    const summary = "The rest is checked once this can be read";
    return yield { subject: "Configuration", summary, findings: [withFix(asFailure(thrown))] };
  }
  const bridge = new Bridge(project);
  const parts: Record<string, () => Outcome | Promise<Outcome>> = {
    Configuration: () => examineConfiguration(project),
    Provider: () => examineProviders(project, ping),
    Agents: () => examineAgents(project),
    Policy: () => examinePolicy(project),
    Tools: () => examineTools(project),
    Sandbox: () => examineSandbox(bridge),
    Keys: () => examineKeys(project),
  };
  for (const [subject, part] of Object.entries(parts)) {
    const { summary, findings } = await Promise.try(part)
      .catch((thrown): Outcome => ({ summary: "", findings: [asFailure(thrown)] }));
    const masked = findings.map(withFix).map((each) => ({ ...each, message: bridge.mask(each.message) }));
    yield { subject, summary: bridge.mask(summary), findings: masked };
  }
}

function withFix({ severity, code, message, hint, location }: Diagnostic): Diagnostic {
  const usual = location ? `Edit ${location.source.name} at that place` : "Edit the file that this names";
  return { severity, code, message, location, hint: hint ?? (severity === "error" ? usual : undefined) };
}

function examineConfiguration(project: Project): Outcome {
  const { root, configFile, warnings, config: { waived } } = project;
  readEnvironment(project);
  const held = Object.entries(readHeld(root)).map(([path, event]) => {
    const name = cite(path.slice(1));
    return fault(
      "policy",
      `${name} ${event} while a tool ran, so it is held`,
      `Check it, and run: symbi trust ${name}`,
    );
  });
  const file = configFile ? relative(root, configFile) : "No file, so the defaults apply";
  return {
    summary: waived.length > 0 ? `${file}, which waives ${listed(waived, "and")}` : file,
    findings: [...warnings, ...held],
  };
}

async function examinePolicy(project: Project): Promise<Outcome> {
  const findings = (await policyFindings(project)).map(({ diagnostic }) => diagnostic);
  const { rules } = await readPolicy(project);
  const summary = findings.some(isError)
    ? "Everything is denied until this is mended"
    : rules.length > 0
    ? counted(rules.length, "rule")
    : "No rules, so every tool call and message is denied";
  return { summary, findings };
}

async function examineSandbox(bridge: Bridge): Promise<Outcome> {
  const { project } = bridge;
  if (readToolbox(project).tools.values().every(({ transport }) => transport === "http")) {
    return { summary: "No tool runs a program", findings: [] };
  }
  const obstacle = await obstacleToConfinement(bridge);
  if (!obstacle) return { summary: "Programs are confined by bubblewrap", findings: [] };
  const hint = "On Linux, install bubblewrap and allow user namespaces";
  const finding = project.config.sandboxTier || wantsSandbox(project)
    ? fault("tool", `The project asks for a sandbox, and its tools are refused, since ${obstacle}`, hint)
    : note("tool", `Programs run with all of your rights, since ${obstacle}`, hint);
  return { summary: "Programs cannot be confined", findings: [finding] };
}
