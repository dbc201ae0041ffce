/** The Debug Adapter Protocol: one editor, and one program. */

import { DebugSession, Event, Response } from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { withoutInlineKeys } from "../../analysis/inline_keys.ts";
import { Failure, withHint } from "../../base/diagnostic.ts";
import { renderFailure } from "../../base/render.ts";
import { plain } from "../../base/style.ts";
import { printable } from "../../base/text.ts";
import { processMachine } from "../../bridge/machine.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { Breakpoints } from "./breakpoints.ts";
import { CAPABILITIES, describeCause } from "./capabilities.ts";
import { Debugger, type Filter, type Stop, type Stride } from "./debugger.ts";
import { Evaluator } from "./evaluator.ts";
import type { Frame } from "./frames.ts";
import { Inspection } from "./inspection.ts";
import type { Debuggee, Host, Launch, Loader } from "./launch.ts";
import { type Arguments, type Command, readArguments } from "./requests.ts";
import { Sources } from "./sources.ts";
import { type Point, pointAt } from "./statements.ts";

/** Each gives the body of its response. What it passes to `afterwards` is done once that has been sent. */
type Handlers = { [Name in Command]: (args: Arguments<Name>, afterwards: (act: () => void) => void) => unknown };

export class Adapter extends DebugSession {
  readonly #sources: Sources;
  readonly #breakpoints: Breakpoints;
  readonly #configured = Promise.withResolvers<void>();
  readonly #closed = Promise.withResolvers<void>();
  readonly #ending = new AbortController();
  /** What the editor calls the first line and the first column. */
  #origin: Point = { line: 1, column: 1 };
  #filters: ReadonlySet<Filter> = new Set();
  #debugger?: Debugger;
  #inspection?: Inspection;
  /** Settles when nothing is left of the program. */
  #running?: Promise<void>;

  constructor(root: string, readonly load: Loader) {
    super();
    this.#sources = new Sources(root);
    this.#breakpoints = new Breakpoints(this.#sources);
  }

  /** Resolves when the editor has gone, and the program with it. */
  async serve(input: NodeJS.ReadableStream, output: NodeJS.WritableStream): Promise<void> {
    input.once("end", () => this.shutdown());
    this.start(input, output);
    await this.#closed.promise;
    await this.#end();
    await new Promise((resolve) => output.write("", resolve));
  }

  /** The library calls this when a stream breaks. Its own would exit at once, and leave tools running. */
  override shutdown(): void {
    this.#closed.resolve();
  }

  /** The library's own would answer what is not implemented with an empty success. */
  protected override async dispatchRequest(request: DebugProtocol.Request): Promise<void> {
    const response: DebugProtocol.Response = new Response(request);
    let later: (() => void) | undefined;
    try {
      const args = readArguments(request.command, request.arguments);
      response.body = await this.#handlers[request.command as Command](args as never, (act) => later = act);
    } catch (thrown) {
      const text = this.#describe(asFailure(thrown));
      // The editor fills in whatever a format has in braces, so the text is a variable's value.
      const error = { id: 1, format: "{_text}", variables: { _text: text }, showUser: request.command === "launch" };
      Object.assign(response, { success: false, message: text, body: { error } });
    }
    this.sendResponse(response);
    later?.();
  }

