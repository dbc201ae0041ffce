/** Every command of `symbi`, in the order of its help. Parsing, help and dispatch all read this table. */

import { type Command, command, onStore } from "./command.ts";

/** What every command takes. */
export const COMMON = {
  config: { value: "FILE", help: "Use this instead of symbiont.toml or symbiont.jsonc" },
  help: { short: "h", help: "Show this help" },
  version: { short: "V", help: "Show the version" },
} as const;

const UNENFORCED = { "allow-unenforced": { help: "List the safeguards that cannot be enforced, and go on" } } as const;
const INPUT = { short: "i", value: "INPUT" } as const;
const AS_JSON = { json: { help: "Print JSON" } } as const;
const UNDER = { under: { value: "run|http-input", help: "Add the rules of that folder of policies/" } } as const;
const KEY = { "public-key": { value: "HEX", help: "The key to trust, instead of the project's own" } } as const;

/** To a script that audits, 2 would say that the journals are authentic. */
const AUDITING = { misuse: 1 };

const SERVING = { foreground: false, serving: true };

const SERVE = command({
  operands: "[PATH...]",
  summary: "Serve the agents of these files, or of agents/: their API, webhooks and schedules",
  more: "SIGTERM lets the runs under way finish, and a second signal puts them back in the queue.",
  options: {
    port: { value: "N", help: "Listen here, and not on the port under [http]" },
    watch: { help: "Load the files again when they change" },
    ...UNENFORCED,
  },
  run: async ({ open, operands, options, outputs }) =>
    (await import("./serve.ts")).serve(await open(SERVING), operands, options, outputs),
});

