/** Putting a request to Cedar. Rules are parsed once for each action that they are asked about. */

import type { EntityJson, Response } from "@cedar-policy/cedar-wasm";
import { Failure } from "../../base/diagnostic.ts";
import type { Encoding } from "../../project/policy/actions.ts";
import { type Cedar, type Condition, formsAsked, type Rule } from "../../project/policy/rules.ts";
import { showEntity } from "../../project/policy/terms.ts";
import type { Vocabulary } from "../../project/policy/vocabulary.ts";
import { sha256 } from "../journal/canonical.ts";
import type { Principal } from "../principal.ts";
import type { Attributes, Question } from "./decision.ts";

interface Evaluation {
  readonly matched: readonly Rule[];
  readonly failed: readonly { readonly rule: Rule; readonly error: string }[];
}

/** The rules that one kind of request is put to. */
export interface ApplicableRules {
  /** For each of its encodings. */
  readonly rules: readonly (readonly Rule[])[];
  readonly mentions: ReadonlySet<string>;
  readonly paths: Rule["paths"];
}

/** Cedar cannot hold what a request has. */
export class Refusal extends Failure {
  constructor(reason: string) {
    super("policy", `Cedar cannot take the request: ${reason}`);
  }
}

export class Evaluator {
  readonly #applicable = new Map<string, ApplicableRules>();
  /** The id that Cedar keeps each list under, for each set of aliases. */
  readonly #parsed = new WeakMap<object, Map<string, string>>();
  /** By that id. Calls in a loop or in parallel often differ in nothing that the rules can see. */
  readonly #latest = new Map<string, { request: string; answer: Response["diagnostics"] }>();
  readonly #mentions: ReadonlySet<string>;

  constructor(readonly cedar: Cedar, readonly rules: readonly Rule[], readonly vocabulary: Vocabulary) {
    this.#mentions = new Set(rules.flatMap(({ mentions }) => [...mentions]));
  }

  rulesFor({ encodings }: Question): ApplicableRules {
    // There is no end to the names that tools are asked for and agents spawned under.
    const key = encodings.map(({ action, ownType, onlyIfNamed }) =>
      [this.#mentions.has(action) && action, ownType, onlyIfNamed].join()
    ).join();
    return this.#applicable.getOrInsertComputed(key, () => {
      const asked = this.rules.map((rule) => formsAsked(rule, encodings));
      const all = this.rules.filter((_, i) => asked[i].length > 0);
      const paths = all.flatMap(({ paths }) => paths);
      return {
        rules: encodings.map((encoding) => this.rules.filter((_, i) => asked[i].includes(encoding))),
        mentions: new Set(all.flatMap(({ mentions }) => [...mentions])),
        paths: [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()],
      };
    });
  }

  evaluate(question: Question, context: Attributes): Evaluation {
    const matched = new Set<Rule>();
    const failed: Evaluation["failed"][number][] = [];
    this.rulesFor(question).rules.forEach((rules, i) => {
      if (rules.length === 0) return;
      const { reason, errors } = this.#ask(rules, ({ code }) => code, question, question.encodings[i], context);
      for (const id of reason) matched.add(rules[Number(id)]);
      for (const { policyId, error } of errors) failed.push({ rule: rules[Number(policyId)], error: error.message });
    });
    return { matched: matched.size > 1 ? this.rules.filter((rule) => matched.has(rule)) : [...matched], failed };
  }

  /** Each is tried alone, so one that follows a test with `has` may fail. It is then taken as unmet. */
  unmet({ conditions }: Rule, question: Question, encoding: Encoding, context: Attributes): Condition[] {
    const alone = ({ code, isUnless }: Condition) =>
      `permit (principal, action, resource) ${isUnless ? "unless" : "when"} { ${code} };`;
    const { reason } = this.#ask(conditions, alone, question, encoding, context);
    return conditions.filter((_, i) => !reason.includes(String(i)));
  }

  #ask<T>(
    items: readonly T[],
    codeOf: (item: T) => string,
    question: Question,
    { uid: action, resource }: Encoding,
    context: Attributes,
  ): Response["diagnostics"] {
    const { principal, recipient, attributes = {} } = question;
    const agents = [principal, ...recipient && recipient.name !== principal.name ? [recipient] : []];
    const aliased = agents.filter(({ id }) => this.#mentions.has(showEntity({ type: "Agent", id })));
    const preparsedPolicySetId = this.#parsed.getOrInsert(items, new Map())
      .getOrInsertComputed(
        JSON.stringify(aliased),
        () => this.#parse(items.map((item) => byName(codeOf(item), aliased))),
      );
    const entities = agents.map(entityOf);
    if (resource.type !== "Agent") entities.push({ uid: resource, attrs: attributes, parents: [] });
    // Cedar's time goes into reading the request, and this is most of it.
    const { invocation: _, ...rest } = context;
    const needed = this.rulesFor(question).mentions.has("invocation") ? context : rest;
    const request = { principal: entities[0].uid, action, resource, context: needed, entities };
    const [text, latest] = [JSON.stringify(request), this.#latest.get(preparsedPolicySetId)];
    if (latest?.request === text) return latest.answer;
    const answer = this.cedar.statefulIsAuthorized({ ...request, preparsedPolicySetId });
    if (answer.type === "failure") throw new Refusal(answer.errors[0].message);
    this.#latest.set(preparsedPolicySetId, { request: text, answer: answer.response.diagnostics });
    return answer.response.diagnostics;
  }

  /** Cedar never lets go of what it has parsed, so the same rules always get the same id. */
  #parse(codes: readonly string[]): string {
    const id = sha256(JSON.stringify(codes));
    const answer = this.cedar.preparsePolicySet(id, { staticPolicies: Object.fromEntries(codes.entries()) });
    if (answer.type === "failure") throw new Refusal(answer.errors[0].message);
    return id;
  }
}

function entityOf({ name, capabilities }: Principal): EntityJson {
  return { uid: { type: "Agent", id: name }, attrs: { name, capabilities: [...capabilities] }, parents: [] };
}

/** Symbiont knows an agent by its id, and here that is another way to write its name. */
function byName(code: string, agents: readonly Principal[]): string {
  return agents.reduce(
    (code, { id, name }) =>
      code.replace(new RegExp(`\\bAgent\\s*::\\s*"${id}"`, "g"), () => showEntity({ type: "Agent", id: name })),
    code,
  );
}
