/** `scope/scope.toml`: the hosts and addresses that tools may be aimed at. */

import { isIP } from "node:net";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { Project } from "../../project/project.ts";
import { addressSet, hostOf } from "../network/destinations.ts";
import { readToml } from "./read_toml.ts";
import { SCOPE, type Scope } from "./schema.ts";

const FILE = "scope/scope.toml";

export function isRange(text: string): boolean {
  const [, address = "", prefix] = /^(.+)\/(\d{1,3})$/.exec(text) ?? [];
  return isIP(address) !== 0 && Number(prefix) <= bits(address);
}

export function requireInScope({ root }: Project, value: string): void {
  const scope = readToml({ root }, FILE, ["scope"], SCOPE);
  if (scope && isInScope(value, scope)) return;
  const reason = scope ? `is outside the scope in ${FILE}` : `must be in scope, and there is no [scope] in ${FILE}`;
  throw new Failure("policy", `Policy violation: the target ${cite(value)} ${reason}`);
}

/**
 * A range must lie wholly inside one target, and touch nothing that is excluded. `*.example.com` errs on the safe side
 * in both lists: it does not admit `example.com`, and does exclude it.
 */
export function isInScope(value: string, { targets, domains, exclude }: Scope): boolean {
  const url = value.includes("://") ? URL.parse(value) : null;
  const target = (url ? hostOf(url) : value).toLowerCase();
  return [...targets, ...domains].some((entry) => covers(entry, target)) &&
    !exclude.some((entry) => covers(entry, target) || covers(target, entry) || entry.toLowerCase() === `*.${target}`);
}

function covers(outer: string, inner: string): boolean {
  const [wide, narrow] = [outer, inner].map((text) => {
    const [address, prefix = bits(address)] = text.split("/");
    return isIP(text) || isRange(text) ? { address, prefix: Number(prefix) } : undefined;
  });
  if (wide && narrow) return narrow.prefix >= wide.prefix && addressSet([outer]).has(narrow.address);
  const [pattern, host] = [outer.toLowerCase(), inner.toLowerCase()];
  return pattern === host ||
    (pattern.startsWith("*.") && /^[\w-][\w.-]*$/.test(host) && host.endsWith(pattern.slice(1)));
}

function bits(address: string): number {
  return isIP(address) === 6 ? 128 : 32;
}
