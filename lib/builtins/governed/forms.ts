/** A script's map as a URL's query, or as the body of a form. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { sha256 } from "../../bridge/journal/canonical.ts";
import { requireWellFormed } from "../../bridge/network/request.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Meter } from "../../eval/meter.ts";
import { toText } from "../../eval/show.ts";

type Fields = [name: string, text: string][];

/** A list repeats its name, and a null is left out. */
export function fieldsOf(map: ScriptMap, cx: Meter): Fields {
  return [...map].flatMap(([name, value]) =>
    (Array.isArray(value) ? value : [value]).filter((item) => item !== null).map((item): Fields[number] => {
      if (Array.isArray(item) || item instanceof ScriptMap) {
        const hint = `Servers differ here. Write each key out, as in ${cite(`${name}[key]`)}, or send to_json() of it`;
        throw new Failure("value", `Cannot send the field ${cite(name)}: it holds a map, or a list of lists`, hint);
      }
      const text = toText(item, cx);
      requireWellFormed(`${name}=${text}`, `The field ${cite(name)}`);
      return [name, text];
    })
  );
}

export function urlEncoded(fields: Fields): string {
  return new URLSearchParams(fields).toString();
}

/** The boundary is a hash of the fields, so none can hold it, and a replay sends the same bytes. */
export function multipart(fields: Fields): { type: string; body: string } {
  const boundary = sha256(JSON.stringify(fields));
  const parts = fields.map(([name, text]) => {
    const escaped = name.replace(/["\r\n\\]/g, encodeURIComponent);
    return `--${boundary}\r\nContent-Disposition: form-data; name="${escaped}"\r\n\r\n${text}\r\n`;
  });
  return { type: `multipart/form-data; boundary=${boundary}`, body: `${parts.join("")}--${boundary}--\r\n` };
}
