import type { Bridge } from "../bridge/bridge.ts";
import type { Implementations } from "../eval/callables.ts";
import type { Task } from "../eval/context.ts";
import type { ScriptMap } from "../eval/map.ts";
import { readOptions } from "./options.ts";

export function files(bridge: Bridge): Implementations {
  return {
    read_file(cx, path: string, options?: ScriptMap): Task {
      const { encoding } = readOptions("read_file", options, { encoding: ["string"] });
      return bridge.files.read(cx, "read_file", path, encoding);
    },

    *write_file(cx, path: string, text: string): Task {
      yield* bridge.files.write(cx, "write_file", path, text);
      return path;
    },

    list_files(cx, folder: string = ".", options?: ScriptMap): Task {
      const { recursive = false } = readOptions("list_files", options, { recursive: ["boolean"] });
      return bridge.files.list(cx, "list_files", folder, recursive);
    },
  };
}
