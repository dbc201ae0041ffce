/** Looking at the tools, the policy and the journals. What reads them loads on first use. */

import { isError } from "../../base/diagnostic.ts";
import { alignColumns } from "../../base/style.ts";
import { cite, listed, oneLine, printableJson, shorten } from "../../base/text.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { report, type Result } from "../result.ts";
import type { Call, Command } from "./command.ts";
import { unquoted } from "./session.ts";
import { draft } from "./shell.ts";

export const GOVERNANCE_COMMANDS: readonly Command[] = [
  { name: "tools", summary: "List the project's tools, and any broken manifest", run: tools },
  {
    name: "trust",
    parameters: [{ name: "path", optional: true, rest: true }],
    summary: "Let symbi load a file that appeared while a tool ran, or list such files",
    async run({ workspace: { bridge } }, path): Promise<Result> {
      const { describeHeld, trust } = await import("../../bridge/confinement/watch.ts");
      return report(describeHeld(trust(bridge.project.root, path ? [unquoted(path)] : [])));
    },
  },
  {
    name: "policy",
    parameters: [{ name: "description", optional: true, rest: true }],
    summary: "List the Cedar rules, or draft one",
    run: (call, description) => description ? draft(call, "policy", "policy", description) : policy(call),
  },
  { name: "why", summary: "Explain the last decision of a policy", run: why },
  {
    name: "audit",
    summary: "List the journals of the latest model calls, messages and audited effects, as JSON",
    run: ({ workspace }) => report(printableJson(JSON.stringify(workspace.bridge.audit, null, 2))),
  },
];

async function tools({ workspace: { bridge } }: Call): Promise<Result> {
  const { tools, broken } = bridge.current((await import("../../bridge/tools/toolbox.ts")).readToolbox);
  const rows = [...tools.values()].map(({ name, transport, paths, manifest: { tool, args } }) => [
    `${name}(${
      Object.entries(args).map(([name, { type, required }]) => `${name}${required ? "" : "?"}: ${type}`).join(", ")
    })`,
    [
      transport,
      ...tool.human_approval ? ["needs approval"] : [],
      ...paths.read.length > 0 ? [`reads ${listed(paths.read.map(cite), "and")}`] : [],
      ...paths.write.length > 0 ? [`writes ${listed(paths.write.map(cite), "and")}`] : [],
    ].join(", "),
    shorten(oneLine(tool.description), 100),
  ]);
  const lines = [...alignColumns(rows), ...broken.map(({ file, fault }) => `Broken: ${file}: ${fault}`)];
  if (tools.values().some(({ transport }) => transport !== "http")) {
    const obstacle = await (await import("../../bridge/tools/sandbox.ts")).obstacleToConfinement(bridge);
    if (obstacle) lines.push(`Programs are not confined, since ${obstacle}`);
  }
  return report(lines.join("\n") || `No tools. Describe one in ${bridge.project.config.toolFolder}/NAME.clad.toml`);
}

function* policy({ workspace: { bridge }, cx }: Call): Task<Result> {
  const { checkedPolicy, describeProblem } = yield* wait(import("../../bridge/policy/in_force.ts"));
  const { policy: { rules }, problems } = yield* checkedPolicy(bridge, cx.definitions);
  const only = (surface?: string) => surface ? ` (only for ${surface === "run" ? "symbi run" : "deliveries"})` : "";
  const lines = [
    ...problems.map((problem) =>
      `${isError(problem) ? "Broken, so everything is denied" : "Warning"}${only(problem.surface)}: ${
        describeProblem(problem)
      }`
    ),
    ...rules.flatMap(({ place, text, surface }) => [place + only(surface), text.replace(/^/gm, "  ")]),
  ];
  const none =
    `No rules, so every tool call and message is denied. Rules go in ${bridge.project.config.policyFolder}/NAME.cedar`;
  return report(lines.join("\n") || none);
}

async function why({ workspace: { bridge: { lastDecision } } }: Call): Promise<Result> {
  return report(
    lastDecision ? (await import("../explain.ts")).showDecision(lastDecision) : "Nothing has been decided yet",
  );
}
