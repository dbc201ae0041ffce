/** The calls that are under way. A thread is a task path, so an agent that is waited for is on its caller's stack. */

import type { Binding, Procedure } from "../../analysis/bindings.ts";
import type { Span } from "../../base/source.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import type { RunContext } from "../../eval/context.ts";
import type { Reading, Routine } from "../../eval/linker.ts";
import { namesIn } from "../../eval/namespaces.ts";
import type { Value } from "../../eval/values.ts";
import { runOf } from "../../runtime/run.ts";

export class Thread {
  /** The innermost call that this task has made itself. */
  top?: Frame;

  constructor(readonly id: number, readonly path: string) {}

  /** `3/2.0&1` is "input 3 › task 2.0 › message 1". */
  get name(): string {
    const name = this.path.replace(/^\d/, "input $&").replace(/^r\d+/, "main").replace(/^main(?=.)/, "")
      .replaceAll("/", " › task ").replaceAll("&", " › message ").replace(/^ › /, "");
    const agent = this.top?.cx.agent;
    return agent ? `${name} (${agent.handle.name})` : name;
  }

  /** Whether the other is a task of a parallel call that this one waits for. */
  waitsFor({ path }: Thread): boolean {
    return path.startsWith(`${this.path}/`) && !path.includes("&", this.path.length);
  }

  /** The inputs of a recording follow one another, as the statements of a script do. */
  continues(other: Thread): boolean {
    return this === other || ![this, other].some(({ path }) => /[/&]/.test(path));
  }
}

export class Frame {
  readonly depth: number;
  /** The statement that it is stopped before, while it is. */
  before?: Span;

  constructor(
    readonly cx: RunContext,
    readonly routine: Routine,
    readonly read: () => Reading,
    readonly thread: Thread,
    /** It may be of the thread that started this one. */
    readonly caller?: Frame,
  ) {
    this.depth = caller ? caller.depth + 1 : 0;
  }

  get procedure(): Procedure {
    return this.routine.procedure;
  }

  get bridge(): Bridge {
    return runOf(this.cx).services.bridge;
  }

  /** It says whose rights the code has. */
  get name(): string {
    const { procedure, cx: { agent } } = this;
    if (!agent) return procedure.name;
    return procedure === agent.body ? `agent ${agent.handle.name}` : `${procedure.name} (as ${agent.handle.name})`;
  }

  get place(): Span {
    return this.before ?? this.read()[0];
  }

  /** Those that can be named at its place, and have a value. */
  get locals(): Map<string, Value> {
    const { procedure, place: { start } } = this;
    const [, ...values] = this.read();
    const isVisible = ({ owner, origin, extent }: Binding) =>
      owner !== procedure || origin === "parameter" || origin === "implicit" ||
      (extent.start <= start && start < extent.end);
    // A later one hides an earlier one of its name. What assignment creates is listed last, and hides nothing.
    const locals = new Map<string, Value>();
    [...procedure.captures, ...procedure.locals].forEach((binding, i) => {
      const [name, value] = [binding.name.text, values[i]];
      if (value === undefined || !isVisible(binding) || (binding.origin === "implicit" && locals.has(name))) return;
      locals.set(name, value);
    });
    return locals;
  }

  /** The top-level variables of its file. An agent has copies, and only of those that it uses. */
  get globals(): Map<string, Value> {
    const { procedure, routine: { linker }, cx: { globals } } = this;
    return new Map(
      namesIn(linker.definitions, procedure.namespace).flatMap((name) => {
        const variable = linker.variable(name, procedure);
        const value = (variable && globals ? globals.peek(variable) : variable)?.value;
        return name === "" || value === undefined ? [] : [[name, value]];
      }),
    );
  }

  /** Itself, and then its callers. */
  get stack(): Frame[] {
    const stack: Frame[] = [this];
    for (const { caller } of stack) if (caller) stack.push(caller);
    return stack;
  }
}

export class Threads {
  readonly #all = new WeakMap<object, Thread>();
  /** Those that have a call under way, by path. */
  readonly #live = new Map<string, Thread>();
  #count = 0;

  get live(): Thread[] {
    return [...this.#live.values()];
  }

  of({ taskPath }: RunContext): Thread {
    return this.#all.getOrInsertComputed(taskPath, () => new Thread(++this.#count, taskPath.text));
  }

  /** Undefined takes the thread off the list. */
  setTop(thread: Thread, frame: Frame | undefined): void {
    if (!frame) this.#live.delete(thread.path);
    else if (!thread.top) this.#live.set(thread.path, thread);
    thread.top = frame;
  }

  /** The innermost call that some work is done for. An agent that has no body gets a frame at its declaration. */
  frameOf(cx: RunContext): Frame | undefined {
    const thread = this.of(cx);
    let { path, top } = thread;
    while (!top && /\/[\d.]+$/.test(path)) top = this.#live.get(path = path.slice(0, path.lastIndexOf("/")))?.top;
    const { agent, run } = cx;
    if (!agent || agent.hasBody || top?.cx.run === run) return top;
    const read = (): Reading => [agent.node.name, ...agent.body.locals.map(({ name }) => run.inputs?.get(name.text))];
    return new Frame(cx, cx.linker.routine(agent.body), read, thread, top);
  }
}