/** A name of two words belongs to a group, whose first word alone means its `list`, if it has one. */
export const COMMANDS: Readonly<Record<string, Command>> = {
  repl: command({
    summary: "Start the REPL, in the terminal or on piped input. This is the default",
    options: { stdio: { help: "Serve JSON-RPC 2.0 on stdin and stdout" }, ...UNENFORCED },
    run: async ({ open, options, outputs }) =>
      (await import("./repl.ts")).repl(await open({ withoutWebhooks: false }), options.stdio === true, outputs),
  }),
  shell: command({
    summary: "Build and run the project's agents by talking to a model",
    more: "Type /help there for its commands. It also reads piped input, but then writes no draft.",
    options: UNENFORCED,
    run: async ({ open, outputs }) => (await import("./shell.ts")).shell(await open(), outputs),
  }),
  run: command({
    operands: "FILE|NAME",
    rest: "ARGS",
    summary: "Run a script or an agent, and print the result as JSON",
    more: "NAME is that of a file in agents/. A script finds ARGS in `args`. Exits 3 if the run waits for a person.",
    options: {
      agent: { value: "NAME", help: "The agent to call, if the file has several" },
      input: {
        ...INPUT,
        help:
          "The agent's input: its arguments as a JSON object, any other JSON, or text. @FILE reads a file, and - stdin",
      },
      "as-prompt": {
        help: "Execute no body: give the agent's source to the model, as Symbiont does, and print its reply",
      },
      ...UNENFORCED,
    },
    run: async ({ open, operands, options, rest, outputs }) =>
      (await import("./run.ts")).run(await open({ running: true }), operands[0], { ...options, rest }, outputs),
  }),
  serve: SERVE,
  up: { ...SERVE, summary: "The same as serve, under Symbiont's name" },
  ui: command({
    operands: "[PATH...]",
    summary: "Show this project's runs, approvals and agents in a browser",
    more: "It listens on loopback, prints a link that works once, and starts no webhook or schedule.",
    options: { port: { value: "N", help: "Listen here, and not on any free port" }, ...UNENFORCED },
    run: async ({ open, operands, options, outputs }) =>
      (await import("./ui.ts")).ui(await open(SERVING), operands, options, outputs),
  }),
  worker: command({
    summary: "Execute stored runs as they fall due, and serve nothing",
    run: async ({ open, outputs }) => (await import("./serve.ts")).work(await open(SERVING), outputs),
  }),
  schedules: command({
    operands: "[PATH...]",
    summary: "Show the schedules of these files, or of agents/, with their next times",
    options: AS_JSON,
    run: onStore(async ({ project, store, operands, options, outputs }) =>
      (await import("./schedules.ts")).list(project, store.schedules, operands, options.json, outputs.stdout)
    ),
  }),
  "token add": command({
    operands: "NAME",
    summary: "Make a token for the API, and print it once",
    options: {
      scope: { value: "run,read,approve", multiple: true, help: "What it may do" },
      agent: { value: "NAME", multiple: true, help: "An agent that it is for. By default it is for all" },
    },
    run: async ({ open, operands, options, outputs }) =>
      (await import("./tokens.ts")).add(await open(), operands[0], options, outputs),
  }),
  "token list": command({
    summary: "List the tokens",
    options: AS_JSON,
    run: onStore(async ({ store, options, outputs }) =>
      (await import("./tokens.ts")).list(store.tokens, options.json, outputs.stdout)
    ),
  }),
  "token revoke": command({
    operands: "NAME",
    summary: "End a token, at once",
    run: onStore(async ({ store, operands, outputs }) =>
      (await import("./tokens.ts")).revoke(store.tokens, operands[0], outputs.stdout)
    ),
  }),
  "runs list": command({
    summary: "List the stored runs, newest first",
    options: {
      status: { value: "NAME", help: "Only those with this status" },
      limit: { value: "N", help: "Only so many" },
      ...AS_JSON,
    },
    run: onStore(async ({ store, options, outputs }) =>
      (await import("./runs.ts")).list(store.runs, options, outputs.stdout)
    ),
  }),
  "runs show": command({
    operands: "[ID]",
    summary: "Show a run, or the latest, and what it did as a tree. The start of its id is enough",
    options: { full: { help: "Add prompts, replies, results and rules" }, ...AS_JSON },
    run: onStore(async ({ store, operands, options, outputs }) =>
      (await import("./runs.ts")).show(store, operands[0], options, outputs.stdout)
    ),
  }),
  "runs resume": command({
    operands: "ID",
    summary: "Go on with a run, and print its result",
    options: {
      retry: { help: "Repeat the call that is in doubt" },
      fail: { help: "Have the call that is in doubt fail" },
    },
    run: async ({ open, operands, options, outputs }) =>
      (await import("./runs.ts")).resume(await open(), operands[0], options, outputs),
  }),
  "runs cancel": command({
    operands: "ID",
    summary: "Cancel a run",
    run: onStore(async ({ store, operands, outputs }) =>
      (await import("./runs.ts")).cancel(store.runs, operands[0], outputs.stdout)
    ),
  }),
  "runs export": command({
    operands: "ID FILE",
    summary: "Write a run as a recording, for symbi replay",
    run: onStore(async ({ project, store, operands, outputs }) =>
      (await import("./export.ts")).exportRun(project, store.runs, operands, outputs.stdout)
    ),
  }),
  "runs prune": command({
    summary: "Forget the runs that ended longer ago than [runs] keep",
    run: onStore(async ({ project, store, outputs }) =>
      (await import("./runs.ts")).prune(store, project, outputs.stdout)
    ),
  }),
  "approvals list": command({
    summary: "List the calls that wait for a person",
    options: AS_JSON,
    run: onStore(async ({ store, options, outputs }) =>
      (await import("./approvals.ts")).list(store.approvals, options, outputs.stdout)
    ),
  }),
  "approvals approve": command({
    operands: "ID",
    summary: "Allow a call that waits",
    run: onStore(async ({ project, store, operands, outputs }) =>
      (await import("./approvals.ts")).decide(store.approvals, project, operands[0], { approved: true }, outputs.stdout)
    ),
  }),
  "approvals deny": command({
    operands: "ID",
    summary: "Refuse a call that waits",
    options: { reason: { value: "TEXT", help: "Why, for the agent and the journal" } },
    run: onStore(async ({ project, store, operands, options, outputs }) =>
      (await import("./approvals.ts")).decide(store.approvals, project, operands[0], {
        approved: false,
        reason: options.reason,
      }, outputs.stdout)
    ),
  }),
  "state list": command({
    operands: "[AGENT]",
    summary: "Show what agents keep with state.set and once",
    options: AS_JSON,
    run: onStore(async ({ store, operands, options, outputs }) =>
      (await import("./state.ts")).list(store, operands[0], options, outputs.stdout)
    ),
  }),
  "state clear": command({
    operands: "AGENT [KEY]",
    summary: "Forget one key of an agent's, or all",
    run: onStore(async ({ store, operands, outputs }) =>
      (await import("./state.ts")).clear(store, operands[0], operands[1], outputs.stdout)
    ),
  }),
  test: command({
    operands: "[PATH...]",
    summary: "Run the test blocks of these files and folders, or of the project",
    options: {
      filter: { value: "TEXT", help: "Run only the tests whose names have this text" },
      junit: { value: "FILE", help: "Also write the results as JUnit XML" },
      ...UNENFORCED,
    },
    run: async ({ open, operands, options, outputs }) =>
      (await import("./test.ts")).test(await open(), operands, options, outputs),
  }),
  eval: command({
    operands: "AGENT CASES",
    summary: "Run an agent on the cases of a CSV or JSONL file, and show how many pass",
    more: "A case has the agent's parameters and `expected`. What is not read-only must be mocked or allowed.",
    options: {
      score: { value: "FUNCTION", help: "Judge with FUNCTION(actual, expected), and not by equality" },
      repeat: { value: "N", help: "Run each case so many times" },
      model: { value: "NAME", multiple: true, help: "A model to try, by its name under [models] or at the provider" },
      min: { value: "RATE", help: "Exit 1 if a model's pass rate is under this, such as 0.9" },
      setup: { value: "FILE", help: "Run this before each case. It may call mock_tool" },
      allow: { value: "NAME", multiple: true, help: "Have this tool, http.post or write_file done for real" },
      jobs: { value: "N", help: "Run so many cases at once. By default 4, or 1 with --allow" },
      agent: { value: "NAME", help: "The agent, if AGENT is a file that has several" },
      ...AS_JSON,
      ...UNENFORCED,
    },
    run: async ({ open, operands, options, outputs }) =>
      (await import("./eval.ts")).evaluate(await open({ running: true }), operands, options, outputs),
  }),
  replay: command({
    operands: "FILE",
    summary: "Run a recording again, offline, and show the first input that differs",
    options: UNENFORCED,
    run: async ({ open, operands, outputs }) =>
      (await import("./replay.ts")).replayFile(await open(), operands[0], outputs),
  }),
  check: command({
    operands: "PATH...",
    summary: "Check files, and the .symbi and .dsl files in folders",
    more: "Given the project's root, it also checks the manifests and the Cedar rules.",
    options: {
      portability: { help: "Also point out what Symbiont's own parsers would reject" },
      ...AS_JSON,
      ...UNENFORCED,
    },
    run: async ({ open, operands, options, outputs }) =>
      (await import("./check.ts")).checkPaths(await open(), operands, options, outputs),
  }),
  fmt: command({
    operands: "[PATH...]",
    summary: "Format files and folders in place, or stdin to stdout",
    options: { check: { help: "Change nothing, and exit 1 if something would change" } },
    run: async ({ operands, options, outputs }) =>
      (await import("./fmt.ts")).fmt(operands, options.check === true, outputs),
  }),
  init: command({
    summary: "Write a starter project here, and overwrite nothing",
    options: { demo: { help: "Write a five-minute demo instead, which needs no key and no network" } },
    async run({ open, options, outputs }) {
      const { init, initDemo } = await import("./init.ts");
      (options.demo ? initDemo : init)(await open(), outputs.stdout);
    },
  }),
  doctor: command({
    summary: "Check the project's set-up, and give the fix for each fault. Exits 1 if there is one",
    more: "It looks at the configuration, providers, agents, policy, tools, sandbox and keys, and sends nothing.",
    options: { ping: { help: "Also send each model one short request" }, ...UNENFORCED },
    run: async ({ open, options, outputs }) =>
      (await import("./doctor.ts")).doctor(() => open({}, "quietly"), options.ping === true, outputs.stdout),
  }),
  "policy explain": command({
    summary: "Say whether --agent may call --tool, and why. Exits 1 if not",
    options: {
      agent: { value: "NAME", help: "The caller. Without it, the operator" },
      tool: { value: "NAME", help: "The tool that is called" },
      args: { value: "JSON", help: "The arguments of the call" },
      input: { ...INPUT, value: "JSON", help: "The agent's own arguments, as an object" },
      seen: { value: "LABEL", multiple: true, help: "A label that the run has seen" },
      caller: { value: "NAME", help: "What context.caller is, such as the name of a token" },
      ...UNDER,
      ...UNENFORCED,
    },
    run: async ({ open, options, outputs }) =>
      (await import("./explain.ts")).explain(await open({ running: options.under === "run" }), options, outputs),
  }),
  "policy matrix": command({
    summary: "Show which agent may call which tool, and on what condition",
    options: UNDER,
    run: async ({ open, options, outputs }) =>
      (await import("./policy.ts")).matrix(await open({ running: options.under === "run" }), options, outputs),
  }),
  "policy diff": command({
    summary: "List the decisions of stored runs that today's policy would change. Exits 1 if there is one",
    more: "It runs no agent. If it finds no change, but there is no run or some could not be judged, it exits 3.",
    options: AS_JSON,
    run: onStore(async ({ project, store, options, outputs }) =>
      (await import("./policy_diff.ts")).policyDiff(project, store.runs, options, outputs)
    ),
  }),
  "policy schema": command({
    summary: "Print the Cedar schema that rules are checked against",
    run: async ({ open, outputs }) => (await import("./policy.ts")).schema(await open(), outputs.stdout),
  }),
  "mcp add": command({
    operands: "NAME [COMMAND...]",
    summary: "Add an MCP server, and write a manifest for each of its tools",
    more: "Put -- before the server's command, so that its options are its own.",
    strayOption: "Put -- before the server's command, so that its options are its own",
    options: {
      url: { value: "URL", help: "The server's address, instead of a command" },
      env: { value: "NAME=VALUE", multiple: true, help: "A variable for the command" },
      read: { value: "PATH", multiple: true, help: "A further path that the command reads" },
      write: { value: "PATH", multiple: true, help: "A further path that the command writes" },
      header: { value: '"NAME: VALUE"', multiple: true, help: "A header for the address" },
    },
    run: async ({ open, operands, options, outputs }) =>
      (await import("./mcp.ts")).mcpAdd(await open(), operands, options, outputs),
  }),
  "mcp sync": command({
    operands: "[NAME...]",
    summary: "Show how servers' tools have changed, and update their manifests",
    run: async ({ open, operands, outputs }) => (await import("./mcp.ts")).mcpSync(await open(), operands, outputs),
  }),
  "mcp serve": command({
    operands: "[PATH...]",
    summary: "Offer the agents of these files, or of agents/, as MCP tools on stdin and stdout",
    options: UNENFORCED,
    run: async ({ open, operands, outputs }) =>
      (await import("./mcp_serve.ts")).serveMcp(await open(SERVING), operands, outputs.stderr),
  }),
  dap: command({
    summary: "Debug a script, an agent or a recording: speak the Debug Adapter Protocol on stdin and stdout",
    more: "An editor starts it, in the project's root.",
    options: UNENFORCED,
    run: async ({ open }) => (await import("./dap.ts")).dap(open),
  }),
  trust: command({
    operands: "[PATH...]",
    summary: "Let symbi load files that appeared while a tool ran, or list them",
    // The project is not opened, since its configuration may be what is held.
    async run({ operands, outputs }) {
      const { describeHeld, trust } = await import("../../bridge/confinement/watch.ts");
      outputs.stdout.writeLine(describeHeld(trust(Deno.realPathSync("."), operands)));
    },
  }),
  "audit list": command({
    ...AUDITING,
    summary: "List the project's journals",
    options: KEY,
    run: async ({ open, options, outputs }) =>
      (await import("./audit.ts")).auditList(await open(), options, outputs.stdout),
  }),
  "audit verify": command({
    ...AUDITING,
    summary: "Verify the journals. Exits 1 if any is invalid, 2 if any is incomplete",
    options: { ...KEY, head: { value: "HEX", help: "A head of the chain of journals that it printed earlier" } },
    run: async ({ open, options, outputs }) =>
      (await import("./audit.ts")).auditVerify(await open(), options, outputs.stdout),
  }),
  "audit inspect": command({
    ...AUDITING,
    operands: "JOURNAL",
    summary: "Verify a journal, and print what it proves as JSON",
    options: { ...KEY, "run-id": { value: "UUID", help: "The run to expect, instead of that in the file's name" } },
    run: async ({ open, operands, options, outputs }) =>
      (await import("./audit.ts")).auditInspect(await open(), operands[0], options, outputs.stdout),
  }),
};
