/** One input while it is being typed: what each key does to it, and how it looks. It does no I/O. */

import { displayWidth, type Paint } from "../../../base/style.ts";
import type { Finding, Highlight, Mode } from "../mode.ts";
import { Buffer } from "./buffer.ts";
import type { Key } from "./keys.ts";
import { colourOf, fitted, type Layout, layOut, type Picture } from "./layout.ts";
import { Menu } from "./menu.ts";
import { Search, Walk } from "./recall.ts";

const INDENT = "  ";

/** In characters. A longer text is edited without colour or help, which would be worked out at each key. */
export const LONGEST_ASSISTED = 50_000;

const LONGEST_QUERY = 200;

export interface Entries {
  /** Newest first. */
  readonly entries: readonly string[];
  /** The newest that goes on from a text, and may be shown unasked. */
  suggestionFor(text: string): string | undefined;
}

/** It outlasts one input. */
export interface Clipboard {
  text: string;
}

const SAME_AS: Readonly<Record<string, string>> = {
  "ctrl+a": "home",
  "ctrl+e": "end",
  "ctrl+b": "left",
  "ctrl+f": "right",
  "ctrl+p": "up",
  "ctrl+n": "down",
  "ctrl+d": "delete",
  "ctrl+g": "escape",
  "alt+b": "alt+left",
  "ctrl+left": "alt+left",
  "alt+f": "alt+right",
  "ctrl+right": "alt+right",
  "ctrl+delete": "alt+d",
  "alt+<": "ctrl+home",
  "alt+>": "ctrl+end",
  "shift+enter": "ctrl+o",
};

export class Editing {
  readonly buffer: Buffer = new Buffer();
  /** They are shown for as long as the text is the one that they are of. */
  reviewed?: { readonly text: string; readonly findings: readonly Finding[] };
  #menu?: Menu;
  #search?: Search;
  #walk?: Walk;
  #hasJustKilled = false;
  #top = 0;

  /** Without colour there are no suggestions, which would look as if they were typed. */
  constructor(
    readonly mode: Mode,
    readonly history: Entries,
    readonly clipboard: Clipboard,
    readonly suggests: boolean,
  ) {}

  /** Gives whether the key meant something here. The others, such as Enter, are the caller's. */
  press({ name: pressed, text }: Key): boolean {
    const name = SAME_AS[pressed] ?? pressed;
    if (this.#pressInSearch(name, text) || this.#pressInMenu(name)) return true;
    const menu = this.#menu;
    this.#menu = this.#search = undefined;
    const isUsed = this.#kill(name) || this.#move(name) || this.#edit(name, text);
    if (menu && (name === "text" || name === "backspace")) this.#menu = menu.refreshed();
    return isUsed;
  }

  breakLine(isIndented: boolean): void {
    const { buffer } = this;
    const rest = buffer.text.slice(buffer.cursor, buffer.lineEnd);
    const indent = isIndented ? this.#indent(`${buffer.before}\n`, rest.trimStart()) : undefined;
    if (indent === undefined) return buffer.insert("\n");
    const start = buffer.lineBefore.trim() === "" ? buffer.lineStart : buffer.cursor;
    buffer.replace(start, buffer.lineEnd - rest.trimStart().length, `\n${indent}`);
  }

  #pressInSearch(name: string, text: string): boolean {
    const search = this.#search;
    if (!search) return false;
    if (name === "text" || name === "paste") search.find((search.query + text).slice(0, LONGEST_QUERY));
    else if (name === "backspace") search.find([...search.query].slice(0, -1).join(""));
    else if (name === "ctrl+r" || name === "ctrl+s") search.move(name === "ctrl+r" ? -1 : 1);
    else if (name === "escape" || name === "enter" || name === "tab") {
      if (name === "escape") search.cancel();
      [this.buffer.cursor, this.#search] = [this.buffer.text.length, undefined];
    } else return false;
    return true;
  }

  #pressInMenu(name: string): boolean {
    const menu = this.#menu;
    if (!menu) return false;
    if (name === "tab" || name === "down") menu.move(1);
    else if (name === "shift+tab" || name === "up") menu.move(-1);
    else if (name === "escape" || (name === "enter" && menu.hasChoice)) {
      if (name === "escape") menu.cancel();
      this.#menu = undefined;
    } else return false;
    return true;
  }

