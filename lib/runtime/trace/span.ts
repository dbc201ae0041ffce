import { shorten } from "../../base/text.ts";
import type { DecisionGrounds, PromptMessage, RunEvent } from "../../eval/events.ts";

const LONGEST_ARGUMENTS = 2000;

/** One thing that a run did, as plain JSON. */
export interface Span {
  /** Its place in the order of starting, from 0. A parent comes before its children. */
  readonly id: number;
  readonly parent?: number;
  /**
   * - `run`: the whole, or a message or a behavior in the background.
   * - `effect`: on a file, an address, a secret or a host's function.
   * - `decision`: one that stopped something other than an effect.
   * - `wait`: for a person's approval.
   * - `output`: what was printed, or a warning.
   */
  readonly kind: "run" | "agent" | "model" | "tool" | "effect" | "decision" | "wait" | "output";
  /** Of the agent, model or tool. Of an effect, the call. Of a run, what started it. */
  name: string;
  /** The agent that did it. */
  readonly agent?: string;
  /** In milliseconds since 1970. */
  readonly start: number;
  /** Absent while it is running. */
  milliseconds?: number;
  /** `stopped` is for what was cancelled, skipped, or cut off with its process. */
  status: "running" | "ok" | "failed" | "denied" | "stopped";
  error?: string;
  /** With those of all that is below it. */
  tokens?: number;
  /** In US dollars, of the calls whose price is known. */
  cost?: number;
  /** Some of those tokens have no known price. */
  hasUnpriced?: true;
  /** The arguments of a tool or an agent. */
  input?: string;
  /** A reply, which grows as it streams, a result, or what was printed. */
  output?: string;
  decision?: Verdict;
  /** What the run had seen when it was decided on or, of a run or an agent, by its end. */
  labels?: readonly string[];
  /** The rest are of a model's call. This is its prompt. */
  messages?: readonly PromptMessage[];
  provider?: string;
  usage?: RunEvent["usage"];
  finish?: string;
}

interface Verdict extends Partial<DecisionGrounds> {
  readonly verdict: NonNullable<RunEvent["decision"]>;
}

/** As a script would write them. The JSON is not parsed, since that would round large numbers. */
export function writtenArguments(json: string): string {
  return shorten(json.trim().replace(/^\{(.*)\}$/s, "$1"), LONGEST_ARGUMENTS).replace(
    /"(\w+)"\s*:\s*|("(?:[^"\\]|\\.)*")|([,:])\s*/gs,
    (_, key, text, mark) => key ? `${key}: ` : text ?? `${mark} `,
  );
}
