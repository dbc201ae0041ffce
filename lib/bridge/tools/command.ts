/**
 * Command tools. The template is split into words first, and values are put into the words afterwards, so that a value
 * is never more or less than one argument. Defaults, mappings and conditionals are the author's text, and are split too.
 */

import { basename } from "node:path";
import type { Project } from "../../project/project.ts";
import { Failure } from "../../syntax/diagnostic.ts";
import { cite, quote } from "../../syntax/text.ts";
import { type Arguments, type Backend, isClosed, PLACEHOLDER, type RawResult } from "./backend.ts";
import { evidenceRoot } from "./evidence.ts";
import { killGroup, readCapped, withProcess } from "./process.ts";
import type { Manifest } from "./schema.ts";

const WORD = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\])+|(\S)/gs;
const QUOTING = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs;
const CLAUSE = /^\s*([\w-]+)\s*([=!])=\s*(['"])(.*)\3\s*$/;

const INTERPRETER = /^(?:(?:ba|da|z|k|c|fi)?sh|python[\d.]*|node|deno|bun|perl|ruby|php|lua[\d.]*|pwsh)$/;
const CODE_FLAG = /^(?:-[a-z]*[cepr]|--eval|eval|-Command)$/;

export function commandBackend(manifest: Manifest, project: Project): Backend {
  const conditions = new Map(
    Object.entries(manifest.command!.conditionals).map(([name, { when }]) => [name, readCondition(name, when)]),
  );
  // With every conditional in, so that a fault shows when the manifest is read.
  templateWords(manifest, new Map(), () => true);

  return (args, { environment, scanId }) => {
    const ours = new Map([["_scan_id", () => scanId], ["_output_file", () => "/dev/null"], [
      "_evidence_dir",
      () => evidenceRoot(project),
    ]]);
    const argv: string[] = [];
    for (const word of templateWords(manifest, args, (name) => conditions.get(name)!(args))) {
      const filled = word.replace(
        PLACEHOLDER,
        (written, name) => isArgument(manifest, name) ? args.get(name) ?? "" : ours.get(name)?.() ?? written,
      );
      const names = argumentsIn(manifest, word);
      if (/^--?[a-z]/i.test(filled) && !word.startsWith("-") && !argv.includes("--") && isOpen(manifest, word)) {
        const remedy = 'If the program takes "--" to end its options, put that before it in the template';
        throw new Failure("tool", `Argument ${cite(names[0])} would be taken for an option. ${remedy}`);
      }
      if (filled !== "" || names.length === 0 || names.some((name) => args.has(name))) argv.push(filled);
    }
    const summary = argv.map((word) => /^[\w./:=@%+,-]+$/.test(word) ? word : quote(word)).join(" ");
    return {
      resolved: { argv },
      summary,
      run: (signal) =>
        withProcess(
          { argv, cwd: project.root, environment, stdin: "null" },
          signal,
          async (child): Promise<RawResult> => {
            // What the program has left running would keep its pipes open.
            const exit = child.status.finally(() => killGroup(child));
            const [stdout, stderr, { code }] = await Promise.all([
              readCapped(child.stdout),
              readCapped(child.stderr),
              exit,
            ]);
            const inResults = { exit_code: code, ...stderr ? { stderr: environment.mask(stderr) } : {} };
            return {
              failed: code !== 0,
              output: environment.mask(stdout),
              fields: { command: summary, ...inResults },
              inResults,
            };
          },
        ),
    };
  };
}

function isArgument({ args }: Manifest, name: string): boolean {
  return Object.hasOwn(args, name);
}

function argumentsIn(manifest: Manifest, word: string): string[] {
  return [...word.matchAll(PLACEHOLDER)].map(([, name]) => name).filter((name) => isArgument(manifest, name));
}

/** Whether a caller can put text of its own into a word. */
function isOpen(manifest: Manifest, word: string): boolean {
  return argumentsIn(manifest, word).some((name) => !isClosed(manifest.args[name].type));
}

function templateWords(manifest: Manifest, args: Arguments, holds: (conditional: string) => boolean): string[] {
  const { template, defaults, mappings, conditionals } = manifest.command!;
  const texts = new Map(Object.entries(defaults).filter(([name]) => !isArgument(manifest, name)));
  for (const [name, choices] of Object.entries(mappings)) {
    const flags = new Map(Object.entries(choices)).get(args.get(name) ?? "") ?? "";
    texts.set(`_${name}_flags`, flags).set("_scan_flags", texts.get("_scan_flags") || flags);
  }
  const expand = (text: string) => text.replace(PLACEHOLDER, (written, name) => texts.get(name) ?? written);
  for (const [name, { template }] of Object.entries(conditionals)) {
    texts.set(`_${name}`, holds(name) ? expand(template) : "");
  }

  const words = Array.from(expand(template!).matchAll(WORD), ([word, stray]) => {
    if (stray) throw refusal(`has an unmatched ${stray}`);
    return word.replace(
      QUOTING,
      (_, single, double, escaped) => single ?? escaped ?? double.replace(/\\(["\\])/g, "$1"),
    );
  });
  if (words.length === 0 || isOpen(manifest, words[0])) throw refusal("must begin with a fixed program");
  if (words.some((word) => word.includes("{_secret:"))) {
    throw refusal("has a secret, which other users could see in a command line");
  }
  const interpreter = words.findIndex((word) => INTERPRETER.test(basename(word)));
  const flag = words.findIndex((word, i) => interpreter >= 0 && i > interpreter && CODE_FLAG.test(word));
  if (flag > 0 && isOpen(manifest, words[flag + 1] ?? "")) {
    throw refusal(`would have ${words[interpreter]} run a value as code. Pass the value as a later argument`);
  }
  return words;
}

function refusal(fault: string): Failure {
  return new Failure("tool", `command.template ${fault}`);
}

function readCondition(name: string, when: string): (args: Arguments) => boolean {
  const clauses = when.split(" and ").map((clause) => {
    const [, argument, operator, , value] = CLAUSE.exec(clause) ?? [];
    if (!argument) {
      throw new Failure(
        "tool",
        `command.conditionals.${name}.when: Expected arg == 'x' or arg != 'x', joined by "and"`,
      );
    }
    return (args: Arguments) => ((args.get(argument) ?? "") === value) === (operator === "=");
  });
  return (args) => clauses.every((holds) => holds(args));
}
