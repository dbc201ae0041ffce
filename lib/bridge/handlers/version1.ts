/**
 * Recordings of format version 1. They name a strand where later ones have a task path and a number, and they do not
 * say how much work came between two lines, or where an input stood when it was stopped.
 */

import { jsonOrText } from "../../eval/json_read.ts";
import { toStored } from "../../eval/plain.ts";
import type { Cancellation } from "../../eval/tasks/cancellation.ts";
import { withoutBlanks } from "../tools/omitted.ts";
import type { Legacy, Line } from "./recording.ts";
import { inputOf, isBackground, strandOf } from "./strands.ts";

/** Without a count, a line comes when no task is ready, or else after this much work, as behind an endless loop. */
const WORK_PER_LINE = 500;

/** Every other step gave other tasks a turn. */
const AT_ONCE: ReadonlySet<unknown> = new Set(["clock", "random", "id", "agent", "journal", "snapshot", "provider"]);

type Row = Record<string, unknown>;

export class Version1 implements Legacy {
  readonly #cancelled = new Set<unknown>();
  readonly #stops = new Map<number, Cancellation>();
  readonly #aliases = new Map<string, string>();
  readonly #sent = new Map<string, number>();
  #input = 0;
  #work = 0;

  /** Gives the lines of today's format that a row comes to. They have yet to be checked. */
  upgrade({ strand: task, ...row }: Row): Row[] {
    const arrival = () => ({ work: this.#work += WORK_PER_LINE, busy: true });
    if ("command" in row) return [{ ...row, task: String(++this.#input), ...arrival() }];
    if ("output" in row) {
      const output = { output: row.output, task: String(this.#input) };
      if (!row.interrupted && !row.timed_out) return [output];
      const stop: Cancellation = {
        code: row.interrupted ? "cancelled" : "timeout",
        message: String(row.output).replace(/^Error: /, ""),
      };
      this.#stops.set(this.#input, stop);
      return [{ effect: "cancel", task: output.task, value: stop, ...arrival() }, output];
    }
    if (row.effect === "cancel") return this.#cancelled.add(task), [];
    if (row.effect === "host" && typeof row.value === "string") row.value = toStored(jsonOrText(row.value));
    if (row.effect === "tool" && row.request) row.request = withoutBlanks(row.request);
    const hasArrived = "effect" in row && !AT_ONCE.has(row.effect) && !row.unfinished;
    return [{ ...row, task, ...hasArrived && arrival() }];
  }

  /** What a model is told of tools and of its own turns has changed. What the script gave it has not. */
  comparable(effect: string, request: Row): object {
    const { conversation, tools, ...others } = request;
    if (effect !== "model" || !Array.isArray(conversation)) return request;
    const turns = conversation.filter((message) => message?.role === "assistant").length;
    const opening = conversation.slice(0, conversation.findIndex((message) => message?.role === "user") + 1)
      .map((message) =>
        message?.role === "system" ? { ...message, content: undescribed(String(message.content)) } : message
      );
    const offered = Array.isArray(tools) ? tools.map((tool) => [tool?.name, tool?.description]) : [];
    // Old turns were dropped from a long loop.
    return { opening, hasTurns: turns > 0, offered, model: others.model, temperature: others.temperature };
  }

  predates(effect: string): boolean {
    return ["spending", "denials", "escalation"].includes(effect);
  }

  /** A denial now names a forbid's `@id`, and the permit that nearly matched in place of one to copy. */
  asWorded(text: string): string {
    return text.replace(/(?<=no rule permits it)(?:\. To allow it, .*? \};| \(the permit .*? \}\))/g, "")
      .replace(/\\*"[^"]*" at (?=\S+\.cedar)/gi, "");
  }

  stopOf(taskPath: string): Cancellation | undefined {
    return isBackground(taskPath) ? undefined : this.#stops.get(inputOf(taskPath));
  }

  wasCancelled(strand: string): boolean {
    return this.#cancelled.has(strand);
  }

  /** Nothing came in while an input computed, but what stopped it. */
  countsWork(taskPath: string, next: Line | undefined): boolean {
    return isBackground(taskPath) || (next !== undefined && "effect" in next && next.effect === "cancel");
  }

  /** Background runs were counted for each strand, not for each task. */
  strandOf(taskPath: string): string {
    const [, run, sender, rest] = /^((.*)&\d+)(.*)$/.exec(taskPath) ?? [];
    if (!run) return strandOf(taskPath);
    if (!this.#aliases.has(run)) {
      const strand = this.strandOf(sender);
      this.#sent.set(strand, (this.#sent.get(strand) ?? 0) + 1);
      this.#aliases.set(run, `${strand}&${this.#sent.get(strand)}`);
    }
    return this.#aliases.get(run) + strandOf(rest);
  }
}

/** The schema for `returns`, which ends the system prompt, did not have the comments on a type. */
function undescribed(system: string): string {
  const descriptions = /,?"description":"(?:[^"\\]|\\.)*"/g;
  return system.replace(/(?<=meets this schema: ).*$/, (schema) => schema.replace(descriptions, ""));
}
