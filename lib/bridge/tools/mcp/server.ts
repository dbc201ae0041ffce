/** `mcp-config.toml`: where a server is, and what it is given. */

import { Failure } from "../../../base/diagnostic.ts";
import { cite, quote } from "../../../base/text.ts";
import { secretKey } from "../../../project/config.ts";
import { MCP_CONFIG, type Project } from "../../../project/project.ts";
import type { Environment } from "../../environment.ts";
import { contentHash } from "../../journal/canonical.ts";
import { clear, type ClearedRequest, type HttpRequest, parseUrl } from "../../network/request.ts";
import type { Launch } from "../process.ts";
import { readToml } from "../read_toml.ts";
import type { Sandbox } from "../sandbox.ts";
import { MCP_SERVER, type McpServer } from "../schema.ts";

/** `$${` is a `${` that stays as it is. */
const REFERENCE = /\$\$\{|\$\{([^}]*)\}/g;

/** A server, with its secrets filled in. */
export type Address =
  & { readonly name: string; readonly environment: Environment }
  & ({ readonly launch: Launch } | Pick<HttpRequest, "url" | "headers">);

export function readServer(project: Project, name: string): McpServer | undefined {
  const server = readToml(project, MCP_CONFIG, ["servers", name], MCP_SERVER);
  if (server) requireSound(name, server, project);
  return server;
}

export function requireSound(name: string, server: McpServer, { config }: Project): void {
  const { command, args, env, url, headers, confinement } = server;
  const fault = (text: string) => new Failure("tool", `The MCP server ${cite(name)} ${text}`);
  if (config.requiresSignedSchemas) {
    throw fault('is refused: [schemapin] has mode = "strict", and symbi does not check the signatures of schemas');
  }
  if ((command === undefined) === (url === undefined)) throw fault("needs exactly one of command and url");
  if (url === undefined && Object.keys(headers).length > 0) throw fault("has headers, which need a url");
  if (url !== undefined && args.length + Object.keys(env).length > 0) {
    throw fault("has args or env, which need a command");
  }
  if (url !== undefined && confinement) throw fault("has paths under confinement, which need a command");
  if (url?.includes("${")) throw fault("has a secret in its url, where it would be logged. Put it in headers");
  // Any other may be meant for a shell.
  const references = args.flatMap((word) => [...word.matchAll(REFERENCE)]);
  if (references.some(([, key]) => key && config.secrets.has(secretKey(key)))) {
    throw fault("has a secret in its args, which other users could see. Put it in env");
  }
}

/** The variables without which it cannot be reached. */
export function secretsOfServer({ env, headers }: McpServer, { config }: Project): string[] {
  return Object.values({ ...env, ...headers }).flatMap((text) => [...text.matchAll(REFERENCE)])
    .flatMap(([, key]) => key === undefined ? [] : config.secrets.get(secretKey(key)) ?? []);
}

export function addressOf(
  name: string,
  server: McpServer,
  project: Project,
  environment: Environment,
  sandbox: Sandbox,
): Address {
  function secret(written: string, key?: string): string {
    if (key === undefined) return "${";
    const lack = (cause: string) => new Failure("config", `The MCP server ${cite(name)} needs ${written}, ${cause}`);
    const variable = project.config.secrets.get(secretKey(key));
    if (variable === undefined) {
      const reference = key.includes("://") ? key : `$${key}`;
      throw lack(`which is not mapped to a variable. Add ${quote(reference)} = "VARIABLE" under [secrets]`);
    }
    const value = environment.secret(variable);
    if (value === undefined) throw lack(`and the variable ${variable} is not set`);
    return value;
  }
  const filled = (texts: Record<string, string>, spell = (key: string) => key) =>
    Object.fromEntries(Object.entries(texts).map(([key, text]) => [spell(key), text.replace(REFERENCE, secret)]));

  if (server.url === undefined) {
    const [argv, variables] = [[server.command!, ...server.args], filled(server.env)];
    return { name, environment, launch: { argv, project, sandbox, environment, variables, stdin: "piped" } };
  }
  const [url, headers] = [parseUrl(server.url), filled(server.headers, (key) => key.toLowerCase())];
  clearFor(url, { method: "POST", url, headers });
  return { name, environment, url, headers };
}

/**
 * The operator has named the server's host, and no caller has a say in it, so it may be a private one. To ask for it
 * under `[network] allow` would let scripts reach the server behind its tools' policy.
 */
export function clearFor(server: URL, request: HttpRequest): ClearedRequest {
  return clear(request, [server.host], "manifest");
}

/** Callers share a session only if each would have started the very same, in the same sandbox. */
export function keyOf(address: Address): string {
  const { name } = address;
  if ("url" in address) return contentHash({ name, url: address.url.href, headers: address.headers });
  const { argv, variables, sandbox: { needs: { paths, isolated } } } = address.launch;
  return contentHash({ name, argv, variables, paths, isolated });
}
