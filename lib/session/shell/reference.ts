/** What the orchestrator is told of the three kinds of file. No model has seen this language, so it goes by examples. */

import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { BUILTINS, PAGES } from "../../catalog/catalog.ts";
import type { Entry } from "../../catalog/entry.ts";
import type { Config } from "../../project/config.ts";
import { TOUR } from "../commands/help.ts";

/** Together they are a sound project, which a test checks. */
export const EXAMPLES: Readonly<Record<"source" | "tool" | "policy", string>> = {
  source: `struct Verdict { urgent: boolean, why: string }

# Says whether a log is urgent, and looks up the host that it names.
agent triager(path: string, most_lines: integer = 200) {
  description: "Sorts logs"
  capabilities = ["data_read"]
  policy logs_only { deny: read(p) if !starts_with(p, "logs/") }
  with timeout = 60s, budget_tokens = 20000 {
    let text = join(split(read_file(path), "\\n")[:most_lines], "\\n")
    let run = reason({system: "You sort logs.", prompt: text, tools: ["find_host"], returns: Verdict})
    assert(run.termination_reason == "Completed", run.termination_reason)
    return run.value
  }
}

behavior Summarise {
  input { text: string }
  steps { return llm_call(text, {system: "Sum this up in one line."}) }
}`,
  tool: `[tool]
name = "find_host"
version = "1.0.0"
description = "Gives the addresses of a host"
timeout_seconds = 10
read_only = true

[args.name]
position = 1
type = "string"
required = true
description = "The host's name"

[command]
template = "getent hosts {name}"

[output]
format = "text"`,
  policy: `@id("triager-finds-hosts")
permit (principal == Agent::"triager", action == Action::"tool_call::find_host", resource)
when { context.args.name like "*.example.com" };

@id("operator-messages-triager")
permit (principal == Agent::"<prompt>", action == Action::"message", resource == Agent::"triager");`,
};

export function referenceFor({ agentFolder, toolFolder, policyFolder }: Config): string {
  const builtins = PAGES.map(({ topic, entries }) =>
    `${topic}: ${entries.map(({ signature }) => signature.split("(")[0]).join(" ")}`
  );
  return `# Agents and behaviors: ${agentFolder}/NAME.symbi

${EXAMPLES.source}

A body is really executed, so it may call only builtins, declared functions, tools and agents. A file holds only \
declarations, and a top-level let may call nothing. The capabilities are data_read and data_write for files, and \
network for http.get and http.post. Models, tools and messages need none. A policy block only narrows, and one with an \
allow denies all that no allow names. Its rules name read, write, network, execute, model, message, secret or a tool. \
The attributes of with are timeout, budget_tokens, budget_usd, sandbox = "tier1" and memory = "ephemeral". An agent \
without a body answers through the model, with its description as the system prompt.

${TOUR.map(([, code]) => code).join("\n")}

These are all the builtins, by topic:
${builtins.join("\n")}

# Tools: ${toolFolder}/NAME.clad.toml

${EXAMPLES.tool}

No shell reads the template: it has no pipes, and each {argument} stays one word. Instead of [command], a tool may have \
[http] with method, url, headers and body_template. The types are string, text, integer, number, boolean, enum (with \
allowed), path, url, port, ip_address and cidr. An argument may have default, min, max and pattern. Under [tool], \
human_approval = true has a person asked for each call.

# Cedar policies: ${policyFolder}/NAME.cedar

${EXAMPLES.policy}

Every tool call and message is denied unless a rule permits it, and a forbid beats any permit. The user is \
Agent::"<prompt>". Action::"http" (context.host, context.method), Action::"write" (context.path) and Action::"secret" \
(context.name) need no permit, and can be forbidden. A condition can also read context.has_human_approval, \
context.calls.TOOL and context.seen.contains("untrusted").`;
}

export function lookUp(subject: string): string {
  const entries = [BUILTINS.get(subject)?.entry ?? [], PAGES.find(({ topic }) => topic === subject)?.entries ?? []];
  const explain = ({ signature, doc, example: [input, shows] }: Entry) =>
    `${signature}\n${doc}\n${input} gives ${shows}`;
  return entries.flat().map(explain).join("\n\n") ||
    `There is no builtin or topic ${cite(subject)}. ${suggest(subject, BUILTINS.keys()) ?? ""}`.trimEnd();
}
