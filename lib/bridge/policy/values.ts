/** A call's arguments and the run's tallies, as Cedar's values. */

import type { CedarValueJson } from "@cedar-policy/cedar-wasm";
import { rawJson } from "../../base/plain_json.ts";
import type { Ledger, Tally } from "../../eval/ledger.ts";
import { ScriptMap } from "../../eval/map.ts";
import { Float, isInteger, type Numeric, type Value } from "../../eval/values.ts";
import { ANY, type RecordShape, type Shape } from "../../project/policy/shapes.ts";
import type { Vocabulary } from "../../project/policy/vocabulary.ts";
import type { Attributes, Call } from "./decision.ts";
import { type ApplicableRules, Refusal } from "./evaluator.ts";

const LARGEST = 2n ** 63n - 1n;
/** A decimal is a whole number of these parts. */
const PARTS = 10_000n;
/** What binary fractions add, as in 0.1 + 0.2. */
const NOISE = 1e-9;
const MAX_NESTING = 32;
/** Cedar would read a record with such a key as an entity or a call. */
const ESCAPES: readonly string[] = ["__entity", "__extn", "__expr"];

export function toCedar(value: Value, shape: Shape, depth = 0): CedarValueJson {
  if (depth > MAX_NESTING) throw new Refusal(`an argument nests more than ${MAX_NESTING} deep`);
  if (value instanceof Float || isInteger(value)) {
    const parts = partsOf(value);
    // Where nothing declares a type, 22.0 must not get past a rule about 22.
    return shape.type === "decimal" || parts % PARTS !== 0n ? decimal(parts) : long(parts / PARTS);
  }
  if (typeof value === "string" && shape.type === "ipaddr") return { __extn: { fn: "ip", arg: plainAddress(value) } };
  if (Array.isArray(value)) {
    const element = shape.type === "Set" ? shape.element : ANY;
    return value.filter((item) => item !== null).map((item) => toCedar(item, element, depth + 1));
  }
  if (!(value instanceof ScriptMap)) return typeof value === "boolean" ? value : String(value).toWellFormed();
  const { fields, others = ANY } = (shape.type === "Record" ? shape : {}) as Partial<RecordShape>;
  return Object.fromEntries(
    [...value].filter(([, item]) => item !== null).map(([key, item]) => {
      if (ESCAPES.includes(key)) throw new Refusal(`an argument has the key "${key}"`);
      return [key, toCedar(item, fields?.get(key) ?? others, depth + 1)];
    }),
  );
}

/** What a call adds to the sums. */
export function amountsOf({ args }: Call): Tally["sums"] {
  return new Map(
    [...args].flatMap(([name, value]) =>
      isInteger(value) || value instanceof Float ? [[name, magnitudeOf(value)]] : []
    ),
  );
}

/** `context.calls` and `context.sums`, for the tools that have been called or that these rules ask about. */
export function talliesFor(
  { paths }: ApplicableRules,
  ledger: Ledger,
  call: Call | undefined,
  { common }: Vocabulary,
): Attributes {
  const tallies = new Map(ledger.tallies);
  if (call) tallies.set(call.name, ledger.after(call.name, amountsOf(call)));
  const asked = paths.filter(([root, key, tool]) => root === "context" && (key === "calls" || key === "sums") && tool);
  const tools = [...new Set([...tallies.keys(), ...asked.map(([, , tool]) => tool)])]
    .filter((tool) => !ESCAPES.includes(tool));

  function sumsOf(tool: string): Attributes {
    const { fields } = (call?.name === tool ? call.shape : common.sums.fields.get(tool) ?? {}) as Partial<RecordShape>;
    const { sums } = tallies.get(tool) ?? {};
    const names = [
      ...sums?.keys() ?? [],
      ...asked.flatMap(([, key, each, name]) => key === "sums" && each === tool ? name ?? [] : []),
    ];
    return Object.fromEntries(names.map((name) => {
      const parts = sums?.get(name) ?? 0n;
      return [name, fields?.get(name)?.type === "decimal" ? decimal(parts) : long((parts + PARTS - 1n) / PARTS)];
    }));
  }

  return {
    calls: Object.fromEntries(tools.map((tool) => [tool, tallies.get(tool)?.calls ?? 0])),
    sums: Object.fromEntries(tools.map((tool) => [tool, sumsOf(tool)])),
  };
}

/** Rounded up, or amounts too small for Cedar could add up unseen. */
function magnitudeOf(value: Numeric): bigint {
  const parts = partsOf(value);
  const size = parts < 0 ? -parts : parts;
  const isShort = value instanceof Float && Math.abs(value.value) > Math.abs(Number(value.value.toFixed(4))) + NOISE;
  return isShort ? size + 1n : size;
}

function partsOf(value: Numeric): bigint {
  if (!(value instanceof Float)) return BigInt(value) * PARTS;
  // From here on, toFixed gives an exponent.
  if (Math.abs(value.value) >= 1e21) return BigInt(value.value) * PARTS;
  return BigInt(value.value.toFixed(4).replace(".", ""));
}

/** What Cedar cannot hold counts as the most that it can, which is still above any ceiling. */
function clamped(value: bigint): bigint {
  return value > LARGEST ? LARGEST : value < -LARGEST - 1n ? -LARGEST - 1n : value;
}

function long(value: bigint): CedarValueJson {
  // Cedar's bindings pass values as JSON text, so this keeps all 64 bits.
  return rawJson(String(clamped(value))) as CedarValueJson;
}

function decimal(parts: bigint): CedarValueJson {
  const digits = String(clamped(parts)).replace("-", "").padStart(5, "0");
  return { __extn: { fn: "decimal", arg: `${parts < 0 ? "-" : ""}${digits.slice(0, -4)}.${digits.slice(-4)}` } };
}

/** An IPv4 address that is written as IPv6 must still be found in its range. */
function plainAddress(text: string): string {
  const [address, prefix] = text.split("/");
  const host = URL.parse(`http://[${address.replace(/%.*/, "")}]`)?.hostname.slice(1, -1) ?? address;
  const [, high, low] = /^::ffff:([\da-f]+):([\da-f]+)$/.exec(host) ?? [];
  if (!high || Number(prefix) < 96) return prefix ? `${host}/${prefix}` : host;
  const bytes = [high, low].map((group) => parseInt(group, 16)).flatMap((group) => [group >> 8, group & 255]);
  return bytes.join(".") + (prefix ? `/${Number(prefix) - 96}` : "");
}
