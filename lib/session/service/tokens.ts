/** Who may call a server. A token is random, so a fast hash of it cannot be searched. */

import { Buffer } from "node:buffer";
import { timingSafeEqual } from "node:crypto";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { API_TOKEN, type Environment } from "../../bridge/environment.ts";
import { sha256 } from "../../bridge/journal/canonical.ts";
import { type RunSummary, SCOPES, type Token, type Tokens } from "../../bridge/store/store.ts";

/** What `context.caller` is when no token is. A schedule's has a colon, which no name may. */
const RESERVED = ["operator", "webhook", "mcp", API_TOKEN.toLowerCase()];

const SHORTEST = 16;

export interface Caller extends Pick<Token, "name" | "scopes" | "agents"> {
  /** In whose name it decides approvals, if not in its own. */
  readonly person?: string;
}

export function newSecret(): string {
  return crypto.getRandomValues(new Uint8Array(32)).toBase64({ alphabet: "base64url", omitPadding: true });
}

/** Gives the token itself, which is kept nowhere. */
export async function addToken(tokens: Tokens, caller: Caller): Promise<string> {
  const { name } = caller;
  if (!/^[\w.@-]{1,64}$/.test(name) || RESERVED.includes(name.toLowerCase())) {
    const hint = `Use up to 64 letters, digits and _ . @ -, and none of the names ${RESERVED.slice(0, 3).join(", ")}`;
    throw new Failure("command", `A token cannot be named ${cite(name)}`, hint);
  }
  const secret = `symbi_${newSecret()}`;
  if (await tokens.add({ ...caller, created: Date.now() }, sha256(secret))) return secret;
  throw new Failure(
    "command",
    `There is a token ${cite(name)} already`,
    `To replace it, first: symbi token revoke ${name}`,
  );
}

/** Throws if it could be guessed. */
export function rootToken(environment: Environment): string | undefined {
  const token = environment.get(API_TOKEN);
  if (token === undefined || token.length >= SHORTEST) return token;
  throw new Failure(
    "config",
    `${API_TOKEN} has fewer than ${SHORTEST} characters`,
    "Make one with: openssl rand -hex 32",
  );
}

export async function callerWith(
  secret: string,
  tokens: Tokens,
  environment: Environment,
): Promise<Caller | undefined> {
  const [root, hash] = [rootToken(environment), sha256(secret)];
  const isRoot = root !== undefined && timingSafeEqual(Buffer.from(sha256(root)), Buffer.from(hash));
  return isRoot ? { name: API_TOKEN, scopes: SCOPES } : await tokens.find(hash);
}

export function mayReach({ agents }: Caller, agent: string): boolean {
  return agents?.includes(agent) ?? true;
}

/** Without the scope `read`, only the runs that it started. */
export function maySee(caller: Caller, run: RunSummary): boolean {
  return mayReach(caller, run.agent) && (caller.scopes.includes("read") || run.caller === caller.name);
}
