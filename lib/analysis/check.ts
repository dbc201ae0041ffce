/** Everything that can be said about a file without running it. `symbi check` and the language server both say this. */

import { byPosition, type Diagnostic } from "../base/diagnostic.ts";
import { exceedsSourceLimit } from "../base/limits.ts";
import { cite } from "../base/text.ts";
import { MAX_DIAGNOSTICS } from "../syntax/lexer.ts";
import { SOURCE_TOO_LARGE } from "../syntax/parse.ts";
import * as tree from "../syntax/tree.ts";
import { capabilityRefusals, profileAgent } from "./agents.ts";
import { readBlocks } from "./blocks.ts";
import { wrongCalls } from "./checks/calls.ts";
import { lackedCapabilities } from "./checks/capabilities.ts";
import type { Context } from "./checks/context.ts";
import { unreachableCode, unusedVariables } from "./checks/dead_code.ts";
import { wrongEnumValues } from "./checks/enums.ts";
import { missingFields } from "./checks/fields.ts";
import { asFinding, type Finding } from "./checks/finding.ts";
import { foreignHabits } from "./checks/habits.ts";
import { wrongImports } from "./checks/imports.ts";
import { undefinedNames } from "./checks/names.ts";
import { unportableSyntax } from "./checks/portability.ts";
import { quotedTemplates } from "./checks/quotes.ts";
import { bareTimeouts, idleRules, unattachedPolicies } from "./checks/rules.ts";
import { wrongSchedules } from "./checks/schedules.ts";
import { misspeltTypes } from "./checks/type_names.ts";
import { wrongTypes } from "./checks/types.ts";
import { unsetReads } from "./checks/unset.ts";
import { type Document, placed } from "./document.ts";
import { unenforcedError, unenforcedIn } from "./safeguards.ts";
import { inferenceOf } from "./types/inference.ts";
import type { Part, Unit } from "./unit.ts";

/** At most `MAX_DIAGNOSTICS` of each severity, in the order of the text. */
export function check(document: Document, context: Context = {}): Diagnostic[] {
  const { source, parts } = document;
  if (exceedsSourceLimit(source.text)) return [SOURCE_TOO_LARGE];
  const undefinedIn = undefinedNames(document, context);
  const lackedIn = lackedCapabilities(document, context);
  const misspeltIn = misspeltTypes(document, context);
  const unportable = context.portability ? unportableSyntax(document) : undefined;
  const inference = inferenceOf(document, context.toolSchemas);
  const counts = { error: 0, warning: 0, hint: 0 };

  function findingsIn(part: Part): Finding[] {
    const { unit } = part;
    const always = [...unit.fact(ownFindings), ...refusals(unit, context)];
    // With statements missing, the other checks would report what is not wrong.
    if (unit.program.status !== "complete" || unit.resolution.diagnostics.some(({ code }) => code === "limit")) {
      return always;
    }
    return always.concat(
      undefinedIn(part),
      unsetReads(document, part),
      foreignHabits(document, part, context),
      wrongCalls(inference, part, context),
      wrongTypes(inference, part),
      wrongEnumValues(inference, part),
      missingFields(inference, part, context),
      misspeltIn(part),
      quotedTemplates(document, part),
      lackedIn(part),
      idleRules(document, part, context),
      unattachedPolicies(document, part),
      wrongSchedules(document, part, context),
      unit.fact(bareTimeouts),
      unit.fact(unusedVariables),
      unit.fact(unreachableCode),
      unportable?.get(part) ?? [],
    );
  }

  const found = parts.flatMap((part): Diagnostic[] =>
    findingsIn(part).filter(({ severity }) => counts[severity]++ < MAX_DIAGNOSTICS).map((
      { span, fix, ...finding },
    ) => ({
      ...finding,
      location: { source, span: placed(part, span) },
      fix: fix && { ...fix, edits: fix.edits.map((edit) => ({ ...edit, ...placed(part, edit) })) },
    }))
  );
  return [...wrongImports(document).slice(0, MAX_DIAGNOSTICS), ...found].sort(byPosition);
}

function ownFindings({ program, resolution }: Unit): Finding[] {
  return [
    ...program.diagnostics,
    ...resolution.diagnostics,
    ...program.status === "complete" ? readBlocks(program.items, program.source).diagnostics : [],
  ].map(asFinding);
}

function refusals(unit: Unit, context: Context): Finding[] {
  const { source, items } = unit.program;
  const found = items.filter(tree.isDeclaration).flatMap((item) => {
    if (item.kind !== "agent") return unenforcedError("the file's agents", unenforcedIn(item, source), source, context);
    const profile = profileAgent(item, source);
    return [
      ...profile.refusals,
      ...unenforcedError(`agent ${cite(item.name.text)}`, profile.unenforced, source, context),
      ...capabilityRefusals(profile, source, context.allowedCapabilities),
    ];
  });
  return found.map(asFinding);
}
