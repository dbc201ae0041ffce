import { Modules } from "../analysis/modules.ts";
import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { readEnvironment } from "../bridge/environment.ts";
import { importableFiles } from "../bridge/importing.ts";
import { readServer, secretsOfServer } from "../bridge/tools/mcp/server.ts";
import { secretsNeededBy } from "../bridge/tools/secrets.ts";
import { readToolbox } from "../bridge/tools/toolbox.ts";
import { secretKey } from "../project/config.ts";
import type { Project } from "../project/project.ts";
import { parse, type Program } from "../syntax/parse.ts";
import { SKIP, walk } from "../syntax/walk.ts";

/** From each variable to a tool that needs it. */
export function secretsOfTools(project: Project): Map<string, string> {
  const needers = new Map<string, string>();
  for (const { name, manifest } of readToolbox(project).tools.values()) {
    const ofServer = manifest.mcp ? secretsOfServer(readServer(project, manifest.mcp.server)!, project) : [];
    for (const variable of [...secretsNeededBy(manifest), ...ofServer]) {
      needers.getOrInsert(variable, `the tool ${cite(name)}`);
    }
  }
  return needers;
}

/** Throws if one is unset that the programs or their modules read, or that a tool needs. A model may be offered any tool. */
export function requireSecrets(project: Project, programs: readonly Program[]): void {
  const needers = secretsOfTools(project);
  const modules = new Modules(importableFiles(project));
  const imported = new Set(programs.flatMap(({ source }) => modules.open(source).linkage?.modules ?? []));
  for (const { items, source } of [...programs, ...imported.values().map(({ source }) => parse(source))]) {
    walk(items, (node, parent, field) => {
      // Code that catches the failure can do without.
      if (node.kind === "test" || (parent?.kind === "try" && field === "body")) return SKIP;
      if (node.kind !== "secret") return;
      for (const [key, variable] of project.config.secrets) {
        const isRead = `${key}/`.startsWith(`${secretKey(node.reference)}/`);
        if (isRead) needers.getOrInsert(variable, `${node.reference} in ${source.name}`);
      }
    });
  }
  const environment = readEnvironment(project);
  const unset = [...needers].filter(([variable]) => !environment.get(variable));
  if (unset.length === 0) return;
  const lacks = unset.map(([variable, needer]) => `${variable} is not set, which ${needer} needs`);
  throw new Failure("config", `Cannot serve: ${lacks.join("; ")}`, "Set each in the environment or in .env");
}
