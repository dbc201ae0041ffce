/** `symbi policy explain`. */

import { Document } from "../../analysis/document.ts";
import { Failure, Failures } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { cite, printable } from "../../base/text.ts";
import { processMachine } from "../../bridge/machine.ts";
import { readJson } from "../../eval/json_read.ts";
import { ScriptMap } from "../../eval/map.ts";
import { filesNeededBy } from "../../project/agent_files.ts";
import { OPERATOR_NAME, UNTRUSTED } from "../../project/config.ts";
import { type Code, projectCode } from "../../project/policy/declared.ts";
import { callersIn, standingsOf } from "../../project/policy/matrix.ts";
import { vocabularyOf } from "../../project/policy/review.ts";
import type { Project } from "../../project/project.ts";
import { showDecision, suppose } from "../../session/explain.ts";
import { parse, type Program } from "../../syntax/parse.ts";
import type { Outputs } from "../terminal/output.ts";
import { UsageError } from "./command.ts";
import { rulesUnder } from "./policy.ts";

interface Options {
  readonly agent?: string;
  readonly tool?: string;
  readonly args?: string;
  readonly input?: string;
  readonly seen?: string[];
  readonly caller?: string;
  readonly under?: string;
}

/** Gives whether the call would be made, with nobody asked. */
export async function explain(project: Project, options: Options, { stdout, stderr }: Outputs): Promise<boolean> {
  const { agent = OPERATOR_NAME, tool, args, seen = [], input = "{}", under } = options;
  if (tool === undefined) throw new UsageError("symbi policy explain needs --tool NAME");
  const code = projectCode(project);
  const vocabulary = vocabularyOf(project, code);
  const { rules, errors } = await rulesUnder(project, vocabulary, options, stderr);
  const callers = callersIn(code);
  const caller = callers.find(({ name }) => name === agent) ?? lacking("agent", agent, callers.map(({ name }) => name));
  const request = vocabulary.requests.find((each) => each.tool?.name === tool);
  const home = (name: string) =>
    code.find(({ items }) => items.some((item) => "parameters" in item && "name" in item && item.name.text === name));
  if (!request && !home(tool)) lacking("tool", tool, vocabulary.common.calls.fields.keys());
  for (const label of seen) if (!vocabulary.labels.includes(label)) lacking("label", label, vocabulary.labels);
  if (errors.length > 0) throw new Failures(errors);

  const lacksArguments = Object.values(request?.tool?.args ?? {}).some((each) =>
    each.required && each.default === undefined
  );
  if (args === undefined && lacksArguments) {
    const standing = standingsOf(caller, rules, vocabulary)(request!);
    const verdict = standing === "never" ? "Denied" : standing.length === 0 ? "Allowed" : undefined;
    const lines = verdict
      ? [`${verdict}, whatever the arguments`]
      : ["Allowed only", ...(standing as string[]).map((each) => `  ${each}`)];
    stdout.writeLine(printable([...lines, "To ask about one call, give --args"].join("\n")));
    return verdict === "Allowed";
  }

  const inputs = readJson(input);
  if (!(inputs instanceof ScriptMap)) throw new UsageError("--input takes the agent's arguments as a JSON object");
  const isDelivery = under === "http-input";
  const given = {
    tool,
    isCode: !request,
    args: args ?? "{}",
    inputs: new Map(inputs),
    isDelivery,
    caller: options.caller,
  };
  const decision = await suppose(
    { ...given, agent: caller.own && agent, seen: [...seen, ...isDelivery ? [UNTRUSTED] : []] },
    withNeeds([caller.own && home(agent), request ? undefined : home(tool)], code),
    { project, machine: processMachine(), writeLine: (line) => stderr.writeLine(line) },
  );
  const needsApproval = decision.allowed && decision.isApproved;
  stdout.writeLine(printable(showDecision(decision, needsApproval ? "Only with approval" : undefined)));
  return decision.allowed && !needsApproval;
}

function lacking(noun: string, name: string, known: Iterable<string>): never {
  throw new Failure("command", `The project has no ${noun} ${cite(name)}`, suggest(name, known));
}

/** A guard may call a function of another file. */
function withNeeds(files: readonly (Code | undefined)[], all: readonly Code[]): Program[] {
  const documents = new Map(all.map((file) => [file, new Document(file.source)]));
  const wanted = files.flatMap((file) => file ? documents.get(file)! : []);
  const needed = wanted.flatMap((file) => filesNeededBy(file, [...documents.values()], new Set()));
  return Array.from(new Set([...needed, ...wanted]), ({ source }) => parse(source));
}
