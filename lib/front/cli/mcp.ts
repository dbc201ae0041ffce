/** `symbi mcp add` and `symbi mcp sync`. */

import { diff } from "../../base/diff.ts";
import { renderDiagnostic, renderFailure } from "../../base/render.ts";
import { alignColumns } from "../../base/style.ts";
import { cite, counted, printable, quote, shorten } from "../../base/text.ts";
import { OPERATOR } from "../../bridge/principal.ts";
import { writePin } from "../../bridge/tools/mcp/pin.ts";
import { addServer, type Finding, pinnedServers, syncServer } from "../../bridge/tools/mcp/sync.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { MCP_CONFIG, type Project } from "../../project/project.ts";
import type { Output, Outputs } from "../terminal/output.ts";
import { UsageError } from "./command.ts";

const FORMS = "Give its command after --, as in: symbi mcp add NAME -- COMMAND..., or its address with --url";

export async function mcpAdd(
  project: Project,
  [name, command, ...args]: readonly string[],
  { url, env, header, read, write }: {
    url?: string;
    env?: string[];
    header?: string[];
    read?: string[];
    write?: string[];
  },
  { stdout, stderr }: Outputs,
): Promise<void> {
  if ((command === undefined) === (url === undefined)) {
    throw new UsageError("symbi mcp add needs either a command or --url", FORMS);
  }
  const findings = await addServer(project, name, {
    ...url === undefined ? { command, args } : { url },
    ...env && { env: pairs(env, /^([^=]+)=(.*)$/s, "--env", "NAME=VALUE") },
    ...header && { headers: pairs(header, /^([^:]+):\s*(.*)$/s, "--header", '"Name: value"') },
    ...(read || write) && { confinement: { ...read && { read }, ...write && { write } } },
  }, warningsTo(stderr));
  stdout.writeLine(printable([`Added the server ${cite(name)} to ${MCP_CONFIG}`, ...report(findings)].join("\n")));
}

/** Gives whether every server answered. The others are brought up to date all the same. */
export async function mcpSync(project: Project, names: readonly string[], outputs: Outputs): Promise<boolean> {
  const { stdout, stderr } = outputs;
  const servers = names.length > 0 ? names : pinnedServers(project);
  if (servers.length === 0) stdout.writeLine("No tool is pinned. Add a server with: symbi mcp add NAME -- COMMAND...");
  let succeeded = true;
  for (const name of servers) {
    try {
      const findings = await syncServer(project, name, warningsTo(stderr));
      const same = findings.filter(({ state }) => state === "same").length;
      stdout.writeLine(printable([`${name}: ${counted(same, "tool")} unchanged`, ...report(findings)].join("\n")));
    } catch (thrown) {
      stderr.writeLine(renderFailure(asFailure(thrown), stderr.paint));
      succeeded = false;
    }
  }
  return succeeded;
}

function warningsTo(stderr: Output): (message: string) => void {
  return (message) => stderr.writeLine(renderDiagnostic({ severity: "warning", code: "tool", message }, stderr.paint));
}

/** The text is not quoted back, as it may be a secret. */
function pairs(texts: readonly string[], shape: RegExp, option: string, form: string): Record<string, string> {
  return Object.fromEntries(texts.map((text) => {
    const [, key, value] = shape.exec(text) ?? [];
    if (!key) throw new UsageError(`${option} takes ${form}`);
    return [key, value];
  }));
}

function report(findings: readonly Finding[]): string[] {
  const added = findings.filter((finding) => "pin" in finding).filter(({ state }) => state === "added");
  const changes = findings.flatMap((finding) => {
    const { file } = finding;
    if (finding.state === "gone") return ["", `The server no longer has the tool of ${file}. You can delete the file`];
    if (finding.state !== "changed") return [];
    return [
      "",
      `Updated ${file}:`,
      ...diff(writePin(finding.before), writePin(finding.pin)),
      ...finding.clashes.map((key) => `Check ${key}: the server has changed it, and your own edit was kept`),
    ];
  });
  if (added.length === 0) return changes;
  const { reading = [], others = [] } = Object.groupBy(
    added,
    ({ pin }) => pin.annotations?.readOnlyHint ? "reading" : "others",
  );
  return [
    ...changes,
    "",
    `Wrote ${counted(added.length, "manifest")}:`,
    ...alignColumns(added.map(({ file, pin }) => [`  ${file}`, shorten(firstLine(pin.description), 70)])),
    "",
    "No permit was written. To call these tools yourself, copy what you need into a .cedar file in policies/.",
    `For an agent, put its name in place of ${OPERATOR.name}.`,
    ...permit("The server says that these only read.", reading),
    ...permit("These may change things.", others),
  ];
}

function permit(comment: string, tools: readonly Finding[]): string[] {
  if (tools.length === 0) return [];
  return [
    "",
    `// ${comment}`,
    "permit (principal, action in [",
    tools.map(({ name }) => `  Action::${quote(`tool_call::${name}`)}`).join(",\n"),
    `], resource) when { principal.name == ${quote(OPERATOR.name)} };`,
  ];
}

function firstLine(text = ""): string {
  return text.trim().split("\n", 1)[0];
}
