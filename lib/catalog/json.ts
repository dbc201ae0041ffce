import type { Page } from "./entry.ts";

export const JSON_PAGE: Page = {
  topic: "json",
  title: "JSON",
  entries: [
    {
      signature: "parse_json(text: string) -> any",
      doc: "Reads strict JSON. Integers stay exact to 64 bits, and keys keep their order.",
      example: ['parse_json("{\\"n\\": [1, 2.0]}")', "{n: [1, 2.0]}"],
      aliases: ["json.parse"],
      waits: true,
    },
    {
      signature: "to_json(value: any, indent?: integer) -> string",
      doc: "Writes JSON. Durations, sizes and datetimes become strings.",
      example: ["to_json({a: [1, 30s]})", '"{\\"a\\":[1,\\"30s\\"]}"'],
      aliases: ["json.stringify"],
    },
    {
      signature: "is_valid_json(text: string) -> boolean",
      doc: "Whether `parse_json` would accept a text.",
      example: ['is_valid_json("{")', "false"],
      waits: true,
    },
    {
      signature: "json.validate(value: any, schema: map | string) -> boolean",
      doc: "Whether a value meets a JSON Schema. A string in either place is read as JSON. Patterns run on RE2.",
      example: ['json.validate("[1]", {type: "array"})', "true"],
      waits: true,
    },
  ],
};
