/** What a stored run is to do, and the code that it does it with. These shapes are part of the store's format. */

import { withoutInlineKeys } from "../../analysis/inline_keys.ts";
import { Source } from "../../base/source.ts";
import { sha256 } from "../../bridge/journal/canonical.ts";
import { withReferences, withSecrets } from "../../bridge/store/references.ts";
import type { NewRun } from "../../bridge/store/store.ts";
import defer * as json from "../../eval/json_read.ts";
import { fromStored } from "../../eval/plain.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { agentNamed, runDelivery } from "../../runtime/webhooks/delivery.ts";
import { parse, type Program } from "../../syntax/parse.ts";
import { declarationsOf } from "../declare.ts";
import { evaluate, evaluateFiles } from "../evaluate.ts";
import { type Job, jobFor } from "../inputs.ts";
import type { Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";

/** Of `symbi run`. Its image is its files. */
export interface FileWork {
  readonly kind: "run";
  /** Without one, the file is a script. */
  readonly agent?: string;
  /** JSON. */
  readonly input?: string;
}

/** Its image is a snapshot of the server that accepted it. */
export interface DeliveryWork {
  readonly kind: "delivery";
  readonly agent: string;
  readonly path: string;
  /** As `toStored` gives it. */
  readonly payload: unknown;
}

export type Work = FileWork | DeliveryWork;

/** With what the command line said, which holds whoever resumes it. */
export type Start = Work & { readonly config?: string; readonly allowUnenforced?: boolean };

/** A file, and those whose declarations it needs. */
export interface Files {
  readonly main: Program;
  readonly needed: readonly Program[];
}

export function newRun({ bridge }: Workspace, id: string, agent: string, work: Work, image: NewRun["image"]): NewRun {
  const { configName: config, switches: { allowUnenforced } } = bridge.project;
  const start = withReferences({ ...work, config, allowUnenforced } satisfies Start, bridge.secrets);
  return { id, agent, kind: work.kind, start, image };
}

export function imageOf(text: string): NewRun["image"] {
  return { digest: sha256(text), text };
}

export function imageOfFiles({ bridge }: Workspace, { main, needed }: Files): NewRun["image"] {
  const sources = [main, ...needed].map(({ source: { name, text } }) => ({ name, text: withoutInlineKeys(text) }));
  return imageOf(withReferences({ sources }, bridge.secrets));
}

export function filesIn({ bridge }: Workspace, image: string): Files {
  const { sources } = withSecrets<{ sources: { name: string; text: string }[] }>(image, bridge.secrets);
  const [main, ...others] = sources.map(({ name, text }) => parse(new Source(name, text)));
  return { main, needed: others.map(declarationsOf) };
}

export function fileJob(workspace: Workspace, { main, needed }: Files, { agent, input }: FileWork): Job {
  const given = input === undefined ? undefined : json.readJson(input);
  return function* (cx): Task<Result> {
    yield* evaluateFiles(workspace, cx, needed);
    const result = yield* evaluate(workspace, cx, main);
    return agent === undefined ? result : yield* jobFor(workspace, { name: agent, input: given })(cx);
  };
}

export function deliveryJob({ runtime }: Workspace, { agent, payload }: DeliveryWork): Job {
  return function* (cx): Task<Result> {
    const value = yield* runDelivery(runtime, cx, agentNamed(cx.definitions, agent), fromStored(payload));
    return { kind: "value", value };
  };
}
