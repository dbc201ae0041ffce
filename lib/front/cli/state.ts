/** `symbi state`: what agents keep by key, with `state.set` and with `once`. */

import { Failure } from "../../base/diagnostic.ts";
import { textTable } from "../../base/table.ts";
import { cite, counted, shorten } from "../../base/text.ts";
import { type Key, shortId, type Store } from "../../bridge/store/store.ts";
import { writeJson } from "../../eval/json_write.ts";
import { UNMETERED } from "../../eval/meter.ts";
import { fromStored } from "../../eval/plain.ts";
import { verbatim } from "../../session/stored/views.ts";
import type { Output } from "../terminal/output.ts";

interface Entry extends Key {
  readonly kind: "state" | "once";
  readonly standing?: string;
  readonly run?: string;
  readonly value?: string;
}

export async function list(
  { state, once }: Store,
  agent: string | undefined,
  { json }: { json?: boolean },
  stdout: Output,
): Promise<void> {
  const entries: Entry[] = [
    ...(await state.list(agent)).map(({ agent, key, value }) => ({ agent, kind: "state" as const, key, value })),
    ...(await once.list(agent)).map((entry) => ({ kind: "once" as const, ...entry })),
  ];
  const asJson = (text: string) => writeJson(fromStored(JSON.parse(text)), UNMETERED);
  if (json) {
    return stdout.writeJson(
      entries.map((entry) => ({ ...entry, value: verbatim(entry.value && asJson(entry.value)) })),
    );
  }
  const rows = entries.map(({ agent, kind, key, value, standing, run }) => {
    const shown = value === undefined ? `(${standing}, in the run ${shortId(run!)})` : shorten(asJson(value), 80);
    return [agent, kind, key, shown];
  });
  stdout.writeLine(rows.length > 0 ? textTable(["Agent", "Kind", "Key", "Value"], rows) : "No keys");
}

/** Without a key, all of the agent's. */
export async function clear(
  { state, once }: Store,
  agent: string,
  key: string | undefined,
  stdout: Output,
): Promise<void> {
  const [values, keys] = [await state.clear(agent, key), await once.clear(agent, key)];
  if (values + keys === 0) {
    const what = key === undefined ? "keys" : `key ${cite(key)}`;
    throw new Failure("command", `Agent ${cite(agent)} has no ${what}`, "symbi state lists them");
  }
  stdout.writeLine(`Cleared ${counted(values, "value")} and ${counted(keys, "key")} of once()`);
}
