/**
 * Evaluates expressions in a frame, without the program being able to tell.
 *
 * It has a runtime of its own, so its work, its steps and its failures are not the program's. That runtime has no way
 * out: builtins with an effect, agents, tools and secrets are refused by name, and its handler refuses every step but
 * time and chance. Code that could change a value gets copies.
 */

import type { Procedure } from "../../analysis/bindings.ts";
import { resolveWithin } from "../../analysis/resolve.ts";
import { Failure } from "../../base/diagnostic.ts";
import { Quantity } from "../../base/quantity.ts";
import { cite } from "../../base/text.ts";
import { LiveHandler } from "../../bridge/handlers/live.ts";
import { processMachine } from "../../bridge/machine.ts";
import { BUILTINS } from "../../catalog/catalog.ts";
import { Native } from "../../eval/callables.ts";
import { compile } from "../../eval/compiler/compile.ts";
import { certainNative } from "../../eval/compiler/kinds.ts";
import type { RunContext } from "../../eval/context.ts";
import { Cell, type Definitions } from "../../eval/definitions.ts";
import { Globals } from "../../eval/globals.ts";
import type { Step, StepSite } from "../../eval/handler.ts";
import { type Externals, Linker } from "../../eval/linker.ts";
import type { Meter } from "../../eval/meter.ts";
import { type Settlement, unwrap } from "../../eval/tasks/fiber.ts";
import { settled, type Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import { offline, type Project } from "../../project/project.ts";
import { indexTools } from "../../project/tool_index.ts";
import { Runtime } from "../../runtime/runtime.ts";
import { readExpression } from "./expression.ts";
import type { Frame } from "./frames.ts";

const TIME_LIMIT = Quantity.ofMilliseconds(5000);

const HARMLESS_STEPS: ReadonlySet<string> = new Set(["clock", "random", "id"]);

/** No script can catch this, so none goes on to give a value that the program would not get. */
function refuse(what: string): never {
  throw new Failure("offline", `The debugger does not ${what}: an expression may have no effect`);
}

/** Every effect is a step. So this also stops a builtin of the program's own, which a variable may hold. */
class RefusingHandler extends LiveHandler {
  override sync<T>(_site: StepSite, { effect }: Step<T>, live: () => T): T {
    return HARMLESS_STEPS.has(effect) ? live() : refuse("reach outside the program");
  }

  override async<T>(): Task<T> {
    return refuse("reach outside the program");
  }
}

/** The variables as the frame has them. */
class Lent extends Globals {
  constructor(readonly own: Globals | undefined, readonly mayChange: boolean) {
    super();
  }

  override copyOf(variable: Cell, meter: Meter): Cell {
    const seen = this.own?.peek(variable) ?? variable;
    // Reading the cell itself would be counted, and keep a list from growing in place.
    return this.mayChange ? super.copyOf(seen, meter) : new Cell(seen.value);
  }
}

export class Evaluator {
  readonly #runtime: Runtime;
  readonly #handler = new RefusingHandler();
  readonly #natives = new Map<string, Native>();
  readonly #externals: Externals;
  readonly #linkers = new WeakMap<Definitions, Linker>();
  /** By the locals in sight and the text. A condition may be asked a million times. */
  readonly #resolved = new WeakMap<Procedure, Map<string, Procedure>>();

  /** `writeLine` takes what an expression prints. */
  constructor(project: Project, writeLine: (line: string) => void) {
    const config = { ...project.config, limits: { ...project.config.limits, timeout: TIME_LIMIT } };
    this.#runtime = new Runtime({ project: offline({ ...project, config }), machine: processMachine(), writeLine });
    for (const [name, native] of this.#runtime.natives) {
      const isRefused = BUILTINS.get(name)!.entry.effect || name === "sleep" || name === "spawn_agent";
      const { signature, traits } = native;
      this.#natives.set(name, isRefused ? new Native(signature, () => refuse(`call ${name}()`), traits) : native);
    }
    const refuseAgents = () => refuse("call an agent");
    this.#externals = {
      *call({ definitions }, name): Task<undefined> {
        const isKnown = definitions.agents.get(name) || indexTools(project).some((tool) => tool.name === name);
        return yield* settled(isKnown ? refuse(`call ${name}()`) : undefined);
      },
      secret: (_cx, reference) => refuse(`read ${reference}`),
      deliver: refuseAgents,
      impersonate: refuseAgents,
      send: refuseAgents,
      spawn: refuseAgents,
    };
  }

  /** `present` runs under the same limits. */
  async evaluate<T>(frame: Frame, text: string, present: (value: Value, meter: Meter) => T): Promise<T> {
    const { locals, cx: { agent, globals: own, run: { inputs } } } = frame;
    const linker = this.#linkerFor(frame.routine.linker.definitions);
    const procedure = this.#resolve(frame, text, [...locals.keys()]);
    const globals = new Lent(own, !onlyReads(procedure, linker));

    function* task(cx: RunContext): Task<T> {
      cx.linker = linker;
      const used = new Set(procedure.bindings.entries().flatMap(([use, { name }]) => use === name ? [] : [name]));
      const args = procedure.parameters.map(({ name }) =>
        used.has(name) ? globals.copyOf(new Cell(locals.get(name.text)), cx).value : null
      );
      const routine = linker.routine(procedure);
      return present(yield* settled((routine.code ?? routine.compile())(cx, 0, [], ...args)), cx);
    }

    const runtime = this.#runtime;
    return await runtime.start<T>({
      origin: { kind: "input", handler: this.#handler },
      task: (caller) =>
        agent
          ? runtime.start({ origin: { kind: "call", caller, agent, inputs, globals, isPausable: false }, task })
            .joinFrom(caller)
          : asChild(caller.child({ globals }), caller, task),
    }).result;
  }

  #linkerFor(definitions: Definitions): Linker {
    // It is cooperative, so that requests are heard while an expression computes.
    const make = () => new Linker(definitions, this.#natives, this.#externals, compile, true);
    return this.#linkers.getOrInsertComputed(definitions, make);
  }

  #resolve({ procedure: around }: Frame, text: string, locals: readonly string[]): Procedure {
    const known = this.#resolved.getOrInsertComputed(around, () => new Map());
    return known.getOrInsertComputed(`${locals} ${text}`, () => {
      const { source, expression } = readExpression(text);
      const procedure = resolveWithin(around, source, expression, locals);
      refuseUncaptured(procedure, around);
      return procedure;
    });
  }
}

