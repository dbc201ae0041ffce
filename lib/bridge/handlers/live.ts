import type { AsyncStep, EffectHandler, Step, StepSite } from "../../eval/handler.ts";
import type { Cancellation } from "../../eval/tasks/cancellation.ts";
import { type Settlement, settlementOf } from "../../eval/tasks/fiber.ts";
import type { Task } from "../../eval/tasks/task.ts";

/** Just does what it is asked. A subclass can pass a `note`, which hears of an arrival as it is let in. */
export class LiveHandler implements EffectHandler {
  sync<T>(_site: StepSite, _step: Step, live: () => T): T {
    return live();
  }

  standing<T>(_step: Step, live: () => T): T {
    return live();
  }

  *async<T>({ fiber }: StepSite, step: AsyncStep<T>, note?: (settlement: Settlement<T>) => void): Task<T> {
    const controller = new AbortController();
    const outcome = step.perform(controller.signal);
    if (!(outcome instanceof Promise)) return outcome;
    return yield* fiber.waitFor<T>((settle) => {
      settlementOf(outcome).then((settlement) =>
        fiber.host.scheduler.arrive(() => {
          if (controller.signal.aborted) return;
          note?.(settlement);
          settle(settlement);
        })
      );
      return () => controller.abort();
    }, step.unbroken);
  }

  deadline({ fiber }: StepSite, milliseconds: number, expire: () => void): () => void {
    const { scheduler } = fiber.host;
    let isOver = false;
    const own = {
      at: scheduler.machine.elapsed() + milliseconds,
      expire: () =>
        scheduler.arrive(() => {
          if (!isOver) expire();
          isOver = true;
        }),
    };
    if (own.at < (fiber.deadline?.at ?? Infinity)) fiber.deadline = own;
    const clearTimer = scheduler.machine.after(milliseconds, own.expire);
    return () => {
      isOver = true;
      clearTimer();
    };
  }

  interrupt({ fiber }: StepSite, reason: Cancellation, note?: () => void): void {
    fiber.host.scheduler.arrive(() => {
      if (!fiber.yieldsTo(reason)) return;
      note?.();
      fiber.cancel(reason);
    });
  }

  begin(_site: StepSite): void {}

  progress(_site: StepSite): void {}
}
