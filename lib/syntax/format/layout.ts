/**
 * Line breaks and indentation. The author's breaks are kept, and lines are never wrapped: Symbiont's REPL dialect
 * allows no break inside brackets. A body that is written over several lines gets one element on each.
 */

import { type Atom, followsBlock, isCloser, isOpener, isSpaced } from "./atoms.ts";
import type { Roles } from "./roles.ts";

const INDENT = "  ";

/** An open pair of brackets, or the file. Levels count indents. */
interface Frame {
  readonly opener?: Atom;
  /** Of the closing bracket. */
  readonly level: number;
  /** Whether its contents begin on a line of their own. */
  readonly broken: boolean;
  /** Of the line on which the current element began. */
  elementLevel: number;
}

export function layOut(atoms: Iterable<Atom>, roles: Roles): string {
  const frames: Frame[] = [{ level: -1, broken: true, elementLevel: 0 }];
  const [done, text]: string[][] = [[], []];
  let level = 0;
  let lineHasCode = false;
  let previous: Atom | undefined;
  let previousCode: Atom | undefined;

  function startsElement(atom: Atom, { opener }: Frame): boolean {
    if (roles.elements.has(atom.start)) return true;
    if (!opener || opener.pair!.isBody) return false;
    // Commas are optional between the entries of a record, and between parameters.
    const isOperand = ({ kind }: Atom) => ["name", "literal", "secret", ")", "]", "}"].includes(kind);
    const followsOperand = ["name", "literal", "..."].includes(atom.kind) && !roles.operators.has(atom.start) &&
      !roles.operators.has(previousCode!.start) && (isOperand(previousCode!) || previousCode!.inType);
    return previousCode === opener || previousCode!.kind === "," || followsOperand;
  }

  function breaksBefore(atom: Atom, previous: Atom, frame: Frame): number {
    const holdsElements = frame.broken && (!frame.opener || frame.opener.pair!.isBody);
    if (isCloser(atom)) return previous === frame.opener ? 0 : Number(frame.broken || atom.breaks > 0);
    // After a head of several lines, a brace may have a line of its own.
    const hugs = atom.kind === "{"
      ? atom.pair!.isBody && level <= frame.elementLevel
      : followsBlock(atom) && previous.kind === "}";
    if (hugs && previous.kind !== "comment") return 0;
    const isForced = holdsElements && lineHasCode && roles.elements.has(atom.start);
    return Math.max(Number(isForced), Math.min(atom.breaks, previous === frame.opener ? 1 : 2));
  }

  function levelOf(atom: Atom, frame: Frame): number {
    if (isCloser(atom)) return frame.level;
    if (followsBlock(atom) || atom.pair?.isBody) return frame.elementLevel;
    return startsElement(atom, frame) ? frame.level + 1 : Math.max(frame.level, frame.elementLevel) + 1;
  }

  for (const { atom, next, nextCode } of withLookahead(atoms)) {
    const frame = frames.at(-1)!;
    const breaks = previous ? breaksBefore(atom, previous, frame) : 0;
    if (breaks > 0) {
      // A comment stands with the code below it, or with the rest of the block that it ends.
      const isLast = atom.kind === "comment" && (!nextCode || isCloser(nextCode));
      level = isLast ? frame.level + 1 : levelOf(nextCode!, frame);
      text.push("\n".repeat(breaks) + INDENT.repeat(level));
      lineHasCode = false;
    } else if (previous && isSpaced(previous, atom, roles)) text.push(" ");
    // Millions of pieces would take far more room than their text.
    if (text.push(atom.text) > 4096) done.push(text.splice(0).join(""));
    previous = atom;
    if (atom.kind === "comment") continue;

    if (isCloser(atom)) frames.pop();
    else if (startsElement(atom, frame)) frame.elementLevel = level;
    if (isOpener(atom)) {
      const { isBody, tall } = atom.pair!;
      // A body belongs to its statement, even if the head before it took several lines.
      const base = isBody && previousCode?.kind !== "=>" ? frame.elementLevel : level;
      frames.push({ opener: atom, level: base, broken: isBody ? tall : next!.breaks > 0, elementLevel: level });
    }
    [previousCode, lineHasCode] = [atom, true];
  }
  return previous ? [...done, ...text, "\n"].join("") : "";
}

/** Each with the one after it, and with the first from itself on that is no comment. Only that many are held at once. */
function* withLookahead(atoms: Iterable<Atom>): Generator<{ atom: Atom; next?: Atom; nextCode?: Atom }> {
  let held: Atom[] = [];
  const released = (code?: Atom) =>
    held.map((atom, i) => ({ atom, next: held[i + 1] ?? code, nextCode: atom.kind === "comment" ? code : atom }));
  for (const atom of atoms) {
    if (atom.kind !== "comment") {
      yield* released(atom);
      held = [];
    }
    held.push(atom);
  }
  yield* released();
}
