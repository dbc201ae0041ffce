/** Which proxy a request takes. It only decides: it opens no connection and looks up no name. */

import { isIP } from "node:net";
import { Failure } from "../../base/diagnostic.ts";
import { addressSet, hostOf, isLoopback } from "./destinations.ts";

/** An empty variable counts as unset. */
export interface Variables {
  get(name: string): string | undefined;
}

/** Undefined if it goes direct. Throws if the variable names no proxy that can be used. */
export function proxyFor(url: URL, variables: Variables): URL | undefined {
  const inEitherCase = (name: string) => [name, name.toUpperCase()].find((each) => variables.get(each));
  const variable = inEitherCase(url.protocol === "https:" ? "https_proxy" : "http_proxy");
  if (!variable || isLoopback(url)) return undefined;
  const exempt = variables.get(inEitherCase("no_proxy") ?? "")?.toLowerCase().split(/[\s,]+/) ?? [];
  if (exempt.some((entry) => covers(entry, url))) return undefined;
  const written = variables.get(variable)!;
  const proxy = URL.parse(written.includes("://") ? written : `http://${written}`);
  if (proxy && /^https?:$/.test(proxy.protocol)) return proxy;
  // It is not quoted, since it may hold a password.
  const hint = `Set it to one such as "http://proxy.example.com:3128", or add ${url.hostname} to NO_PROXY`;
  throw new Failure("config", `${variable} is not the URL of an http or https proxy`, hint);
}

function covers(entry: string, url: URL): boolean {
  if (entry === "*") return true;
  // Without brackets, the last part of an IPv6 address is no port.
  const [, named = entry, port] = /^(\[.*\]|[^:]*)(?::(\d+))?$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const [host, pattern] = [hostOf(url), named.replace(/^\*?\.|^\[|\]$|\.$/g, "")];
  if (!isIP(host)) return `.${host}`.endsWith(`.${pattern}`);
  const [, address = "", prefix = "0"] = /^([^/]+)(?:\/(\d+))?$/.exec(pattern) ?? [];
  return isIP(address) !== 0 && Number(prefix) <= (isIP(address) === 4 ? 32 : 128) && addressSet([pattern]).has(host);
}
