/** A project with something of each kind that a rule can name. */

import { isError } from "../../lib/base/diagnostic.ts";
import { readPolicy } from "../../lib/project/policy/policy.ts";
import { problemsOf } from "../../lib/project/policy/review.ts";
import { openProject } from "../../lib/project/project.ts";
import { type Files, scratchProject, type scratchSession } from "../support/project.ts";
import { manifest } from "../support/provider.ts";

export const PAY = 'action == Action::"tool_call::pay"';

export const SHOP: Files = {
  ...manifest(
    "pay",
    `[tool.cedar]\nresource = "Tool::Pay"\naction = "execute"
    [args.amount]\ntype = "integer"\nrequired = true\nposition = 1
    [args.currency]\ntype = "enum"\nallowed = ["EUR", "USD"]\ndefault = "EUR"\nposition = 2
    [args.note]\ntype = "text"\nposition = 3
    [command]\ntemplate = "true"`,
  ),
  ...manifest("browse", 'labels = ["untrusted"]\n[command]\ntemplate = "true"'),
  ...manifest("ping", '[args.to]\ntype = "ip_address"\nrequired = true\n[command]\ntemplate = "true"'),
  ...manifest("show", '[args.file]\ntype = "path"\nrequired = true\n[command]\ntemplate = "true"'),
  ...manifest("visit", '[args.url]\ntype = "url"\nrequired = true\n[command]\ntemplate = "true"'),
  "customers/ada.txt": "Ada",
  "notes/a.txt": "a",
  "agents/shop.symbi": `
    agent clerk(n: int) { capabilities = ["data_read"]\n with { return tool_call("pay", {amount: n}).status } }
    agent desk(n: int) { with { return clerk(n) } }
    function tax(rate: float, codes: list<string>) { rate }
    function plan() { spawn_agent("scout", "s"); reason("s", "u", {tools: [tax]}) }`,
};

export const SETTINGS = '[labels]\nprivate = ["customers/**"]\n[secrets]\n"bank/key" = "SYMBI_TEST_BANK"\n';

export function forbid(condition: string, action = PAY) {
  return `forbid (principal, ${action}, resource) when { ${condition} };\n`;
}

/** What `symbi check` says of the policy. */
export async function problemsIn(files: Files) {
  using scratch = scratchProject(files);
  const project = await openProject(scratch.root);
  return problemsOf(project, await readPolicy(project))
    .map((problem) =>
      `${isError(problem) ? "error" : "warning"}: ${problem.message}${problem.hint ? ` (${problem.hint})` : ""}`
    );
}

/** The value of an input, as JSON has it. */
export async function valueOf(repl: Awaited<ReturnType<typeof scratchSession>>, input: string, user?: object) {
  return JSON.parse(JSON.parse(await repl.run(`to_json(${input})`, { user: user as never })));
}
