import { Failure } from "../../base/diagnostic.ts";
import { coloured, type Paint, plain } from "../../base/style.ts";
import { printableJson } from "../../base/text.ts";
import { writeAll } from "../../bridge/writing.ts";
import { systemReason } from "../../project/reading.ts";

/** What a shell reports for a program that a closed pipe has ended. */
const BROKEN_PIPE_STATUS = 141;

const USUAL_SIZE = { columns: 80, rows: 24 };

/** Stdout or stderr. Writing is synchronous, so what a busy script prints appears at once and in order. */
export class Output {
  readonly #encoder = new TextEncoder();
  readonly paint: Paint;

  constructor(readonly stream: typeof Deno.stdout) {
    this.paint = stream.isTerminal() && !Deno.noColor ? coloured : plain;
  }

  /** In cells, if it is a terminal. One that nobody has given a size reports none. */
  get width(): number {
    return (this.stream.isTerminal() && Deno.consoleSize().columns) || USUAL_SIZE.columns;
  }

  get height(): number {
    return (this.stream.isTerminal() && Deno.consoleSize().rows) || USUAL_SIZE.rows;
  }

  /** Whether it is a terminal whose cursor can be moved about. */
  get isScreen(): boolean {
    return this.stream.isTerminal() && ownVariable("TERM") !== "dumb";
  }

  get hasColour(): boolean {
    return this.paint === coloured;
  }

  readonly writeLine = (line: string): void => this.write(`${line}\n`);

  /** For a program to read. A terminal may show it all the same. */
  writeJson(data: unknown): void {
    this.writeLine(printableJson(JSON.stringify(data, null, 2)));
  }

  /** For a server, whose work matters more than its log. A line that cannot be written is dropped. */
  readonly log = (line: string): void => {
    try {
      writeAll(this.stream, this.#encoder.encode(`${line}\n`));
    } catch {
      // There is nowhere left to say so.
    }
  };

  write(text: string): void {
    try {
      writeAll(this.stream, this.#encoder.encode(text));
    } catch (thrown) {
      if (thrown instanceof Deno.errors.BrokenPipe) Deno.exit(BROKEN_PIPE_STATUS);
      throw new Failure("file", `Cannot write the output: ${systemReason(thrown)}`);
    }
  }
}

/** The process's own, if it may be read. A project's `.env` has no say in how the terminal is driven. */
export function ownVariable(name: string): string | undefined {
  const isGranted = Deno.permissions.querySync({ name: "env", variable: name }).state === "granted";
  return isGranted ? Deno.env.get(name) || undefined : undefined;
}

export interface Outputs {
  readonly stdout: Output;
  readonly stderr: Output;
}

/** Enough for what only writes lines, and so can write them to a debugger's console as well. */
export type Printers = { readonly [Name in keyof Outputs]: Pick<Output, "writeLine" | "paint"> };
