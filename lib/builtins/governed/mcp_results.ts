/** An MCP tool's answer as text, for a model or a message. Neither can do anything with base64. */

import { jsonOrText } from "../../eval/json_read.ts";
import { textOrJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Meter } from "../../eval/meter.ts";
import type { Value } from "../../eval/values.ts";

const DATA_URL = /data:([\w.+-]{1,64}\/[\w.+-]{1,64})?(?:;[\w.=-]{1,64}){0,4};base64,([\w+/=-]+)/g;

/** Base64 may be wrapped, with its line breaks as they are or as JSON has them. */
const [RUN, LINE_BREAK] = [/[A-Za-z\d+/\\\r\n]+={0,2}/g, /(\r?\n|(?:\\r)?\\n)/];
const [SHORTEST_RUN, SHORTEST_LINE] = [1000, 60];

/** The envelope has the content or the structured content as its results, and the other beside them. */
export function mcpText(envelope: ScriptMap, meter: Meter): string {
  const results = envelope.get("results")!;
  const [content, structured] = envelope.has("content")
    ? [envelope.get("content"), results]
    : [results, envelope.get("structured_content")];
  const blocks = (content as ScriptMap[]).map((block) => blockText(block));
  const isAdded = structured !== undefined && !isRepeated(structured, blocks, meter);
  const texts = isAdded ? [...blocks, textOrJson(withoutBinary(structured), meter)] : blocks;
  const stderr = envelope.get("stderr") ? [`stderr: ${envelope.get("stderr")}`] : [];
  return withoutBase64([...texts, ...stderr].join("\n"));
}

function blockText(block: ScriptMap): string {
  const [type, resource] = [block.get("type"), block.get("resource")];
  if (type === "text") return block.get("text") as string;
  if (type === "resource_link") {
    return `[Link: ${["uri", "name", "description"].flatMap((key) => block.get(key) ?? []).join(", ")}]`;
  }
  if (!(resource instanceof ScriptMap)) return leftOut(block.get("data"), block.get("mimeType"));
  return `[${resource.get("uri")}]\n${resource.get("text") ?? leftOut(resource.get("blob"), resource.get("mimeType"))}`;
}

/** Servers are asked to give the same as text, and many wrap a text or a list in an object of one member. */
function isRepeated(structured: Value, texts: readonly string[], meter: Meter): boolean {
  const members = structured instanceof ScriptMap ? structured.values() : [];
  const forms = [structured, ...members.length === 1 ? members : []].map((form) => textOrJson(form, meter));
  return texts.some((text) => forms.includes(text) || forms.includes(textOrJson(jsonOrText(text), meter)));
}

/** Structured content may hold blocks too. */
function withoutBinary(value: Value): Value {
  if (Array.isArray(value)) return value.map(withoutBinary);
  if (!(value instanceof ScriptMap)) return value;
  const isBinary = (key: string, item: Value) =>
    typeof item === "string" && (key === "blob" || key === "data") && value.has("mimeType") &&
    /^[\w+/=\s-]+$/.test(item);
  return ScriptMap.from(
    Array.from(value, ([key, item]) => [key, isBinary(key, item) ? leftOut(item) : withoutBinary(item)]),
  );
}

function withoutBase64(text: string): string {
  return text.replace(DATA_URL, (_, type, data) => leftOut(data, type))
    .replace(RUN, (run) => run.length < SHORTEST_RUN ? run : withoutEncodedLines(run));
}

/** Short words on lines of their own are a list. A long run of one kind of character is hexadecimal, say, or a gene. */
function withoutEncodedLines(run: string): string {
  const parts = run.split(LINE_BREAK);
  const isLong = (part: string) => part.length >= SHORTEST_LINE;
  const [first, last] = [parts.findIndex(isLong), parts.findLastIndex(isLong)];
  const lines = parts.slice(first, last + 1).filter((_, i) => i % 2 === 0);
  const data = lines.join("");
  const isEven = lines.slice(0, -1).every(({ length }) => length === lines[0].length);
  const isMixed = [/[a-z]/, /[A-Z]/, /[\d+/]/].every((kind) => kind.test(data));
  if (data.length < SHORTEST_RUN || !isEven || !isMixed) return run;
  return [...parts.slice(0, first), leftOut(data), ...parts.slice(last + 1)].join("");
}

function leftOut(base64: Value | undefined, type?: Value): string {
  const bytes = Math.floor(String(base64).replace(/={1,2}$/, "").length * 3 / 4);
  return `[Not shown: ${bytes} bytes of ${type ?? "binary data"}]`;
}
