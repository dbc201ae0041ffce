/** `name?` */

import { withoutInlineKeys } from "../../analysis/inline_keys.ts";
import { counted } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import { ScriptMap } from "../../eval/map.ts";
import { show } from "../../eval/show.ts";
import { describe, type Value } from "../../eval/values.ts";
import { indexTools, type ToolSummary } from "../../project/tool_index.ts";
import { PROMPT } from "../declare.ts";
import { prose, report, type Result } from "../result.ts";
import { valueAt } from "../value_at.ts";
import type { Workspace } from "../workspace.ts";
import { declarationOf, textOf } from "./definitions.ts";

/** How much of a value is shown. */
const PREVIEW = 400;

/** Undefined if the name is nothing of the session's or the project's. */
export function inspect(workspace: Workspace, cx: RunContext, name: string): Result | undefined {
  const { bridge } = workspace;
  const asCode = (...lines: string[]): Result => ({ ...report(bridge.mask(lines.join("\n"))), form: "code" });
  const value = valueAt(workspace, name.split("."));
  if (value !== undefined) {
    const masked = bridge.maskValue(value, cx);
    return asCode(`# ${name} is ${describe(masked)}${sizeOf(masked, cx)}`, show(masked, cx, { budget: PREVIEW }));
  }
  const declared = declarationOf(cx.linker, name);
  if (declared) {
    const { source, node } = declared;
    const place = source.name === PROMPT ? [] : [`# ${source.name}:${source.position(node.start).line}`];
    return asCode(...place, withoutInlineKeys(textOf(declared)));
  }
  const tool = cx.linker.natives.has(name) ? undefined : indexTools(bridge.project).find((each) => each.name === name);
  return tool && prose(toolSignature(tool), `  ${tool.description}`);
}

function toolSignature({ name, args }: ToolSummary): string {
  const parameters = Object.entries(args).map(([name, { type, required }]) => `${name}${required ? "" : "?"}: ${type}`);
  return `tool ${name}(${parameters.join(", ")})`;
}

function sizeOf(value: Value, cx: RunContext): string {
  if (typeof value === "string") return ` of ${counted(cx.codePoints.count(value), "character")}`;
  if (Array.isArray(value)) return ` of ${counted(value.length, "item")}`;
  return value instanceof ScriptMap ? ` with ${counted(value.size, "key")}` : "";
}
