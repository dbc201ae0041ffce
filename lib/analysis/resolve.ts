/**
 * Name resolution: which local, if any, each name means. A whole file is treated as one input at the prompt.
 *
 * It takes two passes, because assigning to an undeclared name creates a local that earlier code can see (on the next
 * turn of a loop, say). The first pass declares and collects uses. The second settles assignments, outermost procedure
 * first, and then reads. A name that is left over is free: the linker looks for it among the session's definitions.
 */

import { type Diagnostic, throwIfAny } from "../base/diagnostic.ts";
import type { Source, Span } from "../base/source.ts";
import { suggest } from "../base/suggest.ts";
import { cite } from "../base/text.ts";
import { tooDeep } from "../syntax/grammar/state.ts";
import type { Program } from "../syntax/parse.ts";
import * as tree from "../syntax/tree.ts";
import { agentStatements } from "./agents.ts";
import { behaviorParameters, type Binding, type Namespace, type Procedure } from "./bindings.ts";
import type { Declared, Resolution, Use } from "./resolution.ts";
import { patternNames, readRequirement } from "./rules.ts";
import { Scope } from "./scope.ts";

/** What every guard can see. */
const GUARD_NAMES: readonly string[] = ["principal", "context", "request", "invocation"];

const VARIANTS: readonly string[] = ["Some", "Ok", "Err", "Error"];

/** `isVariable` tells of the top-level variables that earlier inputs left. */
export function resolve(
  program: Program,
  isVariable: (name: string) => boolean = () => false,
  namespace?: Namespace,
): Resolution {
  return new Resolver(program.source, isVariable, namespace).run(program.items);
}

/** A procedure with the same parameters, which gives the list of their values, defaults included. */
export function resolveArguments(procedure: Procedure): Procedure {
  const { source, namespace, name, parameters, siblings, body: { start, end } } = procedure;
  const items = parameters.map(({ name }) => ({ ...name }));
  const body: tree.Expression = { kind: "list", items, start, end };
  return new Resolver(source, () => false, namespace).runAlone({ kind: "function", name, parameters, siblings, body });
}

/** An expression as if it stood in a procedure. It gets the locals that it may use as its parameters. */
export function resolveWithin(
  { namespace, siblings }: Procedure,
  source: Source,
  body: tree.Expression,
  locals: readonly string[],
): Procedure {
  const parameters = locals.map((text) => ({ name: { kind: "name", text, start: 0, end: 0 } as const }));
  const outline = { kind: "function", name: source.name, parameters, siblings, body } as const;
  return new Resolver(source, () => false, namespace).runAlone(outline);
}

type Outline = Pick<Procedure, "kind" | "name" | "parameters" | "returns" | "body" | "siblings" | "declaredAt">;

class Resolver {
  readonly #procedures = new Map<Declared, Procedure>();
  readonly #guards = new Map<tree.Expression, Procedure>();
  readonly #declaredVariables = new Set<string>();
  readonly #thrownTypes = new Set<string>();
  readonly #diagnostics: Diagnostic[] = [];
  readonly #reads: Use[] = [];
  readonly #assigned: tree.Name[] = [];
  /** In the order that the procedures begin, which puts each before those inside it. */
  readonly #writes = new Map<Procedure, { assignment: tree.Assignment; name: tree.Name; scope: Scope }[]>();
  #inLoop = false;
  /** Leaving a `finally` would drop the error or the result that is on its way. */
  #inCleanup = false;

  constructor(
    readonly source: Source,
    readonly isVariable: (name: string) => boolean,
    readonly namespace?: Namespace,
  ) {}

