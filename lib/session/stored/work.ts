/** What a stored run is to do, and the code that it does it with. These shapes are part of the store's format. */

import { ARGS } from "../../analysis/bindings.ts";
import { withoutInlineKeys } from "../../analysis/inline_keys.ts";
import { isSourcePath } from "../../analysis/modules.ts";
import { Source } from "../../base/source.ts";
import { KeptImports } from "../../bridge/importing.ts";
import { sha256 } from "../../bridge/journal/canonical.ts";
import { withReferences, withSecrets } from "../../bridge/store/references.ts";
import type { NewRun } from "../../bridge/store/store.ts";
import defer * as json from "../../eval/json_read.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { UNTRUSTED } from "../../project/config.ts";
import { argumentsFor, callAgent, findAgent, promptAgent } from "../../runtime/agents.ts";
import type { InputForm } from "../../runtime/input.ts";
import { agentNamed, type Content, runDelivery } from "../../runtime/webhooks/delivery.ts";
import { parse, type Program } from "../../syntax/parse.ts";
import { declarationsOf, promptDeclarationsOf } from "../declare.ts";
import { evaluate, evaluateFiles } from "../evaluate.ts";
import { callByName, type Job } from "../jobs.ts";
import type { Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";

/** Of `symbi run`. Its image is its files. */
export interface FileWork {
  readonly kind: "run";
  /** Without one, the file is a script. */
  readonly agent?: string;
  /** JSON. Text that was given is a string of it. */
  readonly input?: string;
  /** Those of the file that the input was read from. */
  readonly labels?: readonly string[];
  /** A model is given the agent's source, and its body is not executed. */
  readonly asPrompt?: boolean;
  /** Those after `--`. */
  readonly args?: readonly string[];
  /** As a delivery always is. Its history depends on this, so it cannot be left to whoever resumes it. */
  readonly cooperative?: boolean;
}

/** Its image is a snapshot of the server that accepted it. */
export interface DeliveryWork extends Content {
  readonly kind: "delivery";
  readonly agent: string;
  readonly path: string;
}

/** Over the API or MCP, or by a schedule. Its image is a snapshot too. */
export interface CallWork {
  readonly kind: "call";
  readonly agent: string;
  readonly caller: string;
  /** JSON. */
  readonly input?: string;
  readonly form: InputForm;
  /** Its input may hold anyone's words, and someone may be following its replies as they come. */
  readonly isFromOutside?: boolean;
}

export type Work = FileWork | DeliveryWork | CallWork;

/** With what the command line said, which holds whoever resumes it. */
export type Start = Work & { readonly config?: string; readonly allowUnenforced?: boolean };

/** A file, and those whose declarations it needs. */
export interface Files {
  readonly main: Program;
  readonly needed: readonly Program[];
  /** By default they are read from the project. */
  readonly imports?: KeptImports;
}

export function newRun({ bridge }: Workspace, id: string, agent: string, work: Work, image: NewRun["image"]): NewRun {
  const { configName: config, switches: { allowUnenforced } } = bridge.project;
  const start = withReferences({ ...work, config, allowUnenforced } satisfies Start, bridge.secrets);
  return { id, agent, kind: work.kind, caller: work.kind === "call" ? work.caller : undefined, start, image };
}

export function imageOf(text: string): NewRun["image"] {
  return { digest: sha256(text), text };
}

export interface FileImage {
  readonly sources: readonly { readonly name: string; readonly text: string }[];
  readonly imports: [string, string][];
}

/** All imports are followed before any code runs, so they are known by the time that there is a step to store. */
export function imageOfFiles({ bridge }: Workspace, { main, needed }: Files): NewRun["image"] {
  const sources = [main, ...needed].map(({ source: { name, text } }) => ({ name, text: withoutInlineKeys(text) }));
  const imports = Array.from(bridge.keptImports!.answers, ([question, answer]): [string, string] => {
    const [kind, path] = JSON.parse(question);
    return [question, kind === "text" && isSourcePath(path) ? withoutInlineKeys(answer) : answer];
  });
  return imageOf(withReferences({ sources, imports } satisfies FileImage, bridge.secrets));
}

export function filesIn({ bridge }: Workspace, image: string): Files {
  const { sources, imports } = withSecrets<FileImage>(image, bridge.secrets);
  const [main, ...others] = sources.map(({ name, text }) => parse(new Source(name, text)));
  return { main, needed: others.map(declarationsOf), imports: new KeptImports(imports) };
}

export function fileJob(workspace: Workspace, { main, needed, imports }: Files, work: FileWork): Job {
  const { agent, input, labels = [], args, asPrompt } = work;
  const given = input === undefined ? undefined : json.readJson(input);
  workspace.bridge.keptImports = imports ?? new KeptImports();
  return function* (cx): Task<Result> {
    cx.run.ledger.see(labels);
    if (args) workspace.define(ARGS, [...args]);
    yield* evaluateFiles(workspace, cx, needed, { next: main });
    const result = yield* evaluate(workspace, cx, asPrompt ? promptDeclarationsOf(main) : main);
    if (agent === undefined) return result;
    if (!asPrompt) return { kind: "value", value: yield* callByName(workspace, cx, { name: agent, input: given }) };
    return { kind: "value", value: yield* promptAgent(workspace.runtime, cx, findAgent(cx.definitions, agent), given) };
  };
}

export function deliveryJob({ runtime }: Workspace, work: DeliveryWork): Job {
  return function* (cx): Task<Result> {
    const value = yield* runDelivery(runtime, cx, agentNamed(cx.definitions, work.agent), work);
    return { kind: "value", value };
  };
}

export function callJob({ runtime }: Workspace, { agent: name, caller, input, form, isFromOutside }: CallWork): Job {
  return function* (cx): Task<Result> {
    const agent = agentNamed(cx.definitions, name);
    cx.run.ledger.caller = caller;
    cx.run.ledger.see(isFromOutside ? [UNTRUSTED] : []);
    const given = argumentsFor(agent, cx.definitions, input === undefined ? undefined : json.readJson(input), form);
    return { kind: "value", value: yield* callAgent(runtime, cx, agent, given, true) };
  };
}
