/** Each expression becomes statements that leave its value in an operand, so one may hold a `return` or a loop. */

import type { Procedure } from "../../analysis/bindings.ts";
import { notTheOperand } from "../../analysis/habits/messages.ts";
import { Failure } from "../../base/diagnostic.ts";
import { Quantity } from "../../base/quantity.ts";
import { isConstant } from "../../syntax/constants.ts";
import * as tree from "../../syntax/tree.ts";
import { asKey, readSlice } from "../access.ts";
import { checkStruct, enumValue } from "../annotations.ts";
import { emptyLike, isLongSequence, isLongText } from "../append.ts";
import { Closure } from "../callables.ts";
import { isIn } from "../compare.ts";
import { LiteralMaker } from "../literals.ts";
import { ScriptMap, Shape } from "../map.ts";
import { toText } from "../show.ts";
import { spreadEntries, spreadItems } from "../spreading.ts";
import { describe, type Value } from "../values.ts";
import { type Append, operandOf } from "./borrowing.ts";
import { emitCall } from "./calls.ts";
import { type Emitter, NULL, type Operand, unknown } from "./emitter.ts";
import { isArithmetic, kindOfLiteral } from "./kinds.ts";
import { emitArithmetic, emitEquality, emitNegation, emitOrder } from "./operators.ts";
import { fieldPlace, itemPlace, type Place, variablePlace } from "./places.ts";
import { emitStatement } from "./statements.ts";

/** Beyond this, a literal is filled item by item, so that it does not hold a temporary for each. */
const WIDEST_LITERAL = 32;

/** Constants that are written in more characters than this are data, and are made from their tree without any code. */
const LONGEST_COMPILED = 512;

export function emitExpression(out: Emitter, node: tree.Expression): Operand {
  switch (node.kind) {
    case "literal":
      return emitLiteral(out, node.scalar);
    case "name":
      return out.variables.read(node);
    case "group":
      return emitExpression(out, node.inner);
    case "template":
      return emitTemplate(out, node);
    case "slice":
      return emitSlice(out, node);
    case "chain":
      return emitChain(out, node, false);
    case "list":
      return isData([node]) ? emitData(out, node) : unknown(emitArray(out, node.items));
    case "record":
      return isData([node]) ? emitData(out, node) : emitRecord(out, node);
    case "unary": {
      const operand = emitExpression(out, node.operand);
      return node.operator === "-" ? emitNegation(out, operand, node) : not(out, operand);
    }
    case "binary":
      return emitBinary(out, node);
    case "member":
    case "index":
      return emitRead(out, node, false);
    case "assignment":
      return emitAssignment(out, node);
    case "call":
      return emitCall(out, node);
    case "lambda":
      return emitClosure(out, out.procedure.children.get(node)!);
    case "secret": {
      const [result, read] = [
        out.temporary(),
        out.call(out.linker.externals.secret, "cx", out.constant(node.reference)),
      ];
      out.line(`${out.at(node)}; cx.depth = depth; ${result} = ${read};`);
      out.settle(result);
      return unknown(result);
    }
    case "conditional":
    case "if":
    case "match":
    case "try": {
      const result = out.temporary();
      emitStatement(out, node, (value) => out.line(`${result} = ${out.boxed(value)};`));
      return unknown(result);
    }
  }
}

/** The expression as an ordinary value. */
export function emitValue(out: Emitter, node: tree.Expression): string {
  return out.boxed(emitExpression(out, node));
}

/** Where a list is wanted, the name of an enum stands for its values. */
export function emitCollection(out: Emitter, node: tree.Expression): string {
  const declared = out.linker.enumeration(node, out.procedure);
  return declared ? out.temporary(`${out.constant(tree.casesOf(declared))}.slice()`) : emitValue(out, node);
}

export function emitClosure(out: Emitter, procedure: Procedure): Operand {
  const routine = out.constant(out.linker.routine(procedure));
  return unknown(out.temporary(`new ${out.constant(Closure)}(${routine}, [${out.variables.capturedBy(procedure)}])`));
}

