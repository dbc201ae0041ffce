/** Where each variable lives in generated code. */

import { type Binding, needsCell, type Procedure } from "../../analysis/bindings.ts";
import { notAssignable } from "../../analysis/habits/messages.ts";
import { Failure } from "../../base/diagnostic.ts";
import type { Span } from "../../base/source.ts";
import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import type * as tree from "../../syntax/tree.ts";
import { checkType } from "../annotations.ts";
import { append, checkAdded } from "../append.ts";
import { Cell } from "../definitions.ts";
import type { Linker } from "../linker.ts";
import { Float } from "../values.ts";
import type { Emitter, Operand } from "./emitter.ts";
import { inferKinds, type Kind } from "./kinds.ts";

export class Variables {
  readonly #out: Emitter;
  readonly #kinds: ReadonlyMap<Binding, Kind>;
  readonly #locals = new Map<Binding, string>();
  /** Where each local that is appended to has its `Growth`. A cell has its own. */
  readonly #growths = new Map<Binding, string>();
  readonly #topLevel = new Map<Cell, string>();

  constructor(out: Emitter) {
    const { procedure, linker } = this.#out = out;
    this.#kinds = inferKinds(procedure, linker);
    for (const binding of [...procedure.captures, ...procedure.locals]) {
      const name = `v${this.#locals.size}`;
      this.#locals.set(binding, name);
      if (needsCell(binding)) this.#growths.set(binding, `${name}.growth`);
      else if (this.#kind(binding) === "unknown" && binding.assignments.some((each) => out.borrowing.appendIn(each))) {
        this.#growths.set(binding, `${name}g`);
      }
    }
  }

  /** Sets those that no statement declares: the captures, and what assignment creates. */
  begin(): void {
    const out = this.#out;
    [...out.procedure.captures].forEach((binding, i) => {
      out.line(`${this.#locals.get(binding)} = captures[${i}];`);
      this.#keep(binding);
    });
    for (const binding of out.procedure.locals.filter(({ origin }) => origin === "implicit")) {
      if (needsCell(binding)) out.line(`${this.#locals.get(binding)} = ${this.#newCell("undefined")};`);
      this.#keep(binding);
    }
  }

