/** Results as a terminal shows them. */

import type { Paint } from "../../base/style.ts";
import { printable, showMilliseconds } from "../../base/text.ts";
import type { Presenter } from "../../session/jobs.ts";
import { showResult } from "../../session/result.ts";
import { readRawString } from "../../syntax/literals.ts";
import { paintCode } from "./code.ts";
import type { Output } from "./output.ts";
import { wrapProse } from "../../base/prose.ts";
import { isTabular, showTable } from "./records.ts";

/** Roughly how many characters of a value are shown. `print` shows all. */
const VALUE_BUDGET = 1500;

/** A text of several lines is likely to be a model's reply, which is there to be read. */
const LONGEST_PASSAGE = 10_000;

export function presenterFor(output: Output): Presenter<string> {
  const { paint, isScreen } = output;
  const show: Presenter<string> = (result, cx) => {
    const { kind, value, form } = result;
    if (form === "code") return paintCode(value as string, paint);
    if (form === "tree") return paintTree(value as string, paint);
    if (form === "prose" && isScreen) return wrapProse(value as string, output.width);
    if (isTabular(value)) return showTable(value, cx, output.width, paint);
    const passage = isScreen && kind !== "report" && typeof value === "string" && asPassage(value);
    if (passage) return paint("green", passage);
    return showResult(result, cx, { paint, budget: VALUE_BUDGET, width: isScreen ? output.width : undefined });
  };
  return (result, cx) => {
    const { number, milliseconds } = result;
    // Only grey keeps the name out of the way. As a comment, it does no harm if it is copied with the value.
    const name = number !== undefined && isScreen && output.hasColour ? paint("dim", `  # _${number}`) : "";
    const time = milliseconds === undefined ? "" : paint("dim", `Time: ${showMilliseconds(milliseconds)}`);
    return [show(result, cx) + name, time].filter(Boolean).join("\n");
  };
}

function paintTree(tree: string, paint: Paint): string {
  return tree.replace(
    /^([│ ]*(?:[├└]─ )?)(✓|✗)?/gm,
    (_, lines, mark) => paint("dim", lines) + (mark ? paint(mark === "✓" ? "green" : "red", mark) : ""),
  );
}

/** Between triple quotes, if it reads back the same from there. */
function asPassage(text: string): string | undefined {
  if (text.length > LONGEST_PASSAGE || !text.trim().includes("\n") || text.includes('"""')) return undefined;
  const body = `\n${text}\n`;
  return printable(text) === text && readRawString(body) === text ? `"""${body}"""` : undefined;
}
