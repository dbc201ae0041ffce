/**
 * Readers for the values of a configuration, which find all of its faults at once.
 *
 * Other files are checked with zod. This one is read at every start, and zod's schemas would add a quarter to that.
 */

import { isObject } from "../base/plain_json.ts";

export type Reader<T> = (value: unknown, place: Place) => T;

type Table<T> = Reader<T> & { readonly keys: readonly string[] };

export type Fault =
  | { readonly path: readonly string[]; readonly complaint: string }
  | { readonly path: readonly string[]; readonly unknown: string; readonly known: readonly string[] };

/** A value does not fit. The message goes on from its name: "must be a string". */
export class Unfit extends Error {}

export class Place {
  constructor(readonly faults: Fault[] = [], readonly path: readonly string[] = []) {}

  at(key: string | number): Place {
    return new Place(this.faults, [...this.path, String(key)]);
  }

  /** What this gives is of use only if there are no faults in the end. */
  read<T>(reader: Reader<T>, value: unknown): T {
    try {
      return reader(value, this);
    } catch (thrown) {
      if (!(thrown instanceof Unfit)) throw thrown;
      this.faults.push({ path: this.path, complaint: thrown.message });
      return value as T;
    }
  }
}

export function matching<T>(fits: (value: unknown) => boolean, complaint: string): Reader<T> {
  return (value) => {
    if (!fits(value)) throw new Unfit(complaint);
    return value as T;
  };
}

export function narrowed<T>(reader: Reader<T>, fits: (value: T) => boolean, complaint: string): Reader<T> {
  return (value, place) => {
    const read = reader(value, place);
    if (!fits(read)) throw new Unfit(complaint);
    return read;
  };
}

export function oneOf<const T>(values: readonly T[], complaint: string): Reader<T> {
  return matching((value) => values.includes(value as T), complaint);
}

export function listOf<T>(item: Reader<T>, complaint = "must be a list"): Reader<T[]> {
  return (value, place) => {
    if (!Array.isArray(value)) throw new Unfit(complaint);
    return value.map((each, i) => place.at(i).read(item, each));
  };
}

/** A table whose keys are the user's own. */
export function tableOf<T>(readerFor: (key: string) => Reader<T>): Reader<Record<string, T>> {
  return (value, place) =>
    Object.fromEntries(entriesOf(value).map(([key, each]) => [key, place.at(key).read(readerFor(key), each)]));
}

/** A table of these keys, any of which may be left out. */
export function table<T>(fields: { readonly [Key in keyof T]: Reader<T[Key]> }): Table<Partial<T>> {
  const readers = new Map<string, Reader<unknown>>(Object.entries(fields));
  const keys = [...readers.keys()];
  const read = tableOf((key) =>
    readers.get(key) ?? ((_, { faults, path }) => faults.push({ path: path.slice(0, -1), unknown: key, known: keys }))
  );
  return Object.assign(read as Reader<Partial<T>>, { keys });
}

export function isTable(value: unknown): value is Record<string, unknown> {
  return isObject(value) && !(value instanceof Date);
}

function entriesOf(value: unknown): [string, unknown][] {
  if (!isTable(value)) throw new Unfit("must be a table");
  return Object.entries(value);
}
