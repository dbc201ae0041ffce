/** One listener for a service's webhooks, its API, MCP and the web page. */

import type { Config } from "../../project/config.ts";
import { Listener } from "../../runtime/webhooks/listener.ts";
import { Hooks } from "../../session/service/hooks.ts";
import type { Service } from "../../session/service/service.ts";
import type { Program } from "../../syntax/parse.ts";
import { answerPage, isPagePath } from "../web/site.ts";
import { Api, byBearerToken, isApiPath, whenOver } from "./api.ts";
import { requireOwnHost, requireOwnOrigin } from "./origins.ts";
import { ROUTES } from "./routes.ts";

export class Server {
  hooks: Hooks;
  readonly listener: Listener;
  readonly #api: Api;

  /** Throws if it cannot listen, or a webhook could not take deliveries. */
  constructor(readonly service: Service, address: Config["listener"]) {
    this.hooks = new Hooks(service, service.deployment);
    this.#api = new Api(service, ROUTES, byBearerToken(service));
    this.listener = new Listener(address, (request, closing, info) => this.#answer(request, closing, info));
  }

  /** Rejects, and changes nothing, if the files cannot be served. */
  async redeploy(programs: readonly Program[]): Promise<void> {
    let hooks = this.hooks;
    await this.service.redeploy(programs, (deployment) => hooks = new Hooks(this.service, deployment));
    this.hooks = hooks;
  }

  #answer(request: Request, closing: AbortSignal, info: Deno.ServeHandlerInfo): Promise<Response> {
    const url = URL.parse(request.url) ?? new URL("http://unknown");
    const [{ pathname: path }, { byPath, receiver }] = [url, this.hooks];
    const [api, { public_url }] = [this.#api, this.service.project.config.listener];
    const isOwn = !byPath.has(path) && (path === "/mcp" || isApiPath(path) || isPagePath(path));
    if (!isOwn) return receiver.receive(request, path, byPath.get(path), closing);
    return api.guarded(url, async () => {
      if (isPagePath(path)) {
        requireOwnHost(url, public_url);
        return answerPage(request, path, "token");
      }
      requireOwnOrigin(request, url, public_url);
      if (path === "/mcp") return (await import("./mcp.ts")).answerMcp(api, request, closing, whenOver(info));
      return api.answer(request, url, AbortSignal.any([closing, whenOver(info)]));
    });
  }
}
