/** What manifests say of their tools, for checks and editors. Whether one can run is the bridge's business. */

import { resolve } from "node:path";
import type { ArgumentSchema, ToolSchema } from "../analysis/types/schemas.ts";
import { UNTRUSTED } from "./config.ts";
import { draftAt } from "./drafts.ts";
import { manifestFiles, type Project } from "./project.ts";
import { orNone, readSource } from "./reading.ts";
import { parseToml } from "./toml.ts";

export interface ToolSummary extends ToolSchema {
  readonly name: string;
  readonly description: string;
  readonly transport: Transport;
  readonly labels: readonly string[];
  readonly needsApproval: boolean;
  readonly cedar?: { readonly resource: string; readonly action: string };
  /** Absolute. */
  readonly path: string;
}

export type Transport = "command" | "http" | "mcp";

/** What a server sends may be anyone's words. */
export function labelsOf(transport: Transport, declared: readonly string[] | undefined): readonly string[] {
  return declared ?? (transport === "command" ? [] : [UNTRUSTED]);
}

type Table = Readonly<Record<string, unknown>>;

/** Leaves out what cannot be read. */
export function indexTools(project: Project): ToolSummary[] {
  const read = (file: string) =>
    parseToml(draftAt(project, file) ?? readSource(resolve(project.root, file)).text) as Record<string, Table>;
  const files = orNone(() => manifestFiles(project));
  const [types = {}] = files.length > 0 ? orNone(() => [read("toolclad.toml").types]) : [];
  return files.flatMap((file) =>
    orNone(() => {
      const { tool, args = {}, output = {}, http, mcp } = read(file);
      const transport = http ? "http" : mcp ? "mcp" : "command";
      const cedar = tool.cedar as Table | undefined;
      return typeof tool.name !== "string" ? [] : [{
        name: tool.name,
        description: String(tool.description ?? ""),
        args: summarised(args, types),
        results: resultsOf(output, mcp),
        transport,
        labels: labelsOf(transport, Array.isArray(tool.labels) ? tool.labels.map(String) : undefined),
        needsApproval: tool.human_approval === true,
        cedar: cedar && { resource: String(cedar.resource), action: String(cedar.action) },
        path: resolve(project.root, file),
      }];
    })
  );
}

const TEXT_RESULTS = { type: "object", properties: { raw_output: { type: "string" } } };

/** A server's schema is of its structured content, which only some manifests ask for. */
function resultsOf({ schema, format = "text", parser = format }: Table, mcp: Table | undefined): unknown {
  if (mcp) return mcp.structured ? schema : undefined;
  return /^(?:builtin:)?text$/.test(String(parser)) ? TEXT_RESULTS : schema;
}

function summarised(args: Table, types: Table): Record<string, ArgumentSchema> {
  const summary = (written: Table): ArgumentSchema => {
    const { base, allowed, items, fields, ...rest } = { ...types[String(written.type)] as Table, ...written } as Table;
    return {
      ...rest,
      type: String(base ?? written.type),
      allowed: Array.isArray(allowed) ? allowed : undefined,
      items: items ? summary(items as Table) : undefined,
      fields: fields ? summarised(fields as Table, types) : undefined,
    };
  };
  const entries = Object.entries(args).map(([name, written]) => [name, summary(written as Table)] as const);
  return Object.fromEntries(entries.sort(([, a], [, b]) => (a.position ?? 0) - (b.position ?? 0)));
}
