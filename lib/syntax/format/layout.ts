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

export function layOut(atoms: readonly Atom[], roles: Roles): string {
  const frames: Frame[] = [{ level: -1, broken: true, elementLevel: 0 }];
  let text = "";
  let level = 0;
  let lineHasCode = false;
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

  atoms.forEach((atom, i) => {
    const frame = frames.at(-1)!;
    const breaks = i === 0 ? 0 : breaksBefore(atom, atoms[i - 1], frame);
    if (breaks > 0) {
      // A comment stands with the code below it, or with the rest of the block that it ends.
      let next = i;
      while (atoms[next]?.kind === "comment") next++;
      const isLast = next > i && (next === atoms.length || isCloser(atoms[next]));
      level = isLast ? frame.level + 1 : levelOf(atoms[next], frame);
      text += "\n".repeat(breaks) + INDENT.repeat(level);
      lineHasCode = false;
    } else if (i > 0 && isSpaced(atoms[i - 1], atom, roles)) text += " ";
    text += atom.text;
    if (atom.kind === "comment") return;

    if (isCloser(atom)) frames.pop();
    else if (startsElement(atom, frame)) frame.elementLevel = level;
    if (isOpener(atom)) {
      const { isBody, tall } = atom.pair!;
      // A body belongs to its statement, even if the head before it took several lines.
      const base = isBody && previousCode?.kind !== "=>" ? frame.elementLevel : level;
      frames.push({ opener: atom, level: base, broken: isBody ? tall : atoms[i + 1].breaks > 0, elementLevel: level });
    }
    [previousCode, lineHasCode] = [atom, true];
  });
  return text && `${text}\n`;
}
