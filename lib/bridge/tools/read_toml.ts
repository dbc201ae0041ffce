import { resolve } from "node:path";
import type { z } from "zod";
import { Failure, messageOf } from "../../base/diagnostic.ts";
import { draftAt, type Drafted, readDrafted } from "../../project/drafts.ts";
import { entryAt } from "../../project/reading.ts";
import { parseToml } from "../../project/toml.ts";
import { unknownKey } from "./schema.ts";

/**
 * What is at some keys of one of the project's TOML files, whose only table is the first of them. Undefined if there is
 * no such file or key.
 */
export function readToml<T>(
  project: Drafted,
  file: string,
  keys: readonly string[],
  schema: z.ZodType<T>,
): T | undefined {
  if (!entryAt(resolve(project.root, file)) && draftAt(project, file) === undefined) return undefined;
  return tomlIn(readDrafted(project, file).text, file, keys, schema);
}

export function tomlIn<T>(text: string, file: string, keys: readonly string[], schema: z.ZodType<T>): T | undefined {
  let whole: object;
  try {
    whole = parseToml(text) as object;
  } catch (thrown) {
    throw new Failure("tool", `${file} is not valid TOML: ${messageOf(thrown)}`);
  }
  const stray = keys.length > 0 && Object.keys(whole).find((key) => key !== keys[0]);
  if (stray) throw new Failure("tool", `${file}: ${unknownKey(stray, [keys[0]])}`);
  const found = keys.reduce<unknown>((within, key) => new Map(Object.entries(within ?? {})).get(key), whole);
  if (found === undefined) return undefined;
  const { data, error } = schema.safeParse(found);
  if (!error) return data;
  const faults = error.issues.map(({ path, message }) =>
    [[...keys, ...path].join("."), message].filter(Boolean).join(": ")
  );
  throw new Failure("tool", (keys.length > 0 ? `${file}: ` : "") + faults.join("; "));
}
