/**
 * The syntax tree of both dialects. Nodes are read-only and hold no meaning: bindings live in side tables.
 *
 * Whatever is a flat list to the writer (`a + b + c`, `else if`) is a flat list here, so that the depth of the tree,
 * and of every pass over it, stays within the nesting limit.
 */

import type { Span } from "../base/source.ts";
import type { Unit } from "../base/units.ts";

interface Node<Kind extends string> extends Span {
  readonly kind: Kind;
}

/** Also a path, such as `Report::new`. */
export interface Name extends Node<"name"> {
  readonly text: string;
}

// Expressions

export type Scalar =
  | { readonly type: "null" }
  | { readonly type: "boolean"; readonly value: boolean }
  | { readonly type: "string"; readonly value: string }
  | { readonly type: "integer"; readonly value: number | bigint }
  | { readonly type: "number"; readonly value: number }
  | { readonly type: "quantity"; readonly ticks: bigint; readonly unit: Unit };

export interface Literal extends Node<"literal"> {
  readonly scalar: Scalar;
}

/** `$NAME` or `vault://a/b`, as written. */
export interface Secret extends Node<"secret"> {
  readonly reference: string;
}

/** One that has no values in it is a literal. There is a text before each value, and one after the last. */
export interface Template extends Node<"template"> {
  readonly texts: readonly string[];
  readonly values: readonly Expression[];
}

/** `...value`, among the items of a list or the entries of a record. */
export interface Spread extends Node<"spread"> {
  readonly key?: undefined;
  readonly value: Expression;
}

export interface List extends Node<"list"> {
  readonly items: readonly (Expression | Spread)[];
}

export interface Entry {
  /** A name stands for its text, and a group computes the key. */
  readonly key: Name | Literal | Group;
  readonly value: Expression;
}

export interface RecordLiteral extends Node<"record"> {
  readonly type?: Name;
  readonly entries: readonly (Entry | Spread)[];
}

export interface Group extends Node<"group"> {
  readonly inner: Expression;
}

export interface Unary extends Node<"unary"> {
  readonly operator: "!" | "-";
  readonly operand: Expression;
}

export type ArithmeticOperator = "+" | "-" | "*" | "/" | "%";
export type OrderOperator = "<" | "<=" | ">" | ">=";
export type MatchOperator = "==" | "!=" | "in" | "not in";
/** `and` is read as `&&`, and `or` as `||`. */
export type BinaryOperator = ArithmeticOperator | OrderOperator | MatchOperator | "&&" | "||" | "??";

/** The span is the operator's. */
export interface Operation extends Span {
  readonly operator: BinaryOperator;
  readonly operand: Expression;
}

/** Operators of one precedence, applied from the left. */
export interface Binary extends Node<"binary"> {
  readonly first: Expression;
  readonly rest: readonly Operation[];
}

export interface Conditional extends Node<"conditional"> {
  readonly condition: Expression;
  readonly consequent: Expression;
  readonly alternative: Expression;
}

export interface Assignment extends Node<"assignment"> {
  readonly target: Name | Member | Index;
  /** The `+` of `+=`. */
  readonly operator?: ArithmeticOperator;
  readonly value: Expression;
}

export interface Member extends Node<"member"> {
  readonly object: Expression;
  readonly field: Name;
  /** `a?.b`. */
  readonly optional?: true;
}

export interface Index extends Node<"index"> {
  readonly object: Expression;
  readonly index: Expression;
  /** `a?.[i]`. */
  readonly optional?: true;
}

export interface Slice extends Node<"slice"> {
  readonly object: Expression;
  readonly from?: Expression;
  readonly to?: Expression;
  readonly optional?: true;
}

/** All of a run of fields, items and calls that has a `?.` in it. It is null as soon as one of those meets null. */
export interface Chain extends Node<"chain"> {
  readonly inner: Expression;
}

export interface Argument {
  readonly name?: Name;
  readonly value: Expression;
}

export interface Call extends Node<"call"> {
  readonly callee: Expression;
  readonly args: readonly Argument[];
}

export interface Lambda extends Node<"lambda"> {
  readonly parameters: readonly Parameter[];
  readonly body: Block | Expression;
}

