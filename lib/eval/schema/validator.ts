/**
 * Checking a value against a JSON Schema.
 *
 * The library interprets a schema, where faster ones would compile a script's text to JavaScript. Nothing can interrupt
 * it, so whatever in it could take more than linear time is replaced or counted here: patterns, the `url` format,
 * `uniqueItems` and references.
 */

import { type OutputUnit, type Schema, type SchemaDraft, validate } from "@cfworker/json-schema";
import { RE2JS } from "re2js";
import { Failure, messageOf } from "../../base/diagnostic.ts";
import { isObject } from "../../base/plain_json.ts";
import { cite, shorten } from "../../base/text.ts";
import { writeJson } from "../json_write.ts";
import type { Meter } from "../meter.ts";
import type { Value } from "../values.ts";
import { Repeats } from "./repeats.ts";
import { draftOf, type Lookup, subschemas } from "./subschemas.ts";

/** How many references a check may follow. A few that branch can take exponential time. */
const [FREE_STEPS, STEPS_PER_CHARACTER] = [100_000, 10];

const WEB_URL = String.raw`^(?:[Hh][Tt][Tt][Pp][Ss]?|[Ff][Tt][Pp])://[^\s/?#:]\S*$`;

export class Validator {
  readonly #root: Schema;
  readonly #draft: SchemaDraft;
  readonly #lookup: Lookup;
  readonly #patterns = new Map<string, RE2JS>();
  #repeats?: Repeats;

  /** Throws a plain error, which gives the place, if the schema cannot be used. */
  constructor(json: string) {
    const given: unknown = JSON.parse(json);
    if (typeof given !== "boolean" && !isObject(given)) throw new Error("Expected a map");
    this.#root = (typeof given === "boolean" ? { allOf: [given] } : given) as Schema;
    this.#draft = draftOf(this.#root);
    const { all, lookup } = subschemas(this.#root, this.#draft);
    this.#lookup = lookup;
    for (const schema of all) this.#tame(schema);
  }

  /** Where and why a JSON value does not fit, if it does not. */
  misfit(value: Value, cx: Pick<Meter, "charge" | "reserve">): string | undefined {
    const json = writeJson(value, cx);
    let stepsLeft = FREE_STEPS + STEPS_PER_CHARACTER * json.length;
    const lookup = new Proxy(this.#lookup, {
      get(schemas, uri: string): Schema | boolean {
        cx.charge(100);
        if (--stepsLeft < 0) throw tooHard("the schema's references branch too often");
        return schemas[uri];
      },
    });
    const data = this.#repeats ? this.#repeats.marked(value).data : JSON.parse(json);
    using _patterns = this.#onRe2();
    try {
      const { errors } = validate(data, this.#root, this.#draft, lookup);
      return errors.length > 0 ? this.#describe(errors) : undefined;
    } catch (thrown) {
      throw thrown instanceof RangeError ? tooHard("a part of it is too large or too deep") : thrown;
    }
  }

  #tame(schema: Schema): void {
    if (schema.format === "url") {
      delete schema.format;
      schema.allOf = [...schema.allOf ?? [], { pattern: WEB_URL }];
      this.#compile(WEB_URL);
    }
    if (schema.uniqueItems) {
      delete schema.uniqueItems;
      schema.allOf = [...schema.allOf ?? [], { not: (this.#repeats ??= new Repeats()).schema }];
    }
    if (schema.pattern !== undefined) this.#compile(schema.pattern);
    for (const pattern of Object.keys(schema.patternProperties ?? {})) this.#compile(pattern);
  }

  #compile(pattern: string): void {
    try {
      this.#patterns.getOrInsertComputed(pattern, () => RE2JS.compile(RE2JS.translateRegExp(pattern)));
    } catch (thrown) {
      const reason = messageOf(thrown).replace("error parsing regexp: ", "");
      throw new Error(`Invalid pattern ${cite(pattern)}: ${reason}. RE2 has no look-around and no back-references`);
    }
  }

  /**
   * The library has no option for its engine, and calls `new RegExp(pattern).test(text)`. It never waits, so no other
   * code sees the stand-in.
   */
  #onRe2(): Disposable {
    const [native, patterns] = [RegExp, this.#patterns];
    globalThis.RegExp = new Proxy(native, {
      construct: (_, [source, flags]) => flags === "u" && patterns.get(source) || new native(source, flags),
    });
    return { [Symbol.dispose]: () => void (globalThis.RegExp = native) };
  }

  /** The library lists the schemas that failed from the outside in, and the cause comes after them. */
  #describe(errors: readonly OutputUnit[]): string {
    const isCause = ({ keyword, keywordLocation }: OutputUnit, i: number) =>
      keyword === "anyOf" || keyword === "oneOf" || !errors[i + 1]?.keywordLocation.startsWith(`${keywordLocation}/`);
    const { instanceLocation, keyword, keywordLocation, error } = errors.find(isCause)!;
    const argument = this.#at(keywordLocation);
    let reason = shorten(error.replace(/\.$/, ""), 500);
    if (keyword === "not" && argument === this.#repeats?.schema) reason = "Array holds an item twice";
    if (keyword === "pattern") {
      reason = argument === WEB_URL ? "String is not a URL" : `${reason} ${cite(`${argument}`)}`;
    }
    return `at ${cite(decodeURIComponent(instanceLocation.slice(1)) || "/")}: ${reason}`;
  }

  /** What the schema has at an error's place, which leads through references. */
  #at(keywordLocation: string): unknown {
    const keys = keywordLocation.split("/").slice(1)
      .map((key) => decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~"));
    return keys.reduce<Schema | undefined>(
      (schema, key) =>
        key === "$ref" && schema?.__absolute_ref__ ? this.#lookup[schema.__absolute_ref__] : schema?.[key],
      this.#root,
    );
  }
}

function tooHard(cause: string): Failure {
  return new Failure("limit", `Cannot check the value against its schema: ${cause}`);
}
