/**
 * The server of `symbi ui`: the page and the API, on loopback, for whoever can read its terminal. Other users of the
 * machine can reach loopback too, so a browser must show a link's code. It gets a token for that, which ends with this
 * process. The code is after the link's `#`, so no request or log has it, and it is spent before a history could.
 */

import { readEnvironment } from "../../bridge/environment.ts";
import { sha256 } from "../../bridge/journal/canonical.ts";
import { SCOPES } from "../../bridge/store/store.ts";
import { Listener } from "../../runtime/webhooks/listener.ts";
import type { Service } from "../../session/service/service.ts";
import { type Caller, newSecret } from "../../session/service/tokens.ts";
import { answerPage, isPagePath, PAGE_ROOT } from "../web/site.ts";
import { Api, bearerOf, isApiPath, whenOver } from "./api.ts";
import { requireOwnHost, requireOwnOrigin } from "./origins.ts";
import { json, Refusal } from "./route.ts";
import { ROUTES } from "./routes.ts";

export class LocalServer {
  readonly listener: Listener;
  readonly #api: Api;
  readonly #operator: Caller;
  /** By their hashes, so that the time of a look-up says nothing of them. */
  readonly #tokens = new Set<string>();
  #code = newSecret();

  /** `onSignIn` hears that the link has been used, and so is another now. Throws if it cannot listen. */
  constructor(service: Service, port: number, readonly onSignIn: () => void) {
    const { project } = service;
    this.#operator = { name: "operator", scopes: SCOPES, person: readEnvironment(project).user };
    this.#api = new Api(service, ROUTES, (request) => Promise.try(() => this.#callerOf(request)));
    this.listener = new Listener({ ...project.config.listener, bind: "127.0.0.1", port }, (request, closing, info) => {
      const url = URL.parse(request.url) ?? new URL("http://unknown");
      return this.#api.guarded(url, () => this.#answer(request, url, AbortSignal.any([closing, whenOver(info)])));
    });
  }

  get link(): string {
    return `${this.listener.origin}${PAGE_ROOT}#code=${this.#code}`;
  }

  async #answer(request: Request, url: URL, signal: AbortSignal): Promise<Response> {
    const { pathname: path } = url;
    requireOwnHost(url);
    const isSignIn = request.method === "POST" && path === `${PAGE_ROOT}session`;
    if (isPagePath(path) && !isSignIn) return await answerPage(request, path, "link");
    requireOwnOrigin(request, url);
    if (isSignIn) return this.#signIn(request);
    if (isApiPath(path)) return this.#api.answer(request, url, signal);
    throw new Refusal("not_found", "symbi ui serves only the page. For webhooks and MCP, use: symbi serve");
  }

  #signIn(request: Request): Response {
    if (sha256(bearerOf(request) ?? "") !== sha256(this.#code)) {
      throw new Refusal("unauthorized", "That link has been used already, or is of an earlier symbi ui");
    }
    const token = newSecret();
    this.#code = newSecret();
    this.#tokens.add(sha256(token));
    this.onSignIn();
    return json({ token });
  }

  #callerOf(request: Request): Caller {
    if (this.#tokens.has(sha256(bearerOf(request) ?? ""))) return this.#operator;
    throw new Refusal("unauthorized", "This browser is not signed in", { "www-authenticate": "Bearer" });
  }
}
