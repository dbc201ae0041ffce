/** A text as the rows of a screen. */

import { type Colour, displayWidth, graphemes, type Paint, truncate } from "../../../base/style.ts";
import { printable } from "../../../base/text.ts";
import { continuationOf, type Finding, type Highlight } from "../mode.ts";
import type { Place } from "../region.ts";

export interface Picture {
  readonly prompt: string;
  readonly text: string;
  readonly highlights: readonly Highlight[];
  readonly findings?: readonly Finding[];
  readonly paint: Paint;
}

export interface Layout {
  readonly rows: readonly string[];
  readonly cursor: Place;
  /** The number of the first row among all the rows that the lines around the cursor make. */
  readonly top: number;
}

/** A piece of a line, fit for the screen. */
export function shownAs(text: string): string {
  return printable(text).replaceAll("\t", "  ");
}

/** Any text as one row. */
export function fitted(text: string, width: number): string {
  return truncate(printable(text.slice(0, 8 * width).replace(/\s*[\n\t]\s*/g, " ")), Math.max(1, width));
}

/** Paints pieces of a text, which must be asked for in order. */
class Painter {
  #next = 0;

  constructor(readonly picture: Picture) {}

  piece(start: number, end: number): string {
    const { text, highlights, findings = [], paint } = this.picture;
    let painted = "";
    for (let at = start, to; at < end; at = to) {
      while (highlights[this.#next]?.end <= at) this.#next++;
      const highlight: Highlight | undefined = highlights[this.#next];
      const edges = [highlight ?? [], findings].flat().flatMap(({ start, end }) => [start, end]);
      to = Math.min(end, ...edges.filter((edge) => edge > at));
      const finding = findings.find(({ start, end }) => start <= at && at < end);
      const colour = finding ? colourOf(finding) : highlight?.start <= at ? highlight.colour : undefined;
      const shown = shownAs(text.slice(at, to));
      painted += !colour ? shown : finding ? paint("underline", paint(colour, shown)) : paint(colour, shown);
    }
    return painted;
  }

  margin(isFirst: boolean): string {
    const { prompt, paint } = this.picture;
    return isFirst ? paint("cyan", shownAs(prompt)) : paint("dim", continuationOf(displayWidth(shownAs(prompt))));
  }
}

export function colourOf({ severity }: Finding): Colour {
  return severity === "error" ? "red" : "yellow";
}

/** As it stays on the screen. The terminal wraps it, so that it can be copied whole. */
export function transcribe(picture: Picture): string {
  const painter = new Painter(picture);
  let start = 0;
  return picture.text.split("\n").map(({ length }, i) => {
    const line = painter.margin(i === 0) + painter.piece(start, start + length);
    start += length + 1;
    return line;
  }).join("\n");
}

interface Row {
  readonly start: number;
  readonly end: number;
  readonly startsLine: boolean;
}

/** At most `height` rows, among them the cursor's. They begin at `top` if that can be. */
export function layOut(picture: Picture, cursor: number, width: number, height: number, top: number): Layout {
  const { text, prompt } = picture;
  const margin = displayWidth(shownAs(prompt));
  // Lines that are too far from the cursor to be seen count as one row each, which saves measuring them.
  const reach = 4 * width * height;
  const rows: Row[] = [];
  let start = 0;
  for (const line of text.split("\n")) {
    const end = start + line.length;
    if (end < cursor - reach || start > cursor + reach) rows.push({ start, end: start, startsLine: true });
    else for (const row of wrap(line, start, width - margin, width)) rows.push(row);
    start = end + 1;
  }
  const at = rows.findLastIndex(({ start }) => start <= cursor);
  const first = Math.max(0, at - height + 1, Math.min(top, at, rows.length - height));
  const painter = new Painter(picture);
  const column = (rows[at].startsLine ? margin : 0) + displayWidth(shownAs(text.slice(rows[at].start, cursor)));
  return {
    rows: rows.slice(first, first + height).map(({ start, end, startsLine }) =>
      (startsLine ? painter.margin(start === 0) : "") + painter.piece(start, end)
    ),
    cursor: { row: at - first, column },
    top: first,
  };
}

/** `first` is the room on the first row. */
export function* wrap(line: string, offset: number, first: number, width: number): Generator<Row> {
  let [start, end, left] = [offset, offset, first];
  for (const character of graphemes(line)) {
    const cells = character >= " " && character <= "~" && character.length === 1 ? 1 : displayWidth(shownAs(character));
    if (cells > left && end > start) {
      yield { start, end, startsLine: start === offset };
      [start, left] = [end, width];
    }
    end += character.length;
    left -= cells;
  }
  yield { start, end, startsLine: start === offset };
}
