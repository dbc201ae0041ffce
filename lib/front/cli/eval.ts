/** `symbi eval`. */

import { Failure, throwIfAny } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { cite, counted, listed, printable } from "../../base/text.ts";
import { processMachine } from "../../bridge/machine.ts";
import { agentDocuments } from "../../project/agent_files.ts";
import type { Project } from "../../project/project.ts";
import { entryAt, onFile, readSource } from "../../project/reading.ts";
import { showCost } from "../../runtime/spending.ts";
import { declarationsOf } from "../../session/declare.ts";
import type { EvalSpec } from "../../session/evals/case_session.ts";
import { prepare, runAll } from "../../session/evals/evaluation.ts";
import { summarise, type Summary } from "../../session/evals/summary.ts";
import { Usage } from "../../session/evals/trial.ts";
import { parse, type Program } from "../../syntax/parse.ts";
import type { Output, Outputs } from "../terminal/output.ts";
import { StatusLine } from "../terminal/status.ts";
import { UsageError } from "./command.ts";
import { dataOf, percent, report } from "./eval_report.ts";
import { labelsOfInput } from "./input.ts";
import { agentToCall, filesFor, locate, readLocated } from "./run.ts";

const [MOST_REPEATS, MOST_JOBS, USUAL_JOBS] = [1000, 64, 4];

/** What adding up fractions may lose. */
const NOISE = 1e-9;

interface Options {
  readonly agent?: string;
  readonly score?: string;
  readonly setup?: string;
  readonly allow?: string[];
  readonly model?: string[];
  readonly repeat?: string;
  readonly jobs?: string;
  readonly min?: string;
  readonly json?: boolean;
}

export async function evaluate(
  project: Project,
  [operand, path]: readonly string[],
  options: Options,
  { stdout, stderr }: Outputs,
): Promise<boolean> {
  const repeat = countIn("--repeat", options.repeat ?? "1", MOST_REPEATS);
  // What is done for real in one case could be seen by another.
  const jobs = countIn("--jobs", options.jobs ?? String(options.allow ? 1 : USUAL_JOBS), MOST_JOBS);
  const min = options.min === undefined ? undefined : rateIn(options.min);
  const spec = { ...await specOf(project, operand, options, stderr), allowed: new Set(options.allow) };
  const runtimeOptions = { project, machine: processMachine(), writeLine: stderr.writeLine };
  const prepared = await prepare(spec, path, [...new Set(options.model)], runtimeOptions);
  const { cases, candidates, others } = prepared;
  const labels = await labelsOfInput(project, `@${path}`);
  if (others.length > 0) stderr.writeLine(printable(`Not given to the agent: ${listed(others.map(cite), "and")}`));

  const total = cases.length * candidates.length * repeat;
  const [status, spent] = [new StatusLine(stderr), new Usage()];
  let [done, failed] = [0, 0];
  const draw = () => {
    const cost = spent.cost ? `, ${showCost(spent)}` : "";
    status.progress(`${spec.agent}: ${done} of ${counted(total, "run")}, ${failed} failed${cost}`, done / total);
  };
  const timer = setInterval(draw, 100);
  const fault = await runAll({ ...prepared, spec: { ...spec, labels } }, {
    repeat,
    jobs,
    onTrial({ miss, usage, scoring }): void {
      [done, failed] = [done + 1, failed + Number(miss !== undefined)];
      spent.add(usage).add(scoring);
    },
  }, runtimeOptions).finally(() => (clearInterval(timer), status.progress("", 1)));

  const summaries = candidates.filter(({ trials }) => trials.size > 0).map((each) => summarise(each, cases));
  const complaints = summaries.flatMap((summary) => complaintAbout(summary, min) ?? []);
  const outcome = { agent: spec.agent, cases: cases.length, repeat, min, summaries, isComplete: !fault };
  if (options.json) stdout.writeJson(dataOf(outcome, !fault && complaints.length === 0));
  else if (summaries.length > 0) stdout.writeLine(report(outcome, stdout).join("\n"));
  if (fault) throw fault;
  for (const complaint of complaints) stderr.writeLine(stderr.paint("red", printable(complaint)));
  return complaints.length === 0;
}

function complaintAbout({ name, model, rate, runs, errors }: Summary, min = 0): string | undefined {
  const which = model === undefined ? "" : ` with ${name}`;
  if (errors === runs) return `Every run${which} ended in an error`;
  return rate < min - NOISE ? `The pass rate of ${percent(rate)}${which} is under ${percent(min)}` : undefined;
}

async function specOf(
  project: Project,
  operand: string,
  { agent: chosen, score, setup: setupFile }: Options,
  stderr: Output,
): Promise<Omit<EvalSpec, "allowed">> {
  const documents = agentDocuments(project);
  const file = locate(project, operand);
  const isFile = /[./\\]/.test(file) || onFile("read", file, () => entryAt(file)?.isFile);
  const home = isFile ? undefined : documents.find(({ own }) => own.agents.has(operand));
  if (!isFile && !home) {
    const hint = suggest(operand, documents.flatMap(({ own }) => [...own.agents.keys()]));
    throw new Failure("agent", `There is no agent ${cite(operand)} in ${project.config.agentFolder}/`, hint);
  }
  const main = parse(home?.source ?? readLocated(project, operand, file));
  const setup = setupFile === undefined ? undefined : parse(readSource(setupFile));
  const isDeclared = (program?: Program) => program?.items.some((item) => "name" in item && item.name?.text === score);
  const scoring = score === undefined || isDeclared(main) || isDeclared(setup)
    ? undefined
    : documents.find((document) => document.declares(score));
  const roots = [main, ...scoring ? [parse(scoring.source)] : []];
  throwIfAny([...roots, ...setup ? [setup] : []].flatMap(({ diagnostics }) => diagnostics));

  const needed = new Map<string, Program>();
  for (const root of roots) {
    for (const program of [...(await filesFor(root, project, stderr)).needed, declarationsOf(root)]) {
      if (program.source.text !== main.source.text) needed.set(program.source.name, program);
    }
  }
  const agent = chosen ?? agentToCall(main, operand, true)!;
  return { files: { main, needed: [...needed.values()] }, agent, setup, score };
}

function countIn(option: string, written: string, most: number): number {
  if (/^[1-9]\d*$/.test(written) && Number(written) <= most) return Number(written);
  throw new UsageError(`${option} takes a whole number from 1 to ${most}, not ${cite(written)}`);
}

function rateIn(written: string): number {
  const [, digits, sign] = /^(\d*\.?\d+)(%?)$/.exec(written) ?? [];
  const rate = Number(digits) / (sign ? 100 : 1);
  if (rate <= 1) return rate;
  throw new UsageError(`--min takes a rate such as 0.9 or 90%, not ${cite(written)}`);
}
