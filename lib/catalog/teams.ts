import type { Page } from "./entry.ts";

const GUIDE = 'spawn_agent("guide", "Be brief.")';

/** `protocol_label` matters only to Symbiont's checks of protocols. */
const LETTER = {
  agent: ["string", "agent", "map"],
  message: ["string", "map", "list", "number", "boolean"],
  protocol_label: ["string"],
} as const;

export const TEAMS = {
  topic: "teams",
  title: "Teams",
  entries: [
    {
      signature: "spawn_agent(name: string | map, system?: string, tools?: list) -> map",
      doc:
        "Registers a system prompt under a name that messages can go to. Gives `{agent_id, name}`. The map form also takes `response_format`.",
      options: { name: ["string"], system: ["string"], tools: ["list"], response_format: ["string"] },
      gives: { agent_id: "string", name: "string" },
      example: [`${GUIDE}.name`, '"guide"'],
      waits: true,
      acts: true,
    },
    {
      signature: "ask(agent: string | agent | map, message?: any) -> any",
      doc: "Sends a message, which needs a permit, and gives the reply, or the result of a declared agent.",
      options: LETTER,
      example: [`ask(${GUIDE}, "Where to?")`, '"Paris"'],
      effect: "message",
    },
    {
      signature: "delegate(agent: string | agent | map, message?: any) -> any",
      doc: "As `ask`. The map form also takes `timeout`, after which the recipient is stopped and the call fails.",
      options: { ...LETTER, timeout: ["duration", "number"] },
      example: [`delegate({agent: ${GUIDE}, message: "Where to?", timeout: 30s})`, '"Paris"'],
      effect: "message",
    },
    {
      signature: "send_to(agent: string | agent | map, message?: any) -> null",
      doc: "Starts a run that delivers a message, and returns once that is journaled. The reply is discarded.",
      options: LETTER,
      example: [`send_to(${GUIDE}, "We have left")`, "null"],
      effect: "message",
    },
    {
      signature: "parallel(tasks: list) -> list",
      doc:
        "Sends up to 32 messages at once, each `{agent, message}`. Gives the replies in order, with `{error}` for a call that failed.",
      itemOptions: LETTER,
      example: [`parallel([{agent: ${GUIDE}, message: "Where to?"}])`, '["Paris"]'],
      effect: "message",
    },
    {
      signature: "race(tasks: list) -> any",
      doc: "As `parallel`, but gives the first reply and cancels the other calls. Tools that have started may finish.",
      itemOptions: LETTER,
      example: [`race([{agent: ${GUIDE}, message: "Where to?"}])`, '"Paris"'],
      effect: "message",
    },
    {
      signature: "parallel_map(items: list, transform: function, limit?: integer) -> list",
      doc:
        "As `map`, with up to `limit` calls (8) waiting at once. The first failure cancels the rest, but lets tools that have started finish.",
      gives: ["result"],
      example: ['parallel_map(["France"], country => llm_call("Capital of " + country), limit: 4)', '["Paris"]'],
      waits: true,
      acts: true,
    },
  ],
} as const satisfies Page;
