/** `symbi init`: a starter project, or the demo. */

import { dirname, join, relative } from "node:path";
import { DEFAULT_MEMORY } from "../../analysis/blocks.ts";
import { Failure } from "../../base/diagnostic.ts";
import { cite, listed } from "../../base/text.ts";
import type { Project } from "../../project/project.ts";
import { entryAt, filesIn, onFile } from "../../project/reading.ts";
import { projectLine } from "../terminal/banner.ts";
import type { Output } from "../terminal/output.ts";
import * as demo from "./templates/demo.ts";
import * as starter from "./templates/starter.ts";

/** Keys, journals and what agents remember. */
const IGNORED = [".env", ".symbiont/", `${DEFAULT_MEMORY.path}/`];

const DEMO_FOLDER = "symbi-demo";

export function init({ root, configFile }: Project, stdout: Output): void {
  for (const [name, text] of Object.entries(starter.FILES)) {
    const path = join(root, name);
    // A second configuration file would stop symbi from starting.
    const kept = name === "symbiont.toml" && configFile ? configFile : entryAt(path) && path;
    if (!kept) create(root, name, text);
    stdout.writeLine(kept ? `Kept    ${relative(root, kept)}` : `Created ${name}`);
  }
  stdout.writeLine(onFile("write", ".gitignore", () => keepOutOfGit(join(root, ".gitignore"))));
  stdout.writeLine(starter.NEXT_STEPS);
}

/** The demo gets a folder to itself, so that neither its permits nor its scripted model become part of real work. */
export function initDemo(project: Project, stdout: Output): void {
  const folder = folderForDemo(project);
  const root = join(project.root, folder);
  const isNew = !holdsDemo(root);
  if (isNew) {
    for (const [name, text] of Object.entries(demo.FILES)) create(project.root, join(folder, name), text);
    onFile("write", ".gitignore", () => keepOutOfGit(join(root, ".gitignore")));
  }
  const place = folder === "." ? "this folder" : `${folder}/`;
  stdout.writeLine(`${isNew ? "Created the demo" : "The demo is already"} in ${place}. ${demo.ABOUT}`);
  const steps = folder === "." ? demo.STEPS : [{ what: "Go there.", type: [`cd ${folder}`] }, ...demo.STEPS];
  for (const [i, { what, type }] of steps.entries()) {
    stdout.writeLine(`\n${i + 1}. ${what.replaceAll("\n", "\n   ")}`);
    for (const command of type) stdout.writeLine(`     ${stdout.paint("cyan", command)}`);
  }
  stdout.writeLine("\nREADME.md has these steps, and how to connect a real model.");
}

function folderForDemo(project: Project): string {
  const suits = (folder: string) =>
    holdsDemo(join(project.root, folder)) || filesIn(project.root, folder, /^(?!\.git$|\.DS_Store$)/).length === 0;
  if (suits(".")) return ".";
  const isProject = project.configFile || projectLine(project);
  if (!isProject && suits(DEMO_FOLDER)) return DEMO_FOLDER;
  const reason = isProject ? "this folder is a project already" : `${cite(DEMO_FOLDER)} holds other files`;
  throw new Failure("command", `Cannot write the demo: ${reason}`, "Run symbi init --demo in an empty folder");
}

function holdsDemo(root: string): boolean {
  return Object.keys(demo.FILES).every((name) => entryAt(join(root, name)));
}

function create(root: string, name: string, text: string): void {
  onFile("write", name, () => {
    Deno.mkdirSync(dirname(join(root, name)), { recursive: true });
    Deno.writeTextFileSync(join(root, name), text, { createNew: true });
  });
}

/** A file that is there is only added to. Gives what was done. */
function keepOutOfGit(path: string): string {
  const entry = entryAt(path);
  if (entry && !entry.isFile) throw new Error("It is not a plain file");
  const text = entry ? Deno.readTextFileSync(path) : "";
  const lines = new Set(text.split("\n").map((line) => line.trimEnd()));
  const lacking = IGNORED.filter((line) => !lines.has(line));
  if (lacking.length === 0) return "Kept    .gitignore";
  Deno.writeTextFileSync(path, `${/[^\n]$/.test(text) ? "\n" : ""}${lacking.join("\n")}\n`, { append: true });
  return entry ? `Added   ${listed(lacking, "and")} to .gitignore` : "Created .gitignore";
}