  run(items: readonly tree.Item[]): Resolution {
    const statements = items.filter((item): item is tree.Statement => !tree.isDeclaration(item));
    const body: tree.Block = { kind: "block", statements, start: 0, end: this.source.text.length };
    const top = this.#open({ kind: "script", name: "top level", parameters: [], body });
    for (const item of items) {
      try {
        this.#item(item, top);
      } catch (thrown) {
        // Long chains of calls inside deep brackets can multiply past what the parser counts.
        if (!(thrown instanceof RangeError)) throw thrown;
        this.#diagnostics.push(tooDeep(this.source, item));
      }
    }
    const variables = top.procedure.variables = this.#settleWrites();
    const free = this.#reads.filter(({ name, scope }) => {
      const binding = this.#link(name, scope);
      // Until it is assigned, an implicit variable reads as the function of that name.
      if (!binding || binding.origin === "implicit") scope.procedure.free.add(name.text);
      return !binding;
    });
    return {
      script: top.procedure,
      procedures: this.#procedures,
      guards: this.#guards,
      all: [...this.#writes.keys()],
      assigned: this.#assigned,
      uses: this.#reads,
      variables,
      declaredVariables: this.#declaredVariables,
      free,
      diagnostics: this.#diagnostics,
    };
  }

  runAlone(outline: Outline): Procedure {
    const { procedure } = this.#enter(outline);
    throwIfAny(this.run([]).diagnostics);
    return procedure;
  }

  #item(item: tree.Item, top: Scope): void {
    if (item.kind === "function" || item.kind === "behavior") this.#declared(item);
    else if (item.kind === "agent") this.#agent(item);
    else if (item.kind === "policy") this.#policy(item);
    else if (item.kind === "test") this.#test(item);
    else if (tree.isLet(item)) {
      this.#visit(item.value, top);
      for (const { text } of tree.namesLetBy(item)) this.#declaredVariables.add(text);
    } else if (!tree.isDeclaration(item)) this.#visit(item, top);
  }

  #declared(node: tree.FunctionDeclaration | tree.Behavior, siblings?: Procedure["siblings"]): Procedure {
    const { kind, name, body } = node;
    const head = kind === "behavior"
      ? { parameters: behaviorParameters(node) }
      : { parameters: node.parameters, returns: node.returns };
    const procedure = this.#enter({ kind, name: name.text, body, siblings, declaredAt: node.start, ...head }).procedure;
    this.#procedures.set(node, procedure);
    return procedure;
  }

  #test(test: tree.Test): void {
    const name = `test ${cite(tree.wordOf(test.title)!)}`;
    this.#procedures.set(test, this.#enter({ kind: "function", name, parameters: [], body: test.body }).procedure);
  }

  #agent(agent: tree.Agent): void {
    const siblings = new Map<string, Procedure>();
    for (const member of agent.members) {
      if (member.kind === "function" || member.kind === "behavior") {
        siblings.set(member.name.text, this.#declared(member, siblings));
      }
    }
    const { name, parameters, returns, start, end } = agent;
    const body: tree.Block = { kind: "block", statements: agentStatements(agent), start, end };
    const scope = this.#enter({ kind: "function", name: name.text, parameters, returns, body, siblings });
    this.#procedures.set(agent, scope.procedure);
    for (const member of agent.members) if (member.kind === "policy") this.#policy(member, scope);
  }

  #policy({ rules }: tree.Policy, agent?: Scope): void {
    for (const rule of rules) {
      const nowhere = { start: rule.start, end: rule.start };
      const bound = patternNames(rule);
      const isTaken = (text: string) =>
        [...bound, ...agent?.procedure.parameters.map(({ name }) => name) ?? []].some((name) => name.text === text);
      const given = GUARD_NAMES.filter((text) => !isTaken(text)).map((
        text,
      ) => ({ kind: "name", text, ...nowhere } as const));
      const parameters = [...bound, ...given].map((name) => ({ name }));
      for (
        const body of [
          ...rule.guard ? [rule.guard] : [],
          ...rule.effect === "require" ? readRequirement(rule).conditions : [],
        ]
      ) {
        this.#guards.set(body, this.#enter({ kind: "guard", name: "guard", parameters, body }, agent).procedure);
      }
    }
  }

  #open({ kind, name, declaredAt, parameters, returns, body, siblings }: Outline, outer?: Scope): Scope {
    const procedure: Procedure = {
      kind,
      name,
      source: this.source,
      namespace: this.namespace,
      declaredAt,
      parameters,
      returns,
      body,
      parent: outer?.procedure,
      siblings: siblings ?? outer?.procedure.siblings,
      locals: [],
      captures: new Set(),
      calls: [],
      secrets: [],
      free: new Set(),
      required: [],
      bindings: new Map(),
      children: new Map(),
      thrownTypes: this.#thrownTypes,
    };
    this.#writes.set(procedure, []);
    return new Scope(procedure, body, outer);
  }

  /** Resolves a procedure, and gives the scope of its parameters. */
  #enter(outline: Outline, outer?: Scope): Scope {
    let scope = this.#open(outline, outer);
    const around = [this.#inLoop, this.#inCleanup];
    this.#inLoop = this.#inCleanup = false;
    const names = new Set<string>();
    for (const { name, type, fallback } of outline.parameters) {
      if (names.has(name.text)) this.#report(name, `Duplicate parameter ${cite(name.text)}`);
      names.add(name.text);
      this.#visit(fallback, scope);
      // A default sees only the parameters before it. Position cannot tell, since `steps` may come before `input`.
      if (fallback) scope = new Scope(scope.procedure, scope.span, scope);
      this.#declare(scope, { name, type, origin: "parameter" }, 0);
    }
    this.#visit(outline.body, scope);
    [this.#inLoop, this.#inCleanup] = around;
    return scope;
  }

  #declare(
    scope: Scope,
    facts: Omit<Binding, "owner" | "assignments" | "extent" | "captured">,
    visibleFrom: number,
  ): Binding {
    const { name, origin, type, declaration, recursive } = facts;
    const owner = scope.procedure;
    const extent = { start: Math.max(visibleFrom, scope.span.start), end: scope.span.end };
    const binding: Binding = {
      name,
      origin,
      type,
      declaration,
      recursive,
      owner,
      extent,
      assignments: [],
      captured: false,
    };
    owner.locals.push(binding);
    owner.bindings.set(name, binding);
    scope.declare(binding, visibleFrom);
    return binding;
  }

  #visit(node: tree.Statement | tree.Block | undefined, scope: Scope): void {
    switch (node?.kind) {
      case "name":
        return void this.#reads.push({ name: node, scope, role: "value" });
      case "block":
        return this.#visitAll(node.statements, new Scope(scope.procedure, node, scope));
      case "list":
        return this.#visitAll(node.items.map(tree.unspread), scope);
      case "template":
        return this.#visitAll(node.values, scope);
      case "record":
        return this.#visitAll(
          node.entries.flatMap(({ key, value }) => key?.kind === "group" ? [key, value] : value),
          scope,
        );
      case "group":
      case "chain":
        return this.#visit(node.inner, scope);
      case "unary":
        return this.#visit(node.operand, scope);
      case "binary":
        this.#visit(node.first, scope);
        return node.rest.forEach(({ operand }) => this.#visit(operand, scope));
      case "conditional":
        return this.#visitAll([node.condition, node.consequent, node.alternative], scope);
      case "member":
        return this.#visit(node.object, scope);
      case "index":
        return this.#visitAll([node.object, node.index], scope);
      case "slice":
        return this.#visitAll([node.object, node.from, node.to], scope);
      case "return":
        if (this.#inCleanup) this.#reportLeaving(node);
        return this.#visit(node.value, scope);
      case "throw":
        if (node.value.kind === "record" && node.value.type) this.#thrownTypes.add(node.value.type.text);
        return this.#visit(node.value, scope);
      case "require":
        scope.procedure.required.push(...node.capabilities);
        return this.#visitAll(node.capabilities, scope);
      case "assignment":
        return this.#assignment(node, scope);
      case "call":
        return this.#call(node, scope);
      case "let": {
        const { name, type, value } = node;
        const recursive = value.kind === "lambda";
        this.#declare(
          scope,
          { name, type, origin: "let", declaration: node, recursive },
          recursive ? name.end : node.end,
        );
        return this.#visit(value, scope);
      }
      case "unpack":
        for (const name of tree.namesIn(node.target)) this.#declare(scope, { name, origin: "let" }, node.end);
        return this.#visit(node.value, scope);
      case "function":
        this.#declare(scope, { name: node.name, origin: "let", declaration: node, recursive: true }, node.start);
        return void scope.procedure.children.set(
          node,
          this.#enter({ ...node, name: node.name.text, declaredAt: node.start }, scope).procedure,
        );
      case "lambda":
        return void scope.procedure.children.set(node, this.#enter({ ...node, name: "lambda" }, scope).procedure);
      case "if":
        for (const { pattern, condition, body } of node.branches) {
          this.#visit(condition, scope);
          this.#visit(body, this.#matching(pattern, body, scope));
        }
        return this.#visit(node.otherwise, scope);
      case "match":
        this.#visit(node.subject, scope);
        return node.arms.forEach(({ pattern, guard, body }) =>
          this.#visitAll([guard, body], this.#matching(pattern, body, scope))
        );
      case "try":
        this.#visit(node.body, scope);
        node.handlers.forEach(({ name, body }) => this.#visit(body, this.#matching(name, body, scope)));
        return this.#cleanup(node.cleanup, scope);
      case "while":
        return this.#loop([node.condition, node.body], scope);
      case "for": {
        this.#visit(node.iterable, scope);
        const inner = new Scope(scope.procedure, node.body, scope);
        if (node.key) this.#declare(inner, { name: node.key, origin: "loop" }, 0);
        const declaration = node.item.kind === "name" ? node : undefined;
        for (const name of tree.namesIn(node.item)) this.#declare(inner, { name, origin: "loop", declaration }, 0);
        return this.#loop([node.body], inner);
      }
      case "break":
      case "continue":
        if (this.#inLoop) return;
        if (this.#inCleanup) return this.#reportLeaving(node);
        return this.#report(node, `Cannot use ${cite(node.kind)} outside a loop`);
      case "secret":
        return void scope.procedure.secrets.push(node);
      default:
        node satisfies tree.Literal | undefined;
    }
  }

  #visitAll(nodes: readonly (tree.Statement | tree.Block | undefined)[], scope: Scope): void {
    for (const node of nodes) this.#visit(node, scope);
  }

  #loop(parts: readonly (tree.Expression | tree.Block)[], scope: Scope): void {
    const wasInLoop = this.#inLoop;
    this.#inLoop = true;
    this.#visitAll(parts, scope);
    this.#inLoop = wasInLoop;
  }

  #cleanup(block: tree.Block | undefined, scope: Scope): void {
    const around = [this.#inLoop, this.#inCleanup];
    [this.#inLoop, this.#inCleanup] = [false, true];
    this.#visit(block, scope);
    [this.#inLoop, this.#inCleanup] = around;
  }

  #reportLeaving(node: tree.Return | tree.Jump): void {
    const hint = 'It would drop an error that is on its way. Put it after the "finally"';
    this.#report(node, `Cannot leave a "finally" with ${cite(node.kind)}`, hint);
  }

  #assignment(assignment: tree.Assignment, scope: Scope): void {
    const { target, value, operator } = assignment;
    if (target.kind === "name") this.#writes.get(scope.procedure)!.push({ assignment, name: target, scope });
    if (target.kind !== "name" || operator) this.#visit(target, scope);
    this.#visit(value, scope);
  }

  #call(call: tree.Call, scope: Scope): void {
    const { callee, args } = call;
    scope.procedure.calls.push(call);
    if (callee.kind === "name") this.#reads.push({ name: callee, scope, role: "callee", call });
    else if (callee.kind === "member") {
      if (callee.object.kind === "name") this.#reads.push({ name: callee.object, scope, role: "receiver", call });
      else this.#visit(callee.object, scope);
      this.#reads.push({ name: callee.field, scope, role: "method", call });
    } else this.#visit(callee, scope);
    for (const { value } of args) this.#visit(value, scope);
  }

  /** The scope in which a pattern's names are bound. */
  #matching(pattern: tree.Pattern | undefined, body: Span, outer: Scope): Scope {
    if (!pattern) return outer;
    const scope = new Scope(outer.procedure, { start: pattern.end, end: body.end }, outer);
    let inner: tree.Pattern | undefined = pattern;
    for (; inner?.kind === "variant"; inner = inner.parts[0]) {
      const { name, parts } = inner;
      if (!VARIANTS.includes(name.text) || parts.length !== 1) {
        const hint = suggest(name.text, VARIANTS) ??
          "The patterns are literals, names, _, Level.low, Some(x), Ok(x) and Err(e)";
        this.#report(inner, `Unknown pattern ${cite(this.source.slice(inner))}`, hint, "undefined");
      }
    }
    if (inner?.kind === "member") this.#visit(inner, outer);
    if (inner?.kind === "name" && inner.text !== "_") this.#declare(scope, { name: inner, origin: "pattern" }, 0);
    return scope;
  }

  /** Gives the top-level variables. Code written at top level may rebind them, in a lambda too; a function may not. */
  #settleWrites(): Set<string> {
    const variables = new Set(this.#declaredVariables);
    for (const [procedure, writes] of this.#writes) {
      for (const { assignment, name, scope } of writes) {
        if (!scope.lookup(name)) {
          const exists = variables.has(name.text) || this.isVariable(name.text);
          if (procedure.kind === "script" || (exists && isTopLevelCode(procedure))) {
            variables.add(name.text);
            this.#assigned.push(name);
            continue;
          }
          this.#declare(scope.root, { name, origin: "implicit" }, 0);
        }
        this.#link(name, scope)!.assignments.push(assignment);
      }
    }
    return variables;
  }

  #link(name: tree.Name, scope: Scope): Binding | undefined {
    const binding = scope.lookup(name);
    if (!binding) return undefined;
    scope.procedure.bindings.set(name, binding);
    for (let user = scope.procedure; user !== binding.owner; user = user.parent!) {
      user.captures.add(binding);
      binding.captured = true;
    }
    return binding;
  }

  #report(span: Span, message: string, hint?: string, code: Diagnostic["code"] = "syntax"): void {
    this.#diagnostics.push({ severity: "error", code, message, hint, location: { source: this.source, span } });
  }
}

function isTopLevelCode({ kind, parent }: Procedure): boolean {
  return kind === "script" || (kind === "lambda" && isTopLevelCode(parent!));
}
