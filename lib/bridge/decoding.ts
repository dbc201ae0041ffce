/** Bytes to text. No byte ever becomes U+FFFD, which would pass for data. */

import { Buffer, isUtf8 } from "node:buffer";
import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";

const ENCODING_HINT = 'For example {encoding: "shift_jis"}, {encoding: "windows-1252"} or {encoding: "utf-16le"}';

/** A file's text. Without an `encoding`, the caller has no option for one, and the text must be UTF-8. */
export function decode(bytes: Uint8Array, path: string, encoding?: string): string {
  return decodeOr(bytes, encoding, (cause) => {
    if (!encoding) throw new Failure("file", `Cannot read ${cite(path)}: ${cause}`, "Save it as UTF-8");
    throw new Failure("file", `Cannot read ${cite(path)}: ${cause}. Set the encoding option`, ENCODING_HINT);
  });
}

/** `otherwise` is told which line is not text. */
export function decodeOr(
  bytes: Uint8Array,
  encoding: string | undefined,
  otherwise: (cause: string) => string,
): string {
  const decoder = decoderFor(encoding);
  try {
    return decoder.decode(bytes);
  } catch {
    const line = new TextDecoder(encoding).decode(bytes).split("\uFFFD", 1)[0].split(/\r\n?|\n/).length;
    return otherwise(`line ${line} is not ${decoder.encoding.toUpperCase()} text`);
  }
}

/** For what only explains a failure, and must not hide it behind another. Bytes that are not text are shown as `\xE9`. */
export function decodeComplaint(bytes: Uint8Array, encoding?: string): string {
  return decodeOr(bytes, encoding, () =>
    Buffer.from(bytes).toString("latin1").replace(/[\x80-\xff]+/g, (run) => {
      const part = Buffer.from(run, "latin1");
      return isUtf8(part) ? part.toString() : part.toString("hex").toUpperCase().replace(/../g, "\\x$&");
    }));
}

/** Throws if there is no such encoding. */
export function decoderFor(encoding: string | undefined): TextDecoder {
  try {
    return new TextDecoder(encoding, { fatal: true });
  } catch {
    const hint = 'Encodings have names such as "shift_jis", "windows-1252" and "utf-16le"';
    throw new Failure("value", `Unknown encoding ${cite(encoding!)}`, hint);
  }
}