function emitLiteral(out: Emitter, scalar: tree.Scalar): Operand {
  switch (scalar.type) {
    case "null":
      return NULL;
    case "boolean":
      return { code: String(scalar.value), kind: "boolean" };
    case "integer":
      return { code: out.integer(scalar.value), kind: kindOfLiteral(scalar) };
    case "number":
      return { code: String(scalar.value), kind: "float" };
    case "string":
      return unknown(out.constant(scalar.value));
    case "quantity":
      return unknown(out.constant(new Quantity(scalar.ticks, scalar.unit)));
  }
}

function emitTemplate(out: Emitter, { texts, values }: tree.Template): Operand {
  const text = out.temporary(out.constant(texts[0]));
  values.forEach((value, i) =>
    out.scoped(() => {
      const shown = out.call(toText, emitValue(out, value), "cx");
      out.line(`${text} += ${out.located(value, shown)}${texts[i + 1] && ` + ${out.constant(texts[i + 1])}`};`);
    })
  );
  return unknown(text);
}

type ListItem = tree.List["items"][number];

function emitArray(out: Emitter, items: readonly ListItem[]): string {
  const array = out.temporary();
  if (items.length <= WIDEST_LITERAL && items.every((item) => item.kind !== "spread")) {
    out.scoped(() => out.line(`${array} = [${items.map((item) => emitValue(out, item))}];`));
    return array;
  }
  out.line(`${array} = [];`);
  for (const run of runsOfConstants(items)) {
    if (isData(run)) out.line(`${out.constant(new LiteralMaker())}.addTo(${array}, ${out.constant(run)}, cx);`);
    else for (const item of run) out.scoped(() => out.line(`${adding(out, array, item)};`));
  }
  return array;
}

function adding(out: Emitter, array: string, item: ListItem): string {
  return item.kind === "spread"
    ? out.located(item, out.call(spreadItems, array, emitCollection(out, item.value), "cx"))
    : `${array}.push(${emitValue(out, item)})`;
}

/** Cuts the items where a constant meets something else. */
function runsOfConstants(items: readonly ListItem[]): ListItem[][] {
  const runs: ListItem[][] = [];
  let last: boolean | undefined;
  for (const item of items) {
    if (last !== (last = isConstant(item))) runs.push([]);
    runs.at(-1)!.push(item);
  }
  return runs;
}

function isData(nodes: readonly ListItem[]): boolean {
  return nodes.at(-1)!.end - nodes[0].start > LONGEST_COMPILED && nodes.every(isConstant);
}

function emitData(out: Emitter, node: tree.Expression): Operand {
  return unknown(
    out.temporary(out.located(node, `${out.constant(new LiteralMaker())}.make(${out.constant(node)}, cx)`)),
  );
}

function emitRecord(out: Emitter, node: tree.RecordLiteral): Operand {
  const { type, entries } = node;
  const keys = entries.map(({ key }) => tree.wordOf(key));
  const fixed = keys.every((key) => key !== undefined) && new Set(keys).size === keys.length;
  const shape = out.constant(Shape.of(fixed ? keys : []));
  const slots = emitArray(out, fixed ? entries.map(({ value }) => value) : []);
  const record = out.temporary(`new ${out.constant(ScriptMap)}(${shape}, ${slots})`);
  for (const [i, { key, value }] of fixed ? [] : entries.entries()) {
    out.scoped(() => {
      if (!key) return out.line(`${out.located(value, out.call(spreadEntries, record, emitValue(out, value), "cx"))};`);
      const text = keys[i] === undefined
        ? out.temporary(out.located(key, out.call(asKey, emitValue(out, key))))
        : out.constant(keys[i]);
      out.line(`${record}.set(${text}, ${emitValue(out, value)});`);
    });
  }
  const struct = type && out.linker.definitions.types.get(type.text)?.node;
  if (struct?.kind === "struct") {
    out.line(`${out.located(node, out.call(checkStruct, record, out.constant(struct), "cx"))};`);
  }
  return unknown(record);
}

