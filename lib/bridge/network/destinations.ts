/** Where a request may go. These functions only decide: they open no connection and look up no name. */

import { BlockList, isIP } from "node:net";

/** Loopback, private, shared, link-local (which holds cloud metadata), multicast and reserved ranges. */
const NOT_PUBLIC = addressSet([
  ...["0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24"],
  ...["192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3"],
  // Three of these are ways to write an IPv4 address.
  ...["::/96", "64:ff9b::/32", "2002::/16", "fc00::/7", "fe80::/9", "ff00::/8"],
]);

/** A connection to the unspecified address stays on this machine too. */
const LOOPBACK = addressSet(["127.0.0.0/8", "0.0.0.0", "::1", "::"]);

/** Each range is an address, with or without `/prefix`. */
export function addressSet(ranges: readonly string[]): { has(address: string): boolean } {
  const family = (address: string) => isIP(address) === 6 ? "ipv6" : "ipv4";
  const list = new BlockList();
  for (const [address, prefix] of ranges.map((range) => range.split("/"))) {
    if (prefix === undefined) list.addAddress(address, family(address));
    else list.addSubnet(address, Number(prefix), family(address));
  }
  return { has: (address) => list.check(address, family(address)) };
}

export function isPublic(address: string): boolean {
  return isIP(address) !== 0 && !NOT_PUBLIC.has(address);
}

/** An IPv6 address is without its brackets. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[(.*)\]$|\.$/, "$1");
}

export function isLoopback(url: URL): boolean {
  const host = hostOf(url);
  return isIP(host) ? LOOPBACK.has(host) : /(?:^|\.)localhost$/.test(host);
}

type Verdict =
  | { readonly refusal: string }
  /** Only a host that is listed by its own name may be at a private address. */
  | { readonly refusal?: undefined; readonly mayBePrivate: boolean };

/** `allowed` is `[network] allow`. A script's host must be in it. A manifest's need not be, if it is public. */
export function judge(url: URL, allowed: readonly string[], by: "script" | "manifest"): Verdict {
  if (!/^https?:$/.test(url.protocol)) return { refusal: "only http and https are allowed" };
  if (url.username || url.password) return { refusal: "a URL may not hold a user name or password" };
  const host = hostOf(url);
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const patterns = allowed.filter((entry) => (/:(\d+)$/.exec(entry)?.[1] ?? port) === port)
    .map((entry) => hostOf(new URL(`http://${entry}`)));
  if (patterns.includes(host) && !host.includes("*")) return { mayBePrivate: true };
  const isCovered = patterns.some((pattern) => pattern.startsWith("*.") && host.endsWith(pattern.slice(1)));
  if (by === "script" && !isCovered) return { refusal: `its host is not allowed. ${howToAllow(url)}` };
  const isLocal = isIP(host) ? !isPublic(host) : /(?:^|\.)localhost$/.test(host);
  return isLocal ? { refusal: privateRefusal(url) } : { mayBePrivate: false };
}

export function privateRefusal(url: URL): string {
  return `its host is at a private address. ${howToAllow(url)}`;
}

export function howToAllow({ host }: URL): string {
  return `Add "${host}" to allow under [network]`;
}
