/**
 * Turns the events of one tree of runs into spans. A stored run's events come from several executions, and a crash may
 * have lost the last of one. So an end may come with no start, and a start may never have its end.
 */

import type { RunEvent } from "../../eval/events.ts";
import { asOfToday } from "./earlier.ts";
import type { Span } from "./span.ts";

const RUN_ENDINGS: Readonly<Record<string, Span["status"]>> = { completed: "ok", cancelled: "stopped" };

interface Node {
  readonly span: Span;
  readonly parent?: Node;
  readonly task: string;
  /** Those that are running. */
  readonly children: Set<Node>;
}

/** Where one run stands. */
interface Position {
  readonly node: Node;
  /** By task, what is running in the run itself, outermost first. */
  readonly stacks: Map<string, Node[]>;
  /** By task, the call whose reply and cost are yet to be told. */
  readonly replies: Map<string, Node>;
}

/** It keeps no span that has ended, but for those of runs, which may be resumed. */
export class Tracer {
  #count = 0;
  #changed = new Set<Span>();
  readonly #runs = new Map<string, Position>();

  /** How many spans there have been. */
  get size(): number {
    return this.#count;
  }

  /** Gives the spans that are new or have changed, each after its parent if that is new too. */
  add(event: RunEvent): Span[] {
    return this.#changesOf(() => this.#follow(asOfToday(event), this.#positionOf(event)));
  }

