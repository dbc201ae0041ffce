/** JSON as plain JavaScript data, by the platform's own reader. */

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function withoutUndefined(object: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
}

/** Undefined if it is no JSON. */
export function tryParseJson(text: string): ReturnType<typeof JSON.parse> {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** What `JSON.stringify` writes as just this text. TypeScript does not know of it yet. */
export const rawJson = (JSON as unknown as { rawJSON(text: string): object }).rawJSON;
