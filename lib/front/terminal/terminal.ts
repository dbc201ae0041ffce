/** A session in a terminal. What is typed there means what the mode says. */

import { renderDiagnostic, renderFailure } from "../../base/render.ts";
import { processMachine } from "../../bridge/machine.ts";
import type { Prompt } from "../../eval/context.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import type { Project } from "../../project/project.ts";
import { VERSION } from "../../project/version.ts";
import type { RuntimeOptions } from "../../runtime/runtime.ts";
import { Session } from "../../session/session.ts";
import { projectLine, providerLine } from "./banner.ts";
import { ChatMode } from "./chat_mode.ts";
import { Editor } from "./editor/editor.ts";
import { CTRL_C } from "./editor/keys.ts";
import { PlainReader } from "./editor/plain.ts";
import type { Reader } from "./editor/reader.ts";
import { History } from "./history.ts";
import { Inbox } from "./inbox.ts";
import { AnswerReader, type TerminalUser, terminalUser } from "./interaction.ts";
import type { Mode } from "./mode.ts";
import type { Outputs } from "./output.ts";
import { replMode } from "./repl_mode.ts";
import { StatusLine } from "./status.ts";
import { Stdin } from "./stdin.ts";

/** Any terminal answers this, and `ANSWER` is what it says. */
const ASK_STATUS = "\x1b[5n";
const ANSWER = "\x1b[0n";
const ANSWER_MS = 500;

/** The REPL. */
export async function runTerminal(project: Project, outputs: Outputs): Promise<void> {
  const { stdout } = outputs;
  await using terminal = await Terminal.open(project, outputs);
  stdout.writeLine(`symbi ${VERSION}. ${stdout.paint("dim", "Type :help for help, and :quit to leave.")}`);
  for (const line of [providerLine(project), projectLine(project)]) {
    if (line) stdout.writeLine(stdout.paint("dim", line));
  }
  await terminal.run(replMode(terminal.session, stdout));
}

export class Terminal implements AsyncDisposable {
  readonly session: Session;
  readonly #inbox = new Inbox();
  readonly #stdin: Stdin;
  readonly #reader: Reader;
  readonly #status: StatusLine;
  readonly #answers: AnswerReader;
  readonly #user: TerminalUser;
  #running?: AbortController;
  /** What the input that is running has asked to come next. */
  #next?: string | Mode;
  #endedInReturn = false;

  static async open(
    project: Project,
    outputs: Outputs,
    options: Pick<RuntimeOptions, "hostFunctions"> = {},
  ): Promise<Terminal> {
    Deno.stdin.setRaw(true);
    const stdin = new Stdin();
    const started = stdin.startNow();
    const terminal = new Terminal(project, outputs, stdin, options);
    await started;
    return terminal;
  }

