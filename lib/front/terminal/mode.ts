import type { Severity } from "../../base/diagnostic.ts";
import type { Span } from "../../base/source.ts";
import type { Colour } from "../../base/style.ts";
import type { RunOptions } from "../../runtime/spec.ts";
import type { Completions, Summary } from "../../session/complete.ts";

export interface Highlight extends Span {
  readonly colour: Colour;
}

export interface Finding extends Span {
  readonly severity: Severity;
  readonly message: string;
}

/**
 * What a prompt is for: code, a chat, a shell. The terminal has the keys, the screen and the history, and asks its mode
 * what a text means. Only `prompt` and `evaluate` must be given. All text here is shown as text, but for what
 * `evaluate` gives, which is written as it is.
 */
export interface Mode {
  readonly prompt: string;
  /** The file in `.symbiont/` that keeps its history. Without one, the history lasts as long as the mode. */
  readonly historyFile?: string;
  /** It has been left. */
  readonly isOver?: boolean;

  /** Whether Enter ends the text, as it does by default. `next` is a line that has already been typed ahead. */
  isComplete?(text: string, next: string | undefined): boolean;
  /** The inputs in a text that has been entered. By default it is one. */
  split?(text: string): readonly string[];
  /** Gives what to write to stdout, and throws a `Failure`. The options carry Ctrl-C, the live view and questions. */
  evaluate(input: string, options: RunOptions): Promise<string>;

  /** In order, and not overlapping. */
  highlight?(text: string): readonly Highlight[];
  /** The indentation of a line that begins where the text ends, or undefined to leave it as it is typed. */
  indent?(before: string, line: string): string | undefined;
  complete?(before: string): Completions;
  /** Of the candidate that the text ends in. */
  summarize?(before: string): Summary | undefined;
  /** A line of help on what is being typed, such as the signature of a call. */
  explain?(before: string): string | undefined;
  /** Asked when typing pauses. */
  review?(text: string, cursor: number): Promise<readonly Finding[]>;
  /** What to insert for a text that was pasted. */
  pasted?(text: string): string;
}

/** It stands before each line but the first, and is as wide as the prompt. */
export function continuationOf(width: number): string {
  return "... ".padStart(width).slice(-width);
}
