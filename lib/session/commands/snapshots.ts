import { Failure } from "../../base/diagnostic.ts";
import { textTable } from "../../base/table.ts";
import { cite, counted } from "../../base/text.ts";
import { now } from "../../bridge/ambient.ts";
import { NamedFiles } from "../../bridge/named_files.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { DateTime } from "../../eval/values.ts";
import { report, type Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";
import type { Call, Command } from "./command.ts";
import { unquoted } from "./session.ts";

const storeOf = ({ bridge }: Workspace) => new NamedFiles(bridge.project, "snapshot");
const savedNames = (workspace: Workspace) => storeOf(workspace).list().map(({ name }) => name);

export const SNAPSHOT_COMMANDS: readonly Command[] = [
  {
    name: "snapshot",
    parameters: [{ name: "name", optional: true, rest: true, candidates: savedNames }],
    summary: "Save the session: agents, definitions and variables",
    run: (call, name) => snapshot(call, unquoted(name)),
  },
  {
    name: "snapshots",
    summary: "List the saved sessions",
    run: ({ workspace }) => report(listStored(storeOf(workspace))),
  },
  {
    name: "restore",
    parameters: [{ name: "name", rest: true, candidates: savedNames }],
    summary: "Replace the session with a saved one",
    replayed: true,
    run: (call, name) => restoreNamed(call, unquoted(name)),
  },
];

function* snapshot({ workspace, cx }: Call, given: string): Task<Result> {
  const [{ isSnapshot }, { save }] = yield* wait(
    Promise.all([import("../snapshot/format.ts"), import("../snapshot/save.ts")]),
  );
  const store = storeOf(workspace);
  const name = given || store.freshName(now(cx).stamp);
  const replaced = store.write(name, save(workspace, cx), isSnapshot);
  const busy = [...new Set(workspace.executions().map(({ subject }) => subject!.name))];
  return report(
    `${replaced ? "Replaced" : "Saved"} snapshot ${cite(name)}: ${contents(workspace)}`,
    ...busy.map((name) => `What agent ${cite(name)} is running in the background is not part of it`),
    ...workspace.webhooks?.hooks.size ? ["Webhooks are not part of it"] : [],
    ...workspace.bridge.ephemeral.size > 0 ? ["Ephemeral memory is not part of it"] : [],
    ...workspace.bridge.threads.size > 0 ? ["Threads are not part of it"] : [],
  );
}

function* restoreNamed({ workspace, cx }: Call, name: string): Task<Result> {
  const { restore } = yield* wait(import("../snapshot/restore.ts"));
  const text = cx.step({ effect: "snapshot", request: () => ({ name }) }, () => storeOf(workspace).read(name));
  try {
    yield* restore(workspace, cx, text);
    return report(`Restored snapshot ${cite(name)}: ${contents(workspace)}`);
  } catch (thrown) {
    // What today's checks say of its code keeps the words that it would have at the prompt.
    if (!(thrown instanceof Failure) || thrown.code !== "file") throw thrown;
    throw new Failure(
      "file",
      `Cannot restore ${cite(name)}: ${thrown.message}`,
      thrown.hint ?? "The session is unchanged",
    );
  }
}

function contents({ definitions: { agents, functions, types, variables }, spawned }: Workspace): string {
  const [agentCount, functionCount, typeCount] = [agents, functions, types].map((table) => table.names().length);
  const set = variables.toMap().values().filter(({ value }) => value !== undefined).toArray();
  return [
    counted(agentCount + spawned.length, "agent"),
    counted(functionCount + typeCount, "definition"),
    counted(set.length, "variable"),
  ].join(", ");
}

function listStored(store: NamedFiles): string {
  const rows = store.list().map(({ name, modified, bytes }) => [
    name,
    String(new DateTime(+modified - modified.getMilliseconds())),
    `${Math.ceil(bytes / 1024).toLocaleString("en-US")}KB`,
  ]);
  return rows.length === 0 ? `No ${store.noun}s` : textTable(["Name", "Saved", "Size"], rows);
}
