import { join } from "node:path";
import ignore from "ignore";
import { type Diagnostic, Failure, messageOf } from "../../base/diagnostic.ts";
import { DATABASE_URL, readEnvironment } from "../../bridge/environment.ts";
import { requireSigner } from "../../bridge/journal/in_database.ts";
import { inspectKey, LostKey } from "../../bridge/journal/keys.ts";
import type { Project } from "../../project/project.ts";
import { entryAt, orNone, readSource } from "../../project/reading.ts";
import { secretsOfTools } from "../needed_secrets.ts";
import { fault, note, type Outcome } from "./outcome.ts";

/** The key that signs journals, the secrets, and the file that may hold them. */
export function examineKeys(project: Project): Outcome {
  const environment = readEnvironment(project);
  const needers = secretsOfTools(project);
  for (const [key, variable] of project.config.secrets) needers.getOrInsert(variable, `the secret ${key}`);
  const findings = [...needers].filter(([variable]) => !environment.get(variable))
    .map(([variable, needer]) =>
      fault("config", `${variable} is not set, which ${needer} needs`, "Set it in the environment or in .env")
    );
  if (environment.known.all.some(({ name, value }) => environment.saved.get(name)?.includes(value))) {
    findings.push(...exposures(project));
  }
  try {
    const key = environment.get(DATABASE_URL) ? requireSigner(project).publicKey : inspectKey(project);
    return {
      summary: key ? `Journals are signed by ${key}` : "The signing key is made with the first journal",
      findings,
    };
  } catch (thrown) {
    const hint = thrown instanceof LostKey || thrown instanceof Failure
      ? thrown.hint!
      : "Mend that, or move .symbiont/governed aside to begin with a new key";
    return {
      summary: "Nothing can be journaled, so no model or tool can be called",
      findings: [...findings, fault("audit", messageOf(thrown), hint)],
    };
  }
}

function exposures({ root }: Project): Diagnostic[] {
  const { mode } = Deno.statSync(join(root, ".env"));
  const ignored = ignore().add(orNone(() => [readSource(join(root, ".gitignore")).text]).join(""));
  return [
    ...mode && mode & 0o004
      ? [note("config", ".env holds secrets, and other users can read it", "Run: chmod o= .env")]
      : [],
    ...entryAt(join(root, ".git")) && !ignored.ignores(".env")
      ? [note("config", ".env holds secrets, and .gitignore does not name it", "Add the line .env to .gitignore")]
      : [],
  ];
}
