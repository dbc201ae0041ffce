/**
 * A command template as words, with its arguments still placeholders. Defaults, mappings and conditionals are the
 * author's text, so they are put in first and split with the rest.
 */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { type Arguments, isClosed, PLACEHOLDER } from "./backend.ts";
import type { Manifest } from "./schema.ts";

export interface Word {
  readonly text: string;
  /** The arguments in it. */
  readonly names: readonly string[];
  /** Whether a caller can put text of its own into it. */
  readonly open: boolean;
}

const WORD = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\])+|(\S)/gs;
const QUOTING = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs;
const SHELL_OPERATOR = /^(?:\|\|?|&&?|;|\d?[<>]{1,2}(?:&\d)?)$/;
const CLAUSE = /^\s*([\w-]+)\s*([=!])=\s*(?:'([^']*)'|"([^"]*)")\s*$/;

/** Without arguments, every conditional is in, so that a fault shows when the manifest is read. */
export function templateWords(manifest: Manifest, args?: Arguments): Word[] {
  return Array.from(expanded(manifest, args).matchAll(WORD), ([written, stray]) => {
    if (stray) throw templateFault(`has an unmatched ${stray}`);
    if (SHELL_OPERATOR.test(written)) {
      throw templateFault(`has ${cite(written)}, but there is no shell. Quote it to pass it on`);
    }
    const text = written.replace(
      QUOTING,
      (_, single, double, escaped) => single ?? escaped ?? double.replace(/\\(["\\])/g, "$1"),
    );
    const names = Array.from(text.matchAll(PLACEHOLDER), ([, name]) => name).filter((name) =>
      Object.hasOwn(manifest.args, name)
    );
    return { text, names, open: names.some((name) => !isClosed(manifest.args[name].type)) };
  });
}

export function templateFault(fault: string): Failure {
  return new Failure("tool", `command.template ${fault}`);
}

function expanded(manifest: Manifest, args?: Arguments): string {
  const { template, defaults, mappings, conditionals } = manifest.command!;
  const texts = new Map(Object.entries(defaults).filter(([name]) => !Object.hasOwn(manifest.args, name)));
  for (const [name, choices] of Object.entries(mappings)) {
    const flags = new Map(Object.entries(choices)).get(args?.get(name) ?? "") ?? "";
    texts.set(`_${name}_flags`, flags).set("_scan_flags", texts.get("_scan_flags") || flags);
  }
  const expand = (text: string) => text.replace(PLACEHOLDER, (written, name) => texts.get(name) ?? written);
  for (const [name, { when, template }] of Object.entries(conditionals)) {
    const clauses = when.split(" and ").map((clause) => readClause(clause, name, manifest));
    texts.set(`_${name}`, !args || clauses.every((holds) => holds(args)) ? expand(template) : "");
  }
  return expand(template!);
}

/** One that is not understood is refused, since the words that it would leave out may be a safeguard. */
function readClause(clause: string, conditional: string, manifest: Manifest): (args: Arguments) => boolean {
  const fault = (text: string) => new Failure("tool", `command.conditionals.${conditional}.when: ${text}`);
  const [, name, operator, single, double] = CLAUSE.exec(clause) ?? [];
  if (!name) throw fault(`Expected arg == 'x' or arg != 'x', joined by "and"`);
  if (!Object.hasOwn(manifest.args, name)) throw fault(`There is no argument ${cite(name)}`);
  return (args) => ((args.get(name) ?? "") === (single ?? double)) === (operator === "=");
}
