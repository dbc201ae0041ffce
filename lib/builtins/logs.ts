import type { Implementation, Implementations } from "../eval/callables.ts";
import type { RunContext } from "../eval/context.ts";
import { toText } from "../eval/show.ts";
import type { Value } from "../eval/values.ts";

const LEVEL = /^(?:trace|debug|info|warn|warning|error|critical|fatal)$/i;

/** Writing a line takes about as long as this many steps. */
const STEPS_PER_LINE = 1000;

export function logs(): Implementations {
  function text(cx: RunContext, values: readonly (Value | undefined)[]): string {
    cx.charge(STEPS_PER_LINE);
    return values.filter((value) => value !== undefined).map((value) => toText(value, cx)).join(" ");
  }

  function log(cx: RunContext, level: string, values: readonly Value[]): null {
    // Indenting later lines keeps logged data from passing for a log line of its own.
    const message = text(cx, values).replaceAll("\n", "\n  ");
    cx.emit({ type: "Printed", detail: `[${level}] ${cx.agent ? `${cx.agent.handle.name}: ` : ""}${message}` });
    return null;
  }

  const atLevel = (level: string): Implementation => (cx, ...values: Value[]) => log(cx, level, values);

  return {
    debug: atLevel("DEBUG"),
    info: atLevel("INFO"),
    warn: atLevel("WARNING"),
    audit_log: atLevel("AUDIT"),
    security_event: atLevel("SECURITY"),

    print(cx, ...values: Value[]): null {
      cx.emit({ type: "Printed", detail: text(cx, values) });
      return null;
    },

    log(cx, ...values: Value[]): null {
      const [first, ...rest] = values;
      if (typeof first !== "string" || rest.length === 0 || !LEVEL.test(first)) return log(cx, "INFO", values);
      return log(cx, first.toUpperCase().replace(/^WARN$/, "WARNING"), rest);
    },
  };
}
