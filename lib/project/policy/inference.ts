/**
 * Evaluating a rule's conditions on a type of request, with no values but those that are known beforehand.
 *
 * Cedar's own validator does less and more than is needed. It cannot know that `"untrusetd"` is no label, nor whether a
 * slip widens a rule or narrows it, and it refuses rules that work, such as those with `decimal()` of an argument.
 */

import { cite, isLike, withArticle } from "../../base/text.ts";
import type { Encoding } from "./actions.ts";
import { noField, typeClashHint } from "./hints.ts";
import type { NameProblem, Names } from "./names.ts";
import { OPERATORS } from "./operators.ts";
import {
  ANY,
  BOOL,
  describeShape,
  type Entity,
  entityOf,
  type Fields,
  LONG,
  recordOf,
  type Shape,
  type Text,
} from "./shapes.ts";
import { FREE_TEXT } from "./spellings.ts";
import { isAgentId, showEntity, showTerm, type Term } from "./terms.ts";
import type { RequestType, Vocabulary } from "./vocabulary.ts";

export interface Flaw {
  /**
   * A problem with a name, or:
   * - `fails`: Cedar stops there with an error.
   * - `clash`: it compares two types, and so is false whatever the request.
   * - `certain`: it tests for what is always there.
   * - `optional`: it reads what may be left out.
   */
  readonly kind: NameProblem["kind"] | "fails" | "clash" | "certain" | "optional";
  readonly message: string;
  readonly hint?: string;
  /** It has one value, which lets more through than was meant. */
  readonly leaks?: boolean;
}

/** The value of a term that lets more through. */
type Leak = boolean | "either";

/** Hears of each term that could be flawed, each time that it is reached. */
type Observer = (term: Term, flaw?: Flaw) => void;

/** A value, and the term that gave it. */
interface Operand {
  readonly term: Term;
  readonly shape: Shape;
}

const CONNECTIVES: readonly string[] = ["!", "&&", "||", "if-then-else"];

type Truth = boolean | undefined;
type Of<Kind> = Term & { kind: Kind };

export class Inference {
  readonly #variables: Readonly<Record<string, Shape>>;

  constructor(
    readonly vocabulary: Vocabulary,
    { context }: RequestType,
    readonly encoding: Encoding & { entity: Entity },
    readonly observe: Observer,
    principal: Entity = vocabulary.principal,
  ) {
    const action = entityOf(encoding.uid.type, { type: "String", value: encoding.uid.id });
    this.#variables = { principal, action, resource: encoding.entity, context };
  }

  /** Undefined if it depends on the request. */
  truth(term: Term, leak: Leak): Truth | "fails" {
    const shape = this.#shape(term, leak);
    if (!shape || !this.#expect(term, [{ term, shape }], [["Bool"]], "A condition")) return "fails";
    return shape.type === "Bool" ? shape.value : undefined;
  }

  /** Undefined if Cedar fails. */
  #shape(term: Term, leak: Leak = "either"): Shape | undefined {
    switch (term.kind) {
      case "value":
        if (typeof term.value === "string") return { type: "String", value: term.value };
        return typeof term.value === "number" ? LONG : known(term.value);
      case "entity":
        return { ...entityOf(term.type, { type: "String", value: term.id }), others: ANY };
      case "variable":
        return this.#variables[term.name];
      case "record": {
        const operands = this.#operands([...term.fields.values()]);
        return operands && recordOf(Object.fromEntries(term.fields.keys().map((key, i) => [key, operands[i].shape])));
      }
      case "apply":
        return CONNECTIVES.includes(term.operator) ? this.#connected(term, leak) : this.#applied(term, leak);
      default:
        return this.#inspected(term, leak);
    }
  }