  /** What several keys in a row cut is pasted as one. */
  #kill(name: string): boolean {
    const { buffer, clipboard } = this;
    const { cursor } = buffer;
    const to = new Map([
      ["ctrl+k", () => cursor === buffer.lineEnd ? buffer.nextCharacter : buffer.lineEnd],
      ["ctrl+u", () => cursor === buffer.lineStart ? buffer.previousCharacter : buffer.lineStart],
      ["ctrl+w", () => buffer.previousWord((character) => /\S/.test(character))],
      ["alt+backspace", () => buffer.previousWord()],
      ["alt+d", () => buffer.nextWord()],
    ]).get(name)?.();
    const kept = this.#hasJustKilled ? clipboard.text : "";
    this.#hasJustKilled = to !== undefined;
    if (to === undefined) return false;
    if (to !== cursor) clipboard.text = to < cursor ? buffer.deleteTo(to) + kept : kept + buffer.deleteTo(to);
    return true;
  }

  #move(name: string): boolean {
    const { buffer } = this;
    const suggestion = ["right", "end", "alt+right"].includes(name) ? this.#suggestion : "";
    if (suggestion) {
      buffer.insert(name === "alt+right" ? /^[^\p{L}\p{N}_]*[\p{L}\p{M}\p{N}_]*/u.exec(suggestion)![0] : suggestion);
      return true;
    }
    switch (name) {
      case "left":
        buffer.cursor = buffer.previousCharacter;
        break;
      case "right":
        buffer.cursor = buffer.nextCharacter;
        break;
      case "alt+left":
        buffer.cursor = buffer.previousWord();
        break;
      case "alt+right":
        buffer.cursor = buffer.nextWord();
        break;
      case "home":
        buffer.cursor = buffer.lineStart;
        break;
      case "end":
        buffer.cursor = buffer.lineEnd;
        break;
      case "ctrl+home":
        buffer.cursor = 0;
        break;
      case "ctrl+end":
        buffer.cursor = buffer.text.length;
        break;
      case "up":
      case "down":
        if (!buffer.moveByLine(name === "up" ? -1 : 1)) this.#recall(name === "up" ? -1 : 1);
        break;
      case "pageup":
      case "pagedown":
        this.#recall(name === "pageup" ? -1 : 1);
        break;
      default:
        return false;
    }
    return true;
  }

  #recall(step: 1 | -1): void {
    if (!this.#walk?.isCurrent) this.#walk = new Walk(this.buffer, this.history.entries);
    this.#walk.move(step);
  }

  #edit(name: string, text: string): boolean {
    const { buffer, mode } = this;
    const isInMargin = /^ *$/.test(buffer.lineBefore);
    switch (name) {
      case "text":
        this.#type(text, isInMargin);
        break;
      case "paste":
        buffer.insert(mode.pasted?.(text) ?? text);
        break;
      case "ctrl+y":
        buffer.insert(this.clipboard.text);
        break;
      case "ctrl+o":
        this.breakLine(true);
        break;
      case "delete":
        buffer.deleteTo(buffer.nextCharacter);
        break;
      case "backspace":
        buffer.deleteTo(isInMargin && buffer.lineBefore ? this.#previousStop : buffer.previousCharacter);
        break;
      case "tab":
        if (isInMargin) buffer.insert(INDENT);
        else this.#menu = Menu.complete(mode, buffer);
        break;
      case "shift+tab":
        this.#dedent();
        break;
      case "ctrl+_":
        buffer.undo();
        break;
      case "ctrl+r":
        this.#search = new Search(buffer, this.history.entries);
        break;
      default:
        return false;
    }
    return true;
  }

  get #previousStop(): number {
    return this.buffer.cursor - (this.buffer.lineBefore.length % INDENT.length || INDENT.length);
  }

  #dedent(): void {
    const { buffer } = this;
    const { cursor, lineStart } = buffer;
    const { length } = /^ */.exec(buffer.text.slice(lineStart, lineStart + INDENT.length))![0];
    buffer.replace(lineStart, lineStart + length, "");
    buffer.cursor = Math.max(lineStart, cursor - length);
  }

  /** A bracket that begins a line moves back under the line that opened it. */
  #type(text: string, isInMargin: boolean): void {
    const { buffer } = this;
    const closes = isInMargin && /^[)\]}]/.test(text);
    const indent = closes ? this.#indent(buffer.text.slice(0, buffer.lineStart), text) : undefined;
    if (indent === undefined) buffer.insert(text);
    else buffer.replace(buffer.lineStart, buffer.cursor, indent + text);
  }

  #indent(before: string, line: string): string | undefined {
    return this.#assistant.indent?.(before, line);
  }

  get #assistant(): Partial<Mode> {
    return this.buffer.text.length <= LONGEST_ASSISTED ? this.mode : {};
  }

  get #suggestion(): string {
    const { text, isAtEnd } = this.buffer;
    const isWanted = this.suggests && isAtEnd && text.trim() !== "" && !this.#menu && !this.#search;
    return isWanted && !this.#walk?.isCurrent ? this.history.suggestionFor(text)?.slice(text.length) ?? "" : "";
  }

  picture(paint: Paint): Picture {
    const { text } = this.buffer;
    return { prompt: this.mode.prompt, text, highlights: this.#assistant.highlight?.(text) ?? [], paint };
  }

  /** All that is on the screen: the text, a suggestion after it, and a menu or a remark below. */
  layOut(width: number, height: number, paint: Paint): Layout {
    const { buffer, reviewed } = this;
    const findings = reviewed?.text === buffer.text && !this.#search && !this.#menu ? reviewed.findings : [];
    const footer = this.#footer(findings, width, Math.floor(height / 2), paint).slice(0, height - 1);
    const match = this.#search?.span;
    const found: { highlights: Highlight[] } | undefined = match && { highlights: [{ ...match, colour: "inverse" }] };
    const picture = { ...this.picture(paint), findings, ...found };
    const { rows, cursor, top } = layOut(picture, buffer.cursor, width, height - footer.length, this.#top);
    this.#top = top;
    const room = width - displayWidth(rows.at(-1)!);
    const suggestion = room > 1 && this.#suggestion.replace(/\n.*/s, " …");
    const text = suggestion ? rows.with(-1, rows.at(-1) + paint("dim", fitted(suggestion, room))) : rows;
    return { rows: [...text, ...footer], cursor, top };
  }

  #footer(findings: readonly Finding[], width: number, height: number, paint: Paint): string[] {
    const [search, { cursor, before }] = [this.#search, this.buffer];
    if (search) {
      const label = search.isFailing ? "Not in the history" : "Search the history";
      return [paint(search.isFailing ? "yellow" : "dim", fitted(`${label}: ${search.query}`, width))];
    }
    if (this.#menu) return this.#menu.rows(width, height, paint);
    const finding = findings.find(({ start, end }) => start <= cursor && cursor <= end) ??
      findings.find(({ severity }) => severity === "error") ?? findings.at(0);
    if (finding) {
      const more = findings.length > 1 ? ` (and ${findings.length - 1} more)` : "";
      return [paint(colourOf(finding), fitted(finding.message, width - more.length) + more)];
    }
    const help = this.#assistant.explain?.(before);
    return help ? [paint("dim", fitted(help, width))] : [];
  }
}
