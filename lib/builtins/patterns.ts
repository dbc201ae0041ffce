/** Regular expressions. JavaScript's own can backtrack for years, and nothing can interrupt one, so these use RE2. */

import type { Matcher, RE2JS } from "re2js";
import { Failure, messageOf } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import type { Implementations } from "../eval/callables.ts";
import type { Meter } from "../eval/meter.ts";
import { onDemand, type Task } from "../eval/tasks/task.ts";
import type { Value } from "../eval/values.ts";
import { join } from "./text.ts";

const MAX_REMEMBERED = 100;

export function patterns(): Implementations {
  const library = onDemand(() => import("re2js"));
  const remembered = new Map<string, RE2JS>();

  function* compiled(pattern: string): Task<RE2JS> {
    const { RE2JS } = yield* library();
    if (remembered.size > MAX_REMEMBERED) remembered.clear();
    try {
      if (!remembered.has(pattern)) remembered.set(pattern, RE2JS.compile(pattern));
      return remembered.get(pattern)!;
    } catch (thrown) {
      const reason = messageOf(thrown).replace("error parsing regexp: ", "");
      const hint = "Patterns have RE2 syntax, which has no look-around and no back-references";
      throw new Failure("value", `Invalid pattern ${cite(pattern)}: ${reason}`, hint);
    }
  }

  function* eachMatch(cx: Meter, text: string, pattern: string, visit: (match: Matcher) => void): Task<void> {
    const matcher = (yield* compiled(pattern)).matcher(text);
    while (matcher.find()) {
      cx.charge(200);
      visit(matcher);
    }
  }

  return {
    *contains_pattern(_cx, text: string, pattern: string): Task {
      return (yield* compiled(pattern)).test(text);
    },

    *find_all(cx, text: string, pattern: string): Task {
      const found: Value[] = [];
      yield* eachMatch(cx, text, pattern, (match) => {
        const length = match.groupCount();
        found.push(length === 0 ? match.group(0) : Array.from({ length }, (_, i) => match.group(i + 1)));
      });
      return found;
    },

    *replace_pattern(cx, text: string, pattern: string, replacement: string): Task {
      const kept: string[] = [];
      let from = 0;
      yield* eachMatch(cx, text, pattern, (match) => {
        kept.push(text.slice(from, match.start()));
        from = match.end();
      });
      return join(cx, [...kept, text.slice(from)], replacement);
    },
  };
}
