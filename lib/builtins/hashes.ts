import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { uuid } from "../bridge/ambient.ts";
import type { Implementations } from "../eval/callables.ts";
import { textOrJson } from "../eval/json_write.ts";
import type { Value } from "../eval/values.ts";

export function hashes(): Implementations {
  return {
    generate_id: (cx) => uuid(cx),
    hmac_sha256: (_cx, data: string, secret: string) => hmac(data, secret).toHex(),
    base64_encode: (_cx, text: string) => new TextEncoder().encode(text).toBase64(),

    hash_sha256: (cx, data: Value) => nodeCrypto().createHash("sha256").update(textOrJson(data, cx)).digest("hex"),

    verify_hmac_sha256(_cx, data: string, secret: string, signature: string): boolean {
      const digits = /^(?:sha256=)?([\da-f]{64})$/i.exec(signature)?.[1];
      return digits !== undefined && nodeCrypto().timingSafeEqual(Uint8Array.fromHex(digits), hmac(data, secret));
    },

    base64_decode(_cx, text: string): string {
      try {
        const bytes = Uint8Array.fromBase64(text, { alphabet: /[-_]/.test(text) ? "base64url" : "base64" });
        return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
      } catch {
        throw new Failure("value", `Cannot decode ${cite(text)}: it is not the Base64 of UTF-8 text`);
      }
    },
  };
}

function hmac(data: string, secret: string): Uint8Array {
  return nodeCrypto().createHmac("sha256", secret).update(data).digest();
}

/** Loaded on first use, without a wait. */
function nodeCrypto(): typeof import("node:crypto") {
  return process.getBuiltinModule("node:crypto");
}
