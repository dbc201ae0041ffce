import { DEFAULT_MEMORY } from "../../analysis/blocks.ts";
import { Quantity } from "../../base/quantity.ts";
import { cite, counted, listed } from "../../base/text.ts";
import { readBoundary } from "../../bridge/boundary.ts";
import type { MemoryFolder } from "../../bridge/memory/folder.ts";
import { OPERATOR } from "../../bridge/principal.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { findAgent } from "../../runtime/agents.ts";
import { report, type Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";
import { ID } from "./agents.ts";
import { confirmed } from "./asking.ts";
import type { Call, Command } from "./command.ts";

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

/** All that one agent remembers. */
interface Memory {
  readonly folders: readonly MemoryFolder[];
  readonly ephemeral: readonly { readonly items: readonly string[]; forget(): void }[];
}

export const MEMORY_COMMANDS: readonly Command[] = [
  memoryCommand("inspect", "Show an agent's memory", ({ folders, ephemeral }) => [
    ...folders.flatMap((folder) => [`${folder.name}/memory.md:`, folder.read().trimEnd()]),
    ...ephemeral.flatMap(({ items }) => ["Ephemeral:", ...items.map((item) => `- ${item}`)]),
  ]),
  memoryCommand(
    "compact",
    "Delete the daily logs of an agent's memory that are past their retention",
    ({ folders, ephemeral }) => [
      ...folders.map((folder) => {
        const { deleted, kept } = folder.compact();
        return `Deleted ${counted(deleted, "log")} older than ${
          Quantity.ofMilliseconds(folder.settings.retention)
        } from ${folder.name}, and kept ${kept}`;
      }),
      ...ephemeral.map(() => "Ephemeral memory has no logs"),
    ],
  ),
  {
    name: "memory purge",
    parameters: [ID],
    summary: "Delete all of an agent's memory. A terminal asks first",
    run: purge,
  },
];

function* purge({ workspace, cx }: Call, id: string): Task<Result> {
  const { folders, ephemeral } = yield* wait(memoryOf(workspace, id));
  const items = ephemeral.map(({ items }) => counted(items.length, "ephemeral item"));
  const all = [...folders.map(({ name }) => name), ...items];
  if (all.length === 0) return report(`${cite(id)} has no memory`);
  const question = `The memory of ${cite(id)} cannot be brought back: ${listed(all, "and")}`;
  if ((yield* confirmed(cx, question, "Delete it?")) === false) return report("Nothing was deleted");
  for (const folder of folders) folder.purge();
  for (const { forget } of ephemeral) forget();
  return report(...folders.map(({ name }) => `Deleted ${name}`), ...items.map((each) => `Forgot ${each}`));
}

function memoryCommand(word: string, summary: string, act: (memory: Memory) => string[]): Command {
  return {
    name: `memory ${word}`,
    parameters: [ID],
    summary,
    run: async ({ workspace }, id): Promise<Result> =>
      report(act(await memoryOf(workspace, id)).join("\n") || `${cite(id)} has no memory`),
  };
}

/** The id may also be that of a folder, or the name of an agent of an earlier session. */
async function memoryOf(workspace: Workspace, id: string): Promise<Memory> {
  const { MemoryFolder, memoryId } = await import("../../bridge/memory/folder.ts");
  const { bridge, definitions } = workspace;
  const blocks = definitions.memories.toMap().values().map(({ settings }) => settings).toArray();

  function find(folderId: string, own = blocks): Memory {
    const folders = [DEFAULT_MEMORY, ...blocks, ...own].map((settings) =>
      new MemoryFolder(bridge.current(readBoundary), settings, folderId)
    );
    return {
      folders: [...new Map(folders.map((folder) => [folder.name, folder])).values()].filter(({ exists }) => exists),
      ephemeral: [...bridge.ephemeral].filter(([key, items]) => key.startsWith(folderId) && items.length > 0).map((
        [key, items],
      ) => ({ items, forget: () => bridge.ephemeral.delete(key) })),
    };
  }

  const stored = find(UUID.test(id) ? id : memoryId(id));
  if (id === OPERATOR.name || (stored.folders.length > 0 && !definitions.agents.get(id))) return stored;
  const { handle, memories } = findAgent(definitions, id);
  return find(memoryId(handle.name), [...memories]);
}
