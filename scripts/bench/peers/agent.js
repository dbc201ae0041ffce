// Runs one agent many times with a framework, and prints its last answer and the milliseconds of all the runs.
// Usage: node agent.js FRAMEWORK SITE RUNS

import process from "node:process";
import { z } from "zod";

const [framework, site, runs] = process.argv.slice(2);

const PROMPT = "Do we have figs?";
const STOCK = { name: "stock", description: "Counts a fruit" };
const ARGUMENTS = z.object({ fruit: z.string() });

const stock = async ({ fruit }) => await (await fetch(`${site}/stock/${fruit}`)).text();

const FRAMEWORKS = {
  async langgraph() {
    const { createReactAgent } = await import("@langchain/langgraph/prebuilt");
    const { SqliteSaver } = await import("@langchain/langgraph-checkpoint-sqlite");
    const { ChatOpenAI } = await import("@langchain/openai");
    const { tool } = await import("@langchain/core/tools");
    const agent = createReactAgent({
      llm: new ChatOpenAI({ model: "mock", apiKey: "none", configuration: { baseURL: `${site}/v1` } }),
      tools: [tool(stock, { ...STOCK, schema: ARGUMENTS })],
      checkpointer: SqliteSaver.fromConnString("checkpoints.db"),
    });
    return async () => {
      const thread = { configurable: { thread_id: crypto.randomUUID() } };
      const { messages } = await agent.invoke({ messages: [{ role: "user", content: PROMPT }] }, thread);
      return messages.at(-1).content;
    };
  },

  async openai() {
    const { Agent, OpenAIProvider, Runner, tool } = await import("@openai/agents");
    const modelProvider = new OpenAIProvider({ apiKey: "none", baseURL: `${site}/v1`, useResponses: false });
    const runner = new Runner({ modelProvider, tracingDisabled: true });
    const tools = [tool({ ...STOCK, parameters: ARGUMENTS, execute: stock })];
    const agent = new Agent({ name: "clerk", model: "mock", tools });
    return async () => (await runner.run(agent, PROMPT)).finalOutput;
  },

  fetch() {
    return async () => {
      const messages = [{ role: "user", content: PROMPT }];
      for (;;) {
        const response = await fetch(`${site}/v1/chat/completions`, {
          method: "POST",
          body: JSON.stringify({ messages }),
        });
        const { choices: [{ message }] } = await response.json();
        if (!message.tool_calls) return message.content;
        const [{ id, function: called }] = message.tool_calls;
        messages.push(message, { role: "tool", tool_call_id: id, content: await stock(JSON.parse(called.arguments)) });
      }
    };
  },
};

const run = await FRAMEWORKS[framework]();
let answer = await run();
const started = performance.now();
for (let i = 0; i < runs; i++) answer = await run();
console.log(answer, performance.now() - started);
