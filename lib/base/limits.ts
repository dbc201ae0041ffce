/** The limits that no configuration changes. */

export const MAX_SOURCE_BYTES = 16 * 1024 * 1024;

/** A source of one-letter tokens could fill the heap with its tree. Ordinary code reaches the size limit first. */
export const MAX_TOKENS = 5_000_000;

/** How deep brackets, blocks and operators may nest, in source and in JSON alike. */
export const MAX_NESTING = 200;

export function exceedsSourceLimit(text: string): boolean {
  // A UTF-16 unit takes one to three bytes, so most texts are settled without encoding them.
  if (text.length * 3 <= MAX_SOURCE_BYTES) return false;
  return text.length > MAX_SOURCE_BYTES || new TextEncoder().encode(text).length > MAX_SOURCE_BYTES;
}

/** Of a file that a script reads, and of a snapshot. */
export const MAX_DATA_BYTES = 256 * 2 ** 20;
