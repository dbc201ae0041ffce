/**
 * A command, from `template` or `exec`, as words whose arguments are still placeholders. Defaults, mappings and
 * conditionals are the author's text, so they are put in first.
 */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { type Arguments, isClosed, isList, PLACEHOLDER } from "./backend.ts";
import { readCondition } from "./condition.ts";
import type { Manifest } from "./schema.ts";

export interface Word {
  readonly text: string;
  /** The arguments in it. */
  readonly names: readonly string[];
  /** Whether a caller can put text of its own into it. */
  readonly open: boolean;
  /** Whether it holds a number whose sign the manifest has not thought of. */
  readonly isUnbounded: boolean;
  /** The array for each of whose items it is repeated. */
  readonly list?: string;
}

const WORD = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\])+|(\S)/gs;
const QUOTING = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs;
const SHELL_OPERATOR = /^(?:\|\|?|&&?|;|\d?[<>]{1,2}(?:&\d)?)$/;

/** Without arguments, every conditional is in, so that a fault shows when the manifest is read. */
export function templateWords(manifest: Manifest, args?: Arguments): Word[] {
  const { template, exec } = manifest.command!;
  const { defaults, phrases } = authorTexts(manifest, args);
  const all = new Map([...defaults, ...phrases]);
  const texts = exec?.flatMap((item) => {
    const phrase = phrases.get(/^\{(.*)\}$/.exec(item)?.[1] ?? "");
    return phrase === undefined ? expand(item, all) : split(phrase);
  }) ?? split(expand(template!, all));
  return texts.map((text) => wordOf(text, manifest));
}

export function templateFault(fault: string): Failure {
  return new Failure("tool", `The command ${fault}`);
}

function split(template: string): string[] {
  return Array.from(template.matchAll(WORD), ([written, stray]) => {
    if (stray) throw templateFault(`has an unmatched ${stray}`);
    if (SHELL_OPERATOR.test(written)) {
      throw templateFault(`has ${cite(written)}, but there is no shell. Quote it to pass it on`);
    }
    return written.replace(
      QUOTING,
      (_, single, double, escaped) => single ?? escaped ?? double.replace(/\\(["\\])/g, "$1"),
    );
  });
}

function wordOf(text: string, { args }: Manifest): Word {
  const names = Array.from(text.matchAll(PLACEHOLDER), ([, name]) => name).filter((name) => Object.hasOwn(args, name));
  const [list, another] = new Set(names.filter((name) => isList(args[name])));
  if (another) throw templateFault(`has two arrays in the word ${cite(text)}`);
  const parameters = names.map((name) => name === list ? args[name].items! : args[name]);
  return {
    text,
    names,
    list,
    open: parameters.some(({ type }) => !isClosed(type)),
    // A number may be negative only if its manifest gives it a min, and so has thought of that.
    isUnbounded: parameters.some(({ type, min }) => ["integer", "number"].includes(type) && min === undefined),
  };
}

/** A phrase, which a mapping or a conditional gives, is any number of words. */
function authorTexts(manifest: Manifest, args?: Arguments): Record<"defaults" | "phrases", Map<string, string>> {
  const { mappings, conditionals, defaults: written } = manifest.command!;
  const defaults = new Map(Object.entries(written).filter(([name]) => !Object.hasOwn(manifest.args, name)));
  const phrases = new Map<string, string>();
  for (const [name, choices] of Object.entries(mappings)) {
    const flags = new Map(Object.entries(choices)).get(args?.get(name) ?? "") ?? "";
    const first = phrases.get("_scan_flags") || defaults.get("_scan_flags") || flags;
    phrases.set(`_${name}_flags`, flags).set("_scan_flags", first);
  }
  for (const [name, { when, template }] of Object.entries(conditionals)) {
    const holds = readCondition(when, name, manifest);
    phrases.set(`_${name}`, !args || holds(args) ? expand(template, new Map([...defaults, ...phrases])) : "");
  }
  return { defaults, phrases };
}

function expand(text: string, texts: ReadonlyMap<string, string>): string {
  return text.replace(PLACEHOLDER, (written, name) => texts.get(name) ?? written);
}
