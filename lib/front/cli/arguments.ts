import { parseArgs } from "node:util";
import { Failure } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { cite, listed, withArticle } from "../../base/text.ts";

export const HELP = `symbi: write, try and debug agents in the Symbiont language

Usage:
  symbi [repl]                  Start the REPL, in the terminal or on piped input
  symbi repl --stdio            Serve JSON-RPC 2.0 on stdin and stdout
  symbi run FILE|NAME [-- ARGS] Run a script or an agent, and print the result as JSON
  symbi serve [PATH...]         Serve the webhooks of these files, or of agents/, until SIGTERM
  symbi runs [list]             List the stored runs, newest first
  symbi runs show|cancel ID     Show or cancel one. The start of its id is enough
  symbi runs resume ID          Go on with one, and print its result
  symbi runs prune              Forget those that ended longer ago than [runs] keep
  symbi approvals [list]        List the calls that wait for a person
  symbi approvals approve ID    Allow one, or refuse it with deny ID
  symbi state [list [AGENT]]    Show what agents keep with state.set and once
  symbi state clear AGENT [KEY] Forget one key of an agent's, or all
  symbi test [PATH...]          Run the test blocks of these files and folders, or of the project
  symbi replay FILE             Run a recording again, offline, and show the first input that differs
  symbi check [--json] PATH...  Check files, and the .symbi and .dsl files in folders
  symbi fmt [--check] [PATH...] Format files and folders in place, or stdin to stdout
  symbi init                    Write a starter project here, and overwrite nothing
  symbi policy explain          Say whether --agent may call --tool, and why. Exits 1 if not
  symbi policy matrix           Show which agent may call which tool, and on what condition
  symbi policy schema           Print the Cedar schema that rules are checked against
  symbi mcp add NAME -- CMD...  Add an MCP server, and write a manifest for each of its tools
  symbi mcp sync [NAME...]      Show how servers' tools have changed, and update their manifests
  symbi trust [PATH...]         Let symbi load files that appeared while a tool ran, or list them
  symbi audit list              List the project's journals
  symbi audit verify            Verify them all. Exits 1 if any is invalid, 2 if any is incomplete
  symbi audit inspect JOURNAL   Verify one, and print what it proves as JSON

Options:
  --config FILE                 Use this instead of symbiont.toml or symbiont.jsonc
  --allow-unenforced            List the safeguards that cannot be enforced, and go on
  --agent NAME                  For run: the agent to call, if the file has several. For explain: the caller
  --input JSON                  For run and explain: the agent's arguments, as an object
  --json                        For check, runs, approvals and state: print JSON
  --status NAME, --limit N      For runs list: only those with this status, and so many
  --retry, --fail               For runs resume: repeat the call that is in doubt, or have it fail
  --reason TEXT                 For approvals deny: why, for the agent and the journal
  --tool NAME, --args JSON      For explain: the call
  --seen LABEL                  For explain: a label that the run has seen. It can be repeated
  --under run|http-input        For explain and matrix: add the rules of that folder
  --portability                 For check: also point out what Symbiont's own parsers would reject
  --filter TEXT                 For test: run only the tests whose names have this text
  --junit FILE                  For test: also write the results as JUnit XML
  --url URL                     For mcp add: the server's address, instead of a command
  --env NAME=VALUE              For mcp add: a variable for the command. May be repeated
  --read PATH, --write PATH     For mcp add: a further path that the command needs. May be repeated
  --header "NAME: VALUE"        For mcp add: a header for the address. May be repeated
  --public-key HEX              For audit: the key to trust, instead of the project's own
  --head HEX                    For audit verify: a head of the chain of journals that it printed earlier
  --run-id UUID                 For audit inspect: the run to expect, instead of that in the file's name
  -h, --help                    Show this help
  -V, --version                 Show the version

The working directory is the project root: no script can reach a file outside it.`;

const OPTIONS = {
  config: { type: "string" },
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "V" },
  stdio: { type: "boolean" },
  portability: { type: "boolean" },
  json: { type: "boolean" },
  check: { type: "boolean" },
  "allow-unenforced": { type: "boolean" },
  agent: { type: "string" },
  input: { type: "string" },
  status: { type: "string" },
  limit: { type: "string" },
  retry: { type: "boolean" },
  fail: { type: "boolean" },
  reason: { type: "string" },
  tool: { type: "string" },
  args: { type: "string" },
  seen: { type: "string", multiple: true },
  under: { type: "string" },
  filter: { type: "string" },
  junit: { type: "string" },
  url: { type: "string" },
  env: { type: "string", multiple: true },
  read: { type: "string", multiple: true },
  write: { type: "string", multiple: true },
  header: { type: "string", multiple: true },
  "public-key": { type: "string" },
  head: { type: "string" },
  "run-id": { type: "string" },
} as const;

export type Options = {
  readonly [Name in keyof typeof OPTIONS]?: typeof OPTIONS[Name] extends { multiple: true } ? string[]
    : typeof OPTIONS[Name]["type"] extends "string" ? string
    : boolean;
};

