import type { Page } from "./entry.ts";
import { AUDIT } from "./tools.ts";

const CONVERSING = {
  model: ["string"],
  temperature: ["number"],
  returns: ["string", "list"],
  thread: ["string"],
  attach: ["list", "string"],
} as const;

const SPENDING = { total_tokens: "integer", cost_usd: "any" } as const;

export const MODELS = {
  topic: "models",
  title: "Models",
  entries: [
    {
      signature: "llm_call(prompt: string | map, options?: map) -> any",
      doc:
        "One call to the model, which gives its reply. Options, or fields of the map: `system`, `model`, `temperature`, `max_tokens`, `returns` (a type that the reply must have), `thread` (a key under which the conversation goes on) and `attach` (paths of images and PDFs).",
      options: { prompt: ["string"], system: ["string"], max_tokens: ["integer"], ...CONVERSING },
      gives: "reply",
      example: ['llm_call("Capital of France?")', '"Paris"'],
      effect: "model",
    },
    {
      signature: "reason(system: string | map, user?: string, max_iterations?: integer | map) -> map",
      doc:
        "Lets the model work with tools, as far as policy allows. Gives `{response, iterations, total_tokens, cost_usd, termination_reason, audit}`, and with `returns` also `value`. A map, first or last, takes the options of `llm_call`, and `tools`: names of manifests, functions and agents.",
      options: {
        system: ["string"],
        user: ["string"],
        max_iterations: ["integer"],
        prompt: ["string"],
        max_tokens: ["integer"],
        tools: ["list"],
        ...CONVERSING,
      },
      gives: {
        response: "string",
        value: "reply",
        partial: "any",
        iterations: "integer",
        ...SPENDING,
        termination_reason: "string",
        denials: [{ tool: "string", arguments: "any", reason: "string" }],
        audit: AUDIT,
      },
      example: ['reason("Be brief.", "Capital of France?").response', '"Paris"'],
      effect: "model",
    },
    {
      signature: "chain(steps: list | map) -> map",
      doc:
        "Calls the model for each step, a prompt or `{system, prompt}`, with the reply before it. Gives `{output, steps, total_tokens, cost_usd}`.",
      options: { steps: ["list"] },
      itemOptions: { prompt: ["string"], system: ["string"] },
      gives: { output: "string", steps: ["string"], ...SPENDING },
      example: ['chain(["Name a country.", "What is its capital?"]).output', '"Paris"'],
      effect: "model",
    },
    {
      signature: "debate(setup: map) -> map",
      doc:
        "A writer drafts and a critic answers. Takes `writer_prompt`, `critic_prompt`, `topic`, and optionally `rounds`, `writer_model`, `critic_model` and `convergence`. Gives `{final_answer, rounds_completed, history, total_tokens, cost_usd}`.",
      options: {
        writer_prompt: ["string"],
        critic_prompt: ["string"],
        topic: ["string"],
        rounds: ["integer"],
        writer_model: ["string"],
        critic_model: ["string"],
        convergence: ["string", "number"],
      },
      gives: {
        final_answer: "string",
        rounds_completed: "integer",
        history: [{ round: "integer", writer: "string", critic: "string" }],
        ...SPENDING,
      },
      example: ['debate({writer_prompt: "Argue.", critic_prompt: "Doubt.", topic: "Best city"}).rounds_completed', "3"],
      effect: "model",
    },
    {
      signature: "map_reduce(setup: map) -> map",
      doc:
        "Gives each of `inputs` to the model under the prompt `mapper`, eight at a time, and all the replies to it under `reducer`. Gives `{result, mapped_results, total_tokens, cost_usd}`.",
      options: { inputs: ["list"], mapper: ["string"], reducer: ["string"] },
      gives: { result: "string", mapped_results: ["string"], ...SPENDING },
      example: [
        'map_reduce({inputs: ["France", "Peru"], mapper: "Its capital?", reducer: "The northmost?"}).result',
        '"Paris"',
      ],
      effect: "model",
    },
    {
      signature: "director(setup: map) -> map",
      doc:
        "Has the model divide `task` among `workers`, each `{name, system}`, and sum up, under `orchestrator_prompt`. Gives `{result, plan, worker_results, total_tokens, cost_usd}`.",
      options: { orchestrator_prompt: ["string"], task: ["string"], workers: ["list"] },
      itemOptions: { name: ["string"], system: ["string"] },
      gives: {
        result: "string",
        plan: "string",
        worker_results: [{ worker: "string", subtask: "string", result: "string" }],
        ...SPENDING,
      },
      example: [
        'director({orchestrator_prompt: "Plan.", task: "Pick a city", workers: [{name: "scout"}]}).result',
        '"Paris"',
      ],
      effect: "model",
    },
  ],
} as const satisfies Page;
