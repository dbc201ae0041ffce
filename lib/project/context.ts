import { resolve } from "node:path";
import type { Context } from "../analysis/checks/finding.ts";
import { Document } from "../analysis/document.ts";
import type { Project } from "./project.ts";
import { readSource } from "./reading.ts";
import { sourcesUnder } from "./source_files.ts";
import { orNone, type ToolSummary } from "./tool_index.ts";

/** What the checks know of a project. What cannot be read is left out. */
export function contextOf({ root, config, switches }: Project, tools: readonly ToolSummary[]): Context {
  let agentFiles: Document[] | undefined;
  const read = (path: string) => orNone(() => [new Document(readSource(path))]);
  return {
    allowedCapabilities: config.allowedCapabilities,
    allowUnenforced: switches.allowUnenforced,
    tools: new Set(tools.map(({ name }) => name)),
    agentFiles: () => agentFiles ??= orNone(() => sourcesUnder(resolve(root, config.agentFolder))).flatMap(read),
  };
}