  readonly #handlers: Handlers = {
    initialize: ({ linesStartAt1, columnsStartAt1 }, afterwards) => {
      this.#origin = { line: Number(linesStartAt1), column: Number(columnsStartAt1) };
      afterwards(() => this.#emit("initialized"));
      return CAPABILITIES;
    },

    launch: async (args, afterwards) => {
      this.#sources.alias = args.rootAlias;
      const launch = this.#launchOf(args);
      const debuggee = await this.load(launch, this.#console).catch((thrown) => {
        throw new Failure("command", renderFailure(asFailure(thrown)).replace(/^Error: /, ""));
      });
      if (this.#running) throw new Failure("command", "A program has been launched already");
      if (!args.noDebug) this.#attach(debuggee, "recording" in launch);
      if (args.stopOnEntry) this.#debugger?.stopOnEntry();
      const answered = new Promise<void>((resolve) => afterwards(resolve));
      this.#running = answered.then(() => this.#run(debuggee));
    },

    configurationDone: (_, afterwards) => afterwards(this.#configured.resolve),

    setBreakpoints: ({ source, breakpoints }) => {
      const requested = breakpoints.map((each) => ({ ...each, ...this.#fromEditor(each) }));
      const placements = this.#breakpoints.set(this.#sources.keyFor(source), requested);
      return {
        breakpoints: placements.map(({ id, ...placement }): DebugProtocol.Breakpoint =>
          "point" in placement
            ? { id, verified: true, source, ...this.#toEditor(placement.point) }
            : { id, verified: false, reason: "failed", message: placement.refusal }
        ),
      };
    },

    breakpointLocations: ({ source, line, column = 0, endLine = line, endColumn = Infinity }) => {
      const all = this.#breakpoints.statementsOf(this.#sources.read(this.#sources.keyFor(source)));
      const breakpoints = all.map((each) => this.#toEditor(each)).filter((each) =>
        (each.line - line || each.column - column) >= 0 && (each.line - endLine || each.column - endColumn) <= 0
      );
      return { breakpoints };
    },

    setExceptionBreakpoints: ({ filters }) => {
      this.#filters = new Set(filters);
      if (this.#debugger) this.#debugger.filters = this.#filters;
    },

    threads: () => {
      const threads = (this.#inspection?.threads ?? this.#debugger?.threads.live ?? []).map(({ id, name }) => ({
        id,
        name,
      }));
      // An editor offers to pause only a thread.
      return { threads: threads.length > 0 ? threads : [{ id: 1, name: "main" }] };
    },

    stackTrace: ({ threadId, startFrame, levels }) => {
      const stopped = this.#stopped;
      const stack = stopped.thread(threadId).top?.stack ?? [];
      const stackFrames = stack.slice(startFrame, levels ? startFrame + levels : undefined)
        .map((frame) => ({ id: stopped.idOf(frame), name: frame.name, ...this.#placeOf(frame) }));
      return { stackFrames, totalFrames: stack.length };
    },

    scopes: ({ frameId }) => ({ scopes: this.#stopped.scopes(frameId) }),

    variables: ({ variablesReference, ...page }) => ({
      variables: this.#stopped.variables.children(variablesReference, page),
    }),

    evaluate: ({ expression, frameId, context }) => {
      const stopped = this.#stopped;
      // A watch or a hover is evaluated unasked, so only what is typed in the console can answer.
      const verdict = context === "repl" ? /^\s*:(approve|deny)\s*$/.exec(expression)?.[1] : undefined;
      return verdict ? answer(stopped.stop, verdict === "approve") : stopped.evaluate(expression, frameId, context);
    },

    exceptionInfo: ({ threadId }) => {
      const { cause, thread } = this.#stopped.stop;
      if (cause.reason !== "exception" || thread.id !== threadId) {
        throw new Failure("command", `Thread ${threadId} has not stopped at an error`);
      }
      const [{ code }, description] = [cause.failure, this.#describe(cause.failure)];
      return { exceptionId: code, description, breakMode: cause.filter === "uncaught" ? "unhandled" : "always" };
    },

    source: ({ source, sourceReference }) => {
      const { text } = this.#sources.read(source?.sourceReference || sourceReference);
      return { content: this.#mask(withoutInlineKeys(text)) };
    },

    continue: (_, afterwards) => {
      const { debuggee } = this.#leaveStop();
      afterwards(() => debuggee.resume());
      return { allThreadsContinued: true };
    },

    next: ({ threadId }, afterwards) => afterwards(this.#stepping("over", threadId)),
    stepIn: ({ threadId }, afterwards) => afterwards(this.#stepping("in", threadId)),
    stepOut: ({ threadId }, afterwards) => afterwards(this.#stepping("out", threadId)),

    pause: (_, afterwards) => {
      if (!this.#debugger) throw new Failure("command", "No program is being debugged");
      afterwards(() => this.#debugger!.pause());
    },

    terminate: (_, afterwards) => afterwards(() => this.#running ? this.#end() : this.#emit("terminated")),

    disconnect: async (_, afterwards) => {
      await this.#end();
      afterwards(() => this.shutdown());
    },
  };

  readonly #console: Host = {
    stdout: { paint: plain, writeLine: (line) => this.#print("stdout", line) },
    stderr: { paint: plain, writeLine: (line) => this.#print("stderr", line) },
  };

  #launchOf({ program, recording, agent, input, args }: Arguments<"launch">): Launch {
    if (program && !recording) return { program: this.#sources.fromRoot(program), agent, input, args };
    if (recording && [program, agent, input, args].every((each) => each === undefined)) {
      return { recording: this.#sources.fromRoot(recording) };
    }
    throw new Failure(
      "argument",
      'Give either "program", with "agent", "input" or "args" if it needs them, or "recording"',
    );
  }

  #attach({ project }: Debuggee, isReplay: boolean): void {
    const evaluator = new Evaluator(project, (line) => this.#print("console", this.#mask(line)));
    const debuggee = this.#debugger = new Debugger(this.#breakpoints, evaluator, {
      logged: (text, frame) => this.#print("console", printable(text), this.#placeOf(frame)),
      stopped: (stop) => {
        const { cause, thread } = stop;
        this.#inspection = new Inspection(debuggee, stop);
        if (cause.reason === "approval") this.#print("console", `${printable(cause.question)}\n${HOW_TO_APPROVE}`);
        this.#emit("stopped", { ...describeCause(cause, debuggee.mask), threadId: thread.id, allThreadsStopped: true });
      },
    }, isReplay);
    debuggee.filters = this.#filters;
  }

  async #run(debuggee: Debuggee): Promise<void> {
    const { signal } = this.#ending;
    await this.#configured.promise;
    const probe = this.#debugger;
    const options = {
      probe,
      machine: probe?.clock.machine ?? processMachine(),
      writeLine: this.#console.stdout.writeLine,
    };
    const succeeded = !signal.aborted && await debuggee.run(options, signal).catch((thrown) => {
      const failure = asFailure(thrown);
      if (!signal.aborted || failure.leavesWorkHalfDone) this.#print("stderr", renderFailure(failure));
      return false;
    });
    this.#emit("exited", { exitCode: succeeded ? 0 : 1 });
    this.#emit("terminated");
  }

  async #end(): Promise<void> {
    this.#inspection = undefined;
    this.#ending.abort();
    this.#configured.resolve();
    this.#debugger?.end();
    await this.#running;
  }

  get #stopped(): Inspection {
    if (!this.#inspection) throw new Failure("command", "The program is not paused");
    return this.#inspection;
  }

  #leaveStop(): Inspection {
    const stopped = this.#stopped;
    this.#inspection = undefined;
    return stopped;
  }

  #stepping(stride: Stride, threadId: number): () => void {
    const { thread, top } = this.#stopped.thread(threadId);
    const { debuggee } = this.#leaveStop();
    return () => debuggee.step(stride, thread, top);
  }

  #placeOf({ procedure: { source }, place }: Frame): Point & { source: DebugProtocol.Source } {
    return { source: this.#sources.describe(source), ...this.#toEditor(pointAt(source, place.start)) };
  }

  #toEditor({ line, column }: Point): Point {
    return { line: line + this.#origin.line, column: column + this.#origin.column };
  }

  #fromEditor({ line, column = this.#origin.column }: { line: number; column?: number }): Point {
    return { line: line - this.#origin.line, column: column - this.#origin.column };
  }

  #describe(failure: Failure): string {
    return printable(this.#mask(withHint(failure, "\n")));
  }

  #mask(text: string): string {
    return this.#debugger?.mask(text) ?? text;
  }

  #print(category: "stdout" | "stderr" | "console", line: string, place?: object): void {
    this.#emit("output", { category, output: `${line}\n`, ...place });
  }

  #emit(event: string, body?: object): void {
    this.sendEvent(new Event(event, body));
  }
}

const HOW_TO_APPROVE = "To allow it, type :approve here and continue. Continuing without that denies it";

function answer(stop: Stop, isApproved: boolean): DebugProtocol.EvaluateResponse["body"] {
  if (stop.cause.reason !== "approval") throw new Failure("command", "No call is waiting for an approval");
  stop.isApproved = isApproved;
  return { result: `It will be ${isApproved ? "allowed" : "denied"} when you continue`, variablesReference: 0 };
}
