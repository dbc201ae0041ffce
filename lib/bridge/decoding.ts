import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";

const ENCODING_HINT = 'For example {encoding: "shift_jis"}, {encoding: "windows-1252"} or {encoding: "utf-16le"}';

/** Without an `encoding`, the caller has no option for one, and the text must be UTF-8. */
export function decode(bytes: Uint8Array, path: string, encoding?: string): string {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (thrown) {
    if (thrown instanceof RangeError) throw new Failure("value", `Unknown encoding ${cite(encoding!)}`, ENCODING_HINT);
    const decoder = new TextDecoder(encoding);
    const line = decoder.decode(bytes).split("\uFFFD", 1)[0].split(/\r\n?|\n/).length;
    const cause = `line ${line} is not ${decoder.encoding.toUpperCase()} text`;
    if (!encoding) throw new Failure("file", `Cannot read ${cite(path)}: ${cause}`, "Save it as UTF-8");
    throw new Failure("file", `Cannot read ${cite(path)}: ${cause}. Set the encoding option`, ENCODING_HINT);
  }
}
