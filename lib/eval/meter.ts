import { CodePoints, type Scan } from "./code_points.ts";
import type { Fiber } from "./tasks/fiber.ts";
import { weight } from "./values.ts";

const STEPS_PER_CHECK = 20_000;

/** Smaller allocations are left to the next sample of the heap. */
const LARGE_ALLOCATION = 4 * 2 ** 20;

/** Counts a task's work, and now and then looks whether it must stop. It is all that most operations need. */
export class Meter {
  /** Loops and calls count this down, and ask for a check when it runs out. */
  steps = STEPS_PER_CHECK;
  readonly codePoints: CodePoints;
  /** How often all the items of a long list were moved, to change its front. */
  longMoves = 0;
  #work = 0;

  constructor(readonly fiber: Fiber, scans: Scan[] = []) {
    this.codePoints = new CodePoints(scans, (text) => this.charge(weight(text)));
  }

  /** A call, because V8 throws away a function's machine code when it first takes a branch of its own. */
  countStep(): void {
    if (--this.steps < 0) this.check();
  }

  check(): void {
    this.steps = STEPS_PER_CHECK;
    this.fiber.look();
  }

  /** Counts work that is done outside script code, so that one long builtin cannot overshoot the limits. */
  charge(steps: number): void {
    if ((this.#work += steps) < STEPS_PER_CHECK) return;
    this.#work = 0;
    this.check();
    // Only script code can give up its turn, so have it look again at once.
    this.steps = 0;
  }

  /** Asks before an allocation that could be far larger than its inputs. */
  reserve(bytes: number): void {
    // The charge is then large enough for a check, which hears of the verdict.
    if (bytes >= LARGE_ALLOCATION) this.fiber.host.enforceLimits(bytes);
    this.charge(Math.min(bytes / 8, STEPS_PER_CHECK) | 0);
  }

  reserveItems(count: number): void {
    this.reserve(count * 8);
  }
}

/** For work on what is capped already, such as a tool's arguments and its output. */
export const UNMETERED: Pick<Meter, "charge" | "reserve"> = { charge(): void {}, reserve(): void {} };
