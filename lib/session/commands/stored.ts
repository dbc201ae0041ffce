/** The commands for stored runs and approvals, and for pointing them at a server. What does their work loads on first use. */

import { Failure } from "../../base/diagnostic.ts";
import { cite, counted } from "../../base/text.ts";
import { shortId } from "../../bridge/store/store.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import type { RunAdmin } from "../admin/admin.ts";
import { report, type Result } from "../result.ts";
import type { Call, Command } from "./command.ts";
import { drawn } from "./trace.ts";

const LISTED = 20;
const ID = { name: "id" };

type Reports = typeof import("../stored/reports.ts");

export const STORED_COMMANDS: readonly Command[] = [
  {
    name: "runs",
    aliases: ["runs list"],
    summary: `List the latest ${LISTED} stored runs`,
    run: (call) => withAdmin(call, async (admin, { runTable }) => runTable(await admin.runs(LISTED))),
  },
  {
    name: "runs show",
    flag: "--full",
    parameters: [ID],
    summary: "Show a stored run, and what it did",
    run: (call, id) =>
      withAdmin(call, async (admin, { runDetails }) => {
        const [run, { traceOf }] = await Promise.all([admin.run(id), import("../stored/traces.ts")]);
        const spans = await traceOf(admin.events(run.id), { ...run, updated: Date.parse(run.updated) });
        return `${runDetails(run)}\n\n${await drawn(call, spans)}`.trimEnd();
      }),
  },
  {
    name: "runs resume",
    parameters: [ID, { name: "retry|fail", optional: true, candidates: () => ["retry", "fail"] }],
    summary: "Go on with a stored run, and say what to do if it is in doubt",
    run(call, id, word): Task<Result> {
      const settling = (["retry", "fail"] as const).find((each) => word === each || word === `--${each}`);
      if (word && !settling) throw new Failure("command", `Unexpected ${cite(word)}`, "Give retry or fail");
      return withAdmin(
        call,
        async (admin, { runDetails }, signal) => runDetails(await admin.resume(id, settling, signal, call.cx.run.user)),
      );
    },
  },
  {
    name: "runs cancel",
    parameters: [ID],
    summary: "Cancel a stored run",
    run: (call, id) => withAdmin(call, async (admin) => `Cancelled the run ${shortId(await admin.cancel(id))}`),
  },
  {
    name: "approvals",
    aliases: ["approvals list"],
    summary: "List the calls of stored runs that wait for a person",
    run: (call) => withAdmin(call, async (admin, { approvalList }) => approvalList(await admin.approvals())),
  },
  {
    name: "approvals approve",
    parameters: [ID],
    summary: "Allow such a call",
    run: (call, id) => decide(call, id, true),
  },
  {
    name: "approvals deny",
    parameters: [ID, { name: "reason", optional: true, rest: true }],
    summary: "Refuse such a call",
    run: (call, id, reason) => decide(call, id, false, reason || undefined),
  },
  {
    name: "attach",
    parameters: [{ name: "url" }],
    summary: "Point the commands for agents, runs and approvals at a server",
    *run({ workspace, cx }, url): Task<Result> {
      if (workspace.recorder?.isOpen) {
        throw new Failure("command", "A recording cannot hold a server's answers", "Use :record off first");
      }
      const remote = new (yield* wait(import("../admin/remote.ts"))).Remote(workspace.bridge, url);
      const agents = yield* cx.awaitStep({
        effect: "admin",
        unrecorded: true,
        waitsFor: url,
        perform: () => remote.agents(),
      });
      workspace.attached = remote;
      return report(`Attached to ${remote.origin}, which has ${counted(agents.length, "agent")}. Code still runs here`);
    },
  },
  {
    name: "detach",
    summary: "Point them at this session and project again",
    run({ workspace }): Result {
      if (!workspace.attached) throw new Failure("command", "The session is not attached");
      const { origin } = workspace.attached;
      workspace.attached = undefined;
      return report(`Detached from ${origin}`);
    },
  },
];

function* withAdmin(
  { workspace, cx }: Call,
  act: (admin: RunAdmin, reports: Reports, signal: AbortSignal) => Promise<string>,
): Task<Result> {
  async function perform(signal: AbortSignal): Promise<string> {
    const admin = workspace.attached ?? await (await import("../admin/local.ts")).localAdmin(workspace);
    return await act(admin, await import("../stored/reports.ts"), signal);
  }
  return report(yield* cx.awaitStep({ effect: "admin", unrecorded: true, perform }));
}

function decide(call: Call, id: string, approved: boolean, reason?: string): Task<Result> {
  return withAdmin(call, async (admin) => {
    const { run, tool } = await admin.decide(id, { approved, reason });
    const next = call.workspace.attached
      ? ""
      : `. Unless a server goes on with its run, use :runs resume ${shortId(run)}`;
    return `${approved ? "Approved" : "Denied"} ${tool}${next}`;
  });
}
