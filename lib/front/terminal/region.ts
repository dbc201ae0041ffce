import { displayWidth } from "../../base/style.ts";
import type { Output } from "./output.ts";

/** In rows and cells, from 0. */
export interface Place {
  readonly row: number;
  readonly column: number;
}

/** Rows at the end of the screen that are drawn again and again. Each must be narrower than the terminal. */
export class Region {
  #rows: readonly string[] = [];
  #cursor: Place = { row: 0, column: 0 };
  #width = 0;

  constructor(readonly output: Pick<Output, "width" | "write">) {}

  /** Whether the terminal has since become too narrow for the cursor's place. */
  get isCursorDisplaced(): boolean {
    return this.#cursor.column >= this.output.width;
  }

  /** Most terminals wrap the cursor's row when they are narrowed, as they do the others. This one has cut it off. */
  cursorRowWasCut(): void {
    this.#cursor = { ...this.#cursor, column: 0 };
    this.#rows = this.#rows.with(this.#cursor.row, "");
  }

  /** The cursor is left at the end, unless it is given a place. */
  draw(rows: readonly string[], place?: Place): void {
    // Rows that a terminal has wrapped stay tied together until they are erased, and would be joined when it widens.
    if (rows.length === 0 || this.#width !== this.output.width) this.clear();
    if (rows.length === 0) return;
    this.#width = this.output.width;
    const end = { row: rows.length - 1, column: displayWidth(rows.at(-1)!) };
    const { row, column } = place ?? end;
    const isSame = rows.join("\n") === this.#rows.join("\n") && row === this.#cursor.row;
    if (isSame && column === this.#cursor.column) return;
    // Writing over the old rows does not flicker, as erasing them first would.
    const body = this.#rows.length > 0 ? `${this.#home()}${rows.join("\x1b[K\r\n")}\x1b[J` : rows.join("\r\n");
    const move = row === end.row && column === end.column ? "" : `${up(end.row - row)}\x1b[${column + 1}G`;
    this.output.write(body + move);
    [this.#rows, this.#cursor] = [rows, { row, column }];
  }

  clear(): void {
    // Erasing from the top left corner would have tmux copy the screen to its history, so that begins one cell in.
    if (this.#rows.length > 0) this.output.write(`${this.#home()}\x1b[K\x1b[C\x1b[J\r`);
    this.forget();
  }

  /** For when something else has had the screen. */
  forget(): void {
    [this.#rows, this.#cursor] = [[], { row: 0, column: 0 }];
  }

  /** A terminal that has been narrowed has wrapped the rows. */
  #home(): string {
    const [{ width }, { row, column }] = [this.output, this.#cursor];
    const above = this.#rows.slice(0, row).reduce((sum, text) => sum + (Math.ceil(displayWidth(text) / width) || 1), 0);
    return `\r${up(above + Math.floor(column / width))}`;
  }
}

function up(rows: number): string {
  return rows > 0 ? `\x1b[${rows}A` : "";
}
