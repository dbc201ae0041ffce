/** Showing what a model, a tool or a stranger wrote, so that all of it can be seen and none of it acts. */

import { fill, h, styled } from "./dom.js";

/** @import { Child } from "./dom.js" */

/** All that has no shape of its own, passes for a space, or changes the order of what follows. */
const UNSEEN = String.raw`(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\uFFFC]`;
const EVERY_UNSEEN = new RegExp(`((?:${UNSEEN})+)`, "u");

/** Prose needs its other spaces and its line ends, and one joiner or selector after a letter or an emoji. */
const UNSEEN_IN_PROSE = new RegExp(
  String
    .raw`((?:(?!\p{Zs}|\r\n|(?<=[^\0-\x7F\p{C}\p{Variation_Selector}]\uFE0F?)[\u200C\u200D]|(?<=\p{Emoji})\uFE0F)${UNSEEN})+)`,
  "u",
);

/** Longer JSON is shown as it is, since each token takes an element. */
const LONGEST_COLOURED = 40_000;
const SHOWN_AT_ONCE = 100_000;
const DEEPEST_INDENT = 12;

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|\[\s*\]|\{\s*\}|[[\]{},:]|[^\s[\]{},:"]+/g;

/**
 * @param {string} text
 * @param {RegExp} unseen
 * @returns {Child}
 */
function marking(text, unseen) {
  /** @param {string} character */
  const named = (character) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  return text.split(unseen).map((part, i) =>
    i % 2 === 0
      ? part
      : h("mark", { class: "unseen", title: "Invisible characters" }, Array.from(part, named).join(" "))
  );
}

/**
 * A result may have megabytes, which would take a browser many seconds to lay out.
 * @param {string} text
 * @returns {Child}
 */
export function prose(text) {
  if (text.length <= SHOWN_AT_ONCE) return marking(text, UNSEEN_IN_PROSE);
  const shown = text.slice(0, SHOWN_AT_ONCE).replace(/[\uD800-\uDBFF]$/, "");
  const rest = text.slice(shown.length);
  const label = `Show more of the other ${rest.length.toLocaleString("en-US")} characters`;
  const more = h("span", {}, "\n", h("button", { class: "button", click: () => fill(more, prose(rest)) }, label));
  return [prose(shown), more];
}

/**
 * For what somebody decides on.
 * @param {string} text
 */
export function exactly(text) {
  return marking(text, EVERY_UNSEEN);
}

/**
 * JSON is laid out, and anything else stays as it is. It is never shown from its parsed form, which rounds numbers.
 * @param {string} text
 */
export function block(text, reveal = prose) {
  const isJsonLike = text.length <= LONGEST_COLOURED && /^\s*[[{]/.test(text) && isJson(text);
  return h("pre", "block", isJsonLike ? laidOut(text, reveal) : reveal(text));
}

/** @param {unknown} value */
export function valueBlock(value) {
  return typeof value === "string" ? passage(value) : block(JSON.stringify(value));
}

/**
 * Words for people, unless they turn out to be JSON.
 * @param {string} text
 */
export function passage(text) {
  return /^\s*[[{]/.test(text) ? block(text) : h("div", { class: "block passage", dir: "auto" }, prose(text));
}

/** @param {string} text */
export function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * @param {string} json
 * @param {(text: string) => Child} reveal
 */
function laidOut(json, reveal) {
  let depth = 0;
  const lines = [h("span", "line")];
  const newLine = () => lines.push(styled(h("span", "line"), { depth: Math.min(depth, DEEPEST_INDENT) }));
  (json.match(JSON_TOKEN) ?? []).forEach((token, i, tokens) => {
    const change = token === "{" || token === "[" ? 1 : token === "}" || token === "]" ? -1 : 0;
    depth += change;
    if (change < 0) newLine();
    const kind = tokens[i + 1] === ":" ? "key" : token[0] === '"' ? "string" : /^[-\w]/.test(token) && "literal";
    lines.at(-1)?.append(kind ? h("span", kind, reveal(token)) : token === ":" ? ": " : token);
    if (change > 0 || token === ",") newLine();
  });
  return lines;
}

/**
 * The start of some arguments, on one line, as a script would write them.
 * @param {string} json
 */
export function inBrief(json) {
  return json.slice(0, 300).replace(/^\s*\{|\}\s*$/g, "").replace(
    /"(\w+)"\s*:\s*|("(?:[^"\\]|\\.)*"?)|(,)\s*/g,
    (_, key, text, comma) => key ? `${key}: ` : text ?? `${comma} `,
  ).replace(/\s+/g, " ");
}