  /** For a run that has ended with no word of it, as one does that is cancelled while it waits. */
  close(status: Span["status"], time: number): Span[] {
    const running = ({ node }: Position) => !node.parent && node.span.status === "running";
    return this.#changesOf(() =>
      this.#runs.values().filter(running).forEach(({ node }) => this.#end(node, status, { time }))
    );
  }

  #changesOf(act: () => void): Span[] {
    const changed = this.#changed = new Set();
    act();
    return [...changed];
  }

  #follow(event: RunEvent, at: Position): void {
    const { type, detail, error, effect } = event;
    switch (type) {
      case "RunStarted":
        return this.#set(at.node, { input: event.arguments });
      case "RunEnded":
        this.#set(at.node, { output: event.result, labels: event.labels });
        return this.#end(at.node, RUN_ENDINGS[detail] ?? "failed", event);
      case "Printed":
      case "Warned":
        return this.#whole(at, "output", type === "Warned" ? "warning" : "print", event, "ok", { output: detail });
      case "ApprovalAsked":
        return this.#set(this.#begin(at, "wait", detail, event), { output: event.grounds?.cause });
      case "ApprovalAnswered":
        return this.#whole(at, "wait", detail, event, event.decision === "denied" ? "denied" : "ok");
      case "ToolStarted":
        return this.#set(this.#begin(at, "tool", detail, event), { input: event.arguments });
      case "ToolSettled":
        return this.#whole(at, "tool", detail, event, toolStatus(event), {
          input: event.arguments,
          output: event.result,
        });
      case "ModelCalled": {
        // It ends with the word of its cost, which follows at once.
        const node = this.#begun(at, "model", event.target!, event);
        return this.#set(node, { milliseconds: event.milliseconds });
      }
      case "TextStreamed": {
        const node = at.replies.get(event.task);
        return node && this.#set(node, { output: (node.span.output ?? "") + detail });
      }
      case "ModelReplied": {
        const node = at.replies.get(event.task);
        return node && this.#set(node, { output: detail, finish: event.finish });
      }
      case "TokensUsed":
        return this.#spend(at, event);
    }
    // The events of a tool's batch say all that those of its effect do.
    if (effect === "execute" || (!effect && type !== "EffectDenied")) return;
    const kind = !effect ? "decision" : effect === "model" ? "model" : effect === "message" ? "agent" : "effect";
    const name = kind === "model" || kind === "agent" ? event.target! : detail;
    if (type !== "EffectStarted") {
      return this.#whole(
        at,
        kind,
        name,
        event,
        type === "EffectDenied" ? "denied" : error === undefined ? "ok" : "failed",
      );
    }
    this.#set(this.#begin(at, kind, name, event), { provider: event.provider, messages: event.messages });
  }

  #positionOf(event: RunEvent): Position {
    const { type, run, parent, task, detail, agent } = event;
    const known = this.#runs.get(run);
    if (known) {
      // A run that failed has been resumed.
      if (known.node.span.status !== "running") this.#reopen(known.node);
      return known;
    }
    const above = this.#runs.get(parent ?? event.root);
    const container = above && innermost(above, task);
    const isCall = type === "RunStarted" ? detail === "call" : agent !== undefined;
    // A message to an agent and the run that answers it are one span.
    const isAnswer = isCall && container !== above?.node && container?.span.kind === "agent";
    const name = isCall ? agent!.name : type === "RunStarted" ? detail : "run";
    const node = isAnswer ? container : this.#open(container, isCall ? "agent" : "run", name, event);
    return this.#runs.set(run, { node, stacks: new Map(), replies: new Map() }).get(run)!;
  }

  #reopen(node: Node): void {
    const { span, parent } = node;
    Object.assign(span, { status: "running", milliseconds: undefined, error: undefined });
    this.#changed.add(span);
    if (parent && span.kind === "agent") {
      parent.children.add(node);
      if (parent.span.status !== "running") this.#reopen(parent);
    }
  }

  #open(parent: Node | undefined, kind: Span["kind"], name: string, event: RunEvent): Node {
    const { time, milliseconds = 0, agent, task } = event;
    const start = time - milliseconds;
    const span: Span = {
      id: this.#count++,
      parent: parent?.span.id,
      kind,
      name,
      agent: agent?.name,
      start,
      status: "running",
    };
    const node = { span, parent, task, children: new Set<Node>() };
    // A message goes on when its sender has ended.
    if (kind !== "run") parent?.children.add(node);
    this.#changed.add(span);
    return node;
  }

  #begin(at: Position, kind: Span["kind"], name: string, event: RunEvent): Node {
    const { task } = event;
    // Nothing but a warning happens inside these, so one that is still open is from an execution that was cut off.
    const last = kind === "output" ? undefined : stackOf(at, task).at(-1);
    if (last && last.span.kind !== "tool" && last.span.kind !== "agent") this.#end(last, "stopped", event);
    const node = this.#open(innermost(at, task), kind, name, event);
    at.stacks.set(task, [...stackOf(at, task), node]);
    if (kind === "model") at.replies.set(task, node);
    this.#decide(node, event);
    return node;
  }

  /** The span that an event ends. If its start was not told, it begins now. */
  #begun(at: Position, kind: Span["kind"], name: string, event: RunEvent): Node {
    const known = at.stacks.get(event.task)?.findLast(({ span }) => span.kind === kind && span.name === name);
    return known ?? this.#begin(at, kind, name, event);
  }

  #whole(at: Position, kind: Span["kind"], name: string, event: RunEvent, status: Span["status"], facts = {}): void {
    const node = this.#begun(at, kind, name, event);
    this.#set(node, facts);
    this.#decide(node, event);
    this.#end(node, status, event);
    const stack = stackOf(at, event.task);
    if (stack.length > 0) at.stacks.set(event.task, stack);
    else at.stacks.delete(event.task);
  }

  #decide(node: Node, { decision: verdict, grounds, labels }: RunEvent): void {
    if (verdict) this.#set(node, { decision: { verdict, ...grounds } });
    if ((verdict || grounds) && node.span.kind !== "agent") this.#set(node, { labels });
  }

  #end(node: Node, status: Span["status"], ending: Pick<RunEvent, "time" | "milliseconds" | "error">): void {
    const { time, milliseconds = 0, error } = ending;
    for (const child of node.children) this.#end(child, "stopped", { time });
    node.parent?.children.delete(node);
    // An event's own figure is the finer, but covers one execution only.
    const elapsed = time - node.span.start;
    this.#set(node, { status, error, milliseconds: elapsed > milliseconds + 2 ? elapsed : milliseconds });
  }

  #spend(at: Position, { task, time, tokens = 0, cost, usage }: RunEvent): void {
    const call = at.replies.get(task);
    at.replies.delete(task);
    if (call) {
      this.#set(call, { usage });
      this.#end(call, "ok", { time, milliseconds: call.span.milliseconds });
    }
    for (let node: Node | undefined = call ?? innermost(at, task); node; node = node.parent) {
      const { span } = node;
      const priced = cost === undefined ? { hasUnpriced: true } as const : { cost: (span.cost ?? 0) + cost };
      this.#set(node, { tokens: (span.tokens ?? 0) + tokens, ...priced });
    }
  }

  #set({ span }: Node, facts: Partial<Span>): void {
    for (const [key, value] of Object.entries(facts)) if (value !== undefined) Object.assign(span, { [key]: value });
    this.#changed.add(span);
  }
}

function stackOf({ stacks }: Position, task: string): Node[] {
  return stacks.get(task)?.filter(({ span }) => span.status === "running") ?? [];
}

/** What the task is inside: something that it began, or that a task above it did, or else the run. */
function innermost(at: Position, task: string): Node {
  for (let path = task; path; path = path.replace(/[/&]?[^/&]*$/, "")) {
    const container = stackOf(at, path).findLast(({ span }) => span.kind === "tool" || span.kind === "agent");
    if (container) return container;
  }
  return at.node;
}

function toolStatus({ decision, error }: RunEvent): Span["status"] {
  return decision === "denied" ? "denied" : decision === "skipped" ? "stopped" : error === undefined ? "ok" : "failed";
}
