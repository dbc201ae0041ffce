import type { Page } from "./entry.ts";

export const TEXT: Page = {
  topic: "text",
  title: "Text",
  entries: [
    {
      signature: "upper(text: string) -> string",
      doc: "The text in upper case.",
      example: ['upper("hello")', '"HELLO"'],
      aliases: ["to_upper"],
    },
    {
      signature: "lower(text: string) -> string",
      doc: "The text in lower case.",
      example: ['lower("HELLO")', '"hello"'],
      aliases: ["to_lower"],
    },
    {
      signature: "format(template: string, ...values: any) -> string",
      doc:
        "Fills each `{}` with the next value. As in Python, a place can name its value and give a form, such as `{0}`, `{name}`, `{:>8}`, `{:05d}` or `{:,.2f}`. Spare values are dropped, and spare `{}` stay.",
      example: ['format("{:03d} for {:,.2f}", 3, 4500.1)', '"003 for 4,500.10"'],
    },
    {
      signature: "trim(text: string) -> string",
      doc: "The text without white space at either end.",
      example: ['trim("  a b ")', '"a b"'],
    },
    {
      signature: "trim_start(text: string) -> string",
      doc: "The text without white space at its start.",
      example: ['trim_start("  a ")', '"a "'],
    },
    {
      signature: "trim_end(text: string) -> string",
      doc: "The text without white space at its end.",
      example: ['trim_end("  a ")', '"  a"'],
    },
    {
      signature: "split(text: string, separator?: string) -> list",
      doc: 'The parts between separators. Without a separator, the words; with `""`, the characters.',
      gives: ["string"],
      example: ['split("a,b,,c", ",")', '["a", "b", "", "c"]'],
    },
    {
      signature: "lines(text: string) -> list",
      doc: "The lines of a text, without their line breaks.",
      gives: ["string"],
      example: ['lines("a\\r\\nb\\n")', '["a", "b"]'],
    },
    {
      signature: "chars(text: string) -> list",
      doc: "The characters of a text.",
      gives: ["string"],
      example: ['chars("a😀")', '["a", "😀"]'],
    },
    {
      signature: "join(items: list, separator?: string) -> string",
      doc: "The items as text, with the separator between them.",
      example: ['join([1, 2, 3], "-")', '"1-2-3"'],
    },
    {
      signature: "replace(text: string, old: string, new: string) -> string",
      doc: "The text with every occurrence of one part replaced by another.",
      example: ['replace("a-b-c", "-", "+")', '"a+b+c"'],
    },
    {
      signature: "starts_with(text: string, prefix: string) -> boolean",
      doc: "Whether a text begins with another.",
      example: ['starts_with("symbiont", "sym")', "true"],
      constantTime: true,
    },
    {
      signature: "ends_with(text: string, suffix: string) -> boolean",
      doc: "Whether a text ends with another.",
      example: ['ends_with("report.csv", ".csv")', "true"],
      constantTime: true,
    },
    {
      signature: "repeat(text: string, times: integer) -> string",
      doc: "The text several times over.",
      example: ['repeat("ab", 3)', '"ababab"'],
    },
    {
      signature: "pad_start(value: string | number, width: integer, fill?: string) -> string",
      doc: "The value as text, filled at the start to a width in characters.",
      example: ['pad_start(7, 3, "0")', '"007"'],
    },
    {
      signature: "pad_end(value: string | number, width: integer, fill?: string) -> string",
      doc: "The value as text, filled at the end to a width in characters.",
      example: ['pad_end("ab", 4, ".")', '"ab.."'],
    },
    {
      signature: "contains_pattern(text: string, pattern: string) -> boolean",
      doc: "Whether a regular expression matches anywhere. Patterns have RE2 syntax and run in linear time.",
      example: ['contains_pattern("order 66", "\\d+")', "true"],
      waits: true,
    },
    {
      signature: "find_all(text: string, pattern: string) -> list",
      doc: "Every match of a regular expression. With groups, each match is the list of its groups.",
      example: ['find_all("a1 b22", "\\d+")', '["1", "22"]'],
      waits: true,
    },
    {
      signature: "replace_pattern(text: string, pattern: string, new: string) -> string",
      doc:
        "The text with every match of a regular expression replaced. In the new text, `$1` or `${name}` is one of the pattern's groups, and `$$` is then a dollar sign.",
      example: ['replace_pattern("Lovelace, Ada", "(.+), (.+)", "$2 $1")', '"Ada Lovelace"'],
      waits: true,
    },
    {
      signature: "is_valid_email(text: string) -> boolean",
      doc: "Whether a text has the form of an email address.",
      example: ['is_valid_email("team@example.com")', "true"],
    },
    {
      signature: "is_valid_url(text: string) -> boolean",
      doc: "Whether a text is an absolute URL with a host.",
      example: ['is_valid_url("https://example.com/a")', "true"],
    },
  ],
};
