/**
 * The type of an expression, worked out when it is asked for and then remembered. The checks and the editor all ask here.
 *
 * It takes no account of order: a variable may hold whatever any statement puts in it, and a field whatever is assigned
 * to a field of that name. So a type may allow too much, and a check complains only if no variant fits. A circle, or a
 * very long way round, gives "anything".
 */

import { Failure } from "../../base/diagnostic.ts";
import type { Builtin } from "../../catalog/catalog.ts";
import * as tree from "../../syntax/tree.ts";
import { hasBody } from "../agents.ts";
import { type Definition, type Document, isVariable, type Meaning, type Site } from "../document.ts";
import { fieldNames, mayHoldFunction } from "../fields.ts";
import { alwaysLeaves } from "../flow.ts";
import { isCompound, readWhileUnset, writesTo } from "../writes.ts";
import { annotated, instanceOf, parseType } from "./annotations.ts";
import { argumentsOf, givenBy } from "./builtins.ts";
import { type Change, changesOf } from "./changes.ts";
import { resultOf } from "./operators.ts";
import { type Origin, originsIn, returnsIn } from "./origins.ts";
import { type ToolSchema, typeOfSchema } from "./schemas.ts";
import {
  across,
  type Code,
  type Field,
  listOf,
  mayBe,
  plain,
  type Type,
  union,
  type Variant,
  withoutNull,
} from "./type.ts";

const DEEPEST = 150;

const CAUGHT: Type = typeOfSchema({
  type: "object",
  properties: { error: {}, code: {}, message: {}, details: {} },
});

type Tools = ReadonlyMap<string, ToolSchema>;

/** There is one for each version of a text, and of the project's tools. */
export function inferenceOf(document: Document, tools?: Tools): Inference {
  return document.fact(inferences).getOrInsertComputed(tools, () => new Inference(document, tools));
}

function inferences(): Map<Tools | undefined, Inference> {
  return new Map();
}

/** The enum that an expression names, unless something else of the file's has that name. */
export function enumNamed(node: tree.Expression, document: Document, site: Site): Definition | undefined {
  if (node.kind !== "name") return undefined;
  const declared = document.homeOf(site.part).globals.types.get(node.text);
  if (declared?.node?.kind !== "enum") return undefined;
  return ["type", "builtin"].includes(document.value(node, site)?.kind ?? "") ? declared : undefined;
}

export class Inference {
  /** By node, by the name that declares a variable, by procedure, and by the name of a field. */
  readonly #known = new Map<object | string, Type>();
  readonly #files: readonly Document[];
  readonly #reach: Partial<Record<"list" | "map", boolean>> = {};
  #changed?: Map<tree.Name, Change[]>;
  #depth = 0;

  constructor(readonly document: Document, readonly tools?: Tools) {
    this.#files = [document, ...document.linkage?.modules ?? []];
  }

  typeOf(node: tree.Statement | tree.Block | undefined, site: Site): Type {
    if (!node) return plain("null");
    if (node.kind === "name") return this.#named(node, site);
    if (node.kind !== "literal") return this.#once(node, () => this.#infer(node, site));
    const { scalar } = node;
    if (scalar.type === "string") return [{ basic: "string", text: scalar.value }];
    return plain(scalar.type === "quantity" ? scalar.unit.dimension : scalar.type);
  }

