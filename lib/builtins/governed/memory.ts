/** `memory_write` and `memory_search`. A caller reaches only the memory of its own name. */

import { DEFAULT_MEMORY, type MemorySettings } from "../../analysis/blocks.ts";
import { Failure } from "../../base/diagnostic.ts";
import { cite, listed } from "../../base/text.ts";
import { readBoundary } from "../../bridge/boundary.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { knownFiles, MemoryFolder, memoryId } from "../../bridge/memory/folder.ts";
import { type Items, ITEMS_CODEC, itemsNow } from "../../bridge/memory/items.ts";
import { type Section, SECTIONS } from "../../bridge/memory/markdown.ts";
import { knownMemories, StoredMemory } from "../../bridge/memory/stored.ts";
import { perform } from "../../bridge/perform.ts";
import { callerOf } from "../../bridge/principal.ts";
import type { Actor } from "../../bridge/store/store.ts";
import { NARROW_NAMES } from "../../catalog/effects.ts";
import type { RunContext } from "../../eval/context.ts";
import { jsonOrText } from "../../eval/json_read.ts";
import { writeJson } from "../../eval/json_write.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { describe, type Integer, type Value } from "../../eval/values.ts";
import { atLeast, oneOf } from "../options.ts";
import { MemoryIndex } from "./memory_index.ts";

const USUAL_LIMIT = 10;

interface Store {
  items(): Items | Promise<Items>;
  add(section: Section, item: string, by: Actor): void | Promise<void>;
}

interface LocalStore extends Store {
  items(): Items;
  add(section: Section, item: string): void;
}

export function* write(bridge: Bridge, cx: RunContext, first: Value, second?: Value, section = "facts"): Task {
  const settings = settingsOf(cx, second === undefined ? undefined : first);
  const item = asLine(second === undefined ? first : second, cx);
  const heading = oneOf(section, Object.keys(SECTIONS) as Section[], "Memory has no section");
  // What is kept off the disk is written again by a run that is resumed, unless this process still has it.
  const isEphemeral = cx.agent?.safeguards.ephemeral === true;
  const occasion = isEphemeral && cx.run.isStored ? JSON.stringify(cx.nextStep) : undefined;
  const isNew = () => occasion === undefined || bridge.kept(written).size < bridge.kept(written).add(occasion).size;
  let by: Actor;
  yield* perform<Store, void>(bridge, cx, {
    kind: "write",
    name: "memory_write",
    target: settings.name,
    needsNoCapability: true,
    admit: () => storeOf(bridge, cx, settings),
    onStart: () => by = cx.nextStep,
    step: () => ({
      effect: "memory_write",
      request: () => ({ memory: settings.name, section: heading, item }),
      ...isEphemeral ? { unstored: true } : { unsafe: "a write to memory" },
    }),
    sends: () => item,
    act: (store) => isNew() ? store.add(heading, item, by) : undefined,
    mock: () => ephemeralStore(bridge, cx, settings).add(heading, item),
  });
  return null;
}

