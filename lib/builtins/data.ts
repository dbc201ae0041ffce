/** The builtins for tables of data. The work is done in `data/`, which loads when a script first needs it. */

import type { Bridge } from "../bridge/bridge.ts";
import type { Implementations } from "../eval/callables.ts";
import { onDemand, type RunContext, type Task } from "../eval/context.ts";
import type { ScriptMap } from "../eval/map.ts";
import type { Callable, Value } from "../eval/values.ts";
import { readOptions } from "./options.ts";

export function data(bridge: Bridge): Implementations {
  const csv = onDemand(() => import("./data/csv/read.ts"));
  const json = onDemand(() => import("./data/json_file.ts"));
  const transformer = onDemand(() => import("./data/transform.ts"));
  const analyzer = onDemand(() => import("./data/analyze.ts"));
  const formats = onDemand(() => import("./data/formats.ts"));

  return {
    *read_csv(cx, path: string, given?: ScriptMap): Task {
      const { readCsv, readCsvOptions } = yield* csv();
      const options = readCsvOptions(given);
      const text = yield* bridge.files.read(cx, "read_csv", path, options.encoding);
      return yield* readCsv(cx, { path, text, warn: (warning) => bridge.warn(warning) }, options);
    },

    *read_json(cx, path: string, options?: ScriptMap): Task {
      const { encoding } = readOptions("read_json", options, { encoding: ["string"] });
      const text = yield* bridge.files.read(cx, "read_json", path, encoding);
      return (yield* json()).readJsonFile(cx, path, text);
    },

    *transform_data(cx, rows: Value[], steps?: ScriptMap | Callable): Task {
      const { depth } = cx;
      const { transform } = yield* transformer();
      cx.depth = depth;
      return yield* transform(cx, rows, steps);
    },

    *analyze(cx, rows: Value[], options?: ScriptMap): Task {
      return (yield* analyzer()).analyze(cx, rows, options);
    },

    *write_results(cx, value: Value, path: string = freshPath(bridge, cx)): Task {
      const text = (yield* formats()).formatFor(path)(value, cx);
      yield* bridge.files.write(cx, "write_results", path, text);
      return path;
    },
  };
}

/** These sort by time, and two made in the same second still differ. */
function freshPath(bridge: Bridge, cx: RunContext): string {
  return `results/${bridge.now(cx).stamp}-${bridge.uuid(cx).slice(0, 8)}.json`;
}
