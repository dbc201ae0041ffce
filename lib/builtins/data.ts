/** The builtins for tables of data. The work is done in `data/`, which loads when a script first needs it. */

import { now, uuid } from "../bridge/ambient.ts";
import type { Bridge } from "../bridge/bridge.ts";
import { readFile, writeFile } from "../bridge/files.ts";
import type { Implementations } from "../eval/callables.ts";
import type { RunContext } from "../eval/context.ts";
import type { ScriptMap } from "../eval/map.ts";
import { onDemand, type Task } from "../eval/tasks/task.ts";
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
      const text = yield* readFile(bridge, cx, "read_csv", path, options.encoding);
      return yield* readCsv(cx, { path, text, warn: (warning) => cx.warn(warning) }, options);
    },

    *read_json(cx, path: string, options?: ScriptMap): Task {
      const { encoding } = readOptions("read_json", options);
      const text = yield* readFile(bridge, cx, "read_json", path, encoding);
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

    *write_results(cx, value: Value, path: string = freshPath(cx)): Task {
      const text = (yield* formats()).formatFor(path)(value, cx);
      yield* writeFile(bridge, cx, "write_results", path, text);
      return path;
    },
  };
}

/** These sort by time, and two made in the same second still differ. */
function freshPath(cx: RunContext): string {
  return `results/${now(cx).stamp}-${uuid(cx).slice(0, 8)}.json`;
}
