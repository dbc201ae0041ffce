/**
 * Finding secrets in text. Nothing is masked on its way to a script, which sees data as it is. What leaves is either
 * data, and is refused if it holds a secret, or an account of what happened, and is masked.
 */

import { Buffer } from "node:buffer";
import { Failure } from "../base/diagnostic.ts";

export const MASK = "[secret]";

/** How a recording's reference to a secret begins. The whole is `[secret:VARIABLE:spelling]`. */
export const REFERENCE = "[secret:";

/** Fewer characters than this turn up by chance inside other words. */
const DISTINCTIVE_LENGTH = 8;

/** Fewer than this, of a secret that was cut short, may be what all such keys begin with, as in "sk-proj-…". */
const TELLING_LENGTH = 16;

/** What the keys that local servers ask for, and ignore, are made of. */
const PLACEHOLDER_WORDS: ReadonlySet<string> = new Set([
  "sk api key apikey token no not none null empty needed required used unused ignored any anything whatever x",
  "dummy fake mock test placeholder example your here changeme local localhost",
  "lm studio lmstudio ollama llama cpp llamacpp vllm localai openai litellm",
].flatMap((line) => line.split(" ")));

const ENTITIES: Readonly<Record<string, string>> = { "<": "lt", ">": "gt", "&": "amp", '"': "quot" };

const WORD_CHARACTER = /[A-Za-z\d]/;

/** Such as `\n` and `%20`, which end in a letter or digit and stand for none. */
const ESCAPE_AT_END = /(?:\\[bfnrt]|\\u[\da-f]{4}|%[\da-f]{2})$/i;

export interface Secret {
  /** For messages: its variable, or whose key it is. */
  readonly name: string;
  readonly value: string;
  /** Whether scripts may read it, and so may send it. */
  readonly isMapped?: boolean;
}

interface Spelling {
  readonly secret: Secret;
  readonly text: string;
  /** Its place among the secret's spellings. */
  readonly index: number;
}

interface Occurrence extends Spelling {
  readonly start: number;
  readonly end: number;
}

export class KnownSecrets {
  readonly #spellings: readonly Spelling[];

  constructor(readonly all: readonly Secret[]) {
    const byText = new Map<string, Spelling>();
    // A value that has two names is one that scripts may read if either says so.
    for (const secret of all.toSorted((a, b) => Number(!a.isMapped) - Number(!b.isMapped))) {
      for (const [index, text] of spellings(secret.value).entries()) {
        if (text && text !== MASK) byText.getOrInsert(text, { secret, text, index });
      }
    }
    this.#spellings = [...byText.values()];
  }

  /** Each text that `mask` may replace. */
  get texts(): string[] {
    return this.#spellings.map(({ text }) => text);
  }

  /** One that the text holds, of those that are `wanted`. */
  find(text: string, wanted: (secret: Secret) => boolean = () => true): Secret | undefined {
    const isTelling = (found: Occurrence) => found.end - found.start >= Math.min(found.text.length, TELLING_LENGTH);
    return this.#spellings.find((each) => wanted(each.secret) && occurrences(text, each).some(isTelling))?.secret;
  }

  readonly mask = (text: string): string => this.#replace(text, () => MASK, (between) => between);

  /** As `mask`, but a secret that scripts may read leaves a reference, so that a replay can see what the run saw. */
  readonly conceal = (text: string): string =>
    this.#replace(
      text,
      ({ secret, text, index }, found) =>
        secret.isMapped && found === text ? `${REFERENCE}${secret.name}:${index}]` : MASK,
      (between) => between.replaceAll(REFERENCE, `${REFERENCE}:`),
    );

  /** Undoes `conceal`. A secret that is not set reads as a script would read it. */
  readonly reveal = (text: string): string =>
    text.replace(/\[secret:(?::|(\w+):(\d+)\])/g, (_found, variable?: string, index?: string) => {
      if (variable === undefined) return REFERENCE;
      const value = this.all.find(({ name, isMapped }) => isMapped && name === variable)?.value;
      return spellings(value ?? MASK)[Number(index)] || MASK;
    });

  /** For the store: every secret leaves a reference, from which `resolve` gives back just the text that was there. */
  readonly refer = (text: string): string =>
    this.#replace(
      text,
      ({ secret, text, index }, found) => {
        const from = text.startsWith(found) ? 0 : text.lastIndexOf(found);
        return `${REFERENCE}${encodeURIComponent(secret.name)}:${index}${
          found === text ? "" : `:${from}+${found.length}`
        }]`;
      },
      (between) => between.replaceAll(REFERENCE, `${REFERENCE}:`),
    );

  /** Throws if a secret is no longer set. */
  readonly resolve = (text: string): string =>
    text.replace(
      /\[secret:(?::|([^:\]]+):(\d+)(?::(\d+)\+(\d+))?\])/g,
      (_found, encoded?: string, ...numbers: string[]) => {
        if (encoded === undefined) return REFERENCE;
        const name = decodeURIComponent(encoded);
        const secret = this.all.findLast((each) => each.name === name);
        if (!secret) {
          throw new Failure("config", `What was stored holds the secret ${name}, which is not set`, "Set it again");
        }
        const [index, from = 0, length = Infinity] = numbers.slice(0, 3).filter(Boolean).map(Number);
        return spellings(secret.value)[index].slice(from, from + length);
      },
    );

  #replace(text: string, standIn: (of: Spelling, found: string) => string, rest: (text: string) => string): string {
    // Nearly every text ends here.
    if (!text.includes("…") && !this.#spellings.some((each) => text.includes(each.text))) return rest(text);
    const found = this.#spellings.flatMap((each) => [...occurrences(text, each)]);
    let [result, at] = ["", 0];
    for (const each of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
      if (each.end <= at) continue;
      // Two secrets may overlap.
      const start = Math.max(at, each.start);
      result += rest(text.slice(at, start)) + standIn(each, text.slice(start, each.end));
      at = each.end;
    }
    return result + rest(text.slice(at));
  }
}

