/** What `symbi init` writes. */

export const FILES: Readonly<Record<string, string>> = {
  "symbiont.toml": `# A key in the environment or in .env is enough to choose a provider:
# OPENAI_API_KEY, OPENROUTER_API_KEY or ANTHROPIC_API_KEY. For a local server:
# [provider]
# base_url = "http://localhost:11434/v1"
# model = "llama3.2"

[limits]
tokens = 1000000 # for one input, with all the calls that it makes

[network]
allow = [] # the hosts that http.get and http.post may reach
`,

  "policies/main.cedar":
    `// Tool calls and messages are denied unless a rule here permits them, and a forbid beats any permit.
// The operator, who types at the prompt, is named "<prompt>". After a denial, :why explains it.
// "symbi check ." checks these rules against the project, and "symbi policy matrix" shows who may call what.

@id("today")
permit (principal, action == Action::"tool_call::today", resource)
when { ["<prompt>", "Assistant"].contains(principal.name) };

// A rule can read a call's arguments, what the run has taken in, and how often it has called a tool:
// forbid (principal, action == Action::"tool_call::today", resource)
// when { context.args.part == "time" && (context.seen.contains("untrusted") || context.calls.today > 5) }
// unless { context.has_human_approval };

// To let the operator message the agents that spawn_agent makes:
// permit (principal == Agent::"<prompt>", action == Action::"message", resource);
`,

  "tools/today.clad.toml": `[tool]
name = "today"
version = "1.0.0"
description = "Gives today's date, or the time, in UTC"
timeout_seconds = 5

[args.part]
position = 1
type = "enum"
allowed = ["date", "time"]
default = "date"
description = "What to give"

[command]
template = "date -u {_part_flags}"

[command.mappings.part]
date = "+%Y-%m-%d"
time = "+%H:%M"

[output]
format = "text"
`,

  "agents/assistant.symbi": `agent Assistant {
  description: "Answers questions, with a tool for the date"
}

// This needs no model.
behavior Today {
  steps {
    return trim(today().raw_output)
  }
}

behavior Answer {
  input { question: string }
  steps {
    let run = reason("Answer briefly. Use the tools where they help.", question)
    assert(run.termination_reason == "Completed", run.termination_reason)
    return run.response
  }
}
`,

  "tests/assistant.symbi": `# Run these with: symbi test
# A mock replaces only what a tool or the model does. Policy still decides.

test "the assistant looks up the date" {
  mock_tool("today", "2030-05-06")
  mock_llm({tool_call: "today"}, "It is 6 May.")
  assert_eq(run_as(Assistant, Today), "2030-05-06")
  assert_eq(run_as(Assistant, Answer, "What day is it?"), "It is 6 May.")
}

agent Stranger {}

test "no other agent may use the tool" {
  mock_tool("today", "2030-05-06")
  assert_fails(() => run_as(Stranger, Today), "Policy violation")
}
`,
};

export const NEXT_STEPS = `
Run symbi test. Then start symbi here, and try:
  :load agents/assistant.symbi
  :agent start Assistant
  :agent execute Assistant Today`;