export interface Branch {
  /** Present for `if let`. */
  readonly pattern?: Pattern;
  readonly condition: Expression;
  readonly body: Block;
}

export interface If extends Node<"if"> {
  readonly branches: readonly Branch[];
  readonly otherwise?: Block;
}

export interface Arm {
  readonly pattern: Pattern;
  readonly guard?: Expression;
  readonly body: Block | Statement;
}

export interface Match extends Node<"match"> {
  readonly subject: Expression;
  readonly arms: readonly Arm[];
}

export interface Handler {
  readonly type?: Name;
  readonly name?: Name;
  readonly body: Block;
}

export interface Try extends Node<"try"> {
  readonly body: Block;
  readonly handlers: readonly Handler[];
  /** The block of `finally`. */
  readonly cleanup?: Block;
}

export type Expression =
  | Name
  | Literal
  | Template
  | Secret
  | List
  | RecordLiteral
  | Group
  | Unary
  | Binary
  | Conditional
  | Assignment
  | Member
  | Index
  | Slice
  | Chain
  | Call
  | Lambda
  | If
  | Match
  | Try;

// Patterns and types

export interface Variant extends Node<"variant"> {
  readonly name: Name;
  readonly parts: readonly Pattern[];
}

/** A name binds the value, except `_`. A unary is a negative numeral, and a member is such as `Level.low`. */
export type Pattern = Name | Literal | Unary | Member | Variant;

/** `{a, b: c, ...others}`. In `{a}`, the target is the only node, and stands for the key too. */
export interface MapTarget extends Node<"map target"> {
  readonly parts: readonly ({ readonly key?: undefined; readonly target: Name } | KeyedTarget)[];
  readonly rest?: Name;
}

export interface KeyedTarget {
  readonly key: Name | Literal;
  readonly target: Target;
}

/** `[first, second, ...others]`. */
export interface ListTarget extends Node<"list target"> {
  readonly parts: readonly Target[];
  readonly rest?: Name;
}

/** What `let` or `for` puts a value in. */
export type Target = Name | MapTarget | ListTarget;

export interface Type extends Node<"type"> {
  readonly name: Name;
  readonly args: readonly Type[];
  readonly optional: boolean;
}

/** Also a field of a struct. */
export interface Parameter {
  readonly name: Name;
  readonly type?: Type;
  readonly fallback?: Expression;
}

// Statements

export interface Block extends Node<"block"> {
  readonly statements: readonly Statement[];
}

export interface Let extends Node<"let"> {
  readonly name: Name;
  readonly type?: Type;
  readonly value: Expression;
}

/** A `let` that takes its value apart. */
export interface Unpack extends Node<"unpack"> {
  readonly target: MapTarget | ListTarget;
  readonly type?: Type;
  readonly value: Expression;
}

export interface Return extends Node<"return"> {
  readonly value?: Expression;
}

export interface Throw extends Node<"throw"> {
  readonly value: Expression;
}

export type Jump = Node<"break"> | Node<"continue">;

export interface While extends Node<"while"> {
  readonly condition: Expression;
  readonly body: Block;
}

export interface For extends Node<"for"> {
  /** The first name of `for key, item in ...`. */
  readonly key?: Name;
  readonly item: Target;
  readonly iterable: Expression;
  readonly body: Block;
}

export interface Require extends Node<"require"> {
  /** A bare word has become a string literal; anything else is computed. */
  readonly capabilities: readonly Expression[];
}

export type Statement = Expression | Let | Unpack | Return | Throw | Jump | While | For | Require | FunctionDeclaration;

// Declarations

export interface FunctionDeclaration extends Node<"function"> {
  readonly name: Name;
  readonly parameters: readonly Parameter[];
  readonly returns?: Type;
  readonly body: Block;
}

export interface Behavior extends Node<"behavior"> {
  readonly name: Name;
  readonly parameters: readonly Parameter[];
  readonly outputs: readonly Parameter[];
  readonly body: Block;
}

export interface Test extends Node<"test"> {
  /** A string. */
  readonly title: Literal;
  readonly body: Block;
}