function not(out: Emitter, operand: Operand): Operand {
  return { code: out.temporary(`!${out.test(operand)}`), kind: "boolean" };
}

function emitBinary(out: Emitter, node: tree.Binary): Operand {
  const { first, rest } = node;
  const { operator, operand: second } = rest[0];
  if (operator === "&&" || operator === "||" || operator === "??") {
    return emitShortCircuit(out, operator, node);
  }
  let left = isNullTest(operator, second) ? emitLenient(out, first) : emitExpression(out, first);
  // One temporary carries the value along, however long the chain is.
  const carried = out.temporary();
  rest.forEach((operation, i) =>
    out.scoped(() => {
      const lenient = i === 0 && isNullTest(operator, first);
      const right = operation.operator.endsWith("in")
        ? unknown(emitCollection(out, operation.operand))
        : (lenient ? emitLenient : emitExpression)(out, operation.operand);
      const { code, kind } = emitOperation(out, operation, left, right);
      out.line(`${carried} = ${code};`);
      left = { code: carried, kind };
    })
  );
  return left;
}

function emitOperation(out: Emitter, operation: tree.Operation, left: Operand, right: Operand): Operand {
  const { operator } = operation;
  if (isArithmetic(operator)) return emitArithmetic(out, operator, left, right, operation);
  if (operator === "==") return emitEquality(out, left, right, operation);
  if (operator === "!=") return not(out, emitEquality(out, left, right, operation));
  if (operator === "not in") return not(out, emitOperation(out, { ...operation, operator: "in" }, left, right));
  if (operator !== "in") return emitOrder(out, operator as tree.OrderOperator, left, right, operation);
  const test = out.call(isIn, out.boxed(left), out.boxed(right), "cx");
  return { code: out.temporary(out.located(operation, test)), kind: "boolean" };
}

function emitShortCircuit(out: Emitter, operator: "&&" | "||" | "??", node: tree.Binary): Operand {
  const operands = [node.first, ...node.rest.map(({ operand }) => operand)];
  const isKept = operator !== "??" && out.keptLogic.has(node);
  const result = out.temporary();
  const decided = { "&&": `!${result}`, "||": result, "??": `${result} !== null` }[operator];
  out.escapable((escape) =>
    operands.forEach((operand, i) =>
      out.scoped(() => {
        const isLast = i === operands.length - 1;
        const value = operator === "??" && !isLast ? emitLenient(out, operand) : emitExpression(out, operand);
        out.line(`${result} = ${operator === "??" ? out.boxed(value) : out.test(value)};`);
        if (isKept && value.kind !== "boolean" && (isLast || operator === "||")) {
          const check = out.call(
            refuseLostValue,
            out.boxed(value),
            out.constant(out.procedure.source.slice(node.rest[0])),
          );
          out.line(`if (${isLast || result}) ${out.located(operand, check)};`);
        }
        if (!isLast) out.line(`if (${decided}) ${escape}`);
      })
    )
  );
  return { code: result, kind: operator === "??" ? "unknown" : "boolean" };
}

/** The operand that decides is turned into a boolean, and whoever keeps the result may have expected the operand. */
function refuseLostValue(value: Value, operator: string): void {
  if (value === null || typeof value === "boolean") return;
  const { message, hint } = notTheOperand(operator, describe(value));
  throw new Failure("type", message, hint);
}

function isNullTest(operator: tree.BinaryOperator, other: tree.Expression): boolean {
  return (operator === "==" || operator === "!=") && other.kind === "literal" && other.scalar.type === "null";
}

/** An expression whose outermost field or item may be missing, and is then null. */
export function emitLenient(out: Emitter, node: tree.Expression): Operand {
  const inner = tree.ungrouped(node);
  if (inner.kind === "chain") return emitChain(out, inner, true);
  return inner.kind === "member" || inner.kind === "index" ? emitRead(out, inner, true) : emitExpression(out, node);
}

