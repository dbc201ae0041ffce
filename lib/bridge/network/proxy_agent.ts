/** Connecting through a proxy. */

import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import type { Agent } from "node:http";
import { isIP } from "node:net";
import { hostOf } from "./destinations.ts";

type Connect = Parameters<HttpsProxyAgent<string>["connect"]>;

/**
 * With an `address`, the proxy is asked for a tunnel to that, and not to the name. It could look the name up and get
 * another answer than the one that was checked.
 */
export function proxyAgent(proxy: URL, url: URL, address: string | undefined, signal: AbortSignal): Agent {
  if (url.protocol === "http:" && address === undefined) return new HttpProxyAgent(proxy, { signal });
  return new Tunnel(proxy, url, address, signal);
}

class Tunnel extends HttpsProxyAgent<string> {
  constructor(proxy: URL, readonly url: URL, readonly address: string | undefined, signal: AbortSignal) {
    super(proxy, { signal });
  }

  override async connect(request: Connect[0], options: Connect[1]): ReturnType<HttpsProxyAgent<string>["connect"]> {
    const name = hostOf(this.url);
    let status = 0;
    request.once("proxyConnect", ({ statusCode }) => status = statusCode);
    // The certificate must be the name's, whatever the tunnel leads to.
    const target = { ...options, host: this.address ?? name, ...!isIP(name) && { servername: name } };
    const socket = await super.connect(request, target);
    // The library would pass the proxy's refusal off as the server's answer.
    if (status === 200) return socket;
    socket.destroy();
    const advice = this.address && !isIP(name)
      ? `. To ask it for the name and not for an address, add "${this.url.host}" to allow under [network]`
      : "";
    throw new Error(`It answered ${status}${advice}`);
  }
}
