import type { Diagnostic } from "../../base/diagnostic.ts";
import { preparedStatePath, statePath } from "../../bridge/state_folder.ts";
import type { Project } from "../../project/project.ts";
import { entryAt, systemReason } from "../../project/reading.ts";
import { withoutSecret } from "../../session/commands/dispatch.ts";

export const HISTORY_SIZE = 1000;

const FILE = "history";

/** The lines typed in a project, in `.symbiont/history`. Appending lets two sessions share the file. */
export class History {
  #usable = true;

  constructor(
    readonly project: Project,
    readonly mask: (text: string) => string,
    readonly warn: (warning: Diagnostic) => void,
  ) {}

  /** Newest first. */
  load(): string[] {
    return this.#attempt(() => {
      const path = statePath(this.project, FILE);
      // Recalling a line puts it on the screen, and the file may have come with the project.
      const lines = entryAt(path)
        ? Deno.readTextFileSync(path).split("\n").filter((line) => /^[\t\P{Cc}]+$/u.test(line))
        : [];
      const kept = lines.slice(-HISTORY_SIZE);
      if (lines.length > 2 * HISTORY_SIZE) Deno.writeTextFileSync(path, `${kept.join("\n")}\n`);
      return kept.filter((line, i) => line !== kept[i - 1]).reverse();
    }) ?? [];
  }

  add(line: string): void {
    if (line.trim() === "") return;
    this.#attempt(() =>
      Deno.writeTextFileSync(preparedStatePath(this.project, FILE), `${this.mask(withoutKeys(line))}\n`, {
        append: true,
        mode: 0o600,
      })
    );
  }

  /** A session is worth having without a history, so the first failure is a warning and the last attempt. */
  #attempt<T>(operation: () => T): T | undefined {
    try {
      return this.#usable ? operation() : undefined;
    } catch (thrown) {
      this.#usable = false;
      const message = `Cannot keep the history in ".symbiont/${FILE}": ${systemReason(thrown)}`;
      this.warn({ severity: "warning", code: "file", message });
    }
  }
}

/** A line may be one of a webhook block that is typed over several. */
function withoutKeys(line: string): string {
  const opening = /^\s*(?:path|provider|agent|secret)\b/.test(line) && /\bsecret[\s:=]*"/.test(line)
    ? "webhook { "
    : "";
  return withoutSecret(opening + line).slice(opening.length);
}
