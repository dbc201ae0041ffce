/** The project's Cedar rules, each with the place where it is written. */

import type { DetailedError } from "@cedar-policy/cedar-wasm";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { z } from "zod";
import { messageOf } from "../../base/diagnostic.ts";
import { Source } from "../../base/source.ts";
import { readUnasked } from "../../project/held.ts";
import type { Project } from "../../project/project.ts";
import { filesIn } from "../../project/reading.ts";
import type { Rule } from "./decision.ts";

export type Cedar = typeof import("@cedar-policy/cedar-wasm");

export interface Policy {
  /** Absent if there are no policy files, which spares loading it. */
  readonly cedar?: Cedar;
  readonly rules: readonly Rule[];
  /** Files that cannot be used. While there is one, everything is denied: it may hold a `forbid`. */
  readonly faults: readonly string[];
}

/** The other form of a `.cedar` file. */
const JSON_FORM = z.array(z.object({ name: z.string(), source: z.string(), active: z.boolean() }));

export async function readPolicy({ root, config: { policyFolder } }: Project): Promise<Policy> {
  const rules: Rule[] = [];
  const faults: string[] = [];
  let cedar: Cedar | undefined;
  const noting = async (read: () => Promise<void>) => await read().catch((thrown) => faults.push(messageOf(thrown)));
  for (const folder of [policyFolder, join(policyFolder, "repl")]) {
    await noting(async () => {
      for (const name of filesIn(root, folder, /\.cedar$/i)) {
        await noting(async () => {
          cedar ??= await import("@cedar-policy/cedar-wasm");
          for (const source of sourcesIn(readUnasked(root, name))) rules.push(...rulesIn(source, cedar));
        });
      }
    });
  }
  return { cedar, rules, faults };
}

function sourcesIn(file: Source): Source[] {
  if (!file.text.trimStart().startsWith("[")) return [file];
  try {
    const active = JSON_FORM.parse(JSON.parse(file.text)).filter(({ active }) => active);
    return active.map(({ name, source }) => new Source(`${file.name}#${name}`, source));
  } catch {
    throw new Error(`${file.name} is neither Cedar nor a JSON list of {name, source, active}`);
  }
}

function rulesIn(source: Source, cedar: Cedar): Rule[] {
  const answer = cedar.policySetTextToParts(source.text);
  if (answer.type === "failure") throw new Error(describeFault(source, answer.errors[0]));
  if (answer.policy_templates.length > 0) throw new Error(`${source.name} has a template, and nothing here links one`);
  // Cedar gives each rule's text, but neither its place nor in order.
  let unclaimed = withoutComments(source.text);
  const placed = answer.policies.map((text) => {
    const code = withoutComments(text);
    const start = unclaimed.indexOf(code);
    unclaimed = unclaimed.replace(code, " ".repeat(code.length));
    const parsed = cedar.policyToJson(text);
    if (parsed.type === "failure") throw new Error(describeFault(source, parsed.errors[0]));
    return {
      start,
      rule: { place: `${source.name}:${source.position(start).line}`, effect: parsed.json.effect, text },
    };
  });
  return placed.sort((a, b) => a.start - b.start).map(({ rule }) => rule);
}

/** Of the same length. */
function withoutComments(text: string): string {
  return text.replace(/("(?:[^"\\]|\\.)*")|\/\/[^\r\n]*/gs, (match, string) => string ?? " ".repeat(match.length));
}

function describeFault(source: Source, { message, sourceLocations: [location] = [] }: DetailedError): string {
  // Cedar counts bytes.
  const offset = Buffer.from(source.text).subarray(0, location?.start ?? 0).toString().length;
  return `${source.name}:${source.position(offset).line} does not parse: ${message}${
    location?.label ? `, ${location.label}` : ""
  }`;
}
