import { Failure } from "../../base/diagnostic.ts";
import type { Span } from "../../base/source.ts";
import type { Part } from "./layout.ts";

/** V8 needs about twenty times as much memory to compile it, and cannot be interrupted. */
const MAX_CODE_LENGTH = 32 * 2 ** 20;

/** Each point at which a plain function waits gets its own copy of the rest, so only small code may be plain. */
const MOST_WAIT_POINTS = 100;
const LONGEST_RESUMABLE = 50_000;

/**
 * JavaScript under construction. It is the only way that anything of a script's gets into generated code, and it lets
 * no text in: names become numbered variables, and strings and helpers alike come from a table of constants.
 */
export class Writer {
  readonly constants: unknown[] = [];
  /** The places in the script that the generated variable `at` can point to. */
  readonly spans: Span[] = [];
  readonly #constantNames = new Map<unknown, string>();
  /** Of the innermost block that is open. */
  #parts: Part[] = [];
  /** The variables that have been given a value in the blocks that are open. */
  readonly #inScope: string[] = [];
  /** The label of the innermost loop. */
  #loop?: number;
  #waitPoints = 0;
  #hasFinally = false;
  #temporariesInUse = 0;
  #temporaries = 0;
  #labels = 0;
  #length = 0;

  line(code: string): void {
    this.#add(code, code.length);
  }

  /** A rest that begins inside it has no `header`, so an `else` may not follow a block that waits. */
  block(header: string, body: () => void): void {
    this.#addBlock(header, body, false);
  }

  /** A `catch` must come next. */
  try(body: () => void): void {
    this.#addBlock("try", body, true);
  }

  finally(body: () => void): void {
    this.#hasFinally = true;
    this.block("finally", body);
  }

  /** A block that `body` can leave early, with the statement that it is given. */
  escapable(body: (escape: string) => void): void {
    const label = `l${this.#labels++}`;
    this.#addBlock(`${label}:`, () => body(`break ${label};`), true);
  }

  loop(test: string, step: string, body: () => void): void {
    const outer = this.#loop;
    const label = this.#loop = this.#labels++;
    this.#add({ kind: "loop", label, test, step, parts: this.#nested(body) }, test.length + step.length);
    this.#loop = outer;
  }

  jump(kind: "break" | "continue"): void {
    this.line(`break ${kind === "break" ? "l" : "n"}${this.#loop};`);
  }

  /** `result` is the variable that gets the task's value. */
  waitIf(condition: string, task: string, result?: string): void {
    this.#waitPoints++;
    // A generator needs no list, and in long code the lists would take quadratic time.
    const inUse = this.isResumable ? [...this.#inScope, ...temporaries(this.#temporariesInUse)] : [];
    const live = inUse.filter((name) => name !== result);
    this.#add({ kind: "wait", condition, task, result, live }, condition.length + task.length);
  }

  /** Has every wait from here to the end of the block keep these variables. */
  keep(...variables: string[]): void {
    this.#inScope.push(...variables);
  }

  /** Undoes a `keep` of the same block. */
  forget(variable: string): void {
    this.#inScope.splice(this.#inScope.indexOf(variable), 1);
  }

  /** Whether it can wait by returning. That would set off a `finally`. */
  get isResumable(): boolean {
    return this.#waitPoints <= MOST_WAIT_POINTS && this.#length <= LONGEST_RESUMABLE && !this.#hasFinally;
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
    return temporaries(this.#temporaries);
  }

  get parts(): readonly Part[] {
    return this.#parts;
  }

  #add(part: Part, length: number): void {
    if ((this.#length += length) > MAX_CODE_LENGTH) {
      const hint = "Split it into functions, or keep its data in a file";
      throw new Failure("limit", "The code of one function or input is too long to compile", hint);
    }
    this.#parts.push(part);
  }

  #addBlock(header: string, body: () => void, surrounds: boolean): void {
    this.#add({ kind: "block", header, surrounds, parts: this.#nested(body) }, header.length + 3);
  }

  #nested(body: () => void): Part[] {
    const [outer, kept] = [this.#parts, this.#inScope.length];
    const inner: Part[] = this.#parts = [];
    body();
    this.#parts = outer;
    this.#inScope.length = kept;
    return inner;
  }
}

function temporaries(count: number): string[] {
  return Array.from({ length: count }, (_, i) => `t${i}`);
}
