/**
 * The editor on a screen. It takes keys only up to the Enter that ends an input, so that what was typed during a long
 * run appears prompt by prompt, with each result in its place.
 */

import { Failure, messageOf } from "../../../base/diagnostic.ts";
import { printable } from "../../../base/text.ts";
import type { Inbox } from "../inbox.ts";
import type { Finding, Mode } from "../mode.ts";
import type { Output } from "../output.ts";
import { Region } from "../region.ts";
import { type Clipboard, Editing, type Entries, LONGEST_ASSISTED } from "./editing.ts";
import { type Key, readKey } from "./keys.ts";
import { transcribe } from "./layout.ts";
import { type Entered, HOW_TO_LEAVE, type Reader } from "./reader.ts";

/** How long typing must pause for the text to be checked. */
const PAUSE_MS = 200;

const NARROWEST = 10;

const MARK_PASTES = "\x1b[?2004h";
const DO_NOT_MARK_PASTES = "\x1b[?2004l";
const CLEAR_SCREEN = "\x1b[H\x1b[2J";
const ASK_POSITION = "\x1b[6n";

interface EditorOptions {
  readonly inbox: Inbox;
  readonly output: Output;
  /** Has the user's own editor change a text. */
  readonly editText: (text: string) => Promise<string>;
}

export class Editor implements Reader {
  readonly #options: EditorOptions;
  readonly #region: Region;
  readonly #clipboard: Clipboard = { text: "" };
  /** While it has the screen. */
  #editing?: Editing;
  #pause?: ReturnType<typeof setTimeout>;

  constructor(options: EditorOptions) {
    this.#options = options;
    this.#region = new Region({
      get width() {
        return options.output.width;
      },
      write: this.#write,
    });
  }

  async read(mode: Mode, history: Entries): Promise<Entered | undefined> {
    const { inbox, output } = this.#options;
    const editing = new Editing(mode, history, this.#clipboard, output.hasColour);
    this.#takeScreen(editing);
    for (let previous = "";;) {
      if (inbox.text === "") this.#draw();
      const key = await readKey(inbox);
      clearTimeout(this.#pause);
      if (!key || (key.name === "ctrl+d" && editing.buffer.text === "")) return void this.#leaveScreen();
      const name = previous === "ctrl+x" && key.name === "ctrl+e" ? "f2" : key.name;
      const entered = editing.press({ ...key, name }) ? undefined : await this.#press(editing, { ...key, name });
      if (entered) return entered;
      previous = name;
      this.#pause = setTimeout(() => this.#review(editing), PAUSE_MS);
    }
  }

  echo(mode: Mode, text: string): void {
    const highlights = text.length <= LONGEST_ASSISTED ? mode.highlight?.(text) ?? [] : [];
    this.#write(`${transcribe({ prompt: mode.prompt, text, highlights, paint: this.#options.output.paint })}\n`);
  }

  interject(write: () => void): void {
    this.#region.clear();
    write();
    this.#draw();
  }

  /** The keys that reach beyond the text. */
  async #press(editing: Editing, key: Key): Promise<Entered | undefined> {
    const { buffer } = editing;
    switch (key.name) {
      case "enter":
      case "alt+enter":
        if (key.name === "enter" && !await this.#isEndedByEnter(editing)) return undefined;
        this.#leaveScreen();
        return { text: buffer.text };
      case "ctrl+c":
        this.#leaveScreen(buffer.text === "" ? `^C\n${HOW_TO_LEAVE}` : "^C");
        return { text: buffer.text, isAbandoned: true };
      case "ctrl+l":
        this.#write(CLEAR_SCREEN);
        return void this.#region.forget();
      case "ctrl+z":
        return void await this.#lendScreen(editing, suspend);
      case "f2":
        return void await this.#lendScreen(editing, async () => {
          buffer.set((await this.#options.editText(buffer.text)).trimEnd());
        });
      case "position":
        if (this.#region.isCursorDisplaced && Number(key.text) >= this.#options.output.width) {
          this.#region.cursorRowWasCut();
        }
    }
  }

  /** Otherwise it has broken the line. Text that arrives at once has its own indentation. */
  async #isEndedByEnter(editing: Editing): Promise<boolean> {
    const [{ inbox }, { buffer, mode }] = [this.#options, editing];
    const isOnLastLine = !buffer.text.includes("\n") || buffer.text.slice(buffer.cursor).trim() === "";
    const next = isOnLastLine && mode.isComplete ? await inbox.peek() : undefined;
    if (isOnLastLine && (mode.isComplete?.(buffer.text, next) ?? true)) return true;
    editing.breakLine(!/^[ \t]/.test(inbox.text) && next === undefined);
    return false;
  }

  async #review(editing: Editing): Promise<void> {
    const { text, cursor } = editing.buffer;
    if (!editing.mode.review || text.length > LONGEST_ASSISTED) return;
    // It is only a help, and whatever is wrong will be said when the input is run.
    const findings = await editing.mode.review(text, cursor).catch((): Finding[] => []);
    editing.reviewed = { text, findings };
    this.#draw();
  }

  #draw(): void {
    const { width, height, paint } = this.#options.output;
    // Terminals differ in where the cursor is once the last column has been written to.
    const layout = this.#editing?.layOut(Math.max(NARROWEST, width - 1), Math.max(1, height - 1), paint);
    if (layout) this.#region.draw(layout.rows, layout.cursor);
  }

  /** If the cursor's place is gone, only the terminal knows where it has put it. Its answer is read as a key. */
  readonly #onResize = (): void => this.#region.isCursorDisplaced ? this.#write(ASK_POSITION) : this.#draw();

  #takeScreen(editing: Editing): void {
    this.#editing = editing;
    this.#write(MARK_PASTES);
    Deno.addSignalListener("SIGWINCH", this.#onResize);
  }

  #releaseScreen(): void {
    Deno.removeSignalListener("SIGWINCH", this.#onResize);
    this.#region.clear();
    this.#write(DO_NOT_MARK_PASTES);
    this.#editing = undefined;
  }

  /** The text stays, without what was shown around it. */
  #leaveScreen(ending = ""): void {
    const picture = this.#editing!.picture(this.#options.output.paint);
    this.#releaseScreen();
    this.#write(`${transcribe(picture)}${ending}\n`);
  }

  async #lendScreen(editing: Editing, use: () => void | Promise<void>): Promise<void> {
    this.#releaseScreen();
    try {
      await use();
    } catch (thrown) {
      this.#write(`${this.#options.output.paint("red", printable(messageOf(thrown)))}\n`);
    }
    this.#takeScreen(editing);
  }

  /** A terminal that has been closed also ends the input, and the session is then to close in good order. */
  readonly #write = (text: string): void => {
    try {
      this.#options.output.write(text);
    } catch (thrown) {
      if (!(thrown instanceof Failure)) throw thrown;
    }
  };
}

/** In raw mode the terminal does not stop the job on Ctrl-Z, and doing it ourselves takes permission to run. */
export function suspend(): void {
  if (Deno.permissions.querySync({ name: "run" }).state !== "granted") return;
  Deno.stdin.setRaw(false);
  Deno.kill(0, "SIGTSTP");
  Deno.stdin.setRaw(true);
}
