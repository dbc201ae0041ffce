import type { Page } from "./entry.ts";

export const HASHES: Page = {
  topic: "hashes",
  title: "Hashes and ids",
  entries: [
    {
      signature: "hash_sha256(data: any) -> string",
      doc: "The SHA-256 of a text, or of another value's JSON, in hexadecimal.",
      example: ['slice(hash_sha256("abc"), 0, 8)', '"ba7816bf"'],
      aliases: ["sha256", "hash"],
    },
    {
      signature: "hmac_sha256(data: string, secret: string) -> string",
      doc: "The HMAC-SHA256 of a text, in hexadecimal.",
      example: ['len(hmac_sha256("body", "key"))', "64"],
    },
    {
      signature: "verify_hmac_sha256(data: string, secret: string, signature: string) -> boolean",
      doc: "Checks a hexadecimal signature in constant time. It may begin with `sha256=`.",
      example: ['verify_hmac_sha256("body", "key", hmac_sha256("body", "key"))', "true"],
    },
    {
      signature: "base64_encode(text: string) -> string",
      doc: "A text's UTF-8 bytes in Base64.",
      example: ['base64_encode("hi")', '"aGk="'],
    },
    {
      signature: "base64_decode(text: string) -> string",
      doc: "The UTF-8 text that some Base64 holds. The URL-safe alphabet is read too, and padding may be left out.",
      example: ['base64_decode("aGk=")', '"hi"'],
    },
    {
      signature: "generate_id() -> string",
      doc: "A new random UUID.",
      example: ["len(generate_id())", "36"],
      aliases: ["uuid"],
    },
  ],
};
