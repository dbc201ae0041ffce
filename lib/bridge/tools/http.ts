/** HTTP tools. Each value is escaped for the place where the template has it. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { Project } from "../../project/project.ts";
import { clear, parseUrl } from "../network/request.ts";
import { type Backend, isClosed, isJson, isList, itemsOf, PLACEHOLDER, type RawResult } from "./backend.ts";
import { type IsOmitted, JSON_STRING, withoutFields, withoutMembers, withQuery } from "./omitted.ts";
import type { Manifest } from "./schema.ts";
import { SECRET, toolSecret } from "./secrets.ts";

/** The value is undefined for an argument that was not given. A secret's type is "text". */
type Escape = (value: string | undefined, type: string) => string;
type Fill = (template: string, escape: Escape) => string;

const verbatim: Escape = (value = "") => value;
const percentEncoded: Escape = (value = "") => encodeURIComponent(value);
const inXml: Escape = (value = "") => value.replace(/[<>&'"]/g, (character) => `&#${character.charCodeAt(0)};`);
const inJsonString: Escape = (value = "") => JSON.stringify(value).slice(1, -1);
const asJsonValue: Escape = (value, type) =>
  value === undefined ? "null" : isJson(type) ? value : JSON.stringify(value);

const NO_CONTENT = 204;
const AUTHORITY = /^(?:[^/]*\/\/)?[^/?#]*/;
const DOT_SEGMENT = /\/(?:\.|%2e){1,2}(?=\/|$)/i;

export function httpBackend({ http, args: parameters, output: { encoding } }: Manifest, { config }: Project): Backend {
  const { method, url: urlTemplate, body_template, success_status, error_status } = http!;
  const headerTemplates = Object.entries(http!.headers).map(([name, value]) => [name.toLowerCase(), value]);
  const contentType = Object.fromEntries(headerTemplates)["content-type"] ?? impliedType(body_template);
  if (urlTemplate.includes(`{${SECRET}`)) {
    throw new Failure("tool", "http.url: A secret may be in a header or the body, but not here");
  }
  const callerPicksHost = [...AUTHORITY.exec(urlTemplate)![0].matchAll(PLACEHOLDER)]
    .some(([, name]) => Object.hasOwn(parameters, name) && !isClosed(parameters[name].type));
  if (callerPicksHost && JSON.stringify(http).includes(`{${SECRET}`)) {
    throw new Failure("tool", "http.url: A caller could choose the host that the secret is sent to");
  }

  return (args, { environment, idempotencyKey, pool }) => {
    const fill: Fill = (template, escape) =>
      template.replace(PLACEHOLDER, (written, name: string) => {
        if (Object.hasOwn(parameters, name)) return escape(args.get(name), parameters[name].type);
        return name.startsWith(SECRET) ? escape(toolSecret(environment, name), "text") : written;
      });
    const omitted = Object.keys(parameters).filter((name) => !args.has(name)).map((name) => `{${name}}`);
    const isOmitted: IsOmitted = (template) => omitted.includes(template);
    const listed = (name: string) =>
      Object.hasOwn(parameters, name) && isList(parameters[name]) ? itemsOf(args.get(name)) : undefined;
    const formOf = (form: string) => withoutFields(withLists(form, listed), isOmitted);
    const url = fillUrl(withQuery(urlTemplate, formOf), fill);
    const headers = Object.fromEntries([
      ["idempotency-key", idempotencyKey],
      ...headerTemplates.filter(([, value]) => !isOmitted(value)).map(([name, value]) => [name, fill(value, verbatim)]),
    ]);
    const body = body_template && fillBody(body_template, contentType, fill, isOmitted, formOf);
    const request = clear(
      { method, url, headers: body ? { "content-type": contentType, ...headers } : headers, body, encoding },
      config.allowedHosts,
      "manifest",
    );
    const resolved = { http_method: method, http_url: url.href };
    return {
      resolved,
      summary: `${method} ${url.href}`,
      async run(signal): Promise<RawResult> {
        const { exchange } = await import("../network/client.ts");
        const response = await exchange(request, environment, signal, pool);
        const { status, body } = response;
        const succeeded = success_status.length > 0 ? success_status.includes(status) : status >= 200 && status < 300;
        const failed = !succeeded || error_status.includes(status);
        return {
          failed,
          output: body,
          fields: { ...resolved, http_status: status, exit_code: failed ? status : 0, stderr: "" },
          answer: status === NO_CONTENT ? null : undefined,
          details: failed ? response : undefined,
        };
      },
    };
  };
}

function fillUrl(template: string, fill: Fill): URL {
  // Only a value of the type "url", at the very start, is a URL and not a part of one.
  const [, start = "", rest] = /^(\{[\w-]+\})?(.*)$/s.exec(template)!;
  const [base, tail] = [
    fill(start, (value, type) => (type === "url" ? verbatim : percentEncoded)(value, type)),
    fill(rest, percentEncoded),
  ];
  // No escape keeps a parser from resolving these.
  if (DOT_SEGMENT.test(tail.split(/[?#]/)[0])) {
    throw new Failure("tool", `A value would make ${cite(tail)} lead to another path`);
  }
  return parseUrl(base + tail);
}

/** A field that is only an array of plain items is repeated for each, as in `tag=a&tag=b`. */
function withLists(form: string, listed: (name: string) => string[] | undefined): string {
  return form.split("&").flatMap((field) => {
    const [, key, name = ""] = /^([^=]*)=\{([\w-]+)\}$/.exec(field) ?? [];
    return listed(name)?.map((item) => `${key}=${encodeURIComponent(item)}`) ?? field;
  }).join("&");
}

function impliedType(bodyTemplate = ""): string {
  if (/^\s*(?:\[|\{\s*["}])/.test(bodyTemplate)) return "application/json";
  if (/^[\w.-]+=\S*$/.test(bodyTemplate)) return "application/x-www-form-urlencoded";
  return /^\s*</.test(bodyTemplate) ? "application/xml" : "text/plain; charset=utf-8";
}

function fillBody(
  template: string,
  contentType: string,
  fill: Fill,
  isOmitted: IsOmitted,
  formOf: (form: string) => string,
): string {
  if (/json/i.test(contentType)) {
    const parts = withoutMembers(template, isOmitted).split(new RegExp(`(${JSON_STRING.source})`, "s"));
    return parts.map((part, i) => fill(part, i % 2 ? inJsonString : asJsonValue)).join("");
  }
  if (/urlencoded/i.test(contentType)) return fill(formOf(template), percentEncoded);
  if (/xml|html/i.test(contentType)) return fill(template, inXml);
  if (/^text\/plain/i.test(contentType) || /^\{[\w-]+\}$/.test(template)) return fill(template, verbatim);
  throw new Failure("tool", `Not supported: escaping values for a body of the type ${cite(contentType)}`);
}
