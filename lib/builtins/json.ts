import type { Schema } from "@cfworker/json-schema";
import { Failure, messageOf } from "../base/diagnostic.ts";
import type { Implementations } from "../eval/callables.ts";
import { writeJson } from "../eval/json_write.ts";
import { ScriptMap } from "../eval/map.ts";
import type { Meter } from "../eval/meter.ts";
import { onDemand, type Task } from "../eval/tasks/task.ts";
import type { Integer, Value } from "../eval/values.ts";

const MAX_INDENT = 16;

export function json(): Implementations {
  const reader = onDemand(() => import("../eval/json_read.ts"));
  const schemas = onDemand(() => import("@cfworker/json-schema"));

  function* parse(cx: Meter, text: string): Task {
    return (yield* reader()).readJson(text, { charge: (steps) => cx.charge(steps) });
  }

  function* document(cx: Meter, value: Value): Task {
    return typeof value === "string" ? yield* parse(cx, value) : value;
  }

  return {
    parse_json: parse,

    to_json(cx, value: Value, indent: Integer = 0): string {
      if (indent < 0 || indent > MAX_INDENT) throw new Failure("value", `The indent must be from 0 to ${MAX_INDENT}`);
      return writeJson(value, cx, Number(indent));
    },

    *is_valid_json(cx, text: string): Task {
      try {
        yield* parse(cx, text);
        return true;
      } catch (thrown) {
        if (thrown instanceof Failure && thrown.code === "value") return false;
        throw thrown;
      }
    },

    *"json.validate"(cx, value: Value, given: ScriptMap | string): Task {
      const [instance, schema] = [yield* document(cx, value), yield* document(cx, given)];
      const [plainInstance, plainSchema] = [instance, schema].map((each) => JSON.parse(writeJson(each, cx)));
      if (hasPatterns(schema)) {
        const hint = "Test the text with contains_pattern(), which cannot hang";
        throw new Failure("value", "Cannot use a schema with pattern or patternProperties", hint);
      }
      const { Validator } = yield* schemas();
      try {
        return new Validator(plainSchema as Schema, "2020-12").validate(plainInstance).valid;
      } catch (thrown) {
        throw new Failure("value", `Invalid schema: ${messageOf(thrown).split("\n")[0]}`);
      }
    },
  };
}

/** The validator would run these on JavaScript's regular expressions, which nothing can interrupt. */
function hasPatterns(schema: Value): boolean {
  if (Array.isArray(schema)) return schema.some(hasPatterns);
  if (!(schema instanceof ScriptMap)) return false;
  const pattern = schema.get("pattern");
  // A map under "pattern" is the schema of a property of that name.
  if (schema.has("patternProperties") || (pattern !== undefined && !(pattern instanceof ScriptMap))) return true;
  return schema.values().some(hasPatterns);
}
