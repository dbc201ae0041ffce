/** A memory's items at one moment. The array may grow afterwards and changes in no other way, so it is not copied. */
export interface Items {
  readonly lines: readonly string[];
  readonly count: number;
}

export function itemsNow(lines: readonly string[]): Items {
  return { lines, count: lines.length };
}

/** A recording has just the lines. */
export const ITEMS_CODEC = {
  encode: ({ lines, count }: Items): unknown => lines.slice(0, count),
  decode: (stored: unknown): Items => itemsNow(stored as string[]),
};
