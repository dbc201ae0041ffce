import type { AsyncStep, EffectHandler, Step, StepSite } from "../../eval/handler.ts";
import type { Cancellation } from "../../eval/tasks/cancellation.ts";
import { Deadline } from "../../eval/tasks/deadline.ts";
import { type Settlement, settlementOf } from "../../eval/tasks/fiber.ts";
import type { Task } from "../../eval/tasks/task.ts";

/** Just does what it is asked. A subclass can pass a `note`, which hears of an arrival as it is let in. */
export class LiveHandler implements EffectHandler {
  get isReplaying(): boolean {
    return false;
  }

  sync<T>(_site: StepSite, _step: Step<T>, live: () => T): T {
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
    const arrive = () => scheduler.arrive(() => isOver || expire());
    const deadline = fiber.deadline = new Deadline(scheduler.machine, milliseconds, arrive, fiber.deadline);
    return () => {
      isOver = true;
      deadline.callOff();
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
