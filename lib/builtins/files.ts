import type { Bridge } from "../bridge/bridge.ts";
import { listFiles, readFile, writeFile } from "../bridge/files.ts";
import type { Implementations } from "../eval/callables.ts";
import type { ScriptMap } from "../eval/map.ts";
import type { Task } from "../eval/tasks/task.ts";
import { readOptions } from "./options.ts";

export function files(bridge: Bridge): Implementations {
  return {
    read_file(cx, path: string, options?: ScriptMap): Task {
      const { encoding } = readOptions("read_file", options);
      return readFile(bridge, cx, "read_file", path, encoding);
    },

    *write_file(cx, path: string, text: string): Task {
      yield* writeFile(bridge, cx, "write_file", path, text);
      return path;
    },

    list_files(cx, folder: string = ".", options?: ScriptMap): Task {
      const { recursive = false } = readOptions("list_files", options);
      return listFiles(bridge, cx, "list_files", folder, recursive);
    },
  };
}