const COMMANDS = {
  repl: { options: ["stdio", "allow-unenforced"], operand: undefined, most: 0 },
  run: { options: ["agent", "input", "allow-unenforced"], operand: "FILE", most: 1 },
  serve: { options: ["allow-unenforced"], operand: undefined, most: Infinity },
  "runs list": { options: ["json", "status", "limit"], operand: undefined, most: 0 },
  "runs show": { options: ["json"], operand: "ID", most: 1 },
  "runs resume": { options: ["retry", "fail"], operand: "ID", most: 1 },
  "runs cancel": { options: [], operand: "ID", most: 1 },
  "runs prune": { options: [], operand: undefined, most: 0 },
  "approvals list": { options: ["json"], operand: undefined, most: 0 },
  "approvals approve": { options: [], operand: "ID", most: 1 },
  "approvals deny": { options: ["reason"], operand: "ID", most: 1 },
  "state list": { options: ["json"], operand: undefined, most: 1 },
  "state clear": { options: [], operand: "AGENT", most: 2 },
  test: { options: ["filter", "junit", "allow-unenforced"], operand: undefined, most: Infinity },
  replay: { options: ["allow-unenforced"], operand: "FILE", most: 1 },
  check: { options: ["json", "portability", "allow-unenforced"], operand: "PATH", most: Infinity },
  fmt: { options: ["check"], operand: undefined, most: Infinity },
  init: { options: [], operand: undefined, most: 0 },
  "policy explain": {
    options: ["agent", "tool", "args", "seen", "input", "under", "allow-unenforced"],
    operand: undefined,
    most: 0,
  },
  "policy matrix": { options: ["under"], operand: undefined, most: 0 },
  "policy schema": { options: [], operand: undefined, most: 0 },
  "mcp add": { options: ["url", "env", "read", "write", "header"], operand: "NAME", most: Infinity },
  "mcp sync": { options: [], operand: undefined, most: Infinity },
  trust: { options: [], operand: undefined, most: Infinity },
  "audit list": { options: ["public-key"], operand: undefined, most: 0 },
  "audit verify": { options: ["public-key", "head"], operand: undefined, most: 0 },
  "audit inspect": { options: ["public-key", "run-id"], operand: "JOURNAL", most: 1 },
} as const;

/** Alone, these mean their `list`. */
const LISTING = ["runs", "approvals", "state"];

export interface Arguments {
  readonly command: keyof typeof COMMANDS;
  readonly operands: readonly string[];
  readonly options: Options;
  /** For `run`: the words after `--`, which are the script's. */
  readonly scriptArgs?: string[];
}

export class UsageError extends Failure {
  constructor(message: string, hint = "symbi --help shows the usage") {
    super("command", message, hint);
  }
}

export function readArguments(args: readonly string[]): Arguments {
  // Not strict, so that mistakes get our messages.
  const { values, positionals, tokens } = parseArgs({ args: [...args], options: OPTIONS, strict: false, tokens: true });
  if (positionals.length === 1 && LISTING.includes(positionals[0])) positionals.push("list");
  const group = Object.keys(COMMANDS).filter((name) => name.startsWith(`${positionals[0]} `));
  const words = group.length > 0 ? 2 : 1;
  const [name, operands] = [positionals.slice(0, words).join(" ") || "repl", positionals.slice(words)];
  const options = values as Options;
  if (options.help || options.version || name === "help") {
    return { command: "repl", operands, options: name === "help" ? { help: true } : options };
  }
  if (!Object.hasOwn(COMMANDS, name)) {
    const hint = /\.(?:symbi|dsl)$/i.test(name)
      ? "Run a file with: symbi run FILE"
      : words === 2
      ? `Use ${listed(group, "or")}`
      : suggest(name, Object.keys(COMMANDS).map((each) => each.split(" ")[0]));
    throw new UsageError(`Unknown command ${cite(name)}`, hint);
  }
  const command = name as Arguments["command"];
  const { options: own, operand, most } = COMMANDS[command];
  for (const [option, value] of Object.entries(values)) checkOption(option, value, command, ["config", ...own]);
  if (operand && operands.length === 0) throw new UsageError(`symbi ${command} needs ${withArticle(operand)}`);
  const end = tokens.find(({ kind }) => kind === "option-terminator")?.index;
  // In `symbi run -- FILE`, the file is the first of them.
  const scriptArgs = command === "run" && end !== undefined
    ? operands.splice(Math.max(1, operands.length - (args.length - end - 1)))
    : undefined;
  if (operands.length > most) {
    const hint = command === "run" ? 'Put the arguments for the script after "--"' : undefined;
    throw new UsageError(`Unexpected argument ${cite(operands[most])}`, hint);
  }
  return { command, operands, options, scriptArgs };
}

function checkOption(option: string, value: unknown, command: string, allowed: readonly string[]): void {
  const written = `${option.length === 1 ? "-" : "--"}${option}`;
  if (!allowed.includes(option)) {
    const hint = command === "mcp add"
      ? "Put -- before the server's command, so that its options are its own"
      : suggest(written, [...allowed, "help", "version"].map((each) => `--${each}`));
    throw new UsageError(`symbi ${command} has no option ${cite(written)}`, hint);
  }
  const { type } = OPTIONS[option as keyof Options];
  if ([value].flat().some((each) => (typeof each === "string") !== (type === "string"))) {
    throw new UsageError(`${written} ${type === "string" ? "needs a" : "takes no"} value`);
  }
}
