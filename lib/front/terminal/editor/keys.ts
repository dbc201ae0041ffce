/** The keys in what a terminal sends. Line ends have become `\n` before they get here. */

// deno-lint-ignore-file no-control-regex

import type { Inbox } from "../inbox.ts";

/** Such as `up`, `ctrl+a` or `alt+enter`. With `text`, `paste` and `position` comes a text. */
export interface Key {
  readonly name: string;
  readonly text: string;
}

export const CTRL_C = "\x03";

/** An Escape that nothing follows within this time is the key itself. */
const ESCAPE_MS = 40;

const PASTE_END = "\x1b[201~";

const TEXT = /^\P{Cc}+/u;
const SEQUENCE = /^\x1b(\x1b?)(?:\[([0-?]*)[ -/]*([@-~])|O([@-~]))/;
const UNFINISHED = /^\x1b\x1b?(?:\[[ -?]*|O)?$/;

const CONTROLS: Readonly<Record<string, string>> = {
  "\n": "enter",
  "\t": "tab",
  "\b": "backspace",
  "\x7F": "backspace",
  "\x1b": "escape",
  "\x1F": "ctrl+_",
};

/** By a sequence's last character, with its number if that is `~` or `u`. */
const NAMES: Readonly<Record<string, string>> = {
  A: "up",
  B: "down",
  C: "right",
  D: "left",
  H: "home",
  F: "end",
  Q: "f2",
  Z: "shift+tab",
  R: "position",
  "1~": "home",
  "7~": "home",
  "4~": "end",
  "8~": "end",
  "3~": "delete",
  "5~": "pageup",
  "6~": "pagedown",
  "12~": "f2",
  "13u": "enter",
  "200~": "paste",
};

const MODIFIERS: Readonly<Record<string, string>> = { 2: "shift+", 3: "alt+", 5: "ctrl+", 9: "alt+" };

/** Undefined at the end of the input. */
export async function readKey(inbox: Inbox): Promise<Key | undefined> {
  while (inbox.text === "" && !inbox.ended) await inbox.more();
  while (UNFINISHED.test(inbox.text) && !inbox.ended && await inbox.more(ESCAPE_MS));
  const { text } = inbox;
  if (text === "") return undefined;
  // A Tab that other text comes with was pasted by a terminal that does not say so.
  const typed = TEXT.exec(text) ?? /^\t+(?=[^\t\x1b])/.exec(text);
  if (typed) return { name: "text", text: inbox.shift(typed[0].length) };

  const sequence = SEQUENCE.exec(text);
  if (!sequence) {
    const isAlt = /^\x1b[^\x1b]/.test(text) && inbox.shift(1);
    return { name: (isAlt ? "alt+" : "") + nameOf(inbox.shift(1)), text: "" };
  }
  const [whole, alt, parameters = "", final = sequence[4]] = sequence;
  const [number, modifier] = parameters.split(";");
  inbox.shift(whole.length);
  const name = NAMES[/[~u]/.test(final) ? number + final : final] ?? "unknown";
  if (name === "paste") return await readPaste(inbox);
  if (name === "position") return { name, text: modifier };
  return { name: (alt ? "alt+" : MODIFIERS[modifier] ?? "") + name, text: "" };
}

function nameOf(character: string): string {
  return CONTROLS[character] ??
    (character < " " ? `ctrl+${String.fromCharCode(character.charCodeAt(0) + 96)}` : character);
}

/** Ctrl-C ends one whose end never comes. */
async function readPaste(inbox: Inbox): Promise<Key> {
  for (let text = "";; await inbox.more()) {
    const end = inbox.text.search(/\x1b\[201~|\x03/);
    if (end < 0 && !inbox.ended) {
      text += inbox.shift(Math.max(0, inbox.text.length - PASTE_END.length));
      continue;
    }
    text += inbox.shift(end < 0 ? Infinity : end);
    if (inbox.text.startsWith(PASTE_END)) inbox.shift(PASTE_END.length);
    return { name: "paste", text };
  }
}
