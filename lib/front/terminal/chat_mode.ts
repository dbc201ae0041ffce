/** The prompt of `:chat`. Each message is a `:chat` command of its own, so a recording has the whole conversation. */

import { printable } from "../../base/text.ts";
import type { RunOptions } from "../../runtime/spec.ts";
import { commandNamed } from "../../session/commands/dispatch.ts";
import type { Completions } from "../../session/complete.ts";
import type { Session } from "../../session/session.ts";
import type { Mode } from "./mode.ts";
import type { Output } from "./output.ts";
import { presenterFor } from "./present.ts";
import { wrapProse } from "../../base/prose.ts";

/** A message may well begin with a smiley. */
const COMMAND = /^:[a-z]{2}|^:[qh]$/;

export class ChatMode implements Mode {
  readonly prompt: string;
  isOver = false;

  constructor(readonly session: Session, readonly stdout: Output, readonly agent: string) {
    this.prompt = `${agent}> `;
  }

  complete(before: string): Completions {
    return before.startsWith(":") ? this.session.complete(before) : { start: 0, candidates: [] };
  }

  evaluate(input: string, options: RunOptions): Promise<string> {
    const present = presenterFor(this.stdout);
    this.isOver = commandNamed(input)?.name === "quit";
    if (this.isOver) return Promise.resolve("");
    if (COMMAND.test(input)) return this.session.evaluate(input, present, options);
    return this.session.evaluate(
      `:chat ${this.agent} ${input}`,
      (result, cx) =>
        typeof result.value === "string"
          ? wrapProse(printable(result.value).trim(), this.stdout.width - 1)
          : present(result, cx),
      options,
    );
  }
}
