import { CHECKOUT } from "./process.ts";
import { manifest } from "./provider.ts";

export const SERVER_COMMAND = [Deno.execPath(), "run", "-A", "tools/server.js"];
export const SERVER_FILE = { "tools/server.js": Deno.readTextFileSync(`${CHECKOUT}tests/support/mcp_server.js`) };

/** The command that runs a module or a package with the checkout's dependencies. */
export function withPackages(module: string) {
  const cache = Deno.env.has("DENO_DIR") ? ["env", `DENO_DIR=${Deno.env.get("DENO_DIR")}`] : [];
  return [...cache, Deno.execPath(), "run", "-A", "--quiet", "--config", `${CHECKOUT}deno.json`, module];
}

export function serverConfig([command, ...args]: string[], more = "") {
  return {
    "mcp-config.toml": `[servers.s]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n${more}`,
  };
}

/** A manifest, written by hand, for a tool of the server `s`. */
export function mcpTool(name: string, settings = "", tool = name) {
  return manifest(name, `${settings}\n[mcp]\nserver = "s"\ntool = "${tool}"`);
}
