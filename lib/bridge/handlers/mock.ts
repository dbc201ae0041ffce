import type { AsyncStep, StepSite } from "../../eval/handler.ts";
import { settled, type Task } from "../../eval/tasks/task.ts";
import { LiveHandler } from "./live.ts";

/** For a test. Each effect says what it does instead, once capabilities and policy have allowed it. */
export class MockHandler extends LiveHandler {
  override async<T>(site: StepSite, step: AsyncStep<T>): Task<T> {
    return step.mock ? settled(step.mock()) : super.async(site, step);
  }
}
