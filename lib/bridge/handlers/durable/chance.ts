/** A stored run's random numbers and ids. They all follow from one seed, so only that is stored. */

import type { TaskPath } from "../../../eval/tasks/task_path.ts";
import { sha256, uuidFrom } from "../../journal/canonical.ts";

/** Begins a seed whose ids are counted apart from other steps, so that few edits change them in a replay. */
const COUNTED = "2:";

export function newSeed(): string {
  return COUNTED + crypto.randomUUID();
}

export class Chance {
  /** Each task has its own, so that what it draws does not depend on the order of tasks. */
  readonly #generators = new WeakMap<TaskPath, Uint32Array>();
  readonly #ids = new WeakMap<TaskPath, number>();

  constructor(readonly seed: () => string) {}

  random(path: TaskPath): number {
    let state = this.#generators.get(path);
    if (!state) {
      state = Uint32Array.from(sha256(`${this.seed()} ${path.text}`).match(/.{8}/g)!, (word) => parseInt(word, 16));
      this.#generators.set(path, state);
    }
    return ((sfc32(state) >>> 5) * 2 ** 26 + (sfc32(state) >>> 6)) / 2 ** 53;
  }

  /** No id can be guessed from the others. */
  uuid(path: TaskPath): string {
    const count = (this.#ids.get(path) ?? 0) + 1;
    this.#ids.set(path, count);
    const seed = this.seed();
    return uuidFrom(`${seed} ${seed.startsWith(COUNTED) ? path.idOf(count) : path.idOf()}`);
  }
}

/** Chris Doty-Humphrey's Small Fast Counting generator, whose state is four words. */
function sfc32(state: Uint32Array): number {
  const b = state[1], c = state[2];
  const next = (state[0] + b + state[3]++) | 0;
  state[0] = b ^ (b >>> 9);
  state[1] = c + (c << 3);
  state[2] = ((c << 21) | (c >>> 11)) + next;
  return next;
}
