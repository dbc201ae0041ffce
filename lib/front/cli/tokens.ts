/** `symbi token`. */

import { Failure } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { textTable } from "../../base/table.ts";
import { cite, listed, printable } from "../../base/text.ts";
import { StoreOnDemand } from "../../bridge/store/opening.ts";
import { type Scope, SCOPES, type Tokens } from "../../bridge/store/store.ts";
import { agentDocuments } from "../../project/agent_files.ts";
import type { Project } from "../../project/project.ts";
import { addToken } from "../../session/service/tokens.ts";
import { localTime } from "../../session/stored/reports.ts";
import { isoTime } from "../../session/stored/views.ts";
import type { Output, Outputs } from "../terminal/output.ts";
import { UsageError } from "./command.ts";

/** Only the token goes to stdout, so that a script can take it. */
export async function add(
  project: Project,
  name: string,
  options: { scope?: string[]; agent?: string[] },
  { stdout, stderr }: Outputs,
): Promise<void> {
  const [scopes = [], agents] = [options.scope, options.agent].map((given) =>
    given && [...new Set(given.join().split(/\s*,\s*/))]
  );
  const stray = scopes.find((scope) => !SCOPES.includes(scope as Scope));
  if (scopes.length === 0 || stray !== undefined) {
    const fault = stray === undefined ? "symbi token add needs --scope" : `There is no scope ${cite(stray)}`;
    throw new UsageError(fault, `Give one or more of ${listed(SCOPES, "and")}, as in --scope run,read`);
  }
  const known = agentDocuments(project).flatMap(({ globals }) => [...globals.agents.keys()]);
  for (const agent of agents?.filter((agent) => !known.includes(agent)) ?? []) {
    stderr.writeLine(
      printable(`Warning: ${project.config.agentFolder}/ has no agent ${cite(agent)}. ${suggest(agent, known) ?? ""}`)
        .trimEnd(),
    );
  }
  const store = await new StoreOnDemand(project).open();
  stdout.writeLine(await addToken(store.tokens, { name, scopes: scopes as Scope[], agents }).finally(store.close));
  if (stdout.stream.isTerminal()) stderr.writeLine("Keep it now: it is not shown again");
}

export async function list(tokens: Tokens, json: boolean | undefined, stdout: Output): Promise<void> {
  const all = await tokens.list();
  if (json) return stdout.writeJson(all.map((token) => ({ ...token, created: isoTime(token.created) })));
  const rows = all.map((
    { name, scopes, agents, created },
  ) => [name, scopes.join(), agents?.join() ?? "(all)", localTime(created)]);
  stdout.writeLine(
    rows.length > 0 ? textTable(["Token", "Scopes", "Agents", "Made"], rows) : "No tokens",
  );
}

export async function revoke(tokens: Tokens, name: string, stdout: Output): Promise<void> {
  if (!await tokens.revoke(name)) {
    throw new Failure("command", `There is no token ${cite(name)}`, "symbi token list lists them");
  }
  stdout.writeLine(`Revoked the token ${cite(name)}`);
}
