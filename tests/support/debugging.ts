import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { startSymbi, until } from "./process.ts";
import { type Files, scratchProject } from "./project.ts";

type Wish = Partial<DebugProtocol.SourceBreakpoint>;

/** Microsoft's test client, on a `symbi dap` that runs in a scratch project with the permissions that users give it. */
export class Debugging extends DebugClient {
  readonly project;
  readonly process;
  /** All that the console has shown. */
  output = "";
  threadId = 1;
  readonly #events: DebugProtocol.Event[] = [];

  constructor(files: Files, variables: Record<string, string> = {}) {
    super("", "", "symbi");
    this.defaultTimeout = 60_000;
    this.project = scratchProject(files);
    this.process = startSymbi(this.project.root, ["dap"], variables);
    const { stdin, stdout } = this.process.child;
    // The client counts bytes, and the stream has been set to give text.
    this.connect(
      {
        on: (_: string, hear: (data: Uint8Array) => void) => stdout.on("data", (text) => hear(Buffer.from(text))),
      } as never,
      stdin,
    );
    this.on("output", ({ body }) => this.output += body.output);
    for (const name of ["stopped", "exited"]) this.on(name, (event) => this.#events.push(event));
  }

  path(file: string) {
    return join(this.project.root, file);
  }

  /** Each line that ends in `# break` gets a breakpoint. */
  async begin(
    launch: object,
    { filters = ["denial", "uncaught"], at = {} as Record<string, Wish[]>, marked = ["main.symbi"] } = {},
  ) {
    await this.launch(launch);
    for (const file of Object.keys(at).length > 0 ? [] : marked) {
      const lines = this.project.read(file).split("\n");
      await this.breakAt(file, lines.flatMap((text, i) => text.endsWith("# break") ? { line: i + 1 } : []));
    }
    for (const [file, wishes] of Object.entries(at)) await this.breakAt(file, wishes);
    await this.setExceptionBreakpointsRequest({ filters });
    await this.configurationDoneRequest();
  }

  async breakAt(file: string, breakpoints: Wish[]) {
    return (await this.send("setBreakpoints", { source: { path: this.path(file) }, breakpoints })).body.breakpoints;
  }

  async #next() {
    await until(() => this.#events.length > 0, () => this.output + this.process.output.stderr);
    return this.#events.shift()!;
  }

  /** Waits for the next stop, and gives its body with the stack as `name file:line`. */
  async stopped() {
    const { event, body } = await this.#next();
    assert.equal(event, "stopped", this.output);
    this.threadId = body.threadId;
    return { ...body, stack: await this.stack() };
  }

  async exited() {
    const { event, body } = await this.#next();
    assert.equal(event, "exited", JSON.stringify(body));
    return body.exitCode;
  }

  async frames(threadId = this.threadId) {
    return (await this.stackTraceRequest({ threadId })).body.stackFrames;
  }

  async stack(threadId = this.threadId) {
    return (await this.frames(threadId)).map(({ name, source, line }) => `${name} ${source!.name}:${line}`);
  }

  go(command = "continue") {
    return this.send(command, { threadId: this.threadId });
  }

  /** Gives the top of the stack where it stops next. */
  async step(command: string) {
    await this.go(command);
    return (await this.stopped()).stack[0];
  }

  async children(variablesReference: number, page = {}) {
    return (await this.variablesRequest({ variablesReference, ...page })).body.variables;
  }

  async scope(name: string, frame = 0) {
    const { scopes } = (await this.scopesRequest({ frameId: (await this.frames())[frame].id })).body;
    const scope = scopes.find((each) => each.name === name);
    return scope ? await this.children(scope.variablesReference) : [];
  }

  async values(name = "Locals", frame = 0) {
    return Object.fromEntries((await this.scope(name, frame)).map(({ name, value }) => [name, value]));
  }

  async ask(expression: string, frame = 0, context = "repl") {
    return (await this.evaluateRequest({ expression, frameId: (await this.frames())[frame].id, context })).body.result;
  }

  /** The adapter must end by itself once its input does, and must have written nothing but the protocol. */
  async [Symbol.asyncDispose]() {
    this.process.child.stdin.end();
    const { status, stdout, stderr } = await this.process.ended;
    this.project[Symbol.dispose]();
    assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
    for (let rest = Buffer.from(stdout); rest.length > 0;) {
      const [header, length] = /^Content-Length: (\d+)\r\n\r\n/.exec(rest.toString("latin1", 0, 40))!;
      rest = rest.subarray(header.length + Number(length));
    }
  }
}
