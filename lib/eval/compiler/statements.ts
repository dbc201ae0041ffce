/** Statements and control flow. Each takes a sink if its value is wanted. */

import { cite } from "../../base/text.ts";
import type * as tree from "../../syntax/tree.ts";
import { clauseFor, pickClause } from "../clauses.ts";
import { caughtValue, endsScript, isErrorValue, thrownFailure } from "../failures.ts";
import { itemsOf, pairsOf, rangeOf } from "../iteration.ts";
import { emitArguments, emitCall, emitNativeArguments } from "./calls.ts";
import { type Emitter, NULL, type Operand, type Sink, unknown } from "./emitter.ts";
import { emitAssignment, emitClosure, emitCollection, emitExpression, emitLenient, emitValue } from "./expressions.ts";
import { certainNative, isRangeLoop } from "./kinds.ts";
import { emitEquality } from "./operators.ts";
import { emitUnpacking } from "./targets.ts";

export function emitStatement(out: Emitter, node: tree.Statement | tree.Block | undefined, sink?: Sink): void {
  out.scoped(() => {
    if (!node) return sink?.(NULL);
    switch (node.kind) {
      case "block":
        for (const statement of node.statements.slice(0, -1)) emitReached(out, statement);
        return emitReached(out, node.statements.at(-1), sink);
      case "if":
        return emitChoice(out, node.branches.map((branch) => ifCase(out, branch)), node.otherwise, sink);
      case "conditional":
        return emitChoice(
          out,
          [ifCase(out, { condition: node.condition, body: node.consequent })],
          node.alternative,
          sink,
        );
      case "match": {
        const subject = emitValue(out, node.subject);
        return emitChoice(out, node.arms.map((arm) => matchCase(out, subject, arm)), undefined, sink);
      }
      case "try":
        return node.cleanup ? emitFinally(out, node, sink) : emitTry(out, node, sink);
      case "return":
        return emitReturn(out, node.value ? emitExpression(out, node.value) : NULL, node);
      case "throw": {
        const written = node.value.kind === "record" ? node.value.type?.text : undefined;
        const type = out.constant(written && (out.linker.definitions.types.get(written)?.node.name.text ?? written));
        return out.line(`throw ${out.located(node, out.call(thrownFailure, emitValue(out, node.value), type, "cx"))};`);
      }
      case "break":
      case "continue":
        return out.jump(node.kind);
      case "let": {
        const value = emitLet(out, node);
        return sink?.(out.procedure.bindings.has(node.name) ? NULL : value);
      }
      case "unpack": {
        const value = emitExpression(out, node.value);
        out.checkType(value, node.type, "The value", node.value);
        emitUnpacking(out, node.target, out.boxed(value));
        const isTopLevel = out.procedure.kind === "script" &&
          (out.procedure.body as tree.Block).statements.at(-1) === node;
        return sink?.(isTopLevel ? value : NULL);
      }
      case "function":
        out.variables.predeclare(node.name);
        out.variables.declare(node.name, emitClosure(out, out.procedure.children.get(node)!));
        return sink?.(NULL);
      case "while":
        out.isOneOff = false;
        emitWhile(out, node);
        return sink?.(NULL);
      case "for":
        out.isOneOff = false;
        emitFor(out, node);
        return sink?.(NULL);
      case "require":
        for (const name of node.capabilities) {
          out.line(`${out.located(node, `cx.requireCapability(${emitValue(out, name)})`)};`);
        }
        return sink?.(NULL);
      default:
        return sink ? sink(emitExpression(out, node)) : emitDropped(out, node);
    }
  });
}

/** A statement or a body, as opposed to a part of an expression. A `while` is reached at each of its turns instead. */
export function emitReached(out: Emitter, node: tree.Statement | tree.Block | undefined, sink?: Sink): void {
  if (node && node.kind !== "block" && node.kind !== "while") out.reach(node);
  emitStatement(out, node, sink);
}

function emitDropped(out: Emitter, node: tree.Expression): void {
  if (node.kind === "group") emitStatement(out, node.inner);
  else if (node.kind === "assignment") emitAssignment(out, node, false);
  else if (node.kind === "call") emitCall(out, node, false);
  else emitExpression(out, node);
}

export function emitReturn(out: Emitter, value: Operand, node: tree.Return | tree.Type): void {
  const { name, returns } = out.procedure;
  out.checkType(value, returns, `The result of ${name}()`, node);
  out.line(`return ${out.boxed(value)};`);
}

function emitLet(out: Emitter, { name, type, value }: tree.Let): Operand {
  out.variables.predeclare(name);
  const operand = emitExpression(out, value);
  out.checkType(operand, type, `Variable ${cite(name.text)}`, value);
  out.variables.declare(name, operand, type);
  return operand;
}

/** One alternative of an `if` or a `match`. */
interface Case {
  /** Emits the test, with the code of `taken` where it has passed. */
  attempt(taken: () => void): void;
  readonly body: tree.Statement | tree.Block;
  readonly isArm?: true;
}

/** Flat, not nested, so that a thousand alternatives are no deeper than one. */
function emitChoice(out: Emitter, cases: readonly Case[], otherwise: Case["body"] | undefined, sink?: Sink): void {
  out.escapable((escape) => {
    for (const { attempt, body, isArm } of cases) {
      out.scoped(() =>
        attempt(() => {
          (isArm ? emitReached : emitStatement)(out, body, sink);
          out.line(escape);
        })
      );
    }
    emitStatement(out, otherwise, sink);
  });
}

