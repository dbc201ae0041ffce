/** What the commands for agents do while the session is attached to a server. */

import { Failure } from "../../base/diagnostic.ts";
import { textTable } from "../../base/table.ts";
import { shortId } from "../../bridge/store/store.ts";
import { jsonOrText, readJson } from "../../eval/json_read.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Remote } from "../admin/remote.ts";
import { report, type Result } from "../result.ts";
import type { Call, Command } from "./command.ts";

/** They would act on this session's agents, where the server's are meant. */
const NOT_THERE = /^(?:agent |send$|chain$|parallel$|race$|debate$|chat$|record on$)/;

/** Undefined for a command that has nothing to do with the server. */
export function whenAttached(remote: Remote, { name }: Command): Command["run"] | undefined {
  if (name === "agents") return (call) => list(remote, call);
  if (name === "run") {
    return (call, agent, input) =>
      run(remote, call, agent, input === "" || jsonOrText(input) !== input ? input : JSON.stringify(input));
  }
  if (name === "ask") return (call, agent, text) => run(remote, call, agent, JSON.stringify(text));
  if (!NOT_THERE.test(name)) return undefined;
  throw new Failure("command", `:${name} does not act on a server`, "Use :run to call one of its agents, or :detach");
}

function* list(remote: Remote, { cx }: Call): Task<Result> {
  const agents = yield* cx.awaitStep({ effect: "admin", unrecorded: true, perform: () => remote.agents() });
  return report(textTable(["ID", "Name", "State"], agents.map(({ id, name, state }) => [id, name, state])));
}

function* run(remote: Remote, { cx, flagged }: Call, agent: string, input: string): Task<Result> {
  if (flagged) throw new Failure("command", "A server runs an agent only as it is written");
  const perform = (signal: AbortSignal) => remote.call(agent, input || undefined, signal);
  const { id, status, result, error, note } = yield* cx.awaitStep({
    effect: "admin",
    unrecorded: true,
    waitsFor: agent,
    perform,
  });
  if (result !== undefined) return { kind: "value", value: readJson(JSON.stringify(result)) };
  if (error) throw new Failure("agent", error.message, `:runs show ${shortId(id)} has more`);
  return report(`The run ${shortId(id)} is ${status.replace("_", " ")}${note ? `: ${note}` : ""}`);
}
