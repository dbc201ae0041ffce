/** Texts that a rule sees in one spelling only. A comparison with any other could never hold. */

import { posix } from "node:path";
import { cite } from "../../base/text.ts";
import { type Names, ONLY_LIKE } from "./names.ts";

/** Any text can come, but one that looks like a pattern was probably meant as one. */
export const FREE_TEXT: Names = {
  problemWith: (text) =>
    /^\*.|.\*$/s.test(text)
      ? { kind: "lacking", message: `${cite(text)} is compared as it is`, hint: ONLY_LIKE }
      : undefined,
};

interface Spelling {
  readonly noun: string;
  readonly hint: string;
  isRight(text: string): boolean;
  canFit(pattern: readonly string[]): boolean;
}

function spelt({ noun, hint, isRight, canFit }: Spelling): Names {
  return {
    problemWith(text) {
      const message = `No ${noun} is spelt ${cite(text)}`;
      if (text.includes("*")) return { kind: "mistake", message, hint: ONLY_LIKE };
      return text === "" || isRight(text) ? undefined : { kind: "mistake", message, hint };
    },
    problemWithPattern: (pattern) => canFit(pattern) ? undefined : { kind: "mistake", hint },
  };
}

const MISPLACED_SLASH = /^\.?\/|\/$|\/\/|\\/;

export const PATHS: Names = spelt({
  noun: "path",
  hint: 'A path is from the project\'s root, with no slash at either end, as in "reports/q1.csv"',
  isRight: (text) => !MISPLACED_SLASH.test(text) && posix.normalize(text) === text,
  canFit: (pattern) => !MISPLACED_SLASH.test(pattern.join("*")),
});

const ABSOLUTE = /^(?:\/|[A-Za-z]:)/;

/** As the tool gets them. */
export const ABSOLUTE_PATHS: Names = spelt({
  noun: "absolute path",
  hint: "A path is absolute here. In context.args, it is from the project's root",
  isRight: (text) => ABSOLUTE.test(text),
  // A rule against climbing out is met, since the path has been resolved.
  canFit: ([head]) => head === "" || head.startsWith("..") || ABSOLUTE.test(head),
});

export const NUMERALS: Names = spelt({
  noun: "number",
  hint: 'A number has its shortest form here, as in "3" or "0.5". In context.args, it is a number',
  isRight: (text) => /^(?:0|-?[1-9]\d*|-?(?:0|[1-9]\d*)\.\d*[1-9]|-?[\d.]+e[-+]\d+)$/.test(text),
  canFit: () => true,
});

export const URLS: Names = spelt({
  noun: "URL",
  hint: 'A URL has a host in small letters, no default port, and a path, as in "https://example.com/"',
  isRight: (text) => URL.canParse(text) && plainUrl(text) === text,
  canFit([head]) {
    const [origin] = /^[^/]*:\/\/[^/]*\//.exec(head) ?? [];
    return origin ? plainUrl(origin) === origin : /^[a-z\d+.-]*(?::\/{0,2}[^A-Z]*)?$/.test(head);
  },
});

/** Where a URL leads, so that no other way to write it gets past a rule. */
export function plainUrl(text: string): string {
  const url = URL.parse(text);
  if (!url) return text;
  Object.assign(url, { username: "", password: "", hostname: url.hostname.toLowerCase().replace(/\.$/, "") });
  return url.href.replace(/(?:%[\da-f]{2})+/gi, (escapes) => {
    try {
      return decodeURI(escapes);
    } catch {
      return escapes;
    }
  });
}