function* asChild<T>(child: RunContext, parent: RunContext, task: (cx: RunContext) => Task<T>): Task<T> {
  let outcome: Settlement<T> | undefined;
  child.start(task, (settlement) => outcome = settlement);
  yield* parent.fiber.join();
  return unwrap(outcome!);
}

/** Then it needs no copies, and a condition costs the same however long a list it looks into. */
function onlyReads(procedure: Procedure, linker: Linker): boolean {
  return procedure.calls.every((call) => {
    const native = certainNative(call, procedure, linker);
    return native?.traits.timing === "immediate" && !BUILTINS.get(native.signature.name)!.entry.acts;
  });
}

/** A closure keeps only what it uses. Another name of its surroundings must not pass for a top-level one. */
function refuseUncaptured({ free, children }: Procedure, around: Procedure): void {
  for (const child of children.values()) refuseUncaptured(child, around);
  const { start } = around.body;
  for (let outer = around.parent; outer; outer = outer.parent) {
    const hidden = outer.locals.find(({ name, extent }) =>
      free.has(name.text) && extent.start <= start && start < extent.end
    );
    if (!hidden) continue;
    const hint = `Select the frame of ${outer.name} to see it`;
    throw new Failure(
      "undefined",
      `This function does not use ${cite(hidden.name.text)}, and so does not have it`,
      hint,
    );
  }
}
