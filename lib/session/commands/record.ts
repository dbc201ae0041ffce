import { Failure } from "../../base/diagnostic.ts";
import { cite, counted } from "../../base/text.ts";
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

async function start({ engine, options }: Call, file: string): Promise<Result> {
  const { bridge, natives, recorder } = engine;
  if (recorder?.isOpen) {
    throw new Failure("command", `Already recording to ${cite(recorder.name)}`, "Stop with :record off");
  }
  const [{ Recorder }, { serialise }, { save }] = [
    await import("../../bridge/handlers/recorder.ts"),
    await import("../snapshot/format.ts"),
    await import("../snapshot/save.ts"),
  ];
  engine.recorder = new Recorder(bridge, file, {
    root: bridge.project.root,
    functions: [...natives].filter(([, { traits }]) => traits.fromHost).map(([name]) => name),
    snapshot: JSON.parse(serialise(save(engine, engine.invocation(options)))),
  });
  return report(`Recording to ${cite(file)}`);
}

function stop({ engine: { recorder } }: Call): Result {
  if (!recorder?.isOpen) throw new Failure("command", "Nothing is being recorded", "Start with :record on <file>");
  recorder.close();
  return report(`Recorded ${counted(recorder.inputs, "input")} to ${cite(recorder.name)}`);
}
