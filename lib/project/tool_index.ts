/** What manifests say of their tools, for checks and editors. Whether one can run is the bridge's business. */

import { resolve } from "node:path";
import { manifestFiles, type Project } from "./project.ts";
import { orNone, readSource } from "./reading.ts";
import { parseToml } from "./toml.ts";

export interface ToolSummary {
  readonly name: string;
  readonly description: string;
  readonly args: readonly string[];
  /** Absolute. */
  readonly path: string;
}

/** Leaves out what cannot be read. */
export function indexTools(project: Project): ToolSummary[] {
  return orNone(() => manifestFiles(project)).flatMap((file) =>
    orNone(() => {
      const path = resolve(project.root, file);
      const { tool, args = {} } = parseToml(readSource(path).text) as { tool: Record<string, unknown>; args?: object };
      return typeof tool.name === "string"
        ? [{ name: tool.name, description: String(tool.description ?? ""), args: Object.keys(args), path }]
        : [];
    })
  );
}
