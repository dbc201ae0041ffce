/** What to make of an action that a rule names: it exists, another was meant, or the project lacks it. */

import type { TypeAndId } from "@cedar-policy/cedar-wasm";
import { nearName } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { BUILTINS } from "../../catalog/catalog.ts";
import { RULE_NAMES } from "../../catalog/effects.ts";
import type { Encoding } from "./actions.ts";
import type { Callable } from "./declared.ts";
import type { NameProblem } from "./names.ts";
import { showEntity } from "./terms.ts";

/** What people call an action that has another name. */
const OTHER_NAMES: readonly (readonly [RegExp, string])[] = [
  [/^(?:https?[._].*|https|network.*|fetch)$/, "http"],
  [/^(?:write_.*|(?:file|data)_write)$/, "write"],
  [/^(?:secrets?_.*|.*_secrets?|vault)$/, "secret"],
  [/^(?:ask|send_to|delegate)$/, "message"],
];

/** What people call the action of calling any tool. */
const EVERY_TOOL = /\*|^tool(?:_call)?$|^(?:execute|call|invoke|use|run)_tool$/;

export class ActionNames {
  readonly #encodings: readonly Encoding[];
  readonly #shown: ReadonlySet<string>;
  readonly #tools: ReadonlySet<string>;
  readonly #callables: ReadonlyMap<string, readonly Callable[]>;
  readonly #agents: readonly string[];
  readonly #problems = new Map<string, NameProblem | undefined>();

  constructor(encodings: readonly Encoding[], tools: readonly string[], callables: readonly Callable[]) {
    this.#encodings = encodings;
    this.#shown = new Set(encodings.map(({ action }) => action));
    this.#tools = new Set(tools);
    this.#callables = Map.groupBy(callables, ({ name }) => name);
    this.#agents = callables.filter(({ kind }) => kind !== "function").map(({ name }) => name);
  }

  problemWith(uid: TypeAndId): NameProblem | undefined {
    return this.#problems.getOrInsertComputed(showEntity(uid), (shown) => {
      const [, prefix = "", name] = /^(?:([\w-]+?)\s*:+\s*)?(.*)$/s.exec(uid.id)!;
      if (this.#shown.has(shown)) return prefix === "tool_call" ? this.problemWithCalls(name) : undefined;
      const hint = this.#advice(uid, prefix, name);
      if (hint) return { kind: "mistake", message: `There is no action ${shown}`, hint };
      const noun = prefix === "delegate" ? "agent" : prefix === "tool_call" ? "tool" : undefined;
      const builtin = BUILTINS.has(name) ? otherName(name) : undefined;
      return {
        kind: "lacking",
        message: noun ? `There is no ${noun} ${cite(name)}` : `There is no action ${shown}`,
        hint: builtin && `The builtin of that name is ${action(builtin)}`,
      };
    });
  }

  /** Policy hears of a call of a function or an agent only when a model makes it. */
  problemWithCalls(name: string): NameProblem | undefined {
    const namesakes = this.#tools.has(name) ? undefined : this.#callables.get(name);
    if (!namesakes || namesakes.some(({ isListed }) => isListed)) return undefined;
    const [{ kind }] = namesakes;
    return {
      kind: "lacking",
      message: `No model is given the ${kind} ${cite(name)} as a tool, and a script's call of it is no tool call`,
      hint: kind === "function" ? undefined : `A message to it is ${action(`delegate::${name}`)}`,
    };
  }

  /** Undefined unless something else was meant. */
  #advice(uid: TypeAndId, prefix: string, name: string): string | undefined {
    const isPlain = uid.type === "Action" && prefix === "";
    const meant = this.#near(prefix, name) ?? this.#nearOwn(uid);
    if (meant && !uid.id.includes("*")) return `Did you mean ${meant}?`;
    if (EVERY_TOOL.test(uid.id)) return "An action is matched whole. For every tool, test for resource has tool_name";
    if (!isPlain) return undefined;
    const other = otherName(name);
    if (other) return `Did you mean ${action(other)}?`;
    const isEffect = RULE_NAMES.has(name) || BUILTINS.get(name)?.entry.effect;
    return isEffect ? `Cedar is not asked about that. Write "deny: ${name}" in an agent's own policy` : undefined;
  }

  /** Names are compared without the prefix, which would make any two tools' actions seem close. */
  #near(prefix: string, name: string): string | undefined {
    const among = (names: readonly string[]) => names.includes(name) ? name : nearName(name, names);
    const agent = among(this.#agents);
    if (prefix === "delegate" && agent !== undefined) return action(`delegate::${agent}`);
    const plain = prefix === "" ? among(this.#plainIds()) : undefined;
    if (plain !== undefined) return action(plain);
    const tool = among([...this.#tools, ...this.#callables.keys()]);
    if (tool === undefined) return undefined;
    return action(`${prefix !== "tool_call" && tool === agent ? "delegate" : "tool_call"}::${tool}`);
  }

  #plainIds(): string[] {
    return this.#encodings.flatMap(({ uid: { type, id } }) => type === "Action" && !id.includes("::") ? id : []);
  }

  /** Among those of `[tool.cedar]`. */
  #nearOwn({ type, id }: TypeAndId): string | undefined {
    const isNear = (a: string, b: string) => a === b || nearName(a, [b]) !== undefined;
    return this.#encodings.find(({ ownType, uid }) =>
      ownType && (type === "Action" || isNear(type.replace(/:*Action$/, ""), ownType)) && isNear(id, uid.id)
    )?.action;
  }
}

function action(id: string): string {
  return showEntity({ type: "Action", id });
}

function otherName(name: string): string | undefined {
  return OTHER_NAMES.find(([pattern]) => pattern.test(name))?.[1];
}