/** `struct S { }` or `type S = { }`. */
export interface Struct extends Node<"struct"> {
  readonly name: Name;
  readonly fields: readonly Parameter[];
}

export interface Alias extends Node<"alias"> {
  readonly name: Name;
  readonly type: Type;
}

export interface Enum extends Node<"enum"> {
  readonly name: Name;
  /** Words or strings. */
  readonly cases: readonly (Name | Literal)[];
}

export type TypeDeclaration = Struct | Alias | Enum;

export interface ImportedName {
  readonly name: Name;
  readonly alias?: Name;
}

/** With neither `names` nor `variable`, it takes all that the module gives. */
export interface Import extends Node<"import"> {
  readonly names?: readonly ImportedName[];
  /** It gets the file's text. */
  readonly variable?: Name;
  /** A string. */
  readonly path: Literal;
}

/** `key: value`, `key = value` or `key value`. */
export interface Setting extends Node<"setting"> {
  readonly key: Name;
  readonly value: Expression;
}

/** A block of settings: `metadata { }`, `security { }`, `webhook alerts { }`. */
export interface Section extends Node<"section"> {
  readonly key: Name;
  readonly name?: Name;
  readonly members: readonly (Setting | Section | Policy)[];
}

export interface Rule extends Node<"rule"> {
  readonly effect: "allow" | "deny" | "require" | "audit";
  readonly subject: Expression;
  readonly guard?: Expression;
  /** Free words, such as `for all_domains`. */
  readonly qualifiers: readonly Span[];
}

export interface Policy extends Node<"policy"> {
  readonly name: Name;
  readonly rules: readonly Rule[];
}

export interface With extends Node<"with"> {
  readonly attributes: readonly Setting[];
  readonly body: Block;
}

export type AgentMember = Setting | Section | Policy | With | Behavior | Statement;

export interface Agent extends Node<"agent"> {
  readonly name: Name;
  readonly parameters: readonly Parameter[];
  readonly returns?: Type;
  readonly members: readonly AgentMember[];
}

export type Declaration = FunctionDeclaration | Behavior | TypeDeclaration | Agent | Section | Policy | Test | Import;

export type Item = Declaration | Statement;

const DECLARATION_KINDS: ReadonlySet<Item["kind"]> = new Set(
  ["function", "behavior", "struct", "alias", "enum", "agent", "section", "policy", "test", "import"] as const,
);

export function isDeclaration(item: Item): item is Declaration {
  return DECLARATION_KINDS.has(item.kind);
}

export function isTypeDeclaration(item: Item): item is TypeDeclaration {
  return item.kind === "struct" || item.kind === "alias" || item.kind === "enum";
}

export function casesOf({ cases }: Enum): string[] {
  return cases.map((each) => wordOf(each)!);
}

/** The variables that a target declares. Inside brackets, `_` is none. */
export function namesIn(target: Target): Name[] {
  if (target.kind === "name") return [target];
  const parts = target.kind === "list target" ? target.parts : target.parts.map((part) => part.target);
  return [...parts.flatMap(namesIn), ...target.rest ? [target.rest] : []].filter(({ text }) => text !== "_");
}

/** The variables that an item declares, if it is a `let`. */
export function namesLetBy(item: Item): Name[] {
  return item.kind === "let" ? [item.name] : item.kind === "unpack" ? namesIn(item.target) : [];
}

export function isLet(item: Item): item is Let | Unpack {
  return item.kind === "let" || item.kind === "unpack";
}

/** An item of a list, or what it spreads. */
export function unspread(item: Expression | Spread): Expression {
  return item.kind === "spread" ? item.value : item;
}

export function ungrouped(expression: Expression): Expression {
  return expression.kind === "group" ? ungrouped(expression.inner) : expression;
}

/** The text of a bare word or a string literal. */
export function wordOf(expression: Expression | Spread | undefined): string | undefined {
  if (expression?.kind === "name") return expression.text;
  return expression?.kind === "literal" && expression.scalar.type === "string" ? expression.scalar.value : undefined;
}

export function keyOf(member: Section["members"][number]): Name {
  return member.kind === "policy" ? member.name : member.key;
}
