import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import type { Bridge } from "../bridge/bridge.ts";
import type { Implementations } from "../eval/callables.ts";
import { startCall } from "../eval/calls.ts";
import { equals } from "../eval/compare.ts";
import type { RunContext } from "../eval/context.ts";
import { caughtValue } from "../eval/failures.ts";
import { ScriptMap } from "../eval/map.ts";
import { show, toText } from "../eval/show.ts";
import { onDemand, settled, type Task } from "../eval/tasks/task.ts";
import { type Callable, truthy, type Value } from "../eval/values.ts";

const PREVIEW = 200;
const SLIPS: readonly Value[] = ["undefined", "argument"];

/** Below this depth, a value stays on one line. */
const DEEPEST_OPENED = 8;

export function assertions({ mocks }: Bridge): Implementations {
  const differ = onDemand(() => import("../base/diff.ts"));

  function failed(reason: string): Failure {
    const failure = new Failure("assertion", `Assertion failed: ${reason}`);
    mocks?.faults.add(failure);
    return failure;
  }

  return {
    assert(cx, condition: Value, message?: string): null {
      if (truthy(condition)) return null;
      throw failed(message ?? `the condition is ${show(condition, cx, { budget: PREVIEW })}`);
    },

    *assert_eq(cx, actual: Value, expected: Value, message = "the values differ"): Task {
      if (equals(actual, expected, cx)) return null;
      const lines = (yield* differ()).diff(opened(expected, cx), opened(actual, cx));
      throw failed([`${message} (- expected, + actual)`, ...lines].join("\n"));
    },

    *assert_fails(cx, action: Callable, text = ""): Task {
      if (action.signature.parameters.some(({ optional }) => !optional)) {
        throw new Failure("argument", "assert_fails() needs a function that takes no arguments", "Write () => f(x)");
      }
      let value: Value;
      try {
        value = yield* settled(startCall(cx, cx.depth + 1, action, []));
      } catch (thrown) {
        const error = caughtValue(thrown);
        const message = toText(error.get("message")!, cx);
        // A slip in the test would otherwise pass for the failure that was meant.
        if (text === "" && SLIPS.includes(error.get("code")!)) throw thrown;
        mocks?.faults.delete(thrown as Failure);
        if (message.includes(text) || error.get("code") === text) return error;
        throw failed(`the error does not mention ${cite(text)}: ${message}`);
      }
      throw failed(`nothing failed, and the result is ${show(value, cx, { budget: PREVIEW })}`);
    },
  };
}

/** With a line for each item, field and line of text. Keys are sorted, since their order makes no difference. */
function opened(value: Value, cx: RunContext, indent = ""): string {
  const inner = `${indent}  `;
  if (typeof value === "string") return value.split(/(?<=\n)/).map((line) => show(line, cx)).join(` +\n${inner}`);
  const isOpened = indent.length < 2 * DEEPEST_OPENED;
  const parts = isOpened && Array.isArray(value)
    ? value.map((item) => opened(item, cx, inner))
    : isOpened && value instanceof ScriptMap
    ? value.keys().sort().map((key) => `${show(key, cx)}: ${opened(value.get(key)!, cx, inner)}`)
    : [];
  if (parts.length === 0) return show(value, cx);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  return `${open}\n${parts.map((part) => `${inner}${part},\n`).join("")}${indent}${close}`;
}
