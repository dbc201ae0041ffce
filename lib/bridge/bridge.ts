import type { Invocation, Task } from "../eval/invocation.ts";
import { DateTime } from "../eval/values.ts";
import type { Project } from "../project/project.ts";
import { printable } from "../syntax/text.ts";
import { type Effect, perform, type Tracer } from "./effect.ts";
import { Files } from "./files.ts";

/** A timer cannot count further. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A session's only way to the outside world, and to whatever else can differ from one run to the next. */
export class Bridge {
  readonly files: Files = new Files(this);

  /** `writeLine` takes what belongs on stderr. */
  constructor(readonly project: Project, readonly writeLine: (line: string) => void, readonly tracer: Tracer) {}

  perform<Permit, Outcome>(cx: Invocation, effect: Effect<Permit, Outcome>): Task<Outcome> {
    return perform(cx, effect, this.tracer);
  }

  print(text: string): void {
    this.writeLine(printable(text));
  }

  now(): DateTime {
    return new DateTime(Date.now());
  }

  random(): number {
    return Math.random();
  }

  uuid(): string {
    return crypto.randomUUID();
  }

  *sleep(milliseconds: number): Task<void> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      do yield new Promise((resolve) => timer = setTimeout(resolve, Math.min(milliseconds, LONGEST_TIMER_MS))); while (
        (milliseconds -= LONGEST_TIMER_MS) > 0
      );
    } finally {
      clearTimeout(timer);
    }
  }
}
