/** The files that a model proposes: where they may go, what they would replace, and writing them. */

import { join, relative, resolve, sep } from "node:path";
import { withoutInlineKeys } from "../../analysis/inline_keys.ts";
import { Failure } from "../../base/diagnostic.ts";
import { cite, listed } from "../../base/text.ts";
import { Boundary } from "../../bridge/boundary.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { writeAtomically } from "../../bridge/writing.ts";
import { readUnasked } from "../../project/held.ts";
import { SURFACES } from "../../project/policy/files.ts";
import { readFileLabels } from "../../project/policy/labels.ts";
import type { Project } from "../../project/project.ts";
import { entryAt, onFile } from "../../project/reading.ts";
import type { Wanted } from "./conversation.ts";

/** A person is to read all of it. */
const MOST_BYTES = 64 * 1024;
export const MOST_DRAFTS = 10;

export interface Draft {
  /** From the root. */
  readonly path: string;
  readonly text: string;
  /** What the file held when the draft was made, if it was there. */
  readonly old?: string;
}

const NAME = String.raw`[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,99}`;

const SOURCE = {
  folder: "agentFolder",
  extension: ".symbi",
  paths: new RegExp(String.raw`^(?:${NAME}/)*${NAME}\.(?:symbi|dsl)$`, "u"),
  languages: ["symbi", "symbiont", "dsl"],
} as const;

/** `name` finds what to call a file in its text, and `languages` are what a fence around it may say. */
const KINDS = {
  agent: { ...SOURCE, name: /^[ \t]*agent +([\p{L}\p{N}_]{1,60})/mu },
  behavior: { ...SOURCE, name: /^[ \t]*(?:behavior|function) +([\p{L}\p{N}_]{1,60})/mu },
  tool: {
    folder: "toolFolder",
    extension: ".clad.toml",
    paths: new RegExp(String.raw`^${NAME}\.clad\.toml$`, "u"),
    languages: ["toml"],
    name: /^name *= *"(\w[\w-]{0,63})"/m,
  },
  policy: {
    folder: "policyFolder",
    extension: ".cedar",
    paths: new RegExp(String.raw`^(?:(?:${["repl", ...SURFACES].join("|")})/)?${NAME}\.cedar$`, "u"),
    languages: ["cedar"],
    name: /@id\("(\w[\w-]{0,59})"\)/,
  },
} as const;

/** From the root. Throws unless it is where symbi looks for agents, tools or policies. */
function admitted(project: Project, written: string): string {
  const { root, config } = project;
  const from = (folder: string) => relative(resolve(root, folder), resolve(root, written)).replaceAll(sep, "/");
  if (!Object.values(KINDS).some(({ folder, paths }) => paths.test(from(config[folder])))) {
    const places = Object.values(KINDS).map(({ folder, extension }) => join(config[folder], `NAME${extension}`));
    throw new Failure("file", `The path ${cite(written)} is not of the form ${listed([...new Set(places)], "or")}`);
  }
  const real = new Boundary(project).admit(written, "read");
  const [label] = readFileLabels(project)?.of([written, real]) ?? [];
  if (label !== undefined) throw new Failure("policy", `The file ${cite(written)} has the label ${cite(label)}`);
  return from(".");
}

/** As a model may see it. */
export function readForModel({ project }: Bridge, written: string): string {
  return withoutInlineKeys(readUnasked(project.root, admitted(project, written)).text);
}

export function draftOf(bridge: Bridge, written: string, given: string): Draft {
  const { project } = bridge;
  const path = admitted(project, written);
  const refuse = (reason: string) => new Failure("file", `Cannot propose ${cite(path)}: ${reason}`);
  if (new TextEncoder().encode(given).length > MOST_BYTES) throw refuse(`it is larger than ${MOST_BYTES / 1024}KB`);
  const [old, text] = [textAt(project, path), `${given.replaceAll("\r\n", "\n").trimEnd()}\n`];
  // The model has seen only a mask in the secret's place, and would write that back.
  if (old !== undefined && bridge.mask(withoutInlineKeys(old)) !== old) {
    throw refuse("it holds a secret, so only the user can edit it");
  }
  if (withoutInlineKeys(text) !== text) throw refuse("it spells out a webhook's key. Refer to a secret instead");
  return { path, text, old };
}

/** Through a link, the file that changed would not be the one that the user was shown. */
function textAt(project: Project, path: string): string | undefined {
  if (new Boundary(project).leadsTo(path) !== path) {
    throw new Failure("file", `Cannot write ${cite(path)} through a link`);
  }
  return onFile("read", path, () => entryAt(resolve(project.root, path))) && readUnasked(project.root, path).text;
}

/** Many models answer with a block of code, whatever tools they have. Gives the first of the right kind, and the rest. */
export function fencedIn(
  reply: string,
  wanted: Wanted,
  { root, config }: Project,
): { path: string; text: string; prose: string } | undefined {
  const { folder, extension, languages, name } = KINDS[wanted];
  const blocks = [...reply.matchAll(/^(`{3,}) *(\w*)[^\n`]*\n([^]*?)^\1[ \t\r]*$/gm)];
  const block = blocks.find(([, , language]) => languages.some((each) => each === language.toLowerCase())) ??
    blocks.find(([, , language, text]) => language === "" || name.test(text));
  if (!block) return undefined;
  const [whole, , , text] = block;
  const stem = join(config[folder], name.exec(text)?.[1] ?? wanted);
  // A rule is added to those that there are. Any other name means the thing that has it.
  let path = stem + extension;
  for (let n = 2; wanted === "policy" && entryAt(resolve(root, path)); n++) path = `${stem}-${n}${extension}`;
  return { path, text, prose: reply.replace(whole, "").replace(/\n{3,}/g, "\n\n").trim() };
}

/** The project as it would be. */
export function withDrafts(project: Project, drafts: readonly Draft[]): Project {
  return { ...project, drafts: new Map(drafts.map(({ path, text }) => [resolve(project.root, path), text])) };
}

/** Writes none if any file has changed since its draft was made. */
export function writeDrafts(project: Project, drafts: readonly Draft[]): void {
  const changed = drafts.find(({ path, old }) => textAt(project, path) !== old);
  if (changed) {
    throw new Failure("file", `Nothing was written, since ${cite(changed.path)} has changed meanwhile`, "Ask again");
  }
  for (const [i, { path, text }] of drafts.entries()) {
    try {
      onFile("write", path, () => writeAtomically(resolve(project.root, path), text));
    } catch (thrown) {
      // They were agreed to together, and a permit may be safe only beside its forbid.
      for (const { path, old } of drafts.slice(0, i)) {
        if (old === undefined) Deno.removeSync(resolve(project.root, path));
        else writeAtomically(resolve(project.root, path), old);
      }
      throw thrown;
    }
  }
}
