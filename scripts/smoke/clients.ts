/** The two ways of talking to a REPL, behind one interface so that a scenario runs on both. */

import assert from "node:assert/strict";
import { type Launch, Program } from "./program.ts";

interface Client extends AsyncDisposable {
  /** Gives what the prompt would show. With `interrupt`, stops the input once it has printed "started". */
  ask(input: string, interrupt?: boolean): Promise<string>;
  /** Leaves, and gives the exit status. */
  leave(): Promise<number | string>;
}

export type Connect = (launch: Launch, cwd: string) => Client;

interface Reply {
  readonly id: number;
  readonly result?: { output: string };
  readonly error?: { message: string };
}

export const overJsonRpc: Connect = (launch, cwd) => {
  const program = new Program({ ...launch, command: [...launch.command, "repl", "--stdio"] }, cwd);
  const send = (message: object): void => program.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let id = 0;
  return {
    async ask(code, interrupt) {
      send({ id: ++id, method: "evaluate", params: { code } });
      if (interrupt) {
        await program.read(/^started$/m, "stderr");
        send({ method: "$/cancelRequest", params: { id } });
      }
      // Whatever else reached stdout is read too, and is not JSON.
      const reply: Reply = JSON.parse((await program.read(/^[^]*\n$/))[0]);
      assert.equal(reply.id, id, "The reply is to another request");
      return reply.result?.output ?? `Error: ${reply.error?.message}`;
    },
    leave: () => program.finish(),
    [Symbol.asyncDispose]: () => program[Symbol.asyncDispose](),
  };
};

const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/**
 * `script` makes the pseudo-terminal. That of macOS has other flags than util-linux's, and refuses a socket as its
 * input, so `cat` puts a true pipe between. As `cat` outlives the program, the shell inside reports the exit status.
 */
function inPseudoTerminal(command: readonly string[]): string[] {
  const inside = quoted(`stty cols 200 rows 50; ${command.map(quoted).join(" ")}; echo "exit status $?."`);
  const flags = Deno.build.os === "linux" ? `-qfc ${inside} /dev/null` : `-q /dev/null /bin/sh -c ${inside}`;
  return ["/bin/sh", "-c", `cat | script ${flags}`];
}

export const inTerminal: Connect = ({ command, env }, cwd) => {
  const launch = { command: inPseudoTerminal(command), env: { ...env, TERM: "xterm", SHELL: "/bin/sh" } };
  const program = new Program(launch, cwd);
  /** Also ends at the exit status, so that a program that has died is not waited for. */
  const untilPrompt = async (pattern: RegExp): Promise<string> => {
    const { 1: shown, input } = await program.read(new RegExp(`${pattern.source}|exit status \\d+\\.`));
    assert(shown !== undefined, `The program ended, and showed ${JSON.stringify(input)}`);
    return shown.replaceAll("\r", "").trim();
  };
  let ready: Promise<string> | undefined;
  return {
    async ask(input, interrupt) {
      await (ready ??= untilPrompt(/(symbi> )$/));
      program.write(`${input}\r`);
      if (!interrupt) return untilPrompt(/\n([^]*)symbi> $/);
      await untilPrompt(/[\r\n](started)\r*\n/);
      program.write("\x03");
      return untilPrompt(/([^]*)symbi> $/);
    },
    async leave() {
      program.write(":quit\r");
      const [, status] = await program.read(/exit status (\d+)\./);
      await program.finish();
      return Number(status);
    },
    [Symbol.asyncDispose]: () => program[Symbol.asyncDispose](),
  };
};
