import { Failure, messageOf } from "../base/diagnostic.ts";
import type { Implementations } from "../eval/callables.ts";
import { textOrJson, writeJson } from "../eval/json_write.ts";
import type { ScriptMap } from "../eval/map.ts";
import type { Meter } from "../eval/meter.ts";
import type { Validator } from "../eval/schema/validator.ts";
import { onDemand, type Task } from "../eval/tasks/task.ts";
import type { Integer, Value } from "../eval/values.ts";

const MAX_INDENT = 16;

export function json(): Implementations {
  const reader = onDemand(() => import("../eval/json_read.ts"));
  const schemas = onDemand(() => import("../eval/schema/validator.ts"));

  function* parse(cx: Meter, text: string): Task {
    return (yield* reader()).readJson(text, { charge: (steps) => cx.charge(steps) });
  }

  /** A script often checks many values against one schema. */
  let last: { schema: string; validator: Validator } | undefined;

  function* validatorFor(cx: Meter, schema: string): Task<Validator> {
    const { Validator } = yield* schemas();
    if (last?.schema === schema) return last.validator;
    yield* parse(cx, schema);
    try {
      last = { schema, validator: new Validator(schema) };
      return last.validator;
    } catch (thrown) {
      throw new Failure("value", `Invalid schema: ${messageOf(thrown)}`);
    }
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

    *"json.validate"(cx, value: Value, schema: ScriptMap | string): Task {
      const validator = yield* validatorFor(cx, textOrJson(schema, cx));
      return validator.misfit(yield* parse(cx, textOrJson(value, cx)), cx) === undefined;
    },
  };
}
