/** An MCP tool's answer as text, for a model or a message. Neither can do anything with base64. */

import { jsonOrText } from "../../eval/json_read.ts";
import { textOrJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Meter } from "../../eval/meter.ts";
import type { Value } from "../../eval/values.ts";

const DATA_URL = /data:([\w.+-]{1,64}\/[\w.+-]{1,64})?(?:;[\w.=-]{1,64}){0,4};base64,([\w+/=-]+)/g;

/** With the line breaks of MIME, as they are or as JSON has them. */
const RUN = /(?:[A-Za-z\d+/]{60,}(?:\r?\n|(?:\\r)?\\n)?)+(?:[A-Za-z\d+/]*={1,2})?/g;
const SHORTEST_RUN = 1000;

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
  // A long run of one kind of character is hexadecimal, say, or a gene.
  const isMixed = (run: string) => [/[a-z]/, /[A-Z]/, /[\d+/]/].every((kind) => kind.test(run));
  return text.replace(DATA_URL, (_, type, data) => leftOut(data, type))
    .replace(RUN, (run) => run.length >= SHORTEST_RUN && isMixed(run) ? leftOut(run) : run);
}

function leftOut(base64: Value | undefined, type?: Value): string {
  const bytes = Math.floor(String(base64).replace(/={1,2}$/, "").length * 3 / 4);
  return `[Not shown: ${bytes} bytes of ${type ?? "binary data"}]`;
}
