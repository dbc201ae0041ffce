/** Going on with a run from the store, in a workspace that is as the run's first was. */

import { DiskFault } from "../../bridge/disk_fault.ts";
import { KnownSecrets } from "../../bridge/known_secrets.ts";
import { withReferences, withSecrets } from "../../bridge/store/references.ts";
import type { NewRun, Runs, StoredRun } from "../../bridge/store/store.ts";
import { UNMETERED } from "../../eval/meter.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { openProject } from "../../project/project.ts";
import { type Job, startJob } from "../jobs.ts";
import { outlinesOf } from "../reload.ts";
import { NOTHING } from "../result.ts";
import { type SavedSession, serialise } from "../snapshot/format.ts";
import { restore } from "../snapshot/restore.ts";
import { savedForm } from "../snapshot/save.ts";
import { Workspace } from "../workspace.ts";
import type { ExecutionOptions } from "./execution.ts";
import { type Ending, failedWith, type HeldRun } from "./held_run.ts";
import { storedEvents } from "./traces.ts";
import { callJob, deliveryJob, fileJob, filesIn, imageOf, type Start } from "./work.ts";

/** Deliveries that were accepted before a restart come in a burst, and share their workspace. */
const IMAGES_KEPT = 2;

export class Resumer {
  #own?: NewRun["image"];
  readonly #restored = new Map<string, Promise<Workspace>>();

  constructor(readonly host: Workspace) {}

  /** The host as it is when this is first asked. Runs that begin with this image are executed in the host itself. */
  keepImage(): NewRun["image"] {
    if (this.#own) return this.#own;
    const saved = savedForm(this.host, UNMETERED, new KnownSecrets([]));
    const snapshot = serialise(JSON.parse(withReferences(saved, this.host.bridge.secrets)));
    // By the outlines, the replay of a run that is exported can tell what has been edited.
    return this.#own = imageOf(JSON.stringify({ ...JSON.parse(snapshot), files: outlinesOf(this.host) }));
  }

  /** `stored` is the run as it was before it was taken. */
  async resume(runs: Runs, run: HeldRun, stored: StoredRun, options: ExecutionOptions): Promise<Ending> {
    try {
      const start: Start = JSON.parse(stored.start);
      const workspace = start.kind === "run" ? await this.#fresh(start) : await this.#withImage(runs, stored, start);
      const work = withSecrets<Start>(stored.start, (run.bridge = workspace.bridge).secrets);
      const job = work.kind === "run"
        ? fileJob(workspace, filesIn(workspace, await runs.imageOf(stored.id)), work)
        : work.kind === "call"
        ? callJob(workspace, work)
        : deliveryJob(workspace, work);
      await run.readHistory();
      if (run.log.length > 0) await recallEvents(workspace, stored.id);
      if (stored.status === "failed") run.reopen("failure");
      return await run.execute(workspace, { ...options, work, job });
    } catch (thrown) {
      const failure = this.host.bridge.maskFailure(asFailure(thrown));
      return { id: stored.id, ...thrown instanceof DiskFault ? run.putBack(failure) : failedWith(failure) };
    }
  }

  /** With the run's own configuration file, as that is today. */
  async #fresh({ kind, config, allowUnenforced }: Start): Promise<Workspace> {
    const { bridge, runtime: { options } } = this.host;
    const switches = { ...bridge.project.switches, allowUnenforced, running: kind === "run" };
    const project = await openProject(bridge.project.root, config, switches);
    const workspace = new Workspace({ ...options, project, store: bridge.store });
    for (const secret of bridge.secrets.all) workspace.bridge.hold(secret);
    return workspace;
  }

  #withImage(runs: Runs, { id, image }: StoredRun, start: Start): Promise<Workspace> {
    if (image === this.#own?.digest) return Promise.resolve(this.host);
    const workspace = this.#restored.getOrInsertComputed(image, async () => {
      const [workspace, text] = await Promise.all([this.#fresh(start), runs.imageOf(id)]);
      const resolved = (saved: SavedSession) =>
        withSecrets<SavedSession>(JSON.stringify(saved), workspace.bridge.secrets);
      const job: Job = function* (cx) {
        yield* restore(workspace, cx, text, resolved);
        return NOTHING;
      };
      await startJob(workspace, job, () => {}, {}).result;
      return workspace;
    });
    workspace.catch(() => this.#restored.delete(image));
    if (this.#restored.size > IMAGES_KEPT) this.#restored.delete(this.#restored.keys().next().value!);
    return workspace;
  }
}

async function recallEvents({ bridge, runtime: { options: { telemetry } } }: Workspace, id: string): Promise<void> {
  if (telemetry?.isOn) telemetry.recall(await Array.fromAsync(storedEvents((await bridge.store.open()).events, id)));
}
