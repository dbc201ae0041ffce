/** Connections that stay open for a while, so that the next request to a host needs no handshake. */

import http, { type Agent } from "node:http";
import https from "node:https";

/** Many servers close an idle connection after five seconds. */
const IDLE_MS = 4000;

export type Pool = Map<string, Agent>;

/** A request that must go to a public address never gets a connection whose address was not checked. */
export function keptAgent(pool: Pool, { protocol }: URL, mayBePrivate: boolean): Agent {
  return pool.getOrInsertComputed(
    `${protocol}${mayBePrivate}`,
    () => new (protocol === "https:" ? https : http).Agent({ keepAlive: true, timeout: IDLE_MS }),
  );
}
