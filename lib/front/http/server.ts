/** One listener for a service's webhooks, its API and MCP. */

import type { Config } from "../../project/config.ts";
import { Listener } from "../../runtime/webhooks/listener.ts";
import { Hooks } from "../../session/service/hooks.ts";
import type { Service } from "../../session/service/service.ts";
import type { Program } from "../../syntax/parse.ts";
import { Api, API_ROOT, byBearerToken } from "./api.ts";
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
    if (path === "/mcp" && !byPath.has(path)) {
      return this.#api.guarded(
        url,
        async () => (await import("./mcp.ts")).answerMcp(this.#api, request, closing, whenOver(info)),
      );
    }
    const isApi = !byPath.has(path) && `${path}/`.startsWith(`${API_ROOT}/`);
    return isApi
      ? this.#api.answer(request, url, AbortSignal.any([closing, whenOver(info)]))
      : receiver.receive(request, path, byPath.get(path), closing);
  }
}

/** The answer has been sent, or its client has gone. */
function whenOver({ completed }: Deno.ServeHandlerInfo): AbortSignal {
  const over = new AbortController();
  completed.catch(() => {}).then(() => over.abort());
  return over.signal;
}
