/** Putting users' text into messages and onto screens without letting it act there. */

const NAMED_ESCAPES: Readonly<Record<string, string>> = {
  "\n": "\\n",
  "\t": "\\t",
  "\r": "\\r",
  "\\": "\\\\",
  '"': '\\"',
};

// Controls drive a terminal, direction overrides reorder what it shows, and half a surrogate pair cannot be encoded.
const UNPRINTABLE = String.raw`\p{Cc}\p{Cs}\u2028-\u202E\u2066-\u2069`;
const NEEDS_ESCAPE = new RegExp(String.raw`[${UNPRINTABLE}\\"]`, "gu");
const UNSAFE_ON_SCREEN = new RegExp(String.raw`(?![\n\t])[${UNPRINTABLE}]`, "gu");

function escape(character: string): string {
  return NAMED_ESCAPES[character] ?? `\\u{${character.codePointAt(0)!.toString(16)}}`;
}

/** A string literal that reads back as the text. */
export function quote(text: string): string {
  return `"${text.replace(NEEDS_ESCAPE, escape)}"`;
}

/** As `quote`, cut to a length that suits a message. */
export function cite(text: string): string {
  return quote(shorten(text, 120));
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** With one space for each run of spaces and line breaks, and none at its ends. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** Text that is safe to write to a terminal. Line feeds and tabs stay. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE_ON_SCREEN, escape);
}

/** The same JSON, safe to write to a terminal. `JSON.stringify` escapes only the controls below a space. */
export function printableJson(json: string): string {
  return json.replace(UNSAFE_ON_SCREEN, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** "an integer", "a list", "null". */
export function withArticle(type: string): string {
  return type === "null" ? type : `${/^[aeiou]/i.test(type) ? "an" : "a"} ${type}`;
}

/** "1 agent", "2 agents". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

/** "a", "a or b", "a, b or c". */
export function listed(words: readonly string[], conjunction: "and" | "or"): string {
  return words.length < 2 ? words.join("") : `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}`;
}

/** The names of a table's columns, with `_2`, `_3` and so on after those that repeat. No other name changes. */
export function distinctNames(names: readonly string[]): string[] {
  const taken = new Set(names);
  const lastSuffix = new Map<string, number>();
  return names.map((name) => {
    let suffix = (lastSuffix.get(name) ?? 0) + 1;
    while (suffix > 1 && taken.has(`${name}_${suffix}`)) suffix++;
    lastSuffix.set(name, suffix);
    return suffix === 1 ? name : `${name}_${suffix}`;
  });
}

/** `pattern` has the parts that stand between wildcards. */
export function isLike(text: string, pattern: readonly string[]): boolean {
  const [head, ...rest] = pattern;
  const tail = rest.pop();
  if (tail === undefined) return text === head;
  if (!text.startsWith(head)) return false;
  let at = head.length;
  for (const part of rest) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.slice(at).endsWith(tail);
}

export function showMilliseconds(amount: number): string {
  if (amount >= 7_200_000) return `${(amount / 3_600_000).toFixed(1)}h`;
  if (amount >= 600_000) return `${Math.round(amount / 60_000)}m`;
  if (amount >= 999.5) return `${(amount / 1000).toFixed(amount < 10_000 ? 2 : amount < 100_000 ? 1 : 0)}s`;
  return `${amount.toFixed(amount < 1 ? 2 : amount < 10 ? 1 : 0)}ms`;
}

/** For a limit, which is a whole number of them. */
export function showMegabytes(bytes: number): string {
  return `${bytes / 2 ** 20}MB`;
}