  /** What a variable may hold at any time. */
  heldBy(variable: Definition): Type {
    return this.#once(variable.name, () => {
      const { binding, node, part } = variable;
      if (node?.kind === "import") return plain("string");
      if (binding?.origin === "implicit" && part.unit.fact(readWhileUnset).has(binding)) return undefined;
      if (binding?.declaration?.kind === "function") return undefined;
      const assigned = () => this.#withChanges(this.#assignedTo(variable), variable);
      return binding?.type ? this.#annotated(binding.type, variable, assigned) : assigned();
    });
  }

  /** What a call gives, whatever its arguments are. */
  returnedBy(code: Code): Type {
    if (code.kind === "builtin") return this.#builtin(code.builtin, [], { part: this.document.parts[0] });
    const { part, procedure } = code;
    return this.#once(procedure, () => {
      const site = { part, procedure };
      const returns = part.unit.fact(returnsIn).get(procedure) ?? [];
      const given = () => union([procedure.body, ...returns].map((value) => this.typeOf(value, site)));
      return procedure.returns ? this.#annotated(procedure.returns, site, given) : given();
    });
  }

  fieldOf(object: Type, name: string): Type {
    return across(object, ({ basic, fields, items }) => {
      if (basic === "agent") return plain("string");
      if (basic !== "map") return name === "length" && (basic === "list" || basic === "string") ? plain("integer") : [];
      const made = fields ? fields.get(name)?.type() : name === "length" ? undefined : items;
      return made && union([made, this.#assignedToField(name)]);
    });
  }

  /** Whether code may change, in ways that cannot be followed, a list or a map that it has not built itself. */
  isChangedFromAfar(basic: "list" | "map"): boolean {
    return this.#reach[basic] ??= this.#files.some((file) => file.fact(changesOf).reach[basic]);
  }

  /** The builtin that a call certainly runs, with its arguments in the order of the parameters. */
  builtinCall(call: tree.Call, site: Site): { builtin: Builtin; args: (tree.Expression | undefined)[] } | undefined {
    const { meaning, receiver } = this.#target(call, site) ?? {};
    if (meaning?.kind !== "builtin") return undefined;
    const args = argumentsOf(meaning.builtin.signature, call, receiver);
    return args instanceof Failure ? undefined : { builtin: meaning.builtin, args };
  }

  /** The tool that a call means by its name. */
  toolCalled({ callee }: tree.Call, site: Site): ToolSchema | undefined {
    return callee.kind === "name" && this.tools?.has(callee.text) && !this.document.value(callee, site)
      ? this.tools.get(callee.text)
      : undefined;
  }

  #once(key: object | string, infer: () => Type): Type {
    if (this.#known.has(key) || this.#depth > DEEPEST) return this.#known.get(key);
    this.#known.set(key, undefined);
    this.#depth++;
    const type = infer();
    this.#depth--;
    this.#known.set(key, type);
    return type;
  }

  #infer(node: Exclude<tree.Statement, tree.Name | tree.Literal> | tree.Block, site: Site): Type {
    const typeOf = (inner: tree.Statement | tree.Block | undefined) => this.typeOf(inner, site);
    switch (node.kind) {
      case "template":
        return plain("string");
      case "list": {
        if (this.isChangedFromAfar("list")) return plain("list");
        const itemType = (item: tree.Expression | tree.Spread) =>
          item.kind === "spread" ? itemsOf(typeOf(item.value)) : typeOf(item);
        return listOf(union(node.items.map(itemType)));
      }
      case "record":
        return this.#record(node, site);
      case "lambda": {
        const procedure = site.procedure?.children.get(node);
        return [{ basic: "function", code: procedure && { part: site.part, procedure } }];
      }
      case "group":
        return typeOf(node.inner);
      case "chain":
        return union([typeOf(node.inner), plain("null")]);
      case "unary":
        return node.operator === "!" ? plain("boolean") : typeOf(node.operand);
      case "binary": {
        const type = node.rest.reduce(
          (left, { operator, operand }) => resultOf(operator, left, typeOf(operand)),
          typeOf(node.first),
        );
        return type?.length ? type : undefined;
      }
      case "member": {
        const declared = enumNamed(node.object, this.document, site);
        return declared
          ? instanceOf(declared, this.document, "exact")
          : this.fieldOf(typeOf(node.object), node.field.text);
      }
      case "index": {
        const key = node.index.kind === "literal" ? tree.wordOf(node.index) : undefined;
        return key === undefined ? itemsOf(typeOf(node.object)) : this.fieldOf(typeOf(node.object), key);
      }
      case "slice":
        return across(typeOf(node.object), (each) => each.basic === "list" ? [each] : onlyText(each));
      case "call":
        return this.#call(node, site);
      case "conditional":
        return union([node.consequent, node.alternative].map(typeOf));
      case "if":
        return union([...node.branches.map(({ body }) => body), node.otherwise].map(typeOf));
      case "match":
        return union(node.arms.map(({ body }) => typeOf(body)));
      case "try":
        return union([node, ...node.handlers].map(({ body }) => typeOf(body)));
      case "block":
        return alwaysLeaves(node) ? [] : typeOf(node.statements.at(-1));
      case "return":
      case "throw":
      case "break":
      case "continue":
        return [];
      case "for":
      case "while":
        return plain("null");
      default:
        return undefined;
    }
  }

  #named(name: tree.Name, site: Site): Type {
    const meaning = this.document.value(name, site);
    if (isVariable(meaning) && !meaning.procedure) {
      return meaning.binding || this.#isSetFor(meaning, name, site) ? this.heldBy(meaning) : undefined;
    }
    if (meaning?.kind === "agent") return plain("agent");
    const code = codeOf(meaning);
    return code && [{ basic: "function", code }];
  }

  /** Until a top-level variable is set, its name means the function that has it, if there is one. */
  #isSetFor(variable: Definition, name: tree.Name, site: Site): boolean {
    if (!this.document.function(name.text, site) || variable.part.file !== site.part.file) return true;
    const end = variable.part.start + (variable.node?.end ?? Infinity);
    return site.procedure?.kind === "script" && end <= site.part.start + name.start;
  }

  /** A bare `map` or `list` says less than the code may. */
  #annotated(annotation: tree.Type, { part }: Site, given: () => Type): Type {
    const type = annotated(annotation, this.document.homeOf(part));
    const [{ basic, declared, items }] = type ?? [{} as Variant];
    if (type?.length !== 1 || declared || items || (basic !== "map" && basic !== "list")) return type;
    return across(given(), (variant) => variant.basic === basic ? [variant] : []) ?? type;
  }

  #assignedTo(variable: Definition): Type {
    const { binding, part } = variable;
    const writes = writesTo(variable, this.document);
    const isBound = binding && binding.origin !== "let" && binding.origin !== "implicit";
    const origin = isBound ? part.unit.fact(originsIn).get(binding.name) : undefined;
    const values = writes.filter((write) => !isCompound(write)).map((write) => {
      const given = () => this.typeOf(write.node.value, write);
      return write.node.kind === "let" && write.node.type ? this.#annotated(write.node.type, write, given) : given();
    });
    let type = union(isBound ? [origin && this.#from(origin, variable), ...values] : values);
    // Twice, since what one of them makes another may build on.
    for (const write of [...writes, ...writes].filter(isCompound)) {
      const { operator, value } = write.node as tree.Assignment;
      type = type && union([type, resultOf(operator!, type, this.typeOf(value, write))]);
    }
    // What is only ever null here is waiting for a value from elsewhere.
    return withoutNull(type)?.length || binding && type?.length ? type : undefined;
  }

  #withChanges(type: Type, { name }: Definition): Type {
    if (!type?.some(({ basic }) => basic === "list" || basic === "map")) return type;
    if (!this.#changed) {
      this.#changed = new Map();
      for (const [variable, changes] of this.#files.flatMap((file) => [...file.fact(changesOf).byVariable])) {
        this.#changed.set(variable, [...this.#changed.get(variable) ?? [], ...changes]);
      }
    }
    const changes = this.#changed.get(name);
    if (!changes) return type;
    const added = union(changes.map((change) => change.value && this.typeOf(change.value, change)));
    return type.map((variant) => {
      const { basic, items, fields } = variant;
      if (basic === "list") return { basic, items: union([items, added]) };
      return basic === "map" ? { basic, fields: fields && untyped(fields) } : variant;
    });
  }

  #assignedToField(name: string): Type {
    return this.#once(name, () =>
      union(
        this.#files.flatMap((file) => file.fact(changesOf).byField.get(name) ?? [])
          .map((change) => change.value && this.typeOf(change.value, change)),
      ));
  }

  #from(origin: Origin, { name, part }: Definition): Type {
    const site = { part, procedure: origin.procedure };
    switch (origin.kind) {
      case "caught":
        return CAUGHT;
      case "pattern": {
        const subject = this.typeOf(origin.subject, site);
        return origin.pattern.kind === "variant" ? withoutNull(subject) : subject;
      }
      case "loop": {
        const { key, item, iterable } = origin.loop;
        const type = across(this.typeOf(iterable, site), (variant) => {
          if (variant.basic === "map" && (!key || name === key)) return plain("string");
          return name === key ? plain("integer") : itemsOf([variant]);
        });
        return name === key ? type : this.#partOf(type, item, name);
      }
      case "callback": {
        const { builtin, args = [] } = this.builtinCall(origin.call, site) ?? {};
        const [items, callback] = builtin?.signature.parameters ?? [];
        if (args[1] !== origin.lambda || !/^(?:items|of)$/.test(items?.name ?? "")) return undefined;
        const { name: taker } = origin.lambda.parameters[callback.name === "combine" ? 1 : 0] ?? {};
        return taker === name && callback.types?.includes("function") ? itemsOf(this.typeOf(args[0], site)) : undefined;
      }
    }
  }

  /** What one variable gets when a value is taken apart. */
  #partOf(type: Type, target: tree.Target, name: tree.Name): Type {
    if (target.kind === "name") return type;
    const holds = (inner: tree.Target) => inner.start <= name.start && name.end <= inner.end;
    if (target.kind === "list target") {
      const inner = target.parts.find(holds);
      return inner ? this.#partOf(itemsOf(type), inner, name) : listOf(itemsOf(type));
    }
    const inner = target.parts.find((part) => holds(part.target));
    if (!inner) return plain("map");
    return this.#partOf(this.fieldOf(type, tree.wordOf(inner.key ?? inner.target)!), inner.target, name);
  }

  #record(node: tree.RecordLiteral, site: Site): Type {
    const { part, procedure } = site;
    const struct = node.type && this.document.homeOf(part).globals.types.get(node.type.text);
    if (struct?.node?.kind === "struct") {
      // A value that it is given for a field may have more than its type names.
      return [{ ...instanceOf(struct, this.document, "described")![0], extent: "exact" }];
    }
    let fields = new Map<string, Field>();
    // An empty one is there to be filled.
    let isExact = node.entries.length > 0;
    for (const { key, value } of node.entries) {
      const spread = key ? undefined : this.typeOf(value, site);
      if (key && key.kind !== "group") {
        const type = () => {
          const given = this.typeOf(value, site);
          return withoutNull(given)?.length ? given : undefined;
        };
        fields.set(tree.wordOf(key)!, { type, origin: { part, name: key } });
      } else if (spread?.length === 1 && spread[0].extent === "exact") {
        for (const [name, field] of spread[0].fields!) fields.set(name, field);
      } else [fields, isExact] = [untyped(fields), false];
    }
    const written = { node, part, procedure };
    if (this.isChangedFromAfar("map")) return [{ basic: "map", fields: untyped(fields), written }];
    return [{ basic: "map", fields, extent: isExact ? "exact" : undefined, written }];
  }

  /** Undefined where a field or a variable may hold a function in place of the one that is named. */
  #target(call: tree.Call, site: Site): ReturnType<Document["target"]> | undefined {
    const { callee } = call;
    const target = this.document.target(call, site);
    if (callee.kind !== "name" && !(callee.kind === "member" && target.receiver)) return target;
    const name = callee.kind === "name" ? callee : callee.field;
    const variable = this.document.value(name, site);
    if (isVariable(variable) && !variable.procedure && mayBe(this.heldBy(variable), "function")) return undefined;
    if (!target.receiver) return target;
    const receiver = this.typeOf(target.receiver, site);
    const isOwn = ({ basic, extent }: Variant) =>
      basic !== "map" || (extent === "exact" && !mayHoldFunction(this.document.fact(fieldNames), name.text));
    return receiver?.every(isOwn) ? target : undefined;
  }

  #call(call: tree.Call, site: Site): Type {
    const { builtin, args } = this.builtinCall(call, site) ?? {};
    if (builtin) return this.#builtin(builtin, args!, site);
    const tool = this.toolCalled(call, site);
    if (tool) return typeOfSchema(tool.results);
    const { meaning } = this.#target(call, site) ?? {};
    // One without a body answers through a model.
    if (meaning?.kind === "agent" && !hasBody(meaning.node as tree.Agent)) {
      return annotated(meaning.procedure!.returns, this.document.homeOf(meaning.part));
    }
    const code = codeOf(meaning);
    if (code) return code.kind === "builtin" ? undefined : this.returnedBy(code);
    // If what has the name holds no function, the call is of another of that name.
    return across(this.typeOf(call.callee, site), ({ code }) => code && this.returnedBy(code));
  }

  #builtin(builtin: Builtin, args: readonly (tree.Expression | undefined)[], site: Site): Type {
    const first = () => args[0] && this.typeOf(args[0], site);
    const action = args[builtin.signature.parameters.findIndex(({ types }) => types?.includes("function"))];
    return givenBy(builtin, {
      first,
      item: () => itemsOf(first()),
      result: () =>
        across(
          action && this.typeOf(action, site),
          ({ code, text }) =>
            code ? this.returnedBy(code) : text === undefined ? undefined : this.fieldOf(itemsOf(first()), text),
        ),
      reply: () => args.length > 0 ? this.#reply(args, site) : undefined,
    });
  }

  /** A later map's option wins. A reply of which no type is asked is a text. */
  #reply(args: readonly (tree.Expression | undefined)[], site: Site): Type {
    for (const argument of args.filter((each) => each !== undefined).reverse()) {
      const type = this.typeOf(argument, site);
      if (!mayBe(type, "map")) continue;
      const [{ written, extent }] = type?.length === 1 ? type : [{} as Variant];
      const isSettled = extent === "exact" && this.#assignedToField("returns")?.length === 0;
      if (!written || (written.node !== argument && !isSettled)) return undefined;
      const entry = written.node.entries.findLast(({ key }) => (tree.wordOf(key) ?? "returns") === "returns");
      if (entry) return tree.wordOf(entry.key) ? this.#denotedBy(entry.value, written) : undefined;
    }
    return plain("string");
  }

  /** The type that `Ticket`, `[Ticket]` or `"list<Ticket>"` stands for. */
  #denotedBy(node: tree.Expression | tree.Spread, site: Site): Type {
    if (node.kind === "list") return node.items.length === 1 ? listOf(this.#denotedBy(node.items[0], site)) : undefined;
    const text = node.kind === "name" && this.document.value(node, site)?.kind !== "type"
      ? undefined
      : tree.wordOf(node);
    return text === undefined ? undefined : annotated(parseType(text), this.document.homeOf(site.part), "exact");
  }
}

function codeOf(meaning: Meaning | undefined): Code | undefined {
  return meaning?.kind === "builtin" || meaning?.procedure ? meaning as Code : undefined;
}

/** Those of a list or a string, or the values of a map. */
function itemsOf(type: Type): Type {
  return across(
    type,
    (variant) => variant.basic === "list" || variant.basic === "map" ? variant.items : onlyText(variant),
  );
}

function onlyText({ basic }: Variant): Type {
  return basic === "string" ? plain(basic) : [];
}

function untyped(fields: ReadonlyMap<string, Field>): Map<string, Field> {
  return new Map(fields.entries().map(([name, { origin }]) => [name, { type: () => undefined, origin }]));
}
