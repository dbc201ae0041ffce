/**
 * Keeping other sites' pages out. A token is never sent unasked, as a cookie would be, so they could prove nothing. They
 * are refused all the same, and so is a name that its owner may have pointed at this machine.
 */

import { isIP } from "node:net";
import { cite } from "../../base/text.ts";
import { Refusal } from "./route.ts";

/** `publicUrl` is where a proxy offers this server. Nobody else decides where an address or `localhost` leads. */
export function requireOwnHost({ hostname, host }: URL, publicUrl?: string): void {
  if (hostname === "localhost" || isIP(hostname.replace(/^\[|\]$/g, ""))) return;
  if (publicUrl !== undefined && new URL(publicUrl).hostname === hostname) return;
  throw new Refusal(
    "forbidden",
    `This server is not known as ${cite(host)}. symbi serve takes a public_url under [http]`,
  );
}

/** A request that no page has made passes, whatever it calls the server. */
export function requireOwnOrigin({ headers }: Request, url: URL, publicUrl?: string): void {
  const [origin, site] = [headers.get("origin"), headers.get("sec-fetch-site")];
  if (origin === null && site === null) return;
  requireOwnHost(url, publicUrl);
  const own = [url.origin, publicUrl && new URL(publicUrl).origin];
  if (origin === null ? site === "same-origin" || site === "none" : own.includes(origin)) return;
  const hint = "If that is a proxy of yours, give it as public_url under [http]";
  throw new Refusal(
    "forbidden",
    `A page of ${origin === null ? "another site" : cite(origin)} may not call this server. ${hint}`,
  );
}
