import process from "node:process";
import {
  createProtocolConnection,
  StreamMessageReader,
  StreamMessageWriter,
} from "vscode-languageserver-protocol/node";
import { VERSION } from "../../project/version.ts";
import { serve } from "./server.ts";

const HELP = `symbi-lsp: a language server for the Symbiont language, to be started by an editor

Usage: symbi-lsp [--stdio]`;

/** Gives the exit status. Editors add arguments of their own, such as `--clientProcessId`, which are of no use here. */
export function main(args: readonly string[]): Promise<number> {
  if (args.some((arg) => /^--(?:socket|port|pipe|node-ipc)/.test(arg))) {
    return say("symbi-lsp speaks only over --stdio", 2);
  }
  if (args.includes("--version") || args.includes("-V")) return say(`symbi-lsp ${VERSION}`, 0);
  if (args.includes("--help") || args.includes("-h")) return say(HELP, 0);
  const { stdin, stdout } = process;
  const connection = createProtocolConnection(new StreamMessageReader(stdin), new StreamMessageWriter(stdout));
  return serve(connection, new Promise((resolve) => stdin.once("end", resolve).once("error", resolve)));
}

function say(text: string, status: number): Promise<number> {
  (status === 0 ? console.log : console.error)(text);
  return Promise.resolve(status);
}
