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

/** To a group, as JavaScript, Go or Python writes it. */
const REFERENCE = /(\$[$&]|[$\\][1-9]\d?|\$0(?![\d.])|\$\{\w+\}|(?:\$|\\g)<\w+>)/;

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
      const pieces = piecesOf(replacement, yield* compiled(pattern));
      const parts: string[] = [];
      let from = 0;
      yield* eachMatch(cx, text, pattern, (match) => {
        parts.push(text.slice(from, match.start()));
        for (const piece of pieces) parts.push(typeof piece === "string" ? piece : match.group(piece) ?? "");
        from = match.end();
      });
      return join(cx, [...parts, text.slice(from)], "");
    },
  };
}

/** Texts, and the numbers of groups. What names no group of the pattern is text, so a price stays a price. */
function piecesOf(replacement: string, pattern: RE2JS): (string | number)[] {
  const count = pattern.groupCount();
  if (count === 0) return [replacement];
  const named = new Map(Object.entries(pattern.namedGroups()));
  return replacement.split(REFERENCE).flatMap((piece, i) => {
    if (i % 2 === 0) return piece;
    if (piece === "$$") return "$";
    const word = piece === "$&" ? "0" : /(\w+)\W?$/.exec(piece)![1];
    const group = /^\d+$/.test(word) ? Number(word) : named.get(word) ?? Infinity;
    if (group <= count) return group;
    // With fewer than ten groups, $10 is the first and then a zero.
    return /^.\d\d$/.test(piece) && Number(word[0]) <= count ? [Number(word[0]), word[1]] : piece;
  });
}
