import { DEFAULT_MEMORY, type MemorySettings } from "../../analysis/blocks.ts";
import { Quantity } from "../../base/quantity.ts";
import { cite, counted, listed } from "../../base/text.ts";
import { readBoundary } from "../../bridge/boundary.ts";
import type { MemoryFolder } from "../../bridge/memory/folder.ts";
import type { StoredMemory } from "../../bridge/memory/stored.ts";
import { OPERATOR } from "../../bridge/principal.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { findAgent } from "../../runtime/agents.ts";
import { report, type Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";
import { ID } from "./agents.ts";
import { confirmed } from "./asking.ts";
import type { Call, Command } from "./command.ts";

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

/** One of the places where an agent remembers. Each method gives what to report. */
interface Place {
  readonly name: string;
  inspect(): string;
  compact(): string;
  purge(): string | Promise<string>;
}

export const MEMORY_COMMANDS: readonly Command[] = [
  memoryCommand("inspect", "Show an agent's memory"),
  memoryCommand("compact", "Delete the daily logs of an agent's memory that are past their retention"),
  {
    name: "memory purge",
    parameters: [ID],
    summary: "Delete all of an agent's memory. A terminal asks first",
    run: purge,
  },
];

function* purge({ workspace, cx }: Call, id: string): Task<Result> {
  const places = yield* wait(placesOf(workspace, id));
  if (places.length === 0) return report(`${cite(id)} has no memory`);
  const question = `The memory of ${cite(id)} cannot be brought back: ${listed(places.map(({ name }) => name), "and")}`;
  if ((yield* confirmed(cx, question, "Delete it?")) === false) return report("Nothing was deleted");
  return report(...yield* wait(Array.fromAsync(places, (place) => place.purge())));
}

function memoryCommand(word: "inspect" | "compact", summary: string): Command {
  return {
    name: `memory ${word}`,
    parameters: [ID],
    summary,
    async run({ workspace }, id): Promise<Result> {
      const reports = (await placesOf(workspace, id)).map((place) => place[word]());
      return report(reports.join("\n") || `${cite(id)} has no memory`);
    },
  };
}

/** The id may also be that of a folder, or the name of an agent of an earlier session. */
async function placesOf({ bridge, definitions }: Workspace, id: string): Promise<Place[]> {
  const [{ MemoryFolder, memoryId }, { StoredMemory }] = await Promise.all([
    import("../../bridge/memory/folder.ts"),
    import("../../bridge/memory/stored.ts"),
  ]);
  const blocks = definitions.memories.toMap().values().map(({ settings }) => settings).toArray();

  async function lasting(folderId: string, own: readonly MemorySettings[] = []): Promise<Place[]> {
    const all = [DEFAULT_MEMORY, ...blocks, ...own].map((settings) =>
      bridge.store.isShared
        ? new StoredMemory(bridge.store, settings, folderId)
        : new MemoryFolder(bridge.current(readBoundary), settings, folderId)
    );
    const distinct = new Map(all.map((memory) => [memory.name, memory])).values();
    return (await Array.fromAsync(distinct, (each) => "exists" in each ? inFolder(each) : inDatabase(each))).flat();
  }

  const ephemeral = (folderId: string) =>
    [...bridge.ephemeral].filter(([key, items]) => key.startsWith(folderId) && items.length > 0)
      .map(([key, items]) => inSession(items, () => bridge.ephemeral.delete(key)));

  const given = UUID.test(id) ? id : memoryId(id);
  const found = await lasting(given);
  if (id === OPERATOR.name || (found.length > 0 && !definitions.agents.get(id))) return [...found, ...ephemeral(given)];
  const { handle, memories } = findAgent(definitions, id);
  return [...await lasting(memoryId(handle.name), memories), ...ephemeral(memoryId(handle.name))];
}

function inFolder(folder: MemoryFolder): Place[] {
  const { name, settings } = folder;
  const place: Place = {
    name,
    inspect: () => `${name}/memory.md:\n${folder.read().trimEnd()}`,
    compact(): string {
      const [{ deleted, kept }, retention] = [folder.compact(), Quantity.ofMilliseconds(settings.retention)];
      return `Deleted ${counted(deleted, "log")} older than ${retention} from ${name}, and kept ${kept}`;
    },
    purge: () => (folder.purge(), `Deleted ${name}`),
  };
  return folder.exists ? [place] : [];
}

async function inDatabase(memory: StoredMemory): Promise<Place[]> {
  const text = await memory.read();
  const place: Place = {
    name: `${memory.name} in the database`,
    inspect: () => `${memory.name}, in the database:\n${text}`,
    compact: () => "Memory in the database has no logs",
    purge: () => memory.purge().then(() => `Deleted ${memory.name} from the database`),
  };
  return text ? [place] : [];
}

function inSession(items: readonly string[], forget: () => void): Place {
  const name = counted(items.length, "ephemeral item");
  return {
    name,
    inspect: () => ["Ephemeral:", ...items.map((item) => `- ${item}`)].join("\n"),
    compact: () => "Ephemeral memory has no logs",
    purge: () => (forget(), `Forgot ${name}`),
  };
}