export function isDistinctive({ value }: Pick<Secret, "value">): boolean {
  return value.length >= DISTINCTIVE_LENGTH;
}

/** Whether a key only fills a field, as "lm-studio" and "sk-no-key-required" do. */
export function isPlaceholder(key: string): boolean {
  const words = key.toLowerCase().replace(/x+/g, "x").split(/[-_. ]/);
  return !isDistinctive({ value: key }) || words.every((word) => PLACEHOLDER_WORDS.has(word));
}

/** Recordings refer to these by their place, so a new one goes last. */
function spellings(value: string): string[] {
  const inJson = (text: string) => JSON.stringify(text).slice(1, -1);
  const escapes: ((text: string) => string)[] = [
    inJson,
    (text) => inJson(inJson(text)),
    (text) => inJson(inJson(inJson(text))),
    (text) => text.replaceAll('"', '""'),
    (text) => encodeURIComponent(text.toWellFormed()),
    (text) => String(new URLSearchParams({ "": text })).slice(1),
    (text) => inJson(text).replaceAll("/", "\\/"),
    (text) => text.replace(/[<>&'"]/g, (character) => `&#${character.charCodeAt(0)};`),
    (text) => text.replace(/[<>&"]/g, (character) => `&${ENTITIES[character]};`),
  ];
  // No escape changes most keys.
  const escaped = (text: string) => escapes.map((escape) => /^[\w.-]*$/.test(text) ? text : escape(text));
  const once = escaped(value);
  const encoded = [value, inJson(value)].flatMap((text) =>
    [0, 1, 2].map((offset) => isDistinctive({ value }) ? inBase64(text, offset) : "")
  );
  // One format is often inside another, as JSON is in a cell of CSV.
  return [value, ...once, ...encoded, ...once.flatMap(escaped)];
}

/** The characters that depend on the value alone, when it begins so many bytes into a group of three. */
function inBase64(value: string, offset: number): string {
  const bytes = Buffer.from(" ".repeat(offset) + value);
  return bytes.toString("base64").slice(Math.ceil(offset * 4 / 3), Math.floor(bytes.length * 4 / 3));
}

function* occurrences(text: string, spelling: Spelling): Generator<Occurrence> {
  const { secret, text: sought } = spelling;
  const mayBeInsideWord = isDistinctive(secret) && !/^\d+$/.test(sought);
  for (let start = text.indexOf(sought); start >= 0;) {
    const end = start + sought.length;
    const counts = mayBeInsideWord || standsAlone(text, start, end, isDistinctive(secret) ? /\d/ : WORD_CHARACTER);
    if (counts) yield { ...spelling, start, end };
    start = text.indexOf(sought, counts ? end : start + 1);
  }
  if (isDistinctive(secret) && text.includes("…")) yield* remnants(text, spelling);
}

/** A message may have cut off a secret's end or its beginning before it comes to be masked. */
function* remnants(text: string, spelling: Spelling): Generator<Occurrence> {
  const { text: sought } = spelling;
  const [opening, ending] = [sought.slice(0, DISTINCTIVE_LENGTH), sought.slice(-DISTINCTIVE_LENGTH)];
  if (!text.includes(opening) && !text.includes(ending)) return;
  for (let start = 0, end; start <= text.length; start = end + 1) {
    const cut = text.indexOf("…", start);
    end = cut < 0 ? text.length : cut;
    const part = text.slice(start, end);
    let at = cut < 0 ? -1 : part.indexOf(opening, part.length - sought.length + 1);
    while (at >= 0 && !sought.startsWith(part.slice(at))) at = part.indexOf(opening, at + 1);
    if (at >= 0) yield { ...spelling, start: start + at, end };
    at = start === 0 ? -1 : part.lastIndexOf(ending, sought.length - ending.length - 1);
    while (at >= 0 && !sought.endsWith(part.slice(0, at + ending.length))) {
      at = part.slice(0, at + ending.length - 1).lastIndexOf(ending);
    }
    if (at >= 0) yield { ...spelling, start, end: start + at + ending.length };
  }
}

/** `1234` is not in `51234` or `0.1234`, nor is the password `secret` in a mask. */
function standsAlone(text: string, start: number, end: number, joining: RegExp): boolean {
  const [before, after] = [text.slice(Math.max(0, start - 6), start), text.slice(end, end + 2)];
  const [first, last] = [text[start], text[end - 1]];
  const continuesBack = joining.test(first) && joining.test(before.slice(-1)) && !ESCAPE_AT_END.test(before);
  const continuesOn = joining.test(last) && joining.test(after.slice(0, 1));
  const isInDecimal = /^\d\.\d$/.test(before.slice(-2) + first) || /^\d\.\d$/.test(last + after);
  const isInMask = before.endsWith("[") && text.startsWith(MASK, start - 1);
  return !continuesBack && !continuesOn && !isInDecimal && !isInMask;
}
