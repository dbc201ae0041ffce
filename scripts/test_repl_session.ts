/**
 * The smoke test: sessions over JSON-RPC and in a pseudo-terminal, with the source or with a built `symbi`.
 * The exit status is 0 if every check passes, 1 if one fails, and 2 for a wrong command line.
 */

import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import { VERSION } from "../lib/project/version.ts";
import { CHECKOUT, SYMBI } from "./shipping/executables.ts";
import { readOptions } from "./shipping/options.ts";
import { inTerminal, overJsonRpc } from "./smoke/clients.ts";
import { Program } from "./smoke/program.ts";
import { type Exchange, perform, SCENARIOS } from "./smoke/scenarios.ts";

interface Check {
  readonly name: string;
  readonly passed: boolean;
  readonly failure?: string;
  readonly transcript: readonly Exchange[];
}

const { binary, report } = readOptions(
  "scripts/test_repl_session.ts [--binary PATH] [--report FILE]",
  "binary",
  "report",
);
const command = binary === undefined
  ? [Deno.execPath(), "run", "--quiet", ...SYMBI.permissions, join(CHECKOUT, SYMBI.entry)]
  : [resolve(binary)];
const checks: Check[] = [];

async function check(name: string, run: (transcript: Exchange[]) => Promise<void>): Promise<boolean> {
  const transcript: Exchange[] = [];
  const failure = await run(transcript).then(() => undefined, (thrown: Error) => thrown.message);
  console.log(failure === undefined ? `ok     ${name}` : `FAILED ${name}\n       ${failure}`);
  checks.push({ name, passed: failure === undefined, failure, transcript });
  return failure === undefined;
}

const isSymbi = await check("version", async (transcript) => {
  await using program = new Program({ command: [...command, "--version"] }, ".");
  const [reply] = await program.read(/^.*(?=\n)/);
  transcript.push({ input: "--version", reply });
  assert(reply === `symbi ${VERSION}`, `The program is ${JSON.stringify(reply)}, not "symbi ${VERSION}"`);
});

// Some other program is not typed at.
if (isSymbi) {
  for (const [way, connect] of Object.entries({ "JSON-RPC": overJsonRpc, "terminal": inTerminal })) {
    for (const scenario of SCENARIOS) {
      await check(`${way}: ${scenario.name}`, (transcript) => perform(scenario, connect, { command }, transcript));
    }
  }
}

const passed = checks.every(({ passed }) => passed);
if (report !== undefined) {
  const summary = { passed, binary: binary ?? null, platform: Deno.build.target, checks };
  Deno.writeTextFileSync(report, `${JSON.stringify(summary, null, 2)}\n`);
}
Deno.exit(passed ? 0 : 1);
