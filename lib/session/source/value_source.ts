/** A value as an expression that makes it again. */

import { quote } from "../../base/text.ts";
import type { KnownSecrets } from "../../bridge/known_secrets.ts";
import { Closure, Native } from "../../eval/callables.ts";
import type { RunContext } from "../../eval/context.ts";
import { ScriptMap } from "../../eval/map.ts";
import { showScalar } from "../../eval/show.ts";
import { AgentHandle, DateTime, type Value } from "../../eval/values.ts";
import { isWord } from "../../syntax/lexer.ts";
import { parse } from "../../syntax/parse.ts";
import { walk } from "../../syntax/walk.ts";

/** In characters. More than this is data, which belongs in a file of its own or a snapshot. */
const LONGEST = 65_536;

const DEEPEST = 50;

/** Its message completes "it …". */
export class Unwritable extends Error {}

export function valueAsSource(root: Value, cx: RunContext, secrets: KnownSecrets): string {
  let length = 0;

  function counted(text: string, written: (text: string) => string = String): string {
    if ((length += text.length + 2) > LONGEST) {
      throw new Unwritable("is larger than 64KB, and :snapshot keeps such data");
    }
    if (secrets.find(text)) throw new Unwritable("holds a secret");
    return written(text);
  }

  function visit(value: Value, depth: number): string {
    if (depth > DEEPEST) throw new Unwritable("is nested too deeply, or holds itself");
    if (typeof value === "string") return counted(value, quote);
    if (Array.isArray(value)) return `${counted("[")}${value.map((item) => visit(item, depth + 1)).join(", ")}]`;
    if (value instanceof ScriptMap) {
      const key = (name: string) => counted(name, isWord(name) ? String : quote);
      return `${counted("{")}${
        Array.from(value, ([name, item]) => `${key(name)}: ${visit(item, depth + 1)}`).join(", ")
      }}`;
    }
    if (value instanceof DateTime) return counted(`parse_time(${quote(String(value))})`);
    if (value instanceof Closure) return counted(closureAsSource(value, cx));
    if (value instanceof Native) return counted(named(value.signature.name, value, cx));
    return counted(value instanceof AgentHandle ? named(value.name, value, cx) : showScalar(value));
  }

  return visit(root, 0);
}

function named(name: string, value: Value, { linker }: RunContext): string {
  const today = linker.variable(name) ? undefined : linker.constant(name);
  const identity = (each: Value | undefined) => each instanceof Closure ? each.routine.procedure : each;
  if (identity(today) === identity(value)) return name;
  throw new Unwritable(`holds a function or an agent that the name ${quote(name)} does not mean`);
}

function closureAsSource(closure: Closure, cx: RunContext): string {
  const { kind, name, source, body, namespace } = closure.routine.procedure;
  if (kind !== "lambda") return named(name, closure, cx);
  if (closure.captures.length > 0 || namespace?.module) throw new Unwritable("holds a lambda that captures variables");
  let text = "";
  walk(parse(source).items, (node) => {
    if (node.kind === "lambda" && node.body.start === body.start && node.body.end === body.end) {
      text = source.slice(node);
    }
  });
  return text;
}
