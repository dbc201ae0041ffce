import { Failure } from "../../base/diagnostic.ts";
import { alignColumns } from "../../base/style.ts";
import { cite } from "../../base/text.ts";
import type { RunEvent } from "../../eval/events.ts";
import type { Monitor } from "../../runtime/monitor.ts";
import { showCost } from "../../runtime/spending.ts";
import { report, type Result } from "../result.ts";
import type { Command } from "./command.ts";

const USUAL_TRACES = 20;

export const MONITOR_COMMANDS: readonly Command[] = [
  {
    name: "monitor stats",
    aliases: ["monitor"],
    summary: "Show counts and times of executions, and each agent's tokens and cost",
    run: ({ workspace }) => report(stats(workspace.monitor)),
  },
  {
    name: "monitor traces",
    parameters: [{ name: "n", optional: true }],
    summary: `Show the latest events, ${USUAL_TRACES} by default`,
    run({ workspace }, count): Result {
      if (!/^(?:0*[1-9]\d*)?$/.test(count)) {
        throw new Failure("command", `The number of traces must be a whole number above zero, not ${cite(count)}`);
      }
      const lines = workspace.monitor.latest(Number(count || USUAL_TRACES)).map(showTrace);
      return report("Recent Execution Traces:", ...lines.length > 0 ? lines : ["  (none)"]);
    },
  },
  {
    name: "monitor report",
    summary: "Show the statistics, with counts and p50/p95 for each behavior",
    run: ({ workspace: { monitor } }) => report(stats(monitor), "", "Behaviors:", behaviors(monitor)),
  },
  {
    name: "monitor clear",
    summary: "Forget the statistics and traces",
    run({ workspace }): Result {
      workspace.monitor.clear();
      return report("Cleared the monitor");
    },
  },
];

function stats({ total: { runs, failures, milliseconds }, active, spending }: Monitor): string {
  const perRun = (amount: number) => (runs === 0 ? 0 : amount / runs).toFixed(1);
  return [
    "Execution Monitor Statistics:",
    `Total Executions: ${runs}`,
    `Successful: ${runs - failures}`,
    `Failed: ${failures}`,
    `Success Rate: ${perRun(100 * (runs - failures))}%`,
    `Average Duration: ${perRun(milliseconds)}ms`,
    `Total Duration: ${Math.round(milliseconds)}ms`,
    `Active Executions: ${active}`,
    ...[...spending].sort(([, a], [, b]) => b.tokens - a.tokens).flatMap(([caller, spent]) => [
      `Tokens of ${caller}: ${spent.tokens}`,
      ...spent.cost === undefined ? [] : [`Cost of ${caller}: ${showCost(spent)}`],
    ]),
  ].join("\n  ");
}

function behaviors(monitor: Monitor): string {
  if (monitor.behaviors.size === 0) return "  (none)";
  const rows = [...monitor.behaviors].sort(([, a], [, b]) => b.runs - a.runs).map(([name, tally]) => [
    name,
    String(tally.runs),
    String(tally.failures),
    ...[50, 95].map((percent) => `${tally.percentile(percent).toFixed(1)}ms`),
  ]);
  return alignColumns([["Name", "Runs", "Failed", "p50", "p95"], ...rows]).map((line) => `  ${line}`).join("\n");
}

function showTrace({ time, type, agent, milliseconds, detail }: RunEvent): string {
  return [
    `  ${new Date(time).toISOString().slice(11, 23)} - ${type}`,
    agent ? `[Agent: ${agent.id}]` : "[Operator]",
    ...milliseconds === undefined ? [] : [`(${Math.round(milliseconds)}ms)`],
    detail.replaceAll("\n", " "),
  ].join(" ");
}
