import type { Project } from "../../project/project.ts";
import { entryAt } from "../../project/reading.ts";
import { sha256 } from "../journal/canonical.ts";
import { preparedStatePath } from "../state_folder.ts";
import { writeAtomically } from "../writing.ts";

const REMEMBERED = 100_000;

/**
 * The deliveries that have been accepted, by this process or an earlier one. They are known by their bodies: a
 * delivery's id is not signed, and a provider signs a retry afresh.
 */
export class Seen {
  readonly #path: string;
  #keys: Set<string>;

  constructor(project: Project) {
    this.#path = preparedStatePath(project, "webhooks", "seen");
    this.#keys = new Set(entryAt(this.#path) ? Deno.readTextFileSync(this.#path).split("\n").filter(Boolean) : []);
  }

  static keyOf(path: string, body: Uint8Array): string {
    return sha256(`${path} ${sha256(body)}`).slice(0, 32);
  }

  has(key: string): boolean {
    return this.#keys.has(key);
  }

  add(key: string): void {
    if (this.#keys.size >= 2 * REMEMBERED) {
      this.#keys = new Set([...this.#keys].slice(-REMEMBERED));
      writeAtomically(this.#path, `${[...this.#keys].join("\n")}\n`);
    }
    Deno.writeTextFileSync(this.#path, `${key}\n`, { append: true });
    this.#keys.add(key);
  }
}
