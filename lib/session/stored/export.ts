/** A stored run as a recording. It is made from the store alone, so it is the same before an edit and after it. */

import { Buffer } from "node:buffer";
import { Failure } from "../../base/diagnostic.ts";
import { MAX_DATA_BYTES } from "../../base/limits.ts";
import { cite, showMegabytes } from "../../base/text.ts";
import { Boundary } from "../../bridge/boundary.ts";
import { decode } from "../../bridge/decoding.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { historyIn, type Outcome } from "../../bridge/handlers/durable/history.ts";
import { linesOf } from "../../bridge/handlers/from_history.ts";
import type { Header, Line } from "../../bridge/handlers/recording.ts";
import { headerText, lineText } from "../../bridge/handlers/write_recording.ts";
import { sha256 } from "../../bridge/journal/canonical.ts";
import type { KnownSecrets } from "../../bridge/known_secrets.ts";
import { withSecrets, withStandIns } from "../../bridge/store/references.ts";
import { type Runs, shortId, type StoredRun } from "../../bridge/store/store.ts";
import type { Project } from "../../project/project.ts";
import { orNone, readBytes } from "../../project/reading.ts";
import { type SavedSession, serialise } from "../snapshot/format.ts";
import { FIRST_TASK } from "./execution.ts";
import { NO_END, outputOf } from "./rerun.ts";
import type { FileImage, Start } from "./work.ts";

export async function recordingOf(project: Project, runs: Runs, run: StoredRun): Promise<string> {
  const [batches, image] = [await runs.stepsOf(run.id), await runs.imageOf(run.id)];
  const mapped = [...project.config.secrets.values()];
  const secrets = withStandIns(readEnvironment(project).known, [run.start, image, ...batches], mapped);
  const [start, history] = [withSecrets<Start>(run.start, secrets), historyIn(batches, secrets)];
  const unfinished = !hasOwnEnd(run) || undefined;
  const { file, ...state } = beginning(start, image, secrets);
  const header: Header = {
    root: project.root,
    functions: [],
    run: {
      id: run.id,
      start: concealed(start, secrets),
      file,
      seed: history.standing.get("seed") as string ?? run.id,
      created: Math.floor(run.created),
      unfinished,
    },
    ...state,
  };
  const reread = (outcome: Outcome, request?: object) => contentOf(project, run, outcome, request);
  const { result, error } = run;
  const output = unfinished ? NO_END : error && result === undefined ? `Error: ${error.message}` : outputOf(result);
  const lines: Line[] = [
    { command: `${run.agent}, in the run ${shortId(run.id)}`, task: FIRST_TASK, work: 0 },
    ...linesOf(history, { stops: unfinished && FIRST_TASK, reread }),
    { output, task: FIRST_TASK },
    { end: true, work: 0 },
  ];
  const text = [headerText(header), ...lines.map((line) => lineText(line, secrets)), ""].join("\n");
  if (Buffer.byteLength(text) <= MAX_DATA_BYTES) return text;
  throw cannotExport(run, `its recording would be larger than the limit of ${showMegabytes(MAX_DATA_BYTES)}`);
}

/** The memory that ran out may have been another run's. */
function hasOwnEnd({ status, error }: StoredRun): boolean {
  return status === "completed" || (status === "failed" && error?.code !== "cancelled" && error?.code !== "memory");
}

/** A replay reads today's files, so of `symbi run` it needs only the name of the first. */
function beginning(
  { kind }: Start,
  image: string,
  secrets: KnownSecrets,
): Pick<Header, "snapshot" | "files"> & { file?: string } {
  if (kind === "run") return { file: withSecrets<FileImage>(image, secrets).sources[0].name };
  const { session, files } = JSON.parse(image);
  const saved = withSecrets<SavedSession>(JSON.stringify(session), secrets);
  return { snapshot: JSON.parse(serialise(JSON.parse(concealed(saved, secrets)))), files };
}

/** As JSON. */
function concealed(data: unknown, { conceal }: KnownSecrets): string {
  return JSON.stringify(data, (_key, value) => typeof value === "string" ? conceal(value) : value);
}

function contentOf(project: Project, run: StoredRun, { effect, hash }: Outcome, request: object = {}): string {
  const { path, encoding } = request as { path?: string; encoding?: string };
  if (path === undefined) throw cannotExport(run, "its steps were too large for the store to keep the files it read");
  const [content] = orNone(() => {
    const bytes = readBytes(new Boundary(project).admit(path, "read"), path, MAX_DATA_BYTES);
    return [effect === "attachment" ? bytes.toBase64() : decode(bytes, path, encoding)];
  });
  if (content !== undefined && sha256(content) === hash) return content;
  const hint = "A file of over 1MB is not stored. Put it back, and export the run again";
  throw cannotExport(run, `the file ${cite(path)} has changed since it was read`, hint);
}

function cannotExport({ id }: StoredRun, reason: string, hint?: string): Failure {
  return new Failure("store", `Cannot export the run ${shortId(id)}: ${reason}`, hint);
}
