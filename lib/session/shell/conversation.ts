/** What a session remembers of its talk with the orchestrator and with its agents. */

import { Failure } from "../../base/diagnostic.ts";
import { cite, printable } from "../../base/text.ts";
import { Boundary } from "../../bridge/boundary.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { writeAtomically } from "../../bridge/writing.ts";
import type { AgentHandle } from "../../eval/values.ts";
import { entryAt, onFile } from "../../project/reading.ts";

export type Wanted = "agent" | "behavior" | "policy" | "tool";

export class Conversation {
  /** What the shell takes a line for. Absent outside the shell. */
  mode?: "talk" | "code";
  /** The orchestrator's, once it has been called. */
  handle?: AgentHandle;
  /** What became of its last proposal, which it hears with the next message. */
  news?: string;
  /** What was asked for, if it answered with a question. */
  wanted?: Wanted;
  #number = 1;
  #exchanges: { readonly said: string; readonly answer: string[] }[] = [];

  get thread(): string {
    return `conversation ${this.#number}`;
  }

  begin(said: string): void {
    this.#exchanges.push({ said, answer: [] });
  }

  addToAnswer(text: string): void {
    this.#exchanges.at(-1)?.answer.push(text);
  }

  restart(): void {
    this.#number++;
    [this.#exchanges, this.news, this.wanted] = [[], undefined, undefined];
  }

  /** As Markdown, in which an answer is fenced so that it stays text. Gives how many exchanges that is. */
  exportTo(bridge: Bridge, file: string): number {
    if (this.#exchanges.length === 0) throw new Failure("command", "Nothing has been said yet");
    const path = new Boundary(bridge.project).admit(file, "write");
    if (entryAt(path)) throw new Failure("file", `Cannot write ${cite(file)}: it exists`, "Choose another name");
    const parts = this.#exchanges.map(({ said, answer }) =>
      `${said.replace(/^/gm, "> ")}\n\n${fenced(answer.join("\n\n"))}\n`
    );
    onFile("write", file, () => writeAtomically(path, printable(bridge.mask(parts.join("\n")))));
    return parts.length;
  }
}

function fenced(text: string): string {
  const longest = text.matchAll(/`+/g).reduce((most, [run]) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

function newConversation(): Conversation {
  return new Conversation();
}

export function conversationOf(bridge: Bridge): Conversation {
  return bridge.kept(newConversation);
}
