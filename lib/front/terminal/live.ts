/**
 * An agent at work, from its run's events. A reply streams at the foot of the screen, and then gives way to the result.
 * What stays is what the result does not tell: each tool call, what the model said before it, and what it all cost.
 */

import { wrapProse } from "../../base/prose.ts";
import { displayWidth } from "../../base/style.ts";
import { counted, printable, shorten, showMilliseconds } from "../../base/text.ts";
import type { RunEvent } from "../../eval/events.ts";
import { showCost, Spending } from "../../runtime/spending.ts";
import { writtenArguments } from "../../runtime/trace/span.ts";
import { fitted } from "./editor/layout.ts";
import type { StatusLine } from "./status.ts";

const LONGEST_REMARK = 2000;

/** However little room the outcome leaves it. */
const SHORTEST_CALL = 24;

export class LiveView {
  #spent = new Spending();
  #calls = 0;
  #milliseconds = 0;

  constructor(readonly status: StatusLine) {}

  readonly watch = (event: RunEvent): void => {
    const { status } = this;
    const { type, task, detail } = event;
    if (type === "TextStreamed") return void status.replies.set(task, (status.replies.get(task) ?? "") + detail);
    // Any other event of a task means that its reply is over.
    status.replies.delete(task);
    if (type === "ModelReplied" && event.toolCalls && detail.trim()) {
      const { width, paint } = status.output;
      status.writeLine(paint("dim", wrapProse(printable(shorten(detail.trim(), LONGEST_REMARK)), width - 1)));
    } else if (type === "ToolStarted") status.calls.set(task, callOf(event));
    else if (type === "ToolSettled") {
      status.calls.delete(task);
      status.writeLine(this.#toolLine(event));
    } else if (type === "TokensUsed") {
      this.#calls++;
      this.#spent.addCall(event);
    } else if (type === "RunEnded" && event.parent === undefined) this.#milliseconds += event.milliseconds!;
  };

  #toolLine(event: RunEvent): string {
    const { width, paint } = this.status.output;
    const { decision, error, milliseconds } = event;
    const hasRun = milliseconds !== undefined;
    const outcome = hasRun
      ? `${decision}, ${error === undefined ? "" : "failed after "}${showMilliseconds(milliseconds)}`
      : decision!;
    const call = fitted(callOf(event), Math.max(SHORTEST_CALL, width - displayWidth(outcome) - 5));
    const [mark, colour] = error === undefined ? ["✓", "green"] as const : ["✗", "red"] as const;
    const line = `${paint(colour, mark)} ${call}  ${paint(error === undefined ? "dim" : colour, outcome)}`;
    // A denial is explained by the warning or the result that follows it.
    return decision === "invalid" ? `${line}\n${paint("dim", fitted(`  ${error}`, width - 1))}` : line;
  }

  /** Says what has been spent since the last time. It is called after the result has been shown. */
  readonly conclude = (): void => {
    const [{ status }, spent, calls, milliseconds] = [this, this.#spent, this.#calls, this.#milliseconds];
    [this.#spent, this.#calls, this.#milliseconds] = [new Spending(), 0, 0];
    status.replies.clear();
    status.calls.clear();
    if (calls === 0) return;
    const cost = spent.cost === undefined ? [] : [showCost(spent)];
    // A run that is parked has not ended, and so has no duration.
    const time = milliseconds > 0 ? [showMilliseconds(milliseconds)] : [];
    const figures = [counted(calls, "model call"), counted(spent.tokens, "token"), ...cost, ...time];
    status.writeLine(status.output.paint("dim", figures.join(", ")));
  };
}

function callOf({ agent, detail, arguments: json = "" }: RunEvent): string {
  return `${agent ? `${agent.name}: ` : ""}${detail}(${writtenArguments(json)})`;
}
