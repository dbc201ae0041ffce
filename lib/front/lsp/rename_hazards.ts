/** Places that may refer to a definition when the program runs, though the text does not show whether they do. */

import type { Procedure } from "../../analysis/bindings.ts";
import { calleeOf, functionCalled } from "../../analysis/callees.ts";
import { type Definition, type Document, isVariable, type Meaning, placed } from "../../analysis/document.ts";
import { fieldNames } from "../../analysis/fields.ts";
import { isSame, meaningOf, type Occurrence, occurrencesIn } from "../../analysis/occurrences.ts";
import type { Part } from "../../analysis/unit.ts";
import type { Span } from "../../base/source.ts";
import { cite } from "../../base/text.ts";
import * as tree from "../../syntax/tree.ts";
import { walk } from "../../syntax/walk.ts";
import { type Lending, meaningAcross, referencesTo } from "./references.ts";

interface Place {
  readonly part: Part;
  readonly occurrence: Occurrence;
}

/** The first reason for which the references to a definition cannot all be known. `text` is its name in the document. */
export function renameHazard(
  definition: Definition,
  document: Document,
  text: string,
  lending: Lending,
  ofFile: string,
): string | undefined {
  const onLine = (part: Part, span: Span) =>
    `on line ${document.source.position(placed(part, span).start).line}${ofFile}`;
  const places = document.parts.flatMap((part) =>
    part.unit.fact(occurrencesIn).map((occurrence) => ({ part, occurrence }))
  );
  const owner = definition.kind === "parameter" ? definition.binding!.owner : undefined;
  const isPassed = owner !== undefined && isPassedAround(owner, places, document, lending);

  for (const { part, occurrence } of places) {
    const { name, parent, field, use, procedure, rule } = occurrence;
    if (!name.text.split("::").includes(text)) continue;
    const site = { part, procedure };
    if (use?.role === "callee" || use?.role === "method") {
      const { meaning, alternative } = calleeOf(use.call!, document, site);
      if (alternative === "field" && isSame(meaning, definition)) {
        return `the call ${onLine(part, name)} may be of a map's field ${cite(text)}`;
      }
      if (typeof alternative === "object" && [meaning, alternative].some((each) => isSame(each, definition))) {
        return `the call ${onLine(part, name)} may be of the variable or of the function ${cite(text)}`;
      }
    } else if (rule) {
      const mayBeMeant = definition.kind === "agent" ||
        (owner !== undefined && part === definition.part && owner.kind === "guard" && owner.body === rule.guard);
      if (mayBeMeant && !meaningOf(document, part, occurrence)) {
        return `the rule ${onLine(part, name)} may refer to ${cite(text)}`;
      }
    } else if (owner && parent?.kind === "call" && field === "name" && !functionCalled(parent, document, site)) {
      const { meaning } = calleeOf(parent, document, site);
      // A name that the file does not define is a tool's or a host's.
      const isExternal = parent.callee.kind === "name" && !meaning;
      if ((isPassed && !isExternal) || procedureOf(meaning) === owner) {
        return `the call ${onLine(part, name)} names an argument ${cite(text)}, and what it calls cannot be told`;
      }
    }
  }

  // A sole parameter takes the whole message.
  if (isPassed && owner.parameters.length > 1 && isAgentBody(owner, definition.part)) {
    const { written, changed } = document.fact(fieldNames);
    if (written.has(text) || changed.has(text)) return `a message to the agent may give ${cite(text)} as a field`;
  }
  const string = stringNaming(definition, document, text, lending);
  return string && `the string ${onLine(string.part, string.span)} may refer to ${cite(text)}`;
}

function procedureOf(meaning: Meaning | undefined): Procedure | undefined {
  return meaning?.kind === "builtin" ? undefined : meaning?.procedure;
}

function isAgentBody(procedure: Procedure, { unit }: Part): boolean {
  return unit.resolution.procedures.entries().some(([{ kind }, each]) => kind === "agent" && each === procedure);
}

/** Whether it can be reached by anything but a call of its own name. */
function isPassedAround(procedure: Procedure, places: readonly Place[], document: Document, lending: Lending): boolean {
  return procedure.kind === "lambda" || places.some(({ part, occurrence }) => {
    if (occurrence.name.text !== procedure.name) return false;
    if (!occurrence.quotedIn && occurrence.use?.role !== "value" && occurrence.use?.role !== "receiver") return false;
    const meaning = meaningAcross({ document, part, occurrence }, lending);
    // A local function that is assigned to has no procedure.
    return procedureOf(meaning) === procedure || (isVariable(meaning) && meaning.node?.kind === "function");
  });
}

/** Builtins are told of agents, types and memory blocks by name, so a string can come to mean one. */
function stringNaming(
  definition: Definition,
  document: Document,
  text: string,
  lending: Lending,
): { part: Part; span: Span } | undefined {
  const { kind } = definition;
  if (kind !== "agent" && kind !== "type" && kind !== "block") return undefined;
  const isNamedBy = (string: string) =>
    (kind === "type" ? string.split(/\s*[<>,?]\s*/) : kind === "agent" ? string.split("::") : [string]).includes(text);
  const known = new Set(
    referencesTo(definition, [document], lending).map(({ part, occurrence }) => placed(part, occurrence.name).start),
  );
  let found: { part: Part; span: Span } | undefined;
  for (const part of document.parts) {
    walk(part.unit.program.items, (node, parent, field) => {
      if (node.kind !== "literal" || field === "key" || !isNamedBy(tree.wordOf(node) ?? "")) return;
      const isDetail = parent?.kind === "setting" && !parent.key.text.endsWith("agent");
      if (!isDetail && !known.has(placed(part, node).start + 1)) found ??= { part, span: node };
    });
  }
  return found;
}
