/** A signed line, as journals and their chain have them. */

import { Buffer } from "node:buffer";
import { type KeyObject, sign, verify } from "node:crypto";
import { Failure } from "../../base/diagnostic.ts";
import { MAX_LINE_BYTES } from "./events.ts";

export const OPENING = '{"payload":';

/** The last digit of a signature has spare bits, which must be zero or the line could change unnoticed. */
const LINE = /^\{"payload":(\{.*\}),"signature":"([A-Za-z0-9+/]{85}[AQgw]==)"\}\n$/s;

export function signedLine(payload: string, key: KeyObject): Buffer {
  const signature = sign(null, Buffer.from(payload), key).toString("base64");
  return Buffer.from(`${OPENING}${payload},"signature":"${signature}"}\n`);
}

export function invalid(index: number, fault: string): Failure {
  return new Failure("audit", `line ${index + 1} ${fault}`);
}

/** Each line that has its line feed. Throws at one that the key has not signed. */
export function* authenticLines<Payload>(
  { buffer, byteOffset, length }: Uint8Array,
  key: KeyObject,
): Generator<{ line: Buffer; payload: Payload }> {
  const bytes = Buffer.from(buffer, byteOffset, length);
  for (let start = 0, end, index = 0; (end = bytes.indexOf(0x0A, start) + 1) > 0; start = end, index++) {
    const line = bytes.subarray(start, end);
    // In Latin-1 a character is a byte, so the signed bytes are taken as they stand.
    const match = line.length <= MAX_LINE_BYTES ? LINE.exec(line.toString("latin1")) : null;
    if (!match) throw invalid(index, "is not a signed record");
    const signed = line.subarray(OPENING.length, OPENING.length + match[1].length);
    if (!verify(null, signed, key, Buffer.from(match[2], "base64"))) {
      throw invalid(index, "has a signature that does not match");
    }
    yield { line, payload: JSON.parse(signed.toString()) };
  }
}
