/**
 * Cutting a text into units, each of which parses alone as it would in place. An editor can then keep all that an edit
 * has not touched. A unit's offsets count from its own start.
 */

import { exceedsSourceLimit } from "../base/limits.ts";
import { Source } from "../base/source.ts";
import { exceedsTokenLimit } from "../syntax/lexer.ts";
import { parse, type Program } from "../syntax/parse.ts";
import type { Resolution } from "./resolution.ts";
import { resolve } from "./resolve.ts";

/** No complete statement goes on into a line that starts like this. */
const CUT = /\n(?=(?:agent|behavior|function|struct|enum|policy|let) +[\p{L}_]|test +")/gu;

/** A unit costs some kilobytes, so a file with more declarations than this has several in each. */
const MOST_UNITS = 4096;

/** How much longer the next try is, when a piece has left something open. */
const GROWTH = 8;

export class Unit {
  readonly #facts = new Map<(unit: Unit) => unknown, unknown>();

  constructor(readonly program: Program) {}

  get resolution(): Resolution {
    return this.fact(resolveUnit);
  }

  /** Something that depends on this unit alone, worked out once. */
  fact<T>(find: (unit: Unit) => T): T {
    if (!this.#facts.has(find)) this.#facts.set(find, find(this));
    return this.#facts.get(find) as T;
  }
}

/** Any name that a top-level lambda assigns may be a variable of another unit. */
function resolveUnit({ program }: Unit): Resolution {
  return resolve(program, () => true);
}

/** A unit in its place. */
export interface Part {
  readonly unit: Unit;
  /** The whole text that it is a part of. */
  readonly file: Source;
  readonly start: number;
}

/** By their text, with those that were tried and left something open. */
export type Units = ReadonlyMap<string, Unit>;

export function cut(source: Source, known: Units = new Map()): { parts: Part[]; units: Units } {
  const { name, text } = source;
  // The limits are those of the whole text, and parsing it whole is what refuses it.
  const inner = exceedsSourceLimit(text) || exceedsTokenLimit(source)
    ? []
    : Array.from(text.matchAll(CUT), ({ index }) => index + 1);
  const cuts = [0, ...thinned(inner, text), text.length];
  const units = new Map<string, Unit>();

  function unitAt(start: number, end: number): Unit {
    const piece = text.slice(start, end);
    let unit = units.get(piece) ?? known.get(piece);
    // A slice would keep the whole of this version of the text alive.
    unit ??= new Unit(parse(new Source(name, structuredClone(piece))));
    units.set(unit.program.source.text, unit);
    if (unit.program.status === "complete" || (unit.program.isOpen && end < text.length)) return unit;
    // The hint of a syntax error may name a line.
    return new Unit(parse(new Source(name, unit.program.source.text, source.position(start).line)));
  }

  const parts: Part[] = [];
  for (let from = 0, pieces = 1; from < cuts.length - 1;) {
    const to = Math.min(from + pieces, cuts.length - 1);
    const unit = unitAt(cuts[from], cuts[to]);
    if (unit.program.isOpen && to < cuts.length - 1) pieces *= GROWTH;
    else {
      parts.push({ unit, file: source, start: cuts[from] });
      [from, pieces] = [to, 1];
    }
  }
  return { parts, units };
}

/** Which are kept depends on the text that follows each, so that an edit moves no cut elsewhere. */
function thinned(cuts: readonly number[], text: string): readonly number[] {
  const share = 2 ** Math.ceil(Math.log2(cuts.length / MOST_UNITS));
  const hashAt = (at: number) =>
    [...text.slice(at, at + 32)].reduce((hash, each) => (hash * 31 + each.charCodeAt(0)) % 65_521, 0);
  return share <= 1 ? cuts : cuts.filter((at) => hashAt(at) % share === 0);
}
