/** What one case of an eval may do for real: call models, read, and do what the operator has allowed. */

import { cite, quote } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import type { ScriptMap } from "../../eval/map.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import { type Mockable, Mocks } from "./mocks.ts";

/** Stands for every builtin that writes a file. */
const WRITE_FILE = "write_file";

/** What can be allowed, beside tools. */
export const ALLOWABLE: readonly string[] = ["http.post", WRITE_FILE];

export class EvalMocks extends Mocks {
  constructor(readonly allowed: ReadonlySet<string>) {
    super();
  }

  /** An effect that is not named here is mocked, so a new one cannot slip out. */
  override letsThrough({ effect, name, isReadOnly }: Mockable): boolean {
    if (effect === "tool" || effect === "http") return !this.tools.has(name) && (isReadOnly || this.allowed.has(name));
    return effect === "model" || (effect === "write" && this.allowed.has(WRITE_FILE));
  }

  override addReply(): void {
    throw this.fail("mock_llm() cannot be used in an eval, which measures the real model");
  }

  override answer(cx: RunContext, name: string, args: ScriptMap): Task<Value> {
    if (this.tools.has(name)) return super.answer(cx, name, args);
    throw this.fail(
      `${
        ALLOWABLE.includes(name) ? `${name}()` : `The tool ${cite(name)}`
      } is not read-only, and is neither mocked nor allowed`,
      `Put mock_tool(${quote(name)}, ...) in a file for --setup, or have it done for real with --allow ${name}`,
    );
  }
}
