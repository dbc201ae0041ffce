/** Which assignments append to their own target, and which reads cannot keep what they read. `Growth` needs both. */

import type { Procedure } from "../../analysis/bindings.ts";
import * as tree from "../../syntax/tree.ts";
import { type AnyNode, SKIP, walk } from "../../syntax/walk.ts";
import { Native } from "../callables.ts";
import type { Linker } from "../linker.ts";
import { certainNative } from "./kinds.ts";

/** The builtins that keep no hold of their first argument. One that passes over it all gains nothing by being here. */
const BORROWERS: ReadonlySet<string> = new Set(
  ["len", "is_empty", "first", "last", "get", "pop", "remove", "slice", "contains", "type_of"],
);

/** These give it back, so they borrow it only if their result is dropped. */
const RETURNERS: ReadonlySet<string> = new Set(["push", "insert"]);

const TESTS: ReadonlySet<tree.BinaryOperator> = new Set(["==", "!=", "in", "not in", "&&", "||"] as const);

export interface Append {
  /** What reads the target. Absent for `+=`, which reads it itself. */
  readonly old?: tree.Expression;
  readonly additions: readonly (tree.Operation | tree.Assignment)[];
}

export function operandOf(addition: tree.Operation | tree.Assignment): tree.Expression {
  return "operand" in addition ? addition.operand : addition.value;
}

export class Borrowing {
  readonly #borrowed = new Set<AnyNode>();

  constructor(readonly procedure: Procedure, readonly linker: Linker) {
    const written = new Map<AnyNode, tree.Expression>();
    walk([procedure.body], (node, _, field) => {
      if (node.kind === "lambda" || node.kind === "function") return SKIP;
      if (node.kind === "assignment") written.set(node.target, node.value);
      else if (node.kind === "member" && field !== "callee") this.#borrow(node.object);
      else if (node.kind === "index") this.#borrow(node.object, [node.index, written.get(node) ?? []].flat());
      else if (node.kind === "slice") this.#borrow(node.object, [node.from ?? [], node.to ?? []].flat());
      else if (node.kind === "call") this.#borrowFirstArgument(node, BORROWERS);
      else if (node.kind === "unary") this.#borrow(node.operand);
      else if (node.kind === "while" || node.kind === "conditional") this.#borrow(node.condition);
      else if (node.kind === "if") {
        for (const { pattern, condition } of node.branches) if (!pattern) this.#borrow(condition);
      } else if (node.kind === "binary" && TESTS.has(node.rest[0].operator)) {
        const { first, rest: [{ operator, operand }] } = node;
        this.#borrow(first, operator === "&&" || operator === "||" ? [] : [operand]);
        for (const { operand } of node.rest) this.#borrow(operand);
      }
    });
  }

  isBorrowed(node: tree.Expression): boolean {
    return this.#borrowed.has(node);
  }

  dropResultOf(call: tree.Call): void {
    this.#borrowFirstArgument(call, RETURNERS);
  }

  /** For `x += a`, `x = x + a + b`, `m[k] = (m[k] ?? []) + a` and `m[k] = get(m, k, []) + a`. */
  appendIn(node: tree.Assignment): Append | undefined {
    const { target, operator, value } = node;
    const append: Append | undefined = operator === "+"
      ? { additions: [node] }
      : !operator && value.kind === "binary" && value.rest.every(({ operator }) => operator === "+") &&
          this.#reads(value.first, target)
      ? { old: value.first, additions: value.rest }
      : undefined;
    return append?.additions.every((addition) => isArithmetic(operandOf(addition))) ? undefined : append;
  }

  /** Whether it reads the place once, and nothing else gets what it reads. */
  #reads(expression: tree.Expression, place: tree.Assignment["target"]): boolean {
    const node = tree.ungrouped(expression);
    if (node.kind === "binary" && node.rest[0].operator === "??") {
      return isSame(node.first, place) && node.rest.every(({ operand }) => this.#isInert(operand));
    }
    if (node.kind !== "call") return isSame(node, place);
    const [object, key] = node.args;
    return certainNative(node, this.procedure, this.linker)?.signature.name === "get" && place.kind === "index" &&
      node.args.every(({ name, value }) => !name && this.#isInert(value)) && key !== undefined &&
      isSame(object.value, place.object) && isSame(key.value, place.index);
  }

  #borrowFirstArgument(call: tree.Call, builtins: ReadonlySet<string>): void {
    const { receiver, variable, target } = this.linker.plan(call, this.procedure);
    if (variable || !(target instanceof Native) || !builtins.has(target.signature.name)) return;
    if (call.args.some(({ name }) => name)) return;
    const [first, ...others] = [...receiver ? [receiver] : [], ...call.args.map(({ value }) => value)];
    if (first) this.#borrow(first, others);
  }

  /** `meanwhile` is evaluated between the read and the use, and so must not be able to append. */
  #borrow(node: tree.Expression, meanwhile: readonly tree.Expression[] = []): void {
    if (meanwhile.every((each) => this.#isInert(each))) this.#borrowed.add(tree.ungrouped(node));
  }

  /** Whether it surely assigns nothing, calls none of the script's code, and lets no other task run. */
  #isInert(node: tree.Expression): boolean {
    const all = (nodes: readonly tree.Expression[]) => nodes.every((each) => this.#isInert(each));
    switch (node.kind) {
      case "literal":
      case "name":
        return true;
      case "group":
      case "chain":
        return all([node.inner]);
      case "unary":
        return all([node.operand]);
      case "member":
        return all([node.object]);
      case "index":
        return all([node.object, node.index]);
      case "list":
        return all(node.items.map(tree.unspread));
      case "template":
        return all(node.values);
      case "record":
        return all(node.entries.flatMap(({ key, value }) => [key ?? [], value].flat()));
      case "binary":
        return all([node.first, ...node.rest.map(({ operand }) => operand)]);
      case "call":
        return certainNative(node, this.procedure, this.linker)?.traits.timing === "immediate" &&
          all(node.args.map(({ value }) => value));
      default:
        return false;
    }
  }
}

/** Whether two expressions are one path of names, fields and items. */
function isSame(a: tree.Expression, b: tree.Expression): boolean {
  if (a.kind === "name" && b.kind === "name") return a.text === b.text;
  if (a.kind === "member" && b.kind === "member") return a.field.text === b.field.text && isSame(a.object, b.object);
  if (a.kind === "index" && b.kind === "index") return isSame(a.index, b.index) && isSame(a.object, b.object);
  return a.kind === "literal" && b.kind === "literal" && a.scalar.type === "string" &&
    tree.wordOf(a) === tree.wordOf(b);
}

/** What counters are increased by, as in `n += 1` and `total += price * count`. */
function isArithmetic(node: tree.Expression): boolean {
  if (node.kind === "literal") return node.scalar.type !== "string";
  return node.kind === "binary" && node.rest.every(({ operator }) => ["-", "*", "/", "%"].includes(operator));
}
