import { displayWidth, graphemes } from "../../../base/style.ts";
import { shownAs } from "./layout.ts";

const MOST_UNDOS = 200;

/** How far to look for the edge of a character or a word. */
const REACH = 1000;

const WORD = /^(?:[\p{L}\p{M}\p{N}_])$/u;

/** A text that is being edited, and the cursor in it. Places are UTF-16 offsets. */
export class Buffer {
  text = "";
  cursor = 0;
  readonly #undos: { readonly text: string; readonly cursor: number }[] = [];
  /** Where the word that is being typed has got to. It is undone as one. */
  #typedTo?: number;
  /** The column that going up and down aims for, while the cursor is where that left it. */
  #goal?: { readonly column: number; readonly cursor: number };

  get before(): string {
    return this.text.slice(0, this.cursor);
  }

  get lineStart(): number {
    return this.before.lastIndexOf("\n") + 1;
  }

  get lineEnd(): number {
    const end = this.text.indexOf("\n", this.cursor);
    return end < 0 ? this.text.length : end;
  }

  get lineBefore(): string {
    return this.text.slice(this.lineStart, this.cursor);
  }

  get isAtEnd(): boolean {
    return this.cursor === this.text.length;
  }

  get previousCharacter(): number {
    return this.cursor - ([...graphemes(this.before.slice(-REACH))].at(-1)?.length ?? 0);
  }

  get nextCharacter(): number {
    const [first = ""] = graphemes(this.text.slice(this.cursor, this.cursor + REACH));
    return this.cursor + first.length;
  }

  previousWord(isInWord = (character: string) => WORD.test(character)): number {
    return this.cursor - wordLength([...this.before.slice(-REACH)].reverse(), isInWord);
  }

  nextWord(): number {
    return this.cursor + wordLength(this.text.slice(this.cursor, this.cursor + REACH), (each) => WORD.test(each));
  }

  /** The cursor ends up after the new text. Gives what was there. */
  replace(start: number, end: number, text: string): string {
    const old = this.text.slice(start, end);
    const isTyping = start === end && /^\S$/u.test(text);
    if (old !== text && !(isTyping && start === this.#typedTo)) {
      if (this.#undos.push({ text: this.text, cursor: this.cursor }) > MOST_UNDOS) this.#undos.shift();
    }
    this.text = this.text.slice(0, start) + text + this.text.slice(end);
    this.cursor = start + text.length;
    this.#typedTo = isTyping ? this.cursor : undefined;
    return old;
  }

  insert(text: string): void {
    this.replace(this.cursor, this.cursor, text);
  }

  /** From the cursor to a place on either side of it. */
  deleteTo(place: number): string {
    return this.replace(Math.min(place, this.cursor), Math.max(place, this.cursor), "");
  }

  set(text: string): void {
    this.replace(0, this.text.length, text);
  }

  undo(): void {
    Object.assign(this, this.#undos.pop());
    this.#typedTo = undefined;
  }

  /** Gives whether there is a line to move to. */
  moveByLine(step: 1 | -1): boolean {
    const edge = step < 0 ? this.lineStart - 1 : this.lineEnd + 1;
    if (edge < 0 || edge > this.text.length) return false;
    const column = this.#goal?.cursor === this.cursor ? this.#goal.column : displayWidth(shownAs(this.lineBefore));
    this.cursor = edge;
    this.cursor = this.lineStart;
    let left = column;
    for (const character of graphemes(this.text.slice(this.cursor, this.lineEnd))) {
      if ((left -= displayWidth(shownAs(character))) < 0) break;
      this.cursor += character.length;
    }
    this.#goal = { column, cursor: this.cursor };
    return true;
  }
}

/** Of whatever comes before the first word, and that word. */
function wordLength(characters: Iterable<string>, isInWord: (character: string) => boolean): number {
  let [length, hasBegun] = [0, false];
  for (const character of characters) {
    if (hasBegun && !isInWord(character)) break;
    hasBegun ||= isInWord(character);
    length += character.length;
  }
  return length;
}
