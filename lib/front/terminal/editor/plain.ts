/** Inputs from a terminal whose cursor cannot be moved: a line at a time, with nothing drawn twice. */

import { displayWidth, graphemes } from "../../../base/style.ts";
import type { Inbox } from "../inbox.ts";
import { continuationOf, type Mode } from "../mode.ts";
import type { Output } from "../output.ts";
import { suspend } from "./editor.ts";
import { readKey } from "./keys.ts";
import { shownAs, transcribe } from "./layout.ts";
import { type Entered, HOW_TO_LEAVE, type Reader } from "./reader.ts";

export class PlainReader implements Reader {
  /** The line that is being typed, with its prompt. */
  #shown = "";

  constructor(readonly inbox: Inbox, readonly output: Output) {}

  async read(mode: Mode): Promise<Entered | undefined> {
    const { inbox, output: { paint } } = this;
    this.#show(paint("cyan", shownAs(mode.prompt)));
    for (let text = "";;) {
      const key = await readKey(inbox);
      if (!key || (key.name === "ctrl+d" && text === "")) return void this.#endLine();
      if (key.name === "ctrl+c") {
        this.#endLine(text === "" ? `^C\n${HOW_TO_LEAVE}` : "^C");
        return { text, isAbandoned: true };
      }
      if (key.name === "ctrl+z") this.interject(suspend);
      else if (key.name === "enter") {
        this.#endLine();
        if (mode.isComplete?.(text, await inbox.peek()) ?? true) return { text };
        text += "\n";
        this.#show(paint("dim", continuationOf(displayWidth(mode.prompt))));
      } else if (key.name === "backspace" && /[^\n]$/.test(text)) {
        const last = [...graphemes(text)].at(-1)!;
        text = text.slice(0, -last.length);
        this.#show("\b \b".repeat(displayWidth(shownAs(last))));
      } else if (["text", "paste", "tab"].includes(key.name)) {
        text += key.text || "\t";
        this.#show(shownAs(key.text || "\t"));
      }
    }
  }

  echo({ prompt }: Mode, text: string): void {
    this.output.writeLine(transcribe({ prompt, text, highlights: [], paint: this.output.paint }));
  }

  interject(write: () => void): void {
    if (this.#shown) this.output.write("\n");
    write();
    this.output.write(this.#shown);
  }

  #show(text: string): void {
    this.#shown += text;
    this.output.write(text);
  }

  #endLine(ending = ""): void {
    this.#shown = "";
    if (!this.inbox.ended) this.output.writeLine(ending);
  }
}
