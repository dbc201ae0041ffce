import { Failure } from "../../base/diagnostic.ts";
import type { Span } from "../../base/source.ts";

/** V8 needs about twenty times as much memory to compile it, and cannot be interrupted. */
const MAX_CODE_LENGTH = 32 * 2 ** 20;

/**
 * JavaScript under construction. It is the only way that anything of a script's gets into generated code, and it lets
 * no text in: names become numbered variables, and strings and helpers alike come from a table of constants.
 */
export class Writer {
  readonly constants: unknown[] = [];
  /** The places in the script that the generated variable `at` can point to. */
  readonly spans: Span[] = [];
  readonly #constantNames = new Map<unknown, string>();
  readonly #lines: string[] = [];
  #temporariesInUse = 0;
  #temporaries = 0;
  #labels = 0;
  #length = 0;

  line(code: string): void {
    if ((this.#length += code.length) > MAX_CODE_LENGTH) {
      const hint = "Split it into functions, or keep its data in a file";
      throw new Failure("limit", "The code of one function or input is too long to compile", hint);
    }
    this.#lines.push(code);
  }

  block(header: string, body: () => void): void {
    this.line(`${header} {`);
    body();
    this.line("}");
  }

  /** A block that `body` can leave early, with the statement that it is given. */
  escapable(body: (escape: string) => void): void {
    const label = `l${this.#labels++}`;
    this.block(`${label}:`, () => body(`break ${label};`));
  }

  constant(value: unknown): string {
    let name = this.#constantNames.get(value);
    if (name === undefined) this.#constantNames.set(value, name = `k${this.constants.push(value) - 1}`);
    return name;
  }

  /** A call of one of our helpers. */
  call(helper: (...args: never[]) => unknown, ...args: string[]): string {
    return `${this.constant(helper)}(${args.join(", ")})`;
  }

  /** An assignment that makes a span the place of any failure that follows. */
  at(span: Span): string {
    if (this.spans.at(-1) !== span) this.spans.push(span);
    return `at = ${this.spans.length - 1}`;
  }

  /** An expression that may fail at a span. */
  located(span: Span, code: string): string {
    return `(${this.at(span)}, ${code})`;
  }

  /** A fresh temporary, set to the code if there is some. */
  temporary(code?: string): string {
    const name = `t${this.#temporariesInUse++}`;
    this.#temporaries = Math.max(this.#temporaries, this.#temporariesInUse);
    if (code !== undefined) this.line(`${name} = ${code};`);
    return name;
  }

  /** Frees the temporaries that `body` takes. Small frames let recursion go deep. */
  scoped(body: () => void): void {
    const inUse = this.#temporariesInUse;
    body();
    this.#temporariesInUse = inUse;
  }

  get temporaries(): string[] {
    return Array.from({ length: this.#temporaries }, (_, i) => `t${i}`);
  }

  get code(): string {
    return this.#lines.join("\n");
  }
}
