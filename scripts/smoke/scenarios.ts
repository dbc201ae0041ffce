/** What a smoke test says to symbi, and what must come back. Each scenario has a process and a folder of its own. */

import assert from "node:assert/strict";
import { scratchProject } from "../../tests/support/project.ts";
import { manifest, mockProvider, PERMIT_ALL } from "../../tests/support/provider.ts";
import type { Connect } from "./clients.ts";
import type { Launch } from "./program.ts";

interface Scenario {
  readonly name: string;
  /** The project's files, given the URL of a model provider on loopback. */
  readonly files?: (provider: string) => Record<string, string>;
  readonly steps: readonly (readonly [input: string, reply: RegExp, interrupt?: boolean])[];
}

export const QUICK_START: Scenario = {
  name: "the quick start, errors and cancelling",
  steps: [
    ["agent Greeter {}", /^Agent\(id: [\da-f-]{36}, state: Created\)$/],
    ["function greet(value: string) { return upper(value) }", /^Function\(greet\)$/],
    ["behavior Welcome { steps { let local = args; return greet(local) } }", /^Function\(Welcome\)$/],
    [":agent start Greeter", /^Started agent "Greeter"$/],
    [":agent execute Greeter Welcome hello", /^"HELLO"$/],
    ["local", /^Error: Undefined variable "local"/],
    ['function greet(value) { return "replaced" }; throw "refused"', /^Error: refused/],
    // Only the worker that reads stdin can hear the interruption.
    ['print("started"); while true {}', /Error: Cancelled/, true],
    [":agent execute Greeter Welcome again", /^"AGAIN"$/],
  ],
};

/** The provider's own key is named, so that no real one is sent. */
const KEY = { ".env": "SMOKE_KEY=not-a-real-key" };
const MODEL = { model: "mock", api_key_env: "SMOKE_KEY" };

/** Between them, these two use every package that is loaded on first use. */
const PACKAGES: readonly Scenario[] = [{
  name: "TOML, CSV, Cedar, OpenAI and the other packages",
  files: (provider) => ({
    ...KEY,
    ...PERMIT_ALL,
    ...manifest("absent", '[mcp]\nserver = "mute"\ntool = "any"'),
    "mcp-config.toml": '[servers.mute]\ncommand = "true"',
    "symbiont.toml": Object.entries({ ...MODEL, base_url: `${provider}/v1` })
      .map(([key, value]) => `provider.${key} = "${value}"\n`).join(""),
    "stock.csv": "item,count\npear,4\n",
  }),
  steps: [
    ['read_csv("stock.csv")[0].count + 1', /^5$/m],
    ['contains_pattern("order 66", "[0-9]+")', /^true$/m],
    ['format_time("2030-05-06", "%d %b %Y")', /^"06 May 2030"$/m],
    ['json.validate([1], {type: "array"})', /^true$/m],
    ["assert_eq([1, 2], [1, 3])", /^Error: Assertion failed/m],
    ['memory_write("Ripe pears"); memory_search("pears")', /^\["Ripe pears"\]$/m],
    // Cedar must permit the call, and the MCP client load, before the server can be found mute.
    ['tool_call("absent").result', /The MCP server .*mute.* failed/],
    ['llm_call("Say it")', /"Heard at \/v1\/chat\/completions"/],
    // The orchestrator's source is the one file of symbi's that is no module.
    [":say Hello", /Heard at \/v1\/chat\/completions/],
  ],
}, {
  name: "JSONC and Anthropic",
  files: (provider) => ({
    ...KEY,
    "symbiont.jsonc": JSON.stringify({ provider: { ...MODEL, kind: "anthropic", base_url: `${provider}/v1` } }),
  }),
  steps: [['llm_call("Say it")', /"Heard at \/v1\/messages"/]],
}];

export const SCENARIOS: readonly Scenario[] = [QUICK_START, ...PACKAGES];

export interface Exchange {
  readonly input: string;
  readonly reply: string;
}

/** Throws at the first wrong reply. `transcript` gets what was said until then. */
export async function perform(
  { files, steps }: Scenario,
  connect: Connect,
  launch: Launch,
  transcript: Exchange[] = [],
): Promise<void> {
  await using provider = await mockProvider(({ path }) => `Heard at ${path}`);
  using project = scratchProject(files?.(provider.url));
  await using client = connect(launch, project.root);
  for (const [input, expected, interrupt] of steps) {
    const reply = await client.ask(input, interrupt);
    transcript.push({ input, reply });
    assert(expected.test(reply), `The reply to ${JSON.stringify(input)} is ${JSON.stringify(reply)}, not ${expected}`);
  }
  const status = await client.leave();
  assert(status === 0, `The program ended with "${status}"`);
}
