/** The units that a numeral may carry. Amounts are whole ticks, so `0.1s + 0.2s` is exactly `0.3s`. */

export type Dimension = "duration" | "size";

export interface Unit {
  readonly symbol: string;
  readonly dimension: Dimension;
  readonly ticks: bigint;
}

/** A tick is a millionth of a millisecond or of a byte. */
export const TICKS_PER_BASE_UNIT = 1_000_000n;

const DAY = 86_400_000;

function scale(dimension: Dimension, factors: Record<string, number>): [string, Unit][] {
  return Object.entries(factors).map((
    [symbol, factor],
  ) => [symbol, { symbol, dimension, ticks: BigInt(factor) * TICKS_PER_BASE_UNIT }]);
}

/** Smallest first within each dimension. */
export const UNITS: ReadonlyMap<string, Unit> = new Map([
  ...scale("duration", { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY, w: 7 * DAY, months: 30 * DAY, y: 365 * DAY }),
  ...scale("size", { B: 1, KB: 2 ** 10, MB: 2 ** 20, GB: 2 ** 30, TB: 2 ** 40 }),
]);

/** The canonical dialect's spellings, as in `30.seconds`. */
export const UNIT_WORDS: Readonly<Record<string, string>> = {
  milliseconds: "ms",
  seconds: "s",
  minutes: "m",
  hours: "h",
  days: "d",
};

/** Whether an amount fits 64 bits of milliseconds or bytes. */
export function ticksInRange(ticks: bigint): boolean {
  return (ticks < 0n ? -ticks : ticks) < TICKS_PER_BASE_UNIT << 64n;
}
