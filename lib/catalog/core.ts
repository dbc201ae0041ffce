import type { Page } from "./entry.ts";

export const CORE: Page = {
  topic: "values",
  title: "Values",
  entries: [
    {
      signature: "type_of(value: any) -> string",
      doc: "The name of a value's type.",
      example: ["type_of(5.0)", '"number"'],
      constantTime: true,
    },
    {
      signature: "len(value: string | list | map) -> integer",
      doc: "How many characters, items or entries a value has. A character is a code point.",
      example: ['len("日本語")', "3"],
      aliases: ["length"],
      constantTime: true,
    },
    {
      signature: "is_empty(value: string | list | map) -> boolean",
      doc: "Whether a value has no characters, items or entries.",
      example: ["is_empty([])", "true"],
      constantTime: true,
    },
    {
      signature: "contains(within: string | list | map, value: any) -> boolean",
      doc: "Whether a text has a part, a list an item, or a map a key. The same as `value in within`.",
      example: ['contains("symbiont", "bio")', "true"],
      constantTime: true,
    },
    {
      signature: "get(from: list | map, key: string | integer, default?: any) -> any",
      doc: "The value at a key or index, or the default (null if omitted) when there is none.",
      example: ['get({a: 1}, "b", 0)', "0"],
      constantTime: true,
    },
    {
      signature: "copy(value: any) -> any",
      doc: "A deep copy. Without it, lists and maps are shared by reference.",
      gives: "same",
      example: ["let a = [1]; copy(a).push(2); a", "[1]"],
    },
    {
      signature: "to_string(value: any) -> string",
      doc: "A value as text. A string stays as it is.",
      example: ["to_string([1, 2.0])", '"[1, 2.0]"'],
      aliases: ["str"],
    },
    {
      signature: "to_integer(value: string | number | boolean) -> integer",
      doc: "Reads an integer from decimal text, or cuts the fraction off a number.",
      example: ['to_integer(" 42 ")', "42"],
      aliases: ["int"],
    },
    {
      signature: "to_number(value: string | number) -> number",
      doc:
        "Reads a number from text as `read_csv` does, with any currency or percent sign, or makes one of an integer.",
      example: ['map(["1.5e3", "$1,249.50", "45%"], to_number)', "[1500.0, 1249.5, 0.45]"],
      aliases: ["float"],
    },
    {
      signature: "error(message: any, details?: any) -> map",
      doc: "An error value to return or throw. It has the same fields as a caught error, and writes no log line.",
      example: ['error("No rows").message', '"No rows"'],
      aliases: ["Error", "Err"],
    },
    {
      signature: "is_error(value: any) -> boolean",
      doc: "Whether a value is a map with a truthy `error` field, as error values and caught errors are.",
      example: ['is_error(error("No rows"))', "true"],
      constantTime: true,
    },
    {
      signature: "Some(value: any) -> any",
      doc: "The value itself. `Some(x)` as a pattern matches all but null, and `Ok(x)` all but an error.",
      gives: "same",
      example: ["if let Some(n) = Some(2) { n * 2 }", "4"],
      aliases: ["Ok"],
      constantTime: true,
    },
  ],
};