function ifCase(out: Emitter, { pattern, condition, body }: Omit<tree.Branch, "body"> & Pick<Case, "body">): Case {
  return {
    body,
    attempt(taken) {
      if (pattern) emitPattern(out, pattern, out.boxed(emitLenient(out, condition)), taken);
      else out.block(`if (${out.test(emitExpression(out, condition))})`, taken);
    },
  };
}

function matchCase(out: Emitter, subject: string, { pattern, guard, body }: tree.Arm): Case {
  const guarded = (taken: () => void) => guard ? ifCase(out, { condition: guard, body }).attempt(taken) : taken();
  return { body, isArm: true, attempt: (taken) => emitPattern(out, pattern, subject, () => guarded(taken)) };
}

function emitPattern(out: Emitter, pattern: tree.Pattern, subject: string, matched: () => void): void {
  if (pattern.kind === "name") {
    if (pattern.text !== "_") out.variables.declare(pattern, unknown(subject));
    return matched();
  }
  if (pattern.kind !== "variant") {
    return out.block(
      `if (${emitEquality(out, unknown(subject), emitExpression(out, pattern), pattern).code})`,
      matched,
    );
  }
  const failed = out.call(isErrorValue, subject);
  const test = pattern.name.text === "Some"
    ? `${subject} !== null`
    : pattern.name.text === "Ok"
    ? `!${failed}`
    : failed;
  out.block(`if (${test})`, () => emitPattern(out, pattern.parts[0], subject, matched));
}

function emitTry(out: Emitter, { body, handlers }: tree.Try, sink?: Sink): void {
  out.try(() => emitStatement(out, body, sink));
  out.block("catch (thrown)", () => {
    if (out.reportThrown) out.line(out.reportThrown);
    const error = out.temporary(out.call(caughtValue, "thrown", "cx"));
    const clauses = handlers.map(({ type }) => clauseFor(type?.text, out.procedure, out.linker.definitions));
    const chosen = out.temporary(out.call(pickClause, "thrown", out.constant(clauses), "cx"));
    out.line(`if (${chosen} < 0) throw thrown;`);
    handlers.forEach(({ name, body }, i) =>
      out.block(`if (${chosen} === ${i})`, () => {
        if (name) emitPattern(out, name, error, () => emitStatement(out, body, sink));
        else emitStatement(out, body, sink);
      })
    );
  });
}

/** The cleanup runs wherever a `catch` could have. A script that is being stopped gets no further code of its own. */
function emitFinally(out: Emitter, node: tree.Try, sink?: Sink): void {
  const isStopped = out.temporary("false");
  out.try(() =>
    node.handlers.length > 0 ? out.scoped(() => emitTry(out, node, sink)) : emitStatement(out, node.body, sink)
  );
  out.line(`catch (thrown) { ${isStopped} = ${out.call(endsScript, "thrown", "cx")}; throw thrown; }`);
  out.finally(() =>
    out.block(`if (!${isStopped})`, () => {
      // An error that is on its way keeps its place.
      const place = out.temporary("at");
      emitStatement(out, node.cleanup);
      out.line(`at = ${place};`);
    })
  );
}

function emitWhile(out: Emitter, node: tree.While): void {
  out.loop("", "", () => {
    out.countStep(node);
    out.reach(node);
    out.scoped(() => out.block(`if (!${out.test(emitExpression(out, node.condition))})`, () => out.jump("break")));
    emitStatement(out, node.body);
  });
}

function emitFor(out: Emitter, node: tree.For): void {
  if (isRangeLoop(node, out.procedure, out.linker)) return emitRangeLoop(out, node, node.iterable as tree.Call);
  const { key, item, iterable, body } = node;
  const source = out.temporary(
    out.located(iterable, out.call(key ? pairsOf : itemsOf, emitCollection(out, iterable), "cx")),
  );
  const items = key ? out.temporary(`${source}.items`) : source;
  const i = out.temporary("0");
  out.loop(`${i} < ${items}.length`, `${i}++`, () => {
    if (key) out.variables.declare(key, unknown(`${source}.keys?.[${i}] ?? ${i}`));
    if (item.kind === "name") out.variables.declare(item, unknown(`${items}[${i}]`));
    else emitUnpacking(out, item, `${items}[${i}]`);
    out.countStep(node);
    emitStatement(out, body);
  });
}

/** Counts without building the list. */
function emitRangeLoop(out: Emitter, node: tree.For, call: tree.Call): void {
  const bound = emitNativeArguments(
    out,
    call,
    certainNative(call, out.procedure, out.linker)!,
    emitArguments(out, call),
  );
  if (!bound) return;
  const range = out.temporary(out.call(rangeOf, ...bound));
  const [value, step, left] = ["start", "step", "count"].map((field) => out.temporary(`${range}.${field}`));
  out.loop(`${left} > 0`, `${left}--, ${value} += ${step}`, () => {
    out.variables.declare(node.item as tree.Name, { code: value, kind: "small" });
    out.countStep(node);
    emitStatement(out, node.body);
  });
}
