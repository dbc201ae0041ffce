import { Failure } from "../../base/diagnostic.ts";
import { tryParseJson } from "../../base/plain_json.ts";
import { REFERENCE } from "../known_secrets.ts";
import { checkedHeader, checkedLine, FORMAT, type Recording, VERSION } from "./recording.ts";
import { Version1 } from "./version1.ts";

/** A last line that a crash has cut short is left out. `reveal` puts back the secrets that a text refers to. */
export function readRecording(text: string, reveal: (text: string) => string): Recording {
  const rows = text.split("\n").map((row, i) => ({ number: i + 1, row })).filter(({ row }) => row.trim() !== "")
    .map(({ number, row }) => ({ number, row, json: tryParseJson(row) as Record<string, unknown> | null | undefined }));
  if (rows.length > 1 && rows.at(-1)!.json === undefined && !/\n\s*$/.test(text.slice(-100))) rows.pop();
  const [first, ...others] = rows;
  const { format, version, command } = first?.json ?? {};
  if (format !== FORMAT) {
    const reason = command === undefined ? "it is not a recording" : "it has no header, so it holds no effects";
    throw new Failure("file", reason, "Make one with :record on FILE, or with symbi runs export ID FILE");
  }
  if (typeof version === "number" && version > VERSION) {
    const reason = `it has format version ${version}, and this symbi reads up to version ${VERSION}`;
    throw new Failure("file", reason, "It was recorded by a newer symbi. Upgrade to replay it");
  }
  if (version !== VERSION && version !== 1) throw new Failure("file", "it has no valid version");
  const legacy = version === 1 ? new Version1() : undefined;
  const lines = others.flatMap(({ number, row, json }) => {
    const upgraded = !json ? [json] : legacy?.upgrade(json) ?? [row.includes(REFERENCE) ? revealed(row, reveal) : json];
    return upgraded.map((each) => checkedLine(each, number));
  });
  return { header: checkedHeader(first.json, first.number), lines, legacy };
}

export function revealed(row: string, reveal: (text: string) => string): unknown {
  return JSON.parse(row, (_key, value) => typeof value === "string" ? reveal(value) : value);
}
