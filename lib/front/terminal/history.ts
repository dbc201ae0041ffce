import type { Diagnostic } from "../../base/diagnostic.ts";
import { MASK } from "../../bridge/known_secrets.ts";
import { preparedStatePath, statePath } from "../../bridge/state_folder.ts";
import type { Project } from "../../project/project.ts";
import { entryAt, systemReason } from "../../project/reading.ts";
import { withoutSecret } from "../../session/commands/dispatch.ts";
import { aroundCommands } from "./gather.ts";

const HISTORY_SIZE = 1000;

/** In characters. A longer input can be recalled only in its own session. */
const LONGEST_STORED = 100_000;

/** In the file, an input is one line, with this vertical tab for each of its line breaks. */
const BREAK = "\v";

/** The inputs typed at one kind of prompt, kept in a file of `.symbiont/`. Appending lets two sessions share the file. */
export class History {
  /** Newest first. Those of this session are as they were typed. */
  readonly entries: string[];
  #usable: boolean;

  constructor(
    readonly project: Project,
    readonly file: string | undefined,
    readonly mask: (text: string) => string,
    readonly warn: (warning: Diagnostic) => void,
  ) {
    this.#usable = file !== undefined;
    this.entries = this.#attempt(() => this.#load()) ?? [];
  }

  #load(): string[] {
    const path = statePath(this.project, this.file!);
    // The file may have come with the project.
    const lines = entryAt(path)
      ? Deno.readTextFileSync(path).split("\n").filter((line) => /^[\t\v\P{Cc}]+$/u.test(line))
      : [];
    const kept = lines.slice(-HISTORY_SIZE);
    if (lines.length > 2 * HISTORY_SIZE) Deno.writeTextFileSync(path, `${kept.join("\n")}\n`);
    return kept.map((line) => line.replaceAll(BREAK, "\n")).reverse();
  }

  /** For this session only. */
  remember(text: string): void {
    if (this.entries.unshift(text) > HISTORY_SIZE) this.entries.pop();
  }

  add(text: string): void {
    if (text.trim() === "") return;
    this.remember(text);
    if (text.length > LONGEST_STORED) return;
    this.#attempt(() => {
      const line = `${this.#withoutSecrets(text).replaceAll("\n", BREAK)}\n`;
      Deno.writeTextFileSync(preparedStatePath(this.project, this.file!), line, { append: true, mode: 0o600 });
    });
  }

  /** It appears unasked, so it is never one with a secret, or with the blank that one has left. */
  suggestionFor(text: string): string | undefined {
    return this.entries.find((entry) =>
      entry.length > text.length && entry.length <= LONGEST_STORED && entry.startsWith(text) &&
      !entry.includes(MASK) && this.#withoutSecrets(entry) === entry
    );
  }

  #withoutSecrets(text: string): string {
    return this.mask(aroundCommands(text).map(withoutSecret).join("\n"));
  }

  /** A session is worth having without a history, so the first failure is a warning and the last attempt. */
  #attempt<T>(operation: () => T): T | undefined {
    try {
      return this.#usable ? operation() : undefined;
    } catch (thrown) {
      this.#usable = false;
      const message = `Cannot keep the history in ".symbiont/${this.file}": ${systemReason(thrown)}`;
      this.warn({ severity: "warning", code: "file", message });
    }
  }
}
