/** The project's Cedar rules, as its files stand. */

import { type Diagnostic, Failure } from "../../base/diagnostic.ts";
import { Source } from "../../base/source.ts";
import { readDrafted } from "../drafts.ts";
import type { Project } from "../project.ts";
import { type PolicyFile, policyFiles, type Surface } from "./files.ts";
import { type Cedar, type Rule, rulesIn } from "./rules.ts";

/** While a policy has one that is an error, everything is denied: it may be a `forbid` that has been lost. */
export interface Problem extends Diagnostic {
  /** From the root. */
  readonly file: string;
  readonly surface?: Surface;
}

export interface Policy {
  /** Absent if there are no files, which spares loading it. */
  readonly cedar?: Cedar;
  readonly rules: readonly Rule[];
  /** Those of reading it. `checkRules` finds the rest. */
  readonly problems: readonly Problem[];
  readonly files: readonly ReadFile[];
}

interface ReadFile extends PolicyFile {
  /** Absent if it could not be read. */
  readonly text?: string;
  readonly rules: readonly Rule[];
  readonly problems: readonly Problem[];
}

/** Only what has changed since `earlier` is parsed, and if nothing has, that is what it gives. */
export async function readPolicy(
  project: Project,
  earlier?: Policy,
  read: (root: string, name: string) => Source = (_root, name) => readDrafted(project, name),
): Promise<Policy> {
  const found: PolicyFile[] = [];
  const unlisted = attempt({ name: project.config.policyFolder }, () => (found.push(...policyFiles(project)), {}));
  const cedar = found.length > 0 ? await import("./cedar.ts") : undefined;
  const known = new Map(earlier?.files.map((file) => [file.name, file]));
  const files = unlisted.problems.length > 0 ? [unlisted] : found.map((file) => {
    let source: Source | undefined;
    const opened = attempt(file, () => (source = read(project.root, file.name), {}));
    if (!source) return opened;
    const before = known.get(file.name);
    return before?.text === source.text
      ? before
      : { ...attempt(file, () => contentOf(file, source!, cedar!)), text: source.text };
  });
  if (earlier?.files.length === files.length && files.every((file, i) => file === earlier.files[i])) return earlier;
  const [rules, problems] = [files.flatMap(({ rules }) => rules), files.flatMap(({ problems }) => problems)];
  return { cedar, rules, problems, files };
}

function attempt(file: PolicyFile, read: () => Partial<ReadFile>): ReadFile {
  try {
    return { ...file, rules: [], problems: [], ...read() };
  } catch (thrown) {
    if (!(thrown instanceof Failure)) throw thrown;
    const { message, hint, location } = thrown;
    const { name, surface } = file;
    const problem: Problem = { severity: "error", code: "policy", message, hint, location, file: name, surface };
    return { ...file, rules: [], problems: [problem] };
  }
}

function contentOf({ name, surface, advice }: PolicyFile, source: Source, cedar: Cedar): Partial<ReadFile> {
  if (advice === undefined) return { rules: sourcesIn(source).flatMap((each) => rulesIn(each, cedar, surface)) };
  // It need not parse for its author to rely on it.
  const at = source.text.replace(/\/\/[^\r\n]*/g, (comment) => " ".repeat(comment.length)).search(/forbid\s*\(/);
  const problem: Problem = {
    severity: at < 0 ? "warning" : "error",
    code: "policy",
    message: `No command reads ${name}${at < 0 ? "" : ", so its forbid protects nothing"}`,
    hint: advice,
    location: { source, span: at < 0 ? { start: 0, end: 0 } : { start: at, end: at + "forbid".length } },
    file: name,
  };
  return { problems: [problem] };
}

/** A `.cedar` file may also be a JSON list of texts. */
function sourcesIn(file: Source): Source[] {
  if (!file.text.trimStart().startsWith("[")) return [file];
  const isEntry = ({ name, source, active }: Record<string, unknown>) =>
    typeof name === "string" && typeof source === "string" && typeof active === "boolean";
  try {
    const entries: { name: string; source: string; active: boolean }[] = JSON.parse(file.text);
    if (entries.every(isEntry)) {
      return entries.filter(({ active }) => active).map(({ name, source }) =>
        new Source(`${file.name}#${name}`, source)
      );
    }
  } catch { /* It is refused below. */ }
  throw new Failure("policy", `${file.name} is neither Cedar nor a JSON list of {name, source, active}`);
}