export function* search(
  bridge: Bridge,
  cx: RunContext,
  first: string,
  second?: string | Integer,
  third?: Integer,
): Task {
  const [name, query, limit = USUAL_LIMIT] = typeof second === "string"
    ? [first, second, third]
    : [undefined, first, second ?? third];
  const settings = settingsOf(cx, name);
  const reading = {
    kind: "read",
    name: "memory_search",
    target: settings.name,
    needsNoCapability: true,
    rules: { names: NARROW_NAMES.memoryRead },
    admit: () => storeOf(bridge, cx, settings),
  } as const;
  // How much is left to index depends on what came before a recording began.
  const find = (items: Items) =>
    bridge.kept(indexes).getOrInsertComputed(keyOf(cx, settings), () => new MemoryIndex())
      .search(items, query, cx.aside()).slice(0, atLeast(0, limit, "limit"));
  // The store keeps what was found, where a recording keeps all that could be.
  const isKept = cx.run.isStored && !cx.agent?.safeguards.ephemeral;
  const recall = { effect: "recall", request: () => ({ memory: settings.name, query, limit: String(limit) }) };
  if (isKept && cx.run.handler.standing({ effect: "shared_memory", unrecorded: true }, () => bridge.store.isShared)) {
    // A database takes time to answer, so the answer has a place among the arrivals, and must be the step's outcome.
    const found = yield* perform<Store, string[]>(bridge, cx, {
      ...reading,
      step: () => recall,
      act: async (store) => find(await store.items()),
      mock: "real",
    });
    return found.map((line) => jsonOrText(line));
  }
  const items = yield* perform<Store, Items>(bridge, cx, {
    ...reading,
    step: () => ({
      effect: "memory_search",
      request: () => ({ memory: settings.name }),
      codec: ITEMS_CODEC,
      unstored: true,
    }),
    act: (store) => store.items(),
    mock: () => ephemeralStore(bridge, cx, settings).items(),
  });
  return (isKept ? cx.step(recall, () => find(items)) : find(items)).map((line) => jsonOrText(line));
}

function written(): Set<string> {
  return new Set();
}

function indexes(): Map<string, MemoryIndex> {
  return new Map();
}

/** Without a name, it is the agent's only block, or else the default. */
function settingsOf({ agent, definitions }: RunContext, name: Value | undefined): MemorySettings {
  const own = agent?.memories ?? [];
  if (name === undefined && own.length > 1) {
    const hint = `Give ${listed(own.map(({ name }) => name), "or")} as the first argument`;
    throw new Failure("argument", `Agent ${cite(agent!.handle.name)} has several memory blocks`, hint);
  }
  if (name === undefined) return own[0] ?? DEFAULT_MEMORY;
  if (typeof name !== "string") throw new Failure("type", `A memory is named by its block, not by ${describe(name)}`);
  const all = [...own, ...definitions.memories.toMap().values().map(({ settings }) => settings), DEFAULT_MEMORY];
  oneOf(name, all.map(({ name }) => name), "There is no memory block");
  return all.find((each) => each.name === name)!;
}

function keyOf(cx: RunContext, { path }: MemorySettings): string {
  return `${memoryId(callerOf(cx).name)} ${path}`;
}

function ephemeralStore({ ephemeral }: Bridge, cx: RunContext, settings: MemorySettings): LocalStore {
  const key = keyOf(cx, settings);
  const items = ephemeral.getOrInsert(key, []);
  return { items: () => itemsNow(items), add: (_section, item) => void items.push(item) };
}

function storeOf(bridge: Bridge, cx: RunContext, settings: MemorySettings): Store {
  // The replay of a stored run has what was found, and no use for what there is today.
  const isRerun = cx.run.isStored && bridge.project.switches.offline;
  if (cx.agent?.safeguards.ephemeral || isRerun) return ephemeralStore(bridge, cx, settings);
  if (bridge.store.isShared) {
    const memory = new StoredMemory(bridge.store, settings, memoryId(callerOf(cx).name));
    return {
      items: () => memory.items(bridge.kept(knownMemories)).then(itemsNow),
      add: (section, item, by) => memory.add(section, item, by),
    };
  }
  const folder = new MemoryFolder(bridge.current(readBoundary), settings, memoryId(callerOf(cx).name));
  const known = bridge.kept(knownFiles);
  return {
    items: () => itemsNow(folder.items(known)),
    add: (section, item) => folder.add(section, item, known),
  };
}

/** Plain text stands as it is. Anything else is JSON, which keeps it on its line and lets it be read back. */
function asLine(value: Value, cx: RunContext): string {
  const isPlain = typeof value === "string" && value.isWellFormed() && /^\S(?:.*\S)?$/.test(value) &&
    jsonOrText(value) === value;
  return isPlain ? value : writeJson(value, cx);
}
