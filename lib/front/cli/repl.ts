import { processMachine } from "../../bridge/machine.ts";
import type { Project } from "../../project/project.ts";
import { Session } from "../../session/session.ts";
import { Server } from "../rpc/server.ts";
import type { Outputs } from "../terminal/output.ts";
import { runPipe } from "../terminal/pipe.ts";
import { Stdin } from "../terminal/stdin.ts";

export async function repl(project: Project, stdio: boolean, outputs: Outputs): Promise<boolean> {
  if (stdio) return await serve(project, outputs);
  if (!Deno.stdin.isTerminal()) return await readPipe(project, outputs);
  await (await import("../terminal/terminal.ts")).runTerminal(project, outputs);
  return true;
}

async function serve(project: Project, { stdout, stderr }: Outputs): Promise<boolean> {
  const stdin = new Stdin();
  const session = new Session({ project, machine: processMachine(stdin.poll), writeLine: stderr.writeLine });
  const server = new Server(session, stdout.writeLine);
  stdin.listen(server.receive);
  await server.done;
  return await finish(session);
}

async function readPipe(project: Project, outputs: Outputs): Promise<boolean> {
  const session = new Session({ project, machine: processMachine(), writeLine: outputs.stderr.writeLine });
  const succeeded = await runPipe(session, Deno.stdin.readable.pipeThrough(new TextDecoderStream()), outputs);
  return await finish(session) && succeeded;
}

/** Nobody is there to see a failure in the background, so the exit status must tell. */
export async function finish(session: Session): Promise<boolean> {
  await session.finishBackground();
  await session.close();
  return !session.hasLostWork;
}
