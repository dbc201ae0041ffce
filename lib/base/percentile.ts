/** By nearest rank, so it is a number that was measured. */
export function percentile(numbers: readonly number[], percent: number): number {
  return numbers.toSorted((a, b) => a - b)[Math.ceil(percent * numbers.length / 100) - 1];
}
