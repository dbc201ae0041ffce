import { DENO_DIR } from "./confinement.ts";
import { CHECKOUT } from "./process.ts";
import { manifest } from "./provider.ts";

export const SERVER_COMMAND = [Deno.execPath(), "run", "-A", "tools/server.js"];
export const SERVER_FILE = { "tools/server.js": Deno.readTextFileSync(`${CHECKOUT}tests/support/mcp_server.js`) };

/** The command that runs a module or a package with the checkout's dependencies. It must read `PACKAGES`. */
export function withPackages(module: string) {
  const deno = [Deno.execPath(), "run", "-A", "--quiet", "--cached-only", "--config", `${CHECKOUT}deno.json`];
  return ["env", `DENO_DIR=${DENO_DIR}`, ...deno, module];
}

export const PACKAGES = [CHECKOUT, DENO_DIR];

export function serverConfig([command, ...args]: string[], more = "") {
  return {
    "mcp-config.toml": `[servers.s]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n${more}`,
  };
}

/** A manifest, written by hand, for a tool of the server `s`. */
export function mcpTool(name: string, settings = "", tool = name) {
  return manifest(name, `${settings}\n[mcp]\nserver = "s"\ntool = "${tool}"`);
}
