/** `symbi shell`: a session whose lines are talk for the orchestrator, and whose commands begin with a slash. */

import { join } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { wrapAfter } from "../../base/prose.ts";
import { counted } from "../../base/text.ts";
import { filesIn } from "../../project/reading.ts";
import type { RunOptions } from "../../runtime/spec.ts";
import { usageOf } from "../commands/command.ts";
import { COMMANDS } from "../commands/table.ts";
import { complete, type Completions } from "../complete.ts";
import { type Job, type Presenter, startJob } from "../jobs.ts";
import { NOTHING, report } from "../result.ts";
import type { Workspace } from "../workspace.ts";
import { loadAgents } from "./agent_loading.ts";
import { type Conversation, conversationOf } from "./conversation.ts";

type Evaluate = <T>(input: string, present: Presenter<T>, options?: RunOptions) => Promise<T>;

/** Not a path, a comment or a smile. */
const COMMAND = /^\s*(?:\/[a-z][\w-]*(?!\S)|:[a-z])/i;

const FIRST_WORDS = new Set(COMMANDS.flatMap(({ name, aliases = [] }) => [name, ...aliases]).map(firstWord));

const OVERVIEW: Readonly<Record<string, readonly string[]>> = {
  "Build (you see each change first, and only your yes writes it)": ["spawn", "behavior", "tool", "policy"],
  "Run": ["run", "ask", "send", "chain", "parallel", "race", "debate"],
  "Look": ["agents", "tools", "runs", "approvals", "monitor stats", "audit", "memory inspect", "model", "cost"],
  "Session": ["new", "export", "snapshot", "attach", "dsl", "help", "quit"],
};

export class Shell {
  readonly #workspace: Workspace;
  readonly #evaluate: Evaluate;
  readonly #conversation: Conversation;

  constructor(workspace: Workspace, evaluate: Evaluate) {
    [this.#workspace, this.#evaluate, this.#conversation] = [workspace, evaluate, conversationOf(workspace.bridge)];
    this.#conversation.mode = "talk";
    const { root, config: { policyFolder } } = workspace.bridge.project;
    // Symbiont's are for its own orchestrator, and their permits would here reach every agent.
    for (const file of filesIn(root, join(policyFolder, "shell"), /\.cedar$/i)) {
      workspace.runtime.print(`Warning: ${file} is not read. A rule for the shell goes in ${policyFolder}/ itself`);
    }
  }

  get ended(): boolean {
    return this.#workspace.ended;
  }

  get takesCode(): boolean {
    return this.#conversation.mode === "code";
  }

  get prompt(): string {
    return this.takesCode ? "dsl> " : "shell> ";
  }

  /** As the REPL would be given it. Only code stays as it is, and so does what this has given. */
  inputFor(text: string): string {
    if (!COMMAND.test(text)) return this.#conversation.mode === "code" || text.trim() === "" ? text : `:say ${text}`;
    const input = `:${text.trim().slice(1)}`;
    const [, name, asksForHelp] = /^:(\S+)(\s+(?:--help|-h|help)$)?/.exec(input)!;
    if (asksForHelp && name !== "say") return `:help ${name}`;
    // As in Symbiont, an agent's name is enough.
    return /^:memory\s+\S+$/.test(input) && !COMMANDS.some((each) => `:${each.name}` === input)
      ? input.replace(":memory", ":memory inspect")
      : input;
  }

  /** Loads the project's agents, and says how many there are. Each input does so again, if a file has changed. */
  async load(options: RunOptions = {}): Promise<string> {
    const workspace = this.#workspace;
    const job: Job = function* (cx) {
      yield* loadAgents(workspace, cx);
      return NOTHING;
    };
    await startJob(workspace, job, () => {}, options).result;
    return counted(workspace.definitions.agents.names().length, "agent");
  }

  async evaluate<T>(text: string, present: Presenter<T>, options: RunOptions = {}): Promise<T> {
    const input = this.inputFor(text);
    const [, asksForHelp, topic] = /^(:h(?:elp)?)(?:\s+\/?(.*))?$/.exec(input) ?? [];
    try {
      if (!/^:(?:q|quit|exit)$/.test(input)) await this.load(options);
      if (!asksForHelp) return await this.#evaluate(input, present, options);
      const respelt: Presenter<T> = ({ value }, meter) =>
        present(report(topic ? withSlashes(value as string) : overview()), meter);
      return await this.#evaluate(`:help ${topic ?? ""}`, respelt, options);
    } catch (thrown) {
      if (thrown instanceof Failure) {
        if (thrown.code === "command") {
          thrown.message = withSlashes(thrown.message).replace(/^(Unknown command "):/, "$1/");
        }
        if (thrown.message.includes("the operator may not message")) {
          thrown.hint ??= "/policy drafts a rule from your words, and /run calls an agent without one";
        }
        thrown.hint &&= withSlashes(thrown.hint);
      }
      throw thrown;
    }
  }

  complete(text: string): Completions {
    if (!/^\s*[/:](?:[a-z]|$)/.test(text)) {
      return this.#conversation.mode === "code"
        ? complete(this.#workspace, text)
        : { start: text.length, candidates: [] };
    }
    const sign = text.trimStart()[0];
    const completions = complete(this.#workspace, text.replace(sign, ":"));
    return { ...completions, candidates: completions.candidates.map((each) => each.replace(/^:/, sign)) };
  }
}

function firstWord(name: string): string {
  return name.split(" ")[0];
}

function withSlashes(text: string): string {
  return text.replace(/(?<![^\s"(]):([a-z]+)/g, (written, word) => FIRST_WORDS.has(word) ? `/${word}` : written);
}

function overview(): string {
  const [width, indent] = [80, " ".repeat(28)];
  const row = (name: string) => {
    const command = COMMANDS.find((each) => each.name === name)!;
    const usage = `  /${usageOf(command).slice(1)}  `;
    const isLong = usage.length > indent.length;
    const line = wrapAfter(isLong ? indent : usage.padEnd(indent.length), command.summary, width);
    return isLong ? `${usage.trimEnd()}\n${line}` : line;
  };
  const listed = new Set(Object.values(OVERVIEW).flat().map(firstWord));
  const others = new Set(COMMANDS.map(({ name }) => firstWord(name)).filter((name) => !listed.has(name)));
  return [
    "Plain text goes to the orchestrator, which reads the project and proposes files.",
    ...Object.entries(OVERVIEW).map(([title, names]) => [`${title}:`, ...names.map(row)].join("\n")),
    wrapAfter("Also: ", Array.from(others, (name) => `/${name}`).join(" "), width),
  ].join("\n\n");
}
