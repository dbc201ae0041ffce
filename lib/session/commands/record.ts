import { Failure } from "../../base/diagnostic.ts";
import { cite, counted } from "../../base/text.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { report, type Result } from "../result.ts";
import type { Call, Command } from "./command.ts";
import { unquoted } from "./session.ts";

export const RECORD_COMMANDS: readonly Command[] = [
  {
    name: "record on",
    parameters: [{ name: "file", rest: true }],
    summary: "Record the inputs from here on, for symbi replay",
    run: (call, file) => start(call, unquoted(file)),
  },
  { name: "record off", summary: "Stop recording", run: stop },
];

function* start({ workspace, cx }: Call, file: string): Task<Result> {
  const { bridge, runtime, recorder } = workspace;
  const { natives, scheduler } = runtime;
  if (recorder?.isOpen) {
    throw new Failure("command", `Already recording to ${cite(recorder.name)}`, "Stop with :record off");
  }
  const [{ Recorder }, { save }, { outlinesOf }] = yield* wait(Promise.all([
    import("../../bridge/handlers/recorder.ts"),
    import("../snapshot/save.ts"),
    import("../reload.ts"),
  ]));
  const header = {
    root: bridge.project.root,
    model: bridge.usualModel,
    functions: [...natives].filter(([, { traits }]) => traits.fromHost).map(([name]) => name),
    snapshot: JSON.parse(save(workspace, cx)),
    results: workspace.results.count,
    files: outlinesOf(workspace),
  };
  const warn = (text: string) => runtime.print(`Warning: ${text}`);
  workspace.recorder = new Recorder(file, header, { bridge, scheduler, warn });
  workspace.results.beginRecording(header.results);
  return report(`Recording to ${cite(file)}`);
}

function stop({ workspace: { recorder, results } }: Call): Result {
  if (!recorder?.isOpen) throw new Failure("command", "Nothing is being recorded", "Start with :record on <file>");
  recorder.close();
  results.endRecording();
  return report(`Recorded ${counted(recorder.inputs, "input")} to ${cite(recorder.name)}`);
}
