/** Takes the parts of an HTTP template out that would hold nothing but an argument that was not given. */

import { PLACEHOLDER } from "./backend.ts";

export type IsOmitted = (template: string) => boolean;

export const JSON_STRING = /"(?:[^"\\]|\\.)*"/s;

const [STRING, VALUE] = [JSON_STRING.source, `"${PLACEHOLDER.source}"|${PLACEHOLDER.source}`];

// Each also matches a whole string, so that nothing inside one is taken for punctuation.
const MEMBER = new RegExp(
  String.raw`(?<=[{[,]\s*)(?:${STRING}\s*:\s*)?(${VALUE})\s*(?:,\s*|(?=[}\]]))|${STRING}`,
  "gs",
);
const LAST_COMMA = new RegExp(String.raw`,\s*(?=[}\]])|(${STRING})`, "gs");

/** A member of an object, or an item of an array. */
export function withoutMembers(json: string, isOmitted: IsOmitted): string {
  return json.replace(MEMBER, (whole, value = "") => isOmitted(value.replaceAll('"', "")) ? "" : whole)
    .replace(LAST_COMMA, "$1");
}

/** A field of a form or of a query. */
export function withoutFields(form: string, isOmitted: IsOmitted): string {
  return form.split("&").filter((field) => !isOmitted(field.slice(field.indexOf("=") + 1))).join("&");
}

export function withQuery(url: string, rewrite: (query: string) => string): string {
  return url.replace(/\?([^#]+)/, (_, query) => rewrite(query).replace(/^(?=.)/, "?"));
}

/**
 * A call's request as a recording knows it, where a blank argument or query field is the same as none. Format 1 holds
 * them blank.
 */
export function withoutBlanks(
  request: { name?: string; arguments?: object; resolved?: { http_url?: unknown } },
): object {
  const { arguments: args = {}, resolved } = request;
  const url = resolved?.http_url;
  const filledOnly = (query: string) => withoutFields(query, (text) => !text);
  return {
    ...request,
    arguments: Object.fromEntries(Object.entries(args).filter(([, text]) => text !== "")),
    ...typeof url === "string" && { resolved: { ...resolved, http_url: withQuery(url, filledOnly) } },
  };
}
