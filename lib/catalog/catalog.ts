/** Every builtin, declared once. Calls, checks, help, completion and the docs all read this. */

import { CORE } from "./core.ts";
import { DATA } from "./data.ts";
import type { Entry, Page } from "./entry.ts";
import { FILES } from "./files.ts";
import { HASHES } from "./hashes.ts";
import { JSON_PAGE } from "./json.ts";
import { KEEPING } from "./keeping.ts";
import { LISTS } from "./lists.ts";
import { LOGS } from "./logs.ts";
import { MAPS } from "./maps.ts";
import { MATHS } from "./maths.ts";
import { MEMORY } from "./memory.ts";
import { MODELS } from "./models.ts";
import { readSignature, type Signature } from "./signature.ts";
import { TEAMS } from "./teams.ts";
import { TESTING } from "./testing.ts";
import { TEXT } from "./text.ts";
import { TIME } from "./time.ts";
import { TOOLS } from "./tools.ts";
import { WEBHOOKS } from "./webhooks.ts";

export const PAGES: readonly Page[] = [
  CORE,
  TEXT,
  LISTS,
  MAPS,
  MATHS,
  TIME,
  JSON_PAGE,
  FILES,
  DATA,
  MODELS,
  TEAMS,
  TOOLS,
  MEMORY,
  KEEPING,
  WEBHOOKS,
  HASHES,
  LOGS,
  TESTING,
];

export interface Builtin {
  readonly entry: Entry;
  readonly signature: Signature;
}

/** By name and by alias. */
export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(
  PAGES.flatMap((page) => page.entries).flatMap((entry) => {
    const builtin = { entry, signature: readSignature(entry.signature) };
    return [builtin.signature.name, ...entry.aliases ?? []].map((name) => [name, builtin] as const);
  }),
);

type WithOptions = (typeof FILES | typeof DATA | typeof MODELS | typeof TEAMS | typeof TOOLS)["entries"][number];

/** By the builtin's name, so that its implementation gets each option with its type. */
export type OptionTables<Kind extends "options" | "itemOptions"> = {
  [E in Extract<WithOptions, Record<Kind, unknown>> as NameIn<E["signature"]>]: E[Kind];
};

type NameIn<Text> = Text extends `${infer Name}(${string}` ? Name : never;
