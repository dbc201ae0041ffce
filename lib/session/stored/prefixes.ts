import { Failure } from "../../base/diagnostic.ts";
import { cite, listed } from "../../base/text.ts";

/** Of those whose ids begin so. Throws unless there is just one. */
export function only<T extends { id: string }>(found: readonly T[], noun: "run" | "approval", prefix: string): T {
  if (found.length === 1 && prefix !== "") return found[0];
  if (found.length === 0 || prefix === "") {
    throw new Failure("command", `There is no ${noun} ${cite(prefix)}`, `symbi ${noun}s list lists them`);
  }
  const hint = `Give more of it, as in ${listed(found.slice(0, 3).map(({ id }) => id), "or")}`;
  throw new Failure("command", `More than one ${noun} has an id that begins ${cite(prefix)}`, hint);
}
