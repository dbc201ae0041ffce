/** Statements that work out a value, do nothing else, and then lose it. */

import type { Span } from "../../base/source.ts";
import { shorten } from "../../base/text.ts";
import type { Builtin } from "../../catalog/catalog.ts";
import { requiredCount } from "../../catalog/signature.ts";
import type * as tree from "../../syntax/tree.ts";
import { SKIP, walk } from "../../syntax/walk.ts";
import type { Procedure } from "../bindings.ts";
import { droppedIn, walkOwn } from "../positions.ts";
import { type BuiltinCall, builtinCalled } from "./calls.ts";
import { before, fixBy, type Suspect, suspect } from "./suspect.ts";

/** Inside `try`, these are called to see whether they fail. */
const READERS = /^(?:parse_\w+|to_(?:integer|number|json)|base64_decode)$/;

/** These take a function for its values. Others, such as `map`, are also used as loops. */
const CHOOSING: readonly string[] = ["filter", "sort_by", "group_by", "min_by", "max_by", "sum_by"];

export function droppedValues(procedure: Procedure): Suspect[] {
  const found: Suspect[] = [];
  let attempt: Span | undefined;
  walkOwn(procedure, (node) => {
    if (node.kind === "try" && !(attempt && node.end <= attempt.end)) attempt = node.body;
    for (const statement of droppedIn(node)) {
      const isAttempt = attempt !== undefined && attempt.start <= statement.start &&
        statement.end <= attempt.end;
      const dropped = statement.kind === "call"
        ? droppedResult(statement, procedure, isAttempt)
        : !isAttempt && droppedOperation(statement, procedure, node === procedure.body);
      if (dropped) found.push(dropped);
    }
  });
  return found;
}

function isPure({ entry, signature }: Builtin): boolean {
  return !entry.effect && !entry.acts && String(signature.returns) !== "null";
}

function droppedResult(call: tree.Call, procedure: Procedure, isAttempt: boolean): Suspect | undefined {
  const builtin = builtinCalled(call, procedure);
  if (!builtin || !isPure(builtin) || mayCallBackAnEffect(builtin, procedure)) return undefined;
  const { signature: { name, returns, parameters }, args: [subject], holds } = builtin;
  // With the wrong number of arguments it fails, or is some other function.
  const { length } = builtin.args;
  if (length < requiredCount(builtin.signature) || (length > parameters.length && !builtin.signature.rest)) {
    return undefined;
  }
  if (isAttempt && READERS.test(name)) return undefined;
  const written = shorten(procedure.source.slice(call).replace(/\s+/g, " "), 50);
  const message = `The result of ${name}() is not used, and it changes nothing`;
  if (name === "error") {
    const fix = fixBy("Return the error", before(call), "return ");
    return suspect("unused", call, { message, hint: "Put return or throw before it, or log with warn()" }, {
      holds,
      ...fix,
    });
  }
  const isUpdate = ["name", "member", "index"].includes(subject?.kind) &&
    returns?.some((type) => (parameters[0] ?? builtin.signature.rest)?.types?.includes(type));
  const assignment = isUpdate ? `${procedure.source.slice(subject)} = ` : "let _ = ";
  const hint = isUpdate
    ? `Write ${assignment}${written}`
    : "Keep it with let, or remove it. To drop it on purpose, write let _ = before it";
  return suspect("unused", call, { message, hint }, { holds, ...fixBy("Keep the result", before(call), assignment) });
}

function mayCallBackAnEffect({ signature, args }: BuiltinCall, procedure: Procedure): boolean {
  if (CHOOSING.includes(signature.name) || !signature.parameters.some(({ types }) => types?.includes("function"))) {
    return false;
  }
  return args.slice(1).some((argument) => {
    if (argument.kind !== "lambda") return argument.kind !== "literal";
    return mayAct(argument, procedure);
  });
}

function mayAct(inner: tree.Lambda | tree.FunctionDeclaration, around: Procedure): boolean {
  const procedure = around.children.get(inner)!;
  let found = false;
  walk([inner.body], (node) => {
    if (node.kind === "lambda" || node.kind === "function") return found ||= mayAct(node, procedure), SKIP;
    const builtin = builtinCalled(node as tree.Statement, procedure);
    found ||= node.kind === "call" ? !builtin || !isPure(builtin) || mayCallBackAnEffect(builtin, procedure) : false;
    found ||= node.kind === "assignment" || node.kind === "throw";
  });
  return found;
}

/** A script's top level often has a value in the middle, left over from trying it at the prompt. */
function droppedOperation(node: tree.Statement, { kind, source }: Procedure, isInBody: boolean): Suspect | undefined {
  const operation = node.kind === "binary" ? node.rest[0] : undefined;
  const message = "This value is not used";
  if (node.kind === "slice" && !(kind === "script" && isInBody)) {
    return suspect("unused", node, { message, hint: "A slice changes nothing. Keep it with let, or assign it" });
  }
  if (operation?.operator === "==") {
    const fix = fixBy("Assign instead", operation, "=");
    return suspect("unused", node, { message, hint: 'To assign, write "="' }, fix);
  }
  if (
    node.kind === "unary"
      ? source.text.startsWith("--", node.start)
      : operation && source.text.startsWith("--", operation.start)
  ) {
    return suspect("unused", node, { message: 'There is no "--"', hint: 'Write "-= 1"' });
  }
  if (node.kind === "unary" && node.operator === "-") {
    return suspect("unused", node, {
      message,
      hint: 'To go on with the line before, put the "-" at the end of that line',
    });
  }
  if (!operation || /^(?:&&|\|\||\?\?)$/.test(operation.operator) || (kind === "script" && isInBody)) return undefined;
  const hint = /^[-+*/%]$/.test(operation.operator)
    ? `To change the variable, write "${operation.operator}="`
    : "Remove it";
  return suspect("unused", node, { message, hint });
}
