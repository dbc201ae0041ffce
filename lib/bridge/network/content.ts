/** What the headers of a request or a response say about its body. */

import { MIMEType } from "node:util";

export function mediaTypeOf(contentType: string | null | undefined): MIMEType | undefined {
  try {
    return contentType ? new MIMEType(contentType) : undefined;
  } catch {
    return undefined;
  }
}

/** Servers also put a charset or "none" in `Content-Encoding`, and mean nothing by it. */
export function isCompressed(contentEncoding: string | null | undefined): boolean {
  return /gzip|deflate|compress|zstd|\bbr\b/i.test(contentEncoding ?? "");
}
