/** What a session has learnt of its machine and its project, so that a call need not look again. */

import type { CallNote } from "../../project/held.ts";
import { Census } from "./census.ts";
import { NoBubblewrap, realPaths } from "./survey.ts";
import { type SystemQuery, type SystemView, systemViewFor } from "./system_view.ts";

/** How soon a program that has just been installed is seen, if no call has failed for the lack of it. */
const FRESH_MS = 60_000;

class Host {
  readonly #surveys = new Map<string, { readonly found: Promise<SystemView>; readonly at: number }>();
  #census?: Census;
  /** Settled once. A session in which bubblewrap has worked never does without it. */
  #verdict?: NoBubblewrap | "works";

  /** Or why a tool cannot be confined. */
  async systemView(query: SystemQuery): Promise<SystemView | NoBubblewrap> {
    const key = JSON.stringify(query);
    return await this.#trying(() => {
      const known = this.#surveys.get(key);
      if (known && performance.now() - known.at < FRESH_MS) return known.found;
      const found = systemViewFor(query);
      this.#surveys.set(key, { found, at: performance.now() });
      return found;
    });
  }

  async obstacle(trusted: readonly string[]): Promise<string | undefined> {
    if (this.#verdict === "works") return undefined;
    const found = await this.#trying(() => realPaths([], trusted));
    return found instanceof NoBubblewrap ? found.message : undefined;
  }

  forget(): void {
    this.#surveys.clear();
  }

  census(root: string, places: CallNote["places"]): Census {
    if (JSON.stringify(this.#census?.places) !== JSON.stringify(places)) this.#census = new Census(root, places);
    return this.#census!;
  }

  async #trying<T>(look: () => Promise<T>): Promise<T | NoBubblewrap> {
    if (this.#verdict instanceof NoBubblewrap) return this.#verdict;
    try {
      const found = await look();
      this.#verdict = "works";
      return found;
    } catch (thrown) {
      this.forget();
      if (!(thrown instanceof NoBubblewrap) || this.#verdict === "works") throw thrown;
      return this.#verdict = thrown;
    }
  }
}

export function newHost(): Host {
  return new Host();
}
