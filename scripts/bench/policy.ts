/** One decision among 200 rules, in this process, from the question to the answer. The tool is never run. */

import { processMachine } from "../../lib/bridge/machine.ts";
import { decide } from "../../lib/bridge/policy/decide.ts";
import { policyInForce } from "../../lib/bridge/policy/in_force.ts";
import type { RunContext } from "../../lib/eval/context.ts";
import type { Task } from "../../lib/eval/tasks/task.ts";
import { openProject } from "../../lib/project/project.ts";
import { Runtime } from "../../lib/runtime/runtime.ts";
import { suppose } from "../../lib/session/explain.ts";
import { median, type Target } from "./measure.ts";

const RULES = 200;
const DECISIONS = 500;

const MANIFEST = (name: string) =>
  `[tool]\nname = "${name}"\nversion = "1"\ndescription = "d"\n[args.amount]\ntype = "integer"\nrequired = true\n[command]\ntemplate = "true"`;

/** Half are permits. Only the last of them matches an amount of 1, and none an amount of 0. */
function ruleText(i: number, tool: string): string {
  const scope = `(principal, action == Action::"tool_call::${tool}", resource)`;
  return i % 2 === 0
    ? `forbid ${scope} when { context.seen.contains("untrusted") && context.sums.${tool}.amount > ${1000 + i} };`
    : `permit ${scope} when { principal.name == "<prompt>" && context.args.amount == ${RULES - i} };`;
}

export async function policy(scratch: string): Promise<Target[]> {
  const targets: Target[] = [];
  for (const tools of [20, 1]) {
    const root = `${scratch}/policy${tools}`;
    for (const folder of ["policies", "tools"]) Deno.mkdirSync(`${root}/${folder}`, { recursive: true });
    for (let i = 0; i < tools; i++) Deno.writeTextFileSync(`${root}/tools/t${i}.clad.toml`, MANIFEST(`t${i}`));
    const rules = Array.from(
      { length: RULES },
      (_, i) => ruleText(i, `t${Math.floor((RULES - 1 - i) * tools / RULES)}`),
    );
    Deno.writeTextFileSync(`${root}/policies/a.cedar`, rules.join("\n"));
    for (const [amount, outcome] of ["denied", "allowed"].entries()) {
      const measured = await millisecondsFor(root, amount);
      targets.push({
        what: `Among ${RULES} rules on ${tools === 1 ? "one tool" : `${tools} tools`}, ${outcome}, ms`,
        measured,
        atMost: 3,
      });
    }
  }
  return targets;
}

async function millisecondsFor(root: string, amount: number): Promise<number> {
  const options = { project: await openProject(root), machine: processMachine(), writeLine() {} };
  const call = {
    tool: "t0",
    args: `{"amount": ${amount}}`,
    isCode: false,
    inputs: new Map(),
    seen: [],
    isDelivery: false,
  };
  const { question } = await suppose(call, [], options);
  const runtime = new Runtime(options);

  function* task(cx: RunContext): Task<number> {
    const times: number[] = [];
    for (let i = 0; i < DECISIONS; i++) {
      // The answer to a request that is repeated would be remembered.
      const fresh = { ...question, context: { ...question.context, i } };
      const started = performance.now();
      const { allowed } = decide(yield* policyInForce(runtime.bridge, cx), fresh, cx.run.ledger, false);
      times.push(performance.now() - started);
      if (allowed !== amount > 0) throw new Error(`An amount of ${amount} was decided wrongly`);
    }
    return median(times);
  }

  return await runtime.start({ origin: { kind: "input" }, task }).result;
}