  #inspected(term: Of<"." | "has" | "like" | "is">, leak: Leak): Shape | undefined {
    const shape = this.#shape(term.of);
    if (!shape) return undefined;
    const types = term.kind === "like" ? ["String"] : term.kind === "is" ? ["Entity"] : ["Record", "Entity"];
    const name = term.kind === "." ? `.${term.attribute}` : `"${term.kind}"`;
    if (!this.#expect(term, [{ term: term.of, shape }], [types], name)) return undefined;
    if (shape.type === "any") return term.kind === "." ? ANY : BOOL;
    if (term.kind === "like") return known(this.#like(term, shape as Text, leak));
    if (term.kind === "is") return known(this.#sameType(term, term.of, shape as Entity, term.type, leak));
    return term.kind === "has" ? known(this.#has(term, shape as Fields, leak)) : this.#field(term, shape as Fields);
  }

  #operands(terms: readonly Term[]): Operand[] | undefined {
    const operands: Operand[] = [];
    for (const term of terms) {
      const shape = this.#shape(term);
      if (!shape) return undefined;
      operands.push({ term, shape });
    }
    return operands;
  }

  #connected({ operator, operands: [first, second, third] }: Of<"apply">, leak: Leak): Shape | undefined {
    const left = this.truth(first, operator === "!" ? flipped(leak) : third ? "either" : leak);
    if (left === "fails") return undefined;
    if (operator === "!") return known(not(left));
    if (third) return this.#branches(left, second, third, leak);
    const decisive = operator === "||";
    if (left === decisive) return known(left);
    const right = this.truth(second, leak);
    if (right === "fails") return left === undefined ? BOOL : undefined;
    return known(right === decisive || left !== undefined ? right : undefined);
  }

  #applied(term: Of<"apply">, leak: Leak): Shape | undefined {
    const { operator } = term;
    const operands = this.#operands(term.operands);
    if (!operands) return undefined;
    const [left, right] = operands;
    if (operator === "Set") return { type: "Set", element: ANY, items: operands.map(({ shape }) => shape) };
    if (operator === "==") return known(this.#equal(left, right, leak));
    if (operator === "!=") return known(not(this.#equal(left, right, flipped(leak))));

    const { takes, gives, refuses } = OPERATORS[operator] ?? { takes: [], gives: ANY };
    if (!this.#expect(term, operands, takes, cite(operator))) return undefined;
    const refusal = refuses?.(operands.map(({ shape }) => shape));
    if (refusal) return void this.observe(term, { kind: "fails", ...refusal });
    this.observe(term);
    if (operator === "contains") return known(this.#contains(left, right, leak));
    if (operator === "in") {
      return known(right.shape.type === "Set" ? this.#contains(right, left, leak) : this.#equal(left, right, leak));
    }
    if (operator !== "containsAll" && operator !== "containsAny") return gives;
    const each = membersOf(right).map((member) => this.#contains(left, member, leak));
    // A set whose members are not known may be empty.
    if (!isListed(right) && operator === "containsAll") return BOOL;
    return known(operator === "containsAny" ? some(each) : not(some(each.map(not))));
  }

  #branches(test: Truth, yes: Term, no: Term, leak: Leak): Shape | undefined {
    if (test !== undefined) return this.#shape(test ? yes : no, leak);
    const [a, b] = [this.#shape(yes, leak), this.#shape(no, leak)];
    if (a?.type === "Bool" && b?.type === "Bool") return known(a.value === b.value ? a.value : undefined);
    return a || b ? ANY : undefined;
  }

  #expect(term: Term, operands: readonly Operand[], takes: readonly (readonly string[])[], name: string): boolean {
    const at = operands.findIndex(({ shape: { type } }, i) => type !== "any" && takes[i]?.includes(type) === false);
    if (at < 0) return true;
    const { term: operand, shape } = operands[at];
    const wanted = takes[at][0];
    this.observe(term, {
      kind: "fails",
      message: `${name} needs ${withArticle(wanted)}, but ${showTerm(operand)} is ${describeShape(shape)}`,
      hint: typeClashHint(operand, shape, wanted, operands[1 - at]?.term),
    });
    return false;
  }

  #field(term: Of<"." | "has">, record: Fields): Shape | undefined {
    const { attribute } = term;
    const shape = record.fields.get(attribute);
    if (!shape && !record.others) return void this.observe(term, { kind: "fails", ...noField(term, record) });
    if (record.optional?.has(attribute)) {
      const hint = `Test for it first: ${showTerm(term.of)} has ${attribute} && ...`;
      this.observe(term, { kind: "optional", message: `${showTerm(term)} may be left out`, hint });
    } else this.#judge(term, record.names?.problemWith(attribute), "either");
    return shape ?? record.others;
  }

  #has(term: Of<"." | "has">, record: Fields, leak: Leak): Truth {
    const { attribute } = term;
    if (record.hasAll) {
      const hint = "What has not been called counts 0, so test for context.calls.TOOL > 0";
      const message = `${showTerm(term.of)} has every tool, called or not`;
      this.observe(term, { kind: "certain", message, hint, leaks: leak !== false });
      return true;
    }
    if (record.fields.has(attribute)) {
      this.observe(term);
      return record.optional?.has(attribute) ? undefined : true;
    }
    return this.#judge(term, record.others ? undefined : { kind: "mistake", ...noField(term, record) }, leak)
      ? false
      : undefined;
  }

  #like(term: Of<"like">, { value, names }: Text, leak: Leak): Truth {
    const { pattern } = term;
    if (pattern.length === 1) return this.#sameText(term, { type: "String", value }, pattern[0], names, leak);
    const message = `${showTerm(term.of)} is never like ${cite(pattern.join("*"))}`;
    const problem = names?.problemWithPattern?.(pattern);
    if (this.#judge(term, problem && { ...problem, message }, leak)) return false;
    return value === undefined ? undefined : isLike(value, pattern);
  }

  #sameType(key: Term, term: Term, { entity }: Entity, type: string, leak: Leak): Truth {
    const hint = entity === "Agent" ? 'An agent is Agent::"NAME"' : undefined;
    const message = `${showTerm(term)} is never of the type ${type}: it is ${withArticle(entity)}`;
    return !this.#judge(key, entity === type ? undefined : { kind: "mistake", message, hint }, leak);
  }

  #contains(set: Operand, member: Operand, leak: Leak): Truth {
    const truth = some(membersOf(set).map((each) => this.#equal(each, member, leak)));
    return truth && !isListed(set) ? undefined : truth;
  }

  #equal(a: Operand, b: Operand, leak: Leak): Truth {
    const isLiteral = ({ term }: Operand) => term.kind === "value" || term.kind === "entity";
    const [subject, literal] = isLiteral(a) ? [b, a] : [a, b];
    const [{ shape }, { shape: other, term: key }] = [subject, literal];
    if (shape.type === "any" || other.type === "any") return void this.observe(key);
    if (shape.type !== other.type) {
      this.observe(key, {
        kind: "clash",
        message: `${showTerm(subject.term)} is ${describeShape(shape)}, so it never equals ${
          isLiteral(literal) ? showTerm(key) : describeShape(other)
        }`,
        hint: typeClashHint(subject.term, shape, other.type, key),
        leaks: leak !== true,
      });
      return false;
    }
    if (shape.type === "Entity") return this.#sameEntity(subject.term, shape, key, other as Entity, leak);
    if (shape.type === "String") return this.#sameText(key, shape, (other as Text).value, shape.names, leak);
    if (shape.type === "Set" && isListed(literal)) {
      const each = membersOf(literal).map((member) => this.#contains(subject, member, leak));
      return each.includes(false) ? false : undefined;
    }
    this.observe(key);
    const values = [shape, other].map((each) => each.type === "Bool" ? each.value : undefined);
    return values.includes(undefined) ? undefined : values[0] === values[1];
  }

  #sameEntity(term: Term, subject: Entity, key: Term, { entity: type, id: { value: id } }: Entity, leak: Leak): Truth {
    if (subject === this.#variables.action && id !== undefined && /(?:^|::)Action$/.test(type)) {
      this.#judge(key, this.vocabulary.actions.problemWith({ type, id }), leak);
      return showEntity({ type, id }) === this.encoding.action;
    }
    if (subject.entity !== type) return this.#sameType(key, term, subject, type, leak);
    return this.#sameText(key, subject.id, isAgentId(id) ? undefined : id, subject.id.names, leak);
  }

  #sameText(key: Term, { value }: Text, text: string | undefined, names: Names | undefined, leak: Leak): Truth {
    if (this.#judge(key, text === undefined ? undefined : (names ?? FREE_TEXT).problemWith(text), leak)) return false;
    return value === undefined || text === undefined ? undefined : value === text;
  }

  /** Gives whether the problem makes the term false. */
  #judge(term: Term, problem: NameProblem | undefined, leak: Leak): boolean {
    this.observe(term, problem && { ...problem, leaks: leak !== true });
    return problem !== undefined && problem.kind !== "lacking";
  }
}

function known(value: Truth): Shape {
  return { type: "Bool", value };
}

function flipped(leak: Leak): Leak {
  return leak === "either" ? leak : !leak;
}

function not(truth: Truth): Truth {
  return truth === undefined ? undefined : !truth;
}

function some(truths: readonly Truth[]): Truth {
  return truths.includes(true) || (truths.includes(undefined) ? undefined : false);
}

function isListed({ shape }: Operand): boolean {
  return shape.type === "Set" && shape.items !== undefined;
}

/** Of a set that is not written out, one that stands for them all. */
function membersOf({ term, shape }: Operand): Operand[] {
  if (shape.type !== "Set") return [{ term, shape: ANY }];
  const written = term.kind === "apply" && term.operator === "Set" ? term.operands : [];
  return (shape.items ?? [shape.element]).map((shape, i) => ({ term: written[i] ?? term, shape }));
}
