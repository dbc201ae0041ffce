/** Telling a count of seconds since 1970 from one in a finer unit. */

/** In seconds this is the year 5138, and in milliseconds it is 1973. */
const MOST_SECONDS = 1e11;

const FINER_UNITS = [["milliseconds", "1_000"], ["microseconds", "1_000_000"], ["nanoseconds", "1_000_000_000"]];

interface EpochUnit {
  readonly name: string;
  /** As it is written in code. */
  readonly divisor: string;
  /** `code` is what gives the count. */
  hint(code: string): string;
}

/** Undefined if the count can be of seconds. */
export function epochUnitOf(count: number | bigint): EpochUnit | undefined {
  const size = Math.abs(Number(count));
  if (size < MOST_SECONDS) return undefined;
  const [name, divisor] = FINER_UNITS.findLast((_, i) => size >= MOST_SECONDS * 1000 ** i)!;
  return { name, divisor, hint: (code) => `Turn ${name} into seconds with div(${code}, ${divisor})` };
}