  /** The declarations that open the function. Ask after the body has been compiled. */
  get declarations(): string[] {
    const out = this.#out;
    const growths = [...this.#growths].flatMap(([binding, name]) => needsCell(binding) ? [] : name);
    const cells = [...this.#topLevel].map(([cell, name]) => `${name} = cx.own(${out.constant(cell)})`);
    return [...this.#locals.values(), ...growths, ...cells];
  }

  /** The value of each capture and local, for a debugger. One that has not been declared yet is undefined. */
  get readings(): string[] {
    return Array.from(this.#locals, ([binding, name]) => {
      if (needsCell(binding)) return `${name}?.value`;
      return this.#kind(binding) === "float"
        ? `${name} === undefined ? ${name} : new ${this.#out.constant(Float)}(${name})`
        : name;
    });
  }

  /** What a closure takes with it: cells as they are, and other variables by value. */
  capturedBy({ captures }: Procedure): string[] {
    return [...captures].map((binding) =>
      this.#out.boxed({ code: this.#locals.get(binding)!, kind: this.#kind(binding) })
    );
  }

  /** Makes the cell of a function that can refer to itself, before the function captures it. */
  predeclare(name: tree.Name): void {
    const binding = this.#out.procedure.bindings.get(name);
    if (binding?.recursive && needsCell(binding)) {
      this.#out.line(`${this.#locals.get(binding)} = ${this.#newCell("null")};`);
    }
  }

  /** Gives a variable its first value. In a loop, each turn gets a variable of its own. */
  declare(name: tree.Name, value: Operand, type?: tree.Type): void {
    const out = this.#out;
    const binding = out.procedure.bindings.get(name);
    if (!binding) {
      const cell = this.#cell(name)!;
      out.line(
        `${cell}.value = ${out.boxed(value)}; ${cell}.growth = undefined; ${cell}.type = ${out.constant(type)};`,
      );
    } else if (needsCell(binding) && !binding.recursive) {
      out.line(`${this.#locals.get(binding)} = ${this.#newCell(out.boxed(value))};`);
    } else this.#store(binding, value);
    if (binding) this.#keep(binding);
  }

  assign(name: tree.Name, value: Operand, span: Span): void {
    const out = this.#out;
    const binding = out.procedure.bindings.get(name);
    const subject = `Variable ${cite(name.text)}`;
    if (binding) {
      out.checkType(value, binding.type, subject, span);
      return this.#store(binding, value);
    }
    const cell = this.#cell(name);
    // A lambda can outlive the variable that it assigns: the input that made both may have failed.
    if (!cell) return void out.fail(name, () => undefinedName("variable", name, out.procedure, out.linker));
    const boxed = out.boxed(value);
    const check = out.call(checkType, boxed, `${cell}.type`, out.constant(subject), "cx");
    out.line(`if (${cell}.type !== undefined) ${out.located(span, check)};`);
    out.line(`${cell}.value = ${boxed}; ${cell}.growth = undefined;`);
  }

  /** Where a variable has its `Growth`, if it can have one. */
  growthOf(name: tree.Name): string | undefined {
    const binding = this.#out.procedure.bindings.get(name);
    if (binding) return this.#growths.get(binding);
    const cell = this.#cell(name);
    return cell && `${cell}.growth`;
  }

  /** Assigns `old + added` to a variable that has a growth, and gives the code of that value. */
  append(name: tree.Name, old: string, added: string, isKept: boolean, span: Span): string {
    const out = this.#out;
    const binding = out.procedure.bindings.get(name);
    const [place, type] = binding
      ? [this.#place(binding), out.constant(binding.type)]
      : [`${this.#cell(name)}.value`, `${this.#cell(name)}.type`];
    const growth = this.growthOf(name)!;
    const check = out.call(checkAdded, old, added, type, out.constant(`Variable ${cite(name.text)}`), "cx");
    out.line(`${out.at(span)}; if (${type} !== undefined) ${check};`);
    out.line(`${growth} = ${out.call(append, growth, old, added, String(isKept), "cx")}; ${place} = ${growth}.value;`);
    return place;
  }

  /** The value of the variable with this name, which is undefined at run time if there is none or it is unset. */
  peek(name: tree.Name): Operand {
    const out = this.#out;
    const binding = out.procedure.bindings.get(name);
    if (binding && binding.origin !== "implicit") {
      // The operand must keep its value even if a later part of the expression assigns to the variable.
      const stable = !needsCell(binding) && binding.assignments.length === 0;
      return { code: stable ? this.#place(binding) : out.temporary(this.#place(binding)), kind: this.#kind(binding) };
    }
    if (binding) return { code: out.temporary(this.#place(binding)), kind: "unknown" };
    const cell = this.#cell(name);
    return { code: out.temporary(cell ? `${cell}.value` : "undefined"), kind: "unknown" };
  }

  read(name: tree.Name): Operand {
    const out = this.#out;
    const { procedure, linker } = out;
    const variable = this.peek(name);
    const binding = procedure.bindings.get(name);
    const growth = this.growthOf(name);
    if (growth) out.line(`${growth}?.read(cx.codePoints, ${out.borrowing.isBorrowed(name)});`);
    if (binding && binding.origin !== "implicit") return variable;
    const constant = linker.constant(name.text, procedure);
    out.block(`if (${variable.code} === undefined)`, () => {
      if (constant === undefined) out.fail(name, () => undefinedName("variable", name, procedure, linker));
      else out.line(`${variable.code} = ${out.constant(constant)};`);
    });
    return variable;
  }

  /** Those that hold a bare double. */
  get floats(): Set<string> {
    return new Set(this.#locals.entries().flatMap(([binding, name]) => this.#kind(binding) === "float" ? [name] : []));
  }

  /** It has been given a value, which must outlast any wait. */
  #keep(binding: Binding): void {
    this.#out.keep(this.#locals.get(binding)!);
    if (this.#growths.has(binding) && !needsCell(binding)) this.#out.keep(this.#growths.get(binding)!);
  }

  #kind(binding: Binding): Kind {
    return this.#kinds.get(binding) ?? "unknown";
  }

  #place(binding: Binding): string {
    return `${this.#locals.get(binding)}${needsCell(binding) ? ".value" : ""}`;
  }

  #store(binding: Binding, value: Operand): void {
    const unboxed = value.kind === "float" ? value.code : `${value.code}.value`;
    this.#out.line(`${this.#place(binding)} = ${this.#kind(binding) === "float" ? unboxed : this.#out.boxed(value)};`);
    if (this.#growths.has(binding)) this.#out.line(`${this.#growths.get(binding)} = undefined;`);
  }

  #newCell(value: string): string {
    return `new ${this.#out.constant(Cell)}(${value})`;
  }

  #cell({ text }: tree.Name): string | undefined {
    const cell = this.#out.linker.variable(text, this.#out.procedure);
    if (cell && !this.#topLevel.has(cell)) this.#topLevel.set(cell, `g${this.#topLevel.size}`);
    return cell && this.#topLevel.get(cell);
  }
}

export function undefinedName(
  what: "variable" | "function",
  name: tree.Name,
  from: Procedure,
  linker: Linker,
): Failure {
  if (from.bindings.has(name) && linker.variable(name.text, from)) {
    const { message, hint } = notAssignable(name.text);
    return new Failure("value", message, hint);
  }
  const locals: string[] = [];
  for (let scope: Procedure | undefined = from; scope; scope = scope.parent) {
    for (const local of scope.locals) locals.push(local.name.text);
  }
  const hint = locals.includes(name.text)
    ? "It has no value here: it is set later, or inside another block"
    : FOREIGN_NAMES.get(name.text) ?? suggest(name.text, [...locals, ...linker.names(from), "true", "false", "null"]);
  const message = `${what === "variable" ? "Undefined variable" : "Unknown function"} ${cite(name.text)}`;
  return new Failure("undefined", message, hint);
}

const FOREIGN_NAMES: ReadonlyMap<string, string> = new Map([
  ["args", "Only a behavior has args, and a script that symbi run has started"],
  ["help", 'Commands begin with a colon: ":help"'],
  ...["exit", "quit"].map((name) => [name, 'Commands begin with a colon: ":quit"'] as const),
  ...["nil", "undefined"].map((name) => [name, 'Did you mean "null"?'] as const),
]);