  private constructor(
    readonly project: Project,
    readonly outputs: Outputs,
    stdin: Stdin,
    options: Partial<RuntimeOptions>,
  ) {
    const { stdout, stderr } = outputs;
    const prompt = this.#prompt();
    this.#stdin = stdin;
    this.#reader = stdout.isScreen
      ? new Editor({ inbox: this.#inbox, output: stdout, editText: prompt.editText })
      : new PlainReader(this.#inbox, stdout);
    this.#status = new StatusLine(stderr);
    this.#answers = new AnswerReader((text) => stderr.write(text));
    this.#user = { ...terminalUser(this.#status, stderr.stream.isTerminal() ? this.#answers.read : undefined), prompt };
    this.session = new Session({
      ...options,
      project,
      machine: processMachine(stdin.poll),
      writeLine: (line) => this.#reader.interject(() => this.#status.writeLine(line)),
    });
    stdin.listen((keys) => this.#hear(keys));
  }

  /** Reads and evaluates inputs until Ctrl-D, or the end of the mode or of the session. */
  async run(mode: Mode): Promise<void> {
    const { session, project, outputs: { stderr } } = this;
    const history = new History(
      project,
      mode.historyFile,
      (text) => session.mask(text),
      (warning) => stderr.writeLine(renderDiagnostic(warning, stderr.paint)),
    );
    while (!session.ended && !mode.isOver) {
      const entered = await this.#reader.read(mode, history);
      if (!entered) return;
      const { text, isAbandoned } = entered;
      if (!isAbandoned) await this.#enter(mode, history, text);
      // Ten lines are too many to lose to one key.
      else if (text.trim().includes("\n")) history.remember(text);
    }
  }

  async #enter(mode: Mode, history: History, text: string): Promise<void> {
    history.add(text.trimEnd());
    const { stderr } = this.outputs;
    const inputs = mode.split?.(text) ?? (text.trim() === "" ? [] : [text]);
    for (const [i, input] of inputs.entries()) {
      const succeeded = await this.#evaluate(mode, input);
      const next = this.#next;
      this.#next = undefined;
      if (!succeeded && i + 1 < inputs.length) stderr.writeLine(stderr.paint("dim", "The rest was not run"));
      if (!succeeded || this.session.ended) return;
      if (typeof next === "string") {
        // A chat or a shell would take the code that `:edit` gives for a message.
        const code = replMode(this.session, this.outputs.stdout);
        this.#reader.echo(code, next);
        await this.#enter(code, history, next);
      } else if (next) {
        if (mode instanceof ChatMode) mode.isOver = true;
        await this.run(next);
      }
    }
  }

  /** Gives whether it succeeded. */
  async #evaluate(mode: Mode, input: string): Promise<boolean> {
    const { stdout, stderr } = this.outputs;
    const { signal } = this.#running = new AbortController();
    try {
      const shown = await mode.evaluate(input, { signal, user: this.#user });
      if (shown) stdout.writeLine(shown);
      return !signal.aborted;
    } catch (thrown) {
      stderr.writeLine(renderFailure(asFailure(thrown), stderr.paint));
      return false;
    } finally {
      this.#running = undefined;
      this.#user.conclude();
    }
  }

  #hear(piece: string | null): void {
    // The terminal has gone when its input ends, and nobody is left to stop what runs.
    if (piece === null || piece.includes(CTRL_C)) {
      this.#inbox.clear();
      this.#running?.abort();
      if (!this.#running) this.#inbox.add(piece && CTRL_C);
    }
    if (piece === null) return this.#inbox.add(null);
    const keys = piece.slice(piece.lastIndexOf(CTRL_C) + 1 || Number(this.#endedInReturn && piece[0] === "\n"));
    this.#endedInReturn = piece.endsWith("\r");
    this.#inbox.add(this.#answers.take(keys.replace(/\r\n?/g, "\n").replaceAll(ANSWER, "")));
  }

  #prompt(): Prompt {
    const editor = () => import("./external_editor.ts");
    return {
      editFile: (path, line) => this.#lendInput(async () => (await editor()).editFile(path, line)),
      editText: (text) => this.#lendInput(async () => (await editor()).editText(this.project, text)),
      enter: (input) => this.#next = input,
      chatWith: (agent) => this.#next = new ChatMode(this.session, this.outputs.stdout, agent),
    };
  }

  /** A read cannot be called off, and would take the other program's first key. So the terminal is made to answer it. */
  async #lendInput<T>(use: () => Promise<T>): Promise<T> {
    const paused = this.#stdin.pause();
    if (this.outputs.stdout.isScreen) {
      this.outputs.stdout.write(ASK_STATUS);
      await Promise.race([paused, new Promise((resolve) => setTimeout(resolve, ANSWER_MS))]);
    }
    try {
      return await use();
    } finally {
      this.#stdin.resume();
    }
  }

  /** Closes the session, which Ctrl-C can hurry, and gives the terminal back. */
  async [Symbol.asyncDispose](): Promise<void> {
    try {
      const { signal } = this.#running = new AbortController();
      await this.session.close({ signal, user: this.#user });
    } finally {
      if (Deno.stdin.isTerminal()) Deno.stdin.setRaw(false);
    }
  }
}
