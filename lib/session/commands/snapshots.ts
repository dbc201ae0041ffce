import { Failure } from "../../base/diagnostic.ts";
import { alignColumns } from "../../base/style.ts";
import { cite, counted } from "../../base/text.ts";
import type { SpawnedAgent } from "../../bridge/principal.ts";
import { Store } from "../../bridge/store.ts";
import { DateTime } from "../../eval/values.ts";
import type { Declared } from "../declare.ts";
import type { Engine } from "../engine.ts";
import { report, type Result } from "../result.ts";
import type { Call, Command } from "./command.ts";
import { unquoted } from "./session.ts";

/** Roughly how much larger a snapshot is in memory, while it is read, than on disk. */
const EXPANSION = 3;

const storeOf = ({ bridge }: Engine) => new Store(bridge.project, "snapshot");
const savedNames = (engine: Engine) => storeOf(engine).list().map(({ name }) => name);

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
    run: ({ engine }) => report(...listStored(storeOf(engine))),
  },
  {
    name: "restore",
    parameters: [{ name: "name", rest: true, candidates: savedNames }],
    summary: "Replace the session with a saved one",
    replayed: true,
    async run(call, written): Promise<Result> {
      const name = unquoted(written);
      const { declared, spawned } = await load(call, name);
      await call.engine.replace(declared, "a snapshot was restored", spawned);
      return report(`Restored snapshot ${cite(name)}: ${contents(call.engine)}`);
    },
  },
];

async function snapshot({ engine, options }: Call, given: string): Promise<Result> {
  const [{ isSnapshot, serialise }, { save }] = [
    await import("../snapshot/format.ts"),
    await import("../snapshot/save.ts"),
  ];
  const [store, cx] = [storeOf(engine), engine.invocation(options)];
  const name = given || store.freshName(engine.bridge.now(cx).stamp);
  const replaced = store.write(name, serialise(save(engine, cx)), isSnapshot);
  const busy = [...engine.definitions.agents.toMap().values()].filter(({ handle }) =>
    engine.lifecycle.countRuns(handle) > 0
  );
  return report(
    `${replaced ? "Replaced" : "Saved"} snapshot ${cite(name)}: ${contents(engine)}`,
    ...busy.map(({ handle }) => `What agent ${cite(handle.name)} is running in the background is not part of it`),
    ...engine.webhooks?.hooks.size ? ["Webhooks are not part of it"] : [],
    ...engine.bridge.ephemeral.size > 0 ? ["Ephemeral memory is not part of it"] : [],
  );
}

async function load({ engine, options }: Call, name: string): Promise<{ declared: Declared; spawned: SpawnedAgent[] }> {
  const [{ deserialise }, { restore }] = [
    await import("../snapshot/format.ts"),
    await import("../snapshot/restore.ts"),
  ];
  const cx = engine.invocation(options);
  const text = cx.handler.sync(cx, { effect: "snapshot", request: () => ({ name }) }, () => storeOf(engine).read(name));
  try {
    cx.reserve(text.length * EXPANSION);
    const saved = deserialise(text);
    return { declared: restore(saved, engine, cx), spawned: saved.spawned };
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

function contents({ definitions: { agents, functions, types, variables }, bridge }: Engine): string {
  const [agentCount, functionCount, typeCount] = [agents, functions, types].map((table) => table.names().length);
  const set = variables.toMap().values().filter(({ value }) => value !== undefined).toArray();
  return [
    counted(agentCount + bridge.spawned.size, "agent"),
    counted(functionCount + typeCount, "definition"),
    counted(set.length, "variable"),
  ].join(", ");
}

function listStored(store: Store): string[] {
  const rows = store.list().map(({ name, modified, bytes }) => [
    name,
    String(new DateTime(+modified - modified.getMilliseconds())),
    `${Math.ceil(bytes / 1024).toLocaleString("en-US")}KB`,
  ]);
  return rows.length === 0 ? [`No ${store.noun}s`] : alignColumns([["Name", "Saved", "Size"], ...rows]);
}
