import type { Page } from "./entry.ts";

export const LISTS: Page = {
  topic: "lists",
  title: "Lists",
  entries: [
    {
      signature: "range(start: integer, end?: integer, step?: integer) -> list",
      doc:
        "The integers from start up to, but not including, end. `range(n)` starts at 0. In a `for` loop no list is built.",
      gives: ["integer"],
      example: ["range(1, 10, 4)", "[1, 5, 9]"],
    },
    {
      signature: "push(items: list, value: any) -> list",
      doc: "Adds a value to the end of a list, in place, and gives the list.",
      example: ["push([1], 2)", "[1, 2]"],
      aliases: ["append"],
      constantTime: true,
      acts: true,
    },
    {
      signature: "pop(items: list) -> any",
      doc: "Takes the last item off a list, in place, and gives it.",
      gives: "item",
      example: ["pop([1, 2])", "2"],
      constantTime: true,
      acts: true,
    },
    {
      signature: "insert(items: list, index: integer, value: any) -> list",
      doc: "Puts a value in before an index, in place, and gives the list.",
      example: ["insert([1, 3], 1, 2)", "[1, 2, 3]"],
      acts: true,
      constantTime: true,
    },
    {
      signature: "first(items: list) -> any",
      doc: "The first item, or null for an empty list.",
      gives: "item?",
      example: ["first([7, 8])", "7"],
      constantTime: true,
    },
    {
      signature: "last(items: list) -> any",
      doc: "The last item, or null for an empty list.",
      gives: "item?",
      example: ["last([7, 8])", "8"],
      constantTime: true,
    },
    {
      signature: "slice(from: string | list, start: integer, end?: integer) -> string | list",
      doc:
        "The part from start up to, but not including, end. A negative index counts from the end. The same as `from[start:end]`.",
      gives: "same",
      example: ['slice("symbiont", 0, -3)', '"symbi"'],
      aliases: ["substring"],
      constantTime: true,
    },
    {
      signature: "index_of(within: string | list, value: any) -> integer",
      doc: "Where a part or an item first occurs, or -1.",
      example: ['index_of(["a", "b"], "b")', "1"],
    },
    {
      signature: "reverse(value: string | list) -> string | list",
      doc: "A new text or list in the opposite order.",
      gives: "same",
      example: ["reverse([1, 2, 3])", "[3, 2, 1]"],
    },
    {
      signature: "sort(items: list, descending?: boolean) -> list",
      doc: "A new list in order. Text sorts by code point, lists item by item, and null goes last.",
      gives: "same",
      example: ["sort([3, 1, 2])", "[1, 2, 3]"],
    },
    {
      signature: "sort_by(items: list, key: function | string, descending?: boolean) -> list",
      doc: "A new list in the order of a function's result or of a field. Ties keep their order.",
      gives: "same",
      example: ['sort_by(["ccc", "a", "bb"], len)', '["a", "bb", "ccc"]'],
    },
    {
      signature: "min_by(items: list, key: function | string) -> any",
      doc: "The first item with the least result of a function, or the least field. A null counts as missing.",
      gives: "item",
      example: ['min_by(["ccc", "a", "bb"], len)', '"a"'],
    },
    {
      signature: "max_by(items: list, key: function | string) -> any",
      doc: "The first item with the greatest result of a function, or the greatest field. A null counts as missing.",
      gives: "item",
      example: ['max_by([{n: 1}, {n: 5}], "n")', "{n: 5}"],
    },
    {
      signature: "sum_by(items: list, key: function | string) -> number | duration | size",
      doc: "The total of a function's results, or of a field.",
      example: ["sum_by([{qty: 2, price: 3}, {qty: 1, price: 4}], row => row.qty * row.price)", "10"],
    },
    {
      signature: "unique(items: list) -> list",
      doc: "The items without repeats, in the order first seen.",
      gives: "same",
      example: ["unique([1, 2, 1.0, 3])", "[1, 2, 3]"],
    },
    {
      signature: "flatten(items: list) -> list",
      doc: "The items, with each inner list replaced by its own items.",
      example: ["flatten([[1, 2], 3, [[4]]])", "[1, 2, 3, [4]]"],
    },
    {
      signature: "chunks(items: list, size: integer) -> list",
      doc: "The items in lists of at most the given size.",
      gives: [["item"]],
      example: ["chunks([1, 2, 3], 2)", "[[1, 2], [3]]"],
    },
    {
      signature: "zip(left: list, right: list) -> list",
      doc: "Pairs of items at the same index, as far as the shorter list goes.",
      example: ['zip([1, 2], ["a", "b"])', '[[1, "a"], [2, "b"]]'],
    },
    {
      signature: "enumerate(items: list) -> list",
      doc: "Pairs of each index and its item.",
      example: ['enumerate(["a", "b"])', '[[0, "a"], [1, "b"]]'],
    },
    {
      signature: "map(items: list, transform: function | string) -> list",
      doc: "A function's result, or a field, for each item. A function with two parameters also gets the index.",
      gives: ["result"],
      example: ["map([1, 2], x => x * 10)", "[10, 20]"],
    },
    {
      signature: "flat_map(items: list, transform: function | string) -> list",
      doc: "As `map`, with the resulting lists joined into one.",
      example: ['flat_map(["a b", "c"], split)', '["a", "b", "c"]'],
    },
    {
      signature: "filter(items: list, test: function | string) -> list",
      doc: "The items that pass a test.",
      gives: "same",
      example: ["filter([1, 2, 3, 4], x => x % 2 == 0)", "[2, 4]"],
    },
    {
      signature: "reduce(items: list, combine: function, initial?: any) -> any",
      doc: "Folds the items into one value, from the left. Without an initial value it starts from the first item.",
      example: ["reduce([1, 2, 3], (a, b) => a + b, 0)", "6"],
    },
    {
      signature: "each(items: list, action: function) -> null",
      doc: "Calls a function for each item.",
      example: ["let n = 0; each([1, 2], x => n += x); n", "3"],
      aliases: ["for_each"],
    },
    {
      signature: "find(items: list, test: function | string) -> any",
      doc: "The first item that passes a test, or null.",
      gives: "item?",
      example: ["find([1, 5, 9], x => x > 3)", "5"],
    },
    {
      signature: "any(items: list, test?: function | string) -> boolean",
      doc: "Whether some item passes a test, or is truthy.",
      example: ["any([1, 5], x => x > 3)", "true"],
    },
    {
      signature: "all(items: list, test?: function | string) -> boolean",
      doc: "Whether every item passes a test, or is truthy.",
      example: ["all([1, 5], x => x > 3)", "false"],
    },
    {
      signature: "count(items: list, test?: function | string) -> integer",
      doc: "How many items pass a test. Without one, how many there are.",
      example: ["count([1, 5, 9], x => x > 3)", "2"],
    },
    {
      signature: "group_by(items: list, key: function | string) -> map",
      doc: "The items in lists, under the text of a function's result or of a field.",
      example: ['group_by(["a", "bb", "c"], len)', '{"1": ["a", "c"], "2": ["bb"]}'],
    },
  ],
};
