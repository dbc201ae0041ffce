/** Everything that can be said about a program without running it. */

import { BUILTINS } from "../catalog/catalog.ts";
import { byPosition, type Diagnostic } from "../syntax/diagnostic.ts";
import { MAX_DIAGNOSTICS } from "../syntax/lexer.ts";
import type { Program } from "../syntax/parse.ts";
import { suggest } from "../syntax/suggest.ts";
import { cite } from "../syntax/text.ts";
import { capabilityRefusals, profileAgent } from "./agents.ts";
import { type Resolution, resolve, type Use } from "./resolve.ts";

/** `allowedCapabilities` is the project's ceiling, if it has one. */
export function check(program: Program, allowedCapabilities?: readonly string[]): Diagnostic[] {
  const { source, items } = program;
  const resolution = resolve(program);
  const refusals = items.filter((item) => item.kind === "agent").flatMap((agent) => {
    const profile = profileAgent(agent, source);
    return [...profile.refusals, ...capabilityRefusals(profile, source, allowedCapabilities)];
  });
  // A broken statement may be the very one that declares a name.
  const names = program.status === "complete" ? undefinedNames(program, resolution) : [];
  return [...program.diagnostics, ...resolution.diagnostics, ...refusals, ...names].sort(byPosition);
}

function undefinedNames({ source, items }: Program, { free, variables }: Resolution): Diagnostic[] {
  const known = new Set([...variables, ...BUILTINS.keys()]);
  for (const item of items) {
    const holders = item.kind === "agent" ? [item, ...item.members.filter(({ kind }) => kind === "section")] : [item];
    for (const holder of holders) if ("name" in holder && holder.name) known.add(holder.name.text);
  }

  function isDefined({ name, scope, role, call }: Use): boolean {
    if (role === "method" || known.has(name.text) || scope.procedure.siblings?.has(name.text)) return true;
    return role === "receiver" && call?.callee.kind === "member" && known.has(`${name.text}.${call.callee.field.text}`);
  }

  return free.filter((use) => !isDefined(use)).slice(0, MAX_DIAGNOSTICS).map(({ name, scope, role, call }) => {
    const hint = suggest(name.text, [
      ...scope.visibleAt(name.start),
      ...scope.procedure.siblings?.keys() ?? [],
      ...known,
    ]);
    const location = { source, span: name };
    if (role === "value") {
      return { severity: "error", code: "undefined", message: `Undefined variable ${cite(name.text)}`, hint, location };
    }
    // A host may supply a function, under a dotted name too.
    const message = `Unknown function ${cite(source.slice(call!.callee))}`;
    return { severity: "warning", code: "undefined", message, hint, location };
  });
}
