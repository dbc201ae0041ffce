/** `symbi dap`. What it debugs is what `symbi run` or `symbi replay` would do. */

import process from "node:process";
import { renderDiagnostic } from "../../base/render.ts";
import { printableJson } from "../../base/text.ts";
import type { Project } from "../../project/project.ts";
import { onFile } from "../../project/reading.ts";
import { Session } from "../../session/session.ts";
import { Adapter } from "../dap/adapter.ts";
import type { Debuggee, Host, Launch } from "../dap/launch.ts";
import type { Invocation } from "./command.ts";
import { replayFile } from "./replay.ts";
import { planRun } from "./run.ts";

export function dap(open: Invocation<unknown>["open"]): Promise<void> {
  async function load(launch: Launch, host: Host): Promise<Debuggee> {
    const project = await open({ running: "program" in launch }, "quietly");
    for (const warning of project.warnings) host.stderr.writeLine(renderDiagnostic(warning));
    return "program" in launch ? await program(project, launch, host) : recording(project, launch.recording, host);
  }
  return new Adapter(Deno.realPathSync("."), load).serve(process.stdin, process.stdout);
}

async function program(opened: Project, launch: Extract<Launch, { program: string }>, host: Host): Promise<Debuggee> {
  // A stored run that its debugger had left half way could be resumed by any worker, with nobody watching.
  const project = { ...opened, config: { ...opened.config, runs: { ...opened.config.runs, store: false } } };
  const { agent, args: rest, input: given } = launch;
  // On the command line these would name a file or stdin. Here they are text.
  const isAsTyped = given === undefined || (typeof given === "string" && !/^(?:@|-$)/.test(given));
  const input = isAsTyped ? given : JSON.stringify(given);
  const { files, work } = await planRun(project, launch.program, { agent, input, rest }, host.stderr);
  return {
    project,
    async run(options, signal): Promise<boolean> {
      const session = new Session({ ...options, project });
      const onResult = (json: string) => host.stdout.writeLine(printableJson(json));
      const ending = await session.runFiles(files, work, { signal, onResult }).finally(() => session.close({ signal }));
      if (ending.failure) throw ending.failure;
      return ending.status === "completed" && !session.hasLostWork;
    },
  };
}

function recording(project: Project, file: string, host: Host): Debuggee {
  onFile("read", file, () => Deno.statSync(file));
  return {
    project,
    run(options, signal): Promise<boolean> {
      // A replay holds nothing that must be closed, so it is just left where it is.
      const givenUp = new Promise<false>((resolve) => signal.addEventListener("abort", () => resolve(false)));
      return Promise.race([givenUp, replayFile(project, file, host, options)]);
    },
  };
}
