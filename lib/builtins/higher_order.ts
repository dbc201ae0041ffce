/** The builtins that call a function back. Each is a task, but waits only if that function does. */

import { NO_COMPARATOR } from "../analysis/habits/messages.ts";
import { Failure } from "../base/diagnostic.ts";
import { requiredCount } from "../catalog/signature.ts";
import { FieldSite } from "../eval/access.ts";
import type { Implementations } from "../eval/callables.ts";
import { type Callback, callback, withoutResult } from "../eval/calls.ts";
import { inParallel } from "../eval/concurrency.ts";
import type { RunContext } from "../eval/context.ts";
import { ScriptMap } from "../eval/map.ts";
import { toText } from "../eval/show.ts";
import { isTask, settled, type Task } from "../eval/tasks/task.ts";
import { type Callable, type Integer, truthy, type Value } from "../eval/values.ts";
import { flatten, sortOrder } from "./lists.ts";
import { amounts, nonEmpty, sum } from "./maths.ts";
import { atLeast } from "./options.ts";

const USUAL_CONCURRENCY = 8;

/** A function, or the name of a field to read. */
type Selector = Callable | string;

export const HIGHER_ORDER: Implementations = {
  map: (cx, items: Value[], transform: Selector) => mapped(items, selecting(cx, transform)),
  filter: (cx, items: Value[], test: Selector) => filtered(items, selecting(cx, test)),

  *flat_map(cx, items: Value[], transform: Selector): Task {
    return flatten(cx, yield* mapped(items, selecting(cx, transform)));
  },

  *map_values(cx, of: ScriptMap, transform: Selector): Task {
    // The function may add or remove keys while it runs.
    const result = of.withValues(of.values());
    const keys = result.keys();
    const select = selecting(cx, transform);
    result.slots = yield* mapped(result.slots, (value, i) => select(value, keys[i as number]));
    return result;
  },

  *reduce(cx, items: Value[], combine: Callable, initial?: Value): Task {
    const call = callback(cx, combine, 2);
    let result = initial === undefined ? items[0] : initial;
    if (result === undefined) throw new Failure("value", "Cannot reduce an empty list without an initial value");
    for (let i = initial === undefined ? 1 : 0; i < items.length; i++) {
      const outcome = call(result, items[i]);
      result = isTask(outcome) ? yield* outcome : outcome;
    }
    return result;
  },

  *each(cx, items: Value[], action: Callable): Task {
    yield* mapped(items, callback(cx, withoutResult(cx, action)));
    return null;
  },

  parallel_map(cx, items: Value[], transform: Callable, limit: Integer = USUAL_CONCURRENCY): Task {
    const { depth } = cx;
    return inParallel(cx, items.slice(), atLeast(1, limit, "limit"), (branch, item, i) => {
      branch.depth = depth;
      return settled(callback(branch, transform)(item, i));
    });
  },

  *find(cx, items: Value[], test: Selector): Task {
    return (yield* firstWhere(items, selecting(cx, test), true)) ?? null;
  },

  *any(cx, items: Value[], test?: Selector): Task {
    return (yield* firstWhere(items, selecting(cx, test), true)) !== undefined;
  },

  *all(cx, items: Value[], test?: Selector): Task {
    return (yield* firstWhere(items, selecting(cx, test), false)) === undefined;
  },

  *count(cx, items: Value[], test?: Selector): Task {
    return test === undefined ? items.length : (yield* filtered(items, selecting(cx, test))).length;
  },

  *sort_by(cx, given: Value[], key: Selector, descending: boolean = false): Task {
    if (typeof key !== "string" && requiredCount(key.signature) > 1) {
      throw new Failure("argument", NO_COMPARATOR.message, NO_COMPARATOR.hint);
    }
    const items = given.slice();
    const keys = yield* mapped(items, selecting(cx, key));
    const order = sortOrder(cx, descending);
    return items.map((_, i) => i).sort((a, b) => order(keys[a], keys[b])).map((i) => items[i]);
  },

  min_by: (cx, items: Value[], key: Selector) => firstInOrder(cx, nonEmpty("min_by", items), key, false),
  max_by: (cx, items: Value[], key: Selector) => firstInOrder(cx, nonEmpty("max_by", items), key, true),

  *sum_by(cx, items: Value[], key: Selector): Task {
    return sum(cx, amounts("sum_by", yield* mapped(items, selecting(cx, key))));
  },

  *group_by(cx, given: Value[], key: Selector): Task {
    const items = given.slice();
    const keys = yield* mapped(items, selecting(cx, key));
    return ScriptMap.from(Map.groupBy(items, (_, i) => toText(keys[i], cx)));
  },
};

function* firstInOrder(cx: RunContext, given: Value[], key: Selector, descending: boolean): Task {
  const items = given.slice();
  const keys = yield* mapped(items, selecting(cx, key));
  const order = sortOrder(cx, descending);
  return items[keys.reduce<number>((best, each, i) => order(each, keys[best]) < 0 ? i : best, 0)];
}

/** Without a selector, each item stands for itself. */
function selecting(cx: RunContext, selector: Selector | undefined): Callback {
  if (selector === undefined) return (item) => item;
  if (typeof selector !== "string") return callback(cx, selector);
  const field = new FieldSite(selector, false);
  return (item) => field.read(item, cx);
}

/** A copy is the quickest way to a list of the right length. The function may yet change that length as it runs. */
export function* mapped(items: readonly Value[], call: Callback): Task<Value[]> {
  const results = items.slice();
  let i = 0;
  for (; i < items.length; i++) {
    const outcome = call(items[i], i);
    results[i] = isTask(outcome) ? yield* outcome : outcome;
  }
  results.length = i;
  return results;
}

export function* filtered<T extends Value>(items: readonly T[], test: Callback): Task<T[]> {
  const kept = items.slice();
  let count = 0;
  for (let i = 0; i < items.length; i++) {
    const item = items[i];
    const outcome = test(item, i);
    if (outcome === true || outcome !== false && truthy(isTask(outcome) ? yield* outcome : outcome)) {
      kept[count++] = item;
    }
  }
  kept.length = count;
  return kept;
}

function* firstWhere(items: readonly Value[], test: Callback, wanted: boolean): Task<Value | undefined> {
  for (let i = 0; i < items.length; i++) {
    const item = items[i];
    const outcome = test(item, i);
    if (truthy(isTask(outcome) ? yield* outcome : outcome) === wanted) return item;
  }
  return undefined;
}
