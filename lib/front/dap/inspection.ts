/** What the editor can ask about a program that is stopped. Its numbers hold until the program goes on. */

import type { DebugProtocol } from "@vscode/debugprotocol";
import { Failure } from "../../base/diagnostic.ts";
import { ScriptMap } from "../../eval/map.ts";
import { fromPlain } from "../../eval/plain.ts";
import { show } from "../../eval/show.ts";
import type { Value } from "../../eval/values.ts";
import type { Debugger, Stop } from "./debugger.ts";
import type { Frame, Thread } from "./frames.ts";
import { Variables } from "./variables.ts";

export class Inspection {
  readonly variables: Variables;
  readonly #frames: Frame[] = [];

  constructor(readonly debuggee: Debugger, readonly stop: Stop) {
    this.variables = new Variables(debuggee.mask);
  }

  /** The one that has stopped is among them even if it has no call under way. */
  get threads(): Thread[] {
    return [...new Set([...this.debuggee.threads.live, this.stop.thread])].sort((a, b) => a.id - b.id);
  }

  thread(id: number): { thread: Thread; top?: Frame } {
    const thread = this.threads.find((each) => each.id === id);
    if (!thread) throw new Failure("argument", `There is no thread ${id}`);
    return { thread, top: thread === this.stop.thread ? this.stop.frame : thread.top };
  }

  idOf(frame: Frame): number {
    return this.#frames.push(frame);
  }

  /** By default, the one that has stopped. */
  frame(id?: number): Frame {
    const frame = id === undefined ? this.stop.frame : this.#frames[id - 1];
    if (!frame) throw new Failure("argument", "There is no such frame at this stop");
    return frame;
  }

  scopes(frameId: number): DebugProtocol.Scope[] {
    const frame = this.frame(frameId);
    const { cause } = this.stop;
    const { locals, globals, cx: { run: { ledger }, agent } } = frame;
    const scope = (name: string, value: Value, path?: string): DebugProtocol.Scope[] => {
      const { variablesReference, namedVariables, indexedVariables } = this.variables.show(value, path);
      return variablesReference
        ? [{ name, variablesReference, namedVariables, indexedVariables, expensive: false }]
        : [];
    };
    const isBeforeEffect = cause.reason === "effect" && frame === this.stop.frame;
    const run = {
      agent: agent?.handle.name ?? null,
      capabilities: [...agent?.capabilities ?? []],
      seen: [...ledger.seen],
    };
    return [
      ...isBeforeEffect ? scope("Effect", fromPlain({ call: cause.call, ...cause.request })) : [],
      ...scope("Locals", ScriptMap.from(locals), "").map((each) => ({ ...each, presentationHint: "locals" })),
      ...scope(
        "Top level",
        ScriptMap.from(globals),
        [...locals.keys()].some((name) => globals.has(name)) ? undefined : "",
      ),
      ...scope("Run", ScriptMap.of(run)),
    ];
  }

  /** For the clipboard, a value is written out in full. */
  async evaluate(
    expression: string,
    frameId?: number,
    context?: string,
  ): Promise<DebugProtocol.EvaluateResponse["body"]> {
    const [frame, { evaluator }] = [this.frame(frameId), this.debuggee];
    if (context === "clipboard") {
      const result = await evaluator.evaluate(
        frame,
        expression,
        (value, cx) => show(frame.bridge.maskValue(value, cx), cx),
      );
      return { result, variablesReference: 0 };
    }
    const value = await evaluator.evaluate(frame, expression, (value) => value);
    const { value: result, evaluateName: _, ...rest } = this.variables.show(value, `(${expression})`);
    return { result, ...rest };
  }
}
