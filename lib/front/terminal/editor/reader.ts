import type { Mode } from "../mode.ts";
import type { Entries } from "./editing.ts";

export const HOW_TO_LEAVE = "Press Ctrl-D or type :quit to leave";

/** A text that Ctrl-C has given up is not run. */
export interface Entered {
  readonly text: string;
  readonly isAbandoned?: true;
}

/** Gets inputs from the keyboard. */
export interface Reader {
  /** Undefined at the end of the input. */
  read(mode: Mode, history: Entries): Promise<Entered | undefined>;
  /** Shows a text as if it had been typed. */
  echo(mode: Mode, text: string): void;
  /** Writes above what is being typed. */
  interject(write: () => void): void;
}
