/** A script's HTTP request. Each redirect is an effect of its own, so every rule applies to it again. */

import { Failure } from "../../base/diagnostic.ts";
import { cite, quote } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import { textOrJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import { toText } from "../../eval/show.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { UNTRUSTED } from "../../project/config.ts";
import type { Bridge } from "../bridge.ts";
import { readEnvironment } from "../environment.ts";
import type { Mocks } from "../handlers/mocks.ts";
import { contentHash } from "../journal/canonical.ts";
import { dispatchHooks } from "../journal/dispatch.ts";
import type { Journal } from "../journal/journal.ts";
import { journaled } from "../journal/journaled.ts";
import { MASK } from "../known_secrets.ts";
import { perform } from "../perform.ts";
import type { Decision } from "../policy/decision.ts";
import { obeyForbids } from "../policy/guarded.ts";
import { exchange } from "./client.ts";
import { hostOf } from "./destinations.ts";
import {
  clear,
  type ClearedRequest,
  type HttpRequest,
  type HttpResponse,
  isOutage,
  parseUrl,
  requestRules,
  showUrl,
} from "./request.ts";

const MOST_REDIRECTS = 5;
const CREDENTIAL = /auth|cookie|key|secret|signature|token/;

/** `name` is the builtin that asks. */
export function browse(
  bridge: Bridge,
  cx: RunContext,
  name: string,
  first: HttpRequest,
): Task<HttpResponse & { url: string }> {
  let isSent = false;

  function hop(journal: Journal, request: HttpRequest): Task<HttpResponse> {
    const target = showUrl(request.url);
    const call = {
      call_id: `${request.method} ${target}`,
      tool_name: name,
      call_fingerprint: contentHash({ ...request, url: request.url.href }),
    };
    const unsafe = request.method === "GET" ? undefined : `the ${call.call_id}`;
    let decision: Decision | undefined;
    return perform<ClearedRequest, HttpResponse>(bridge, cx, {
      kind: "network",
      name,
      target,
      rules: { target: request.url.href, spell: (text) => URL.parse(text)?.href ?? text, ...requestRules(request) },
      hooks: dispatchHooks(journal, () => call, (response) => ({ observation: response, failed: false })),
      *admit(): Task<ClearedRequest> {
        const { method, url, body } = request;
        const cleared = clear(request, bridge.project.config.allowedHosts, "script");
        decision = yield* obeyForbids(bridge, cx, "http", {
          description: `${method} ${cite(target)}`,
          context: { host: hostOf(url), method },
          particulars: () => [`  url: ${quote(url.href)}`, ...body === undefined ? [] : [`  body: ${quote(body)}`]],
        });
        return cleared;
      },
      sends: () => [request.url.href, request.headers, request.body],
      onStart: () => isSent = true,
      step: () => ({
        effect: "http",
        request: () => recordedForm(request),
        waitsFor: request.url.host,
        unbroken: unsafe,
        unsafe,
        setback: ({ status }) => status < 400 ? undefined : isOutage(status) ? "outage" : "failure",
      }),
      decision: () => decision,
      mock: (_cleared, mocks, cx) => mockedResponse(mocks, cx, name, request),
      act: (cleared, signal) =>
        exchange(cleared, bridge.current(readEnvironment), signal, unsafe ? undefined : bridge.pool),
    });
  }

  return journaled(bridge, cx, { operation: name }, function* (journal) {
    // Only at the end, or a redirect would be judged by its own reply. An error can hold a server's words too.
    using _labelled = { [Symbol.dispose]: () => cx.run.ledger.see(isSent ? [UNTRUSTED] : []) };
    for (let [request, redirects] = [first, 0]; redirects <= MOST_REDIRECTS; redirects++) {
      const response = yield* hop(journal, request);
      const next = redirected(request, response);
      if (!next) return { ...response, url: request.url.href };
      request = next;
    }
    throw new Failure(
      "network",
      `The request to ${cite(showUrl(first.url))} was redirected more than ${MOST_REDIRECTS} times`,
    );
  });
}

/** A credential may be derived from a secret, as in Basic authentication, where masking would not find it. */
function recordedForm({ url, headers, ...rest }: HttpRequest): object {
  const shown = Object.entries(headers).map(([name, value]) => [name, CREDENTIAL.test(name) ? MASK : value]);
  return { ...rest, url: url.href, headers: Object.fromEntries(shown) };
}

/** A mock gives the body or, with a `status`, the whole response. */
function* mockedResponse(
  mocks: Mocks,
  cx: RunContext,
  name: string,
  request: HttpRequest,
): Task<HttpResponse> {
  const { url, headers, body = null } = request;
  const given = yield* mocks.answer(cx, name, ScriptMap.of({ url: url.href, headers: ScriptMap.of(headers), body }));
  const isWhole = given instanceof ScriptMap && typeof given.get("status") === "number";
  const { status = 200, body: content = "", headers: fields } = isWhole ? Object.fromEntries(given) : { body: given };
  const entries = Array.from(
    fields instanceof ScriptMap ? fields : [],
    ([key, value]) => [key.toLowerCase(), toText(value, cx)],
  );
  return {
    status: status as number,
    headers: Object.fromEntries(entries),
    body: textOrJson(content, cx),
  };
}

function redirected(request: HttpRequest, { status, headers: { location } }: HttpResponse): HttpRequest | undefined {
  if (![301, 302, 303, 307, 308].includes(status) || location === undefined) return undefined;
  const url = parseUrl(location, request.url);
  const repeats = status >= 307;
  // Any header may be a credential, which is meant for one origin only.
  const headers = Object.entries(request.headers)
    .filter(([name]) => name === "content-type" ? repeats : url.origin === request.url.origin);
  return {
    ...request,
    method: repeats ? request.method : "GET",
    url,
    headers: Object.fromEntries(headers),
    body: repeats ? request.body : undefined,
  };
}