function emitRead(out: Emitter, node: tree.Member | tree.Index, lenient: boolean): Operand {
  const declared = node.kind === "member" && out.linker.enumeration(node.object, out.procedure);
  if (!declared) return emitPlace(out, node, lenient || node.optional === true).read();
  const value = enumValue(declared, node.field.text);
  return typeof value === "string" ? unknown(out.constant(value)) : out.fail(node.field, () => Failure.from(value));
}

function emitChain(out: Emitter, { inner }: tree.Chain, lenient: boolean): Operand {
  const [result, outer] = [out.temporary(), out.leaveChain];
  out.escapable((escape) =>
    out.scoped(() => {
      out.leaveChain = `{ ${result} = null; ${escape} }`;
      out.line(`${result} = ${out.boxed((lenient ? emitLenient : emitExpression)(out, inner))};`);
    })
  );
  out.leaveChain = outer;
  return unknown(result);
}

/** What a field, item or slice is of. Before `?.` it may be missing, as before `??`. */
export function emitObject(out: Emitter, { object, optional }: tree.Member | tree.Index | tree.Slice): string {
  if (!optional) return emitValue(out, object);
  const value = out.boxed(emitLenient(out, object));
  out.line(`if (${value} === null) ${out.leaveChain}`);
  return value;
}

function emitSlice(out: Emitter, node: tree.Slice): Operand {
  const object = emitObject(out, node);
  const bounds = [node.from, node.to].map((bound) => bound ? emitValue(out, bound) : "null");
  return unknown(out.temporary(out.located(node, out.call(readSlice, object, ...bounds, "cx"))));
}

function emitPlace(out: Emitter, node: tree.Assignment["target"], lenient: boolean): Place {
  if (node.kind === "name") return variablePlace(out, node);
  const object = emitObject(out, node);
  return node.kind === "member"
    ? fieldPlace(out, node, object, lenient)
    : itemPlace(out, node, object, emitValue(out, node.index), lenient);
}

/** `isKept` says whether its value is used. */
export function emitAssignment(out: Emitter, node: tree.Assignment, isKept = true): Operand {
  const { target, operator } = node;
  const place = emitPlace(out, target, false);
  const append = place.growing && out.borrowing.appendIn(node);
  if (append) return emitAppend(out, node, append, place, isKept);
  const value = operator
    ? emitArithmetic(out, operator, place.read(), emitExpression(out, node.value), node)
    : emitExpression(out, node.value);
  place.write(value, node.value);
  return value;
}

/** The sum starts from the old value or, if that is long, from an empty one, and is then appended to it. */
function emitAppend(out: Emitter, node: tree.Assignment, append: Append, place: Place, isKept: boolean): Operand {
  const { additions } = append;
  const growing = place.growing!;
  const old = out.boxed(append.old ? emitExpression(out, append.old) : place.read());
  // A list is copied at its first addition, and must not show what a later operand does to it.
  const test = out.call(additions.length > 1 ? isLongText : isLongSequence, old);
  const isLong = out.temporary(`typeof ${old} !== "number" && ${test}`);
  const sum = unknown(out.temporary(`${isLong} ? ${out.call(emptyLike, old)} : ${old}`));
  out.try(() => {
    for (const addition of additions) {
      out.scoped(() => {
        const { code } = emitArithmetic(out, "+", sum, emitExpression(out, operandOf(addition)), addition);
        out.line(`${sum.code} = ${code};`);
      });
    }
  });
  out.line(`catch (thrown) { ${growing.growth()}?.release(${old}); throw thrown; }`);
  out.block(`if (${isLong})`, () => out.line(`${sum.code} = ${growing.append(old, sum.code, isKept, node.value)};`));
  out.block("else", () => place.write(sum, node.value));
  return sum;
}
