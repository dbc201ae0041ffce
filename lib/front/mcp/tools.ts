/** The tools that a service offers to an assistant: one for each agent, and Symbiont's own. */

import { z } from "zod";
import { check } from "../../analysis/check.ts";
import { Document } from "../../analysis/document.ts";
import { withoutInlineKeys } from "../../analysis/inline_keys.ts";
import { isSourcePath } from "../../analysis/modules.ts";
import { Failure, isError } from "../../base/diagnostic.ts";
import { Source } from "../../base/source.ts";
import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { importableFiles } from "../../bridge/importing.ts";
import type { Scope } from "../../bridge/store/store.ts";
import type { AgentDefinition } from "../../eval/definitions.ts";
import { readFileLabels } from "../../project/policy/labels.ts";
import type { Service } from "../../session/service/service.ts";
import { type Caller, mayReach } from "../../session/service/tokens.ts";
import { callAgent, type Conversation, followRun, type Reply } from "./runs.ts";

/** Nothing else is served while a text is checked. */
const LONGEST_SOURCE = 2 ** 20;

interface Tool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: { type: "object" };
  readonly annotations?: { readOnlyHint: true };
  call(args: Record<string, unknown>, signal: AbortSignal): Reply | Promise<Reply>;
}

/** Those that the caller's scopes allow. An agent that has the name of one of the others is left to `invoke_agent`. */
export function toolsFor(conversation: Conversation): Tool[] {
  const { service, caller } = conversation;
  const agents = service.deployment.agents.filter(({ handle }) => mayReach(caller, handle.name));
  const offers = agents.map((agent) => service.deployment.offerOf(agent));
  const named = (name: string): AgentDefinition => {
    const agent = agents.find(({ handle }) => handle.name === name);
    if (agent) return agent;
    throw new Failure("agent", `There is no agent ${cite(name)}`, suggest(name, offers.map(({ name }) => name)));
  };
  const may = (scope: Scope) => caller.scopes.includes(scope);

  const fixed = [
    reading(tool("list_agents", "List the agents, with the input that each takes", {}, () => asJson(offers))),
    may("run") && tool(
      "invoke_agent",
      "Send a text to an agent, as its first argument, and give its result",
      { agent: z.string(), prompt: z.string() },
      ({ agent, prompt }, signal) => callAgent(conversation, named(agent).handle.name, prompt, "message", signal),
    ),
    may("run") && tool(
      "get_run",
      "Give the result of an agent's run that had not ended when it was called",
      { id: z.string() },
      ({ id }, signal) => followRun(conversation, id, signal),
    ),
    may("read") && reading(tool("get_agent_dsl", "Give the source of an agent", { agent: z.string() }, ({ agent }) => {
      const { source, node } = named(agent);
      return { text: withoutInlineKeys(source.slice(node)) };
    })),
    may("read") && reading(tool(
      "parse_dsl",
      "Check source in the Symbiont language without running it. Give a file of the project, or its content",
      { file: z.string().optional(), content: z.string().max(LONGEST_SOURCE).optional() },
      ({ file, content }) => asJson(checked(sourceIn(service, caller, file, content))),
    )),
  ].filter((each) => each !== false);

  const typed = offers.filter(({ name }) => may("run") && !fixed.some((tool) => tool.name === name))
    .map(({ name, description = `Runs the agent ${name}`, input_schema }): Tool => ({
      name,
      description,
      inputSchema: input_schema as Tool["inputSchema"],
      call: (args, signal) => callAgent(conversation, name, args, "names", signal),
    }));
  return [...typed, ...fixed];
}

function tool<Fields extends z.ZodRawShape>(
  name: string,
  description: string,
  fields: Fields,
  call: (args: z.infer<z.ZodObject<Fields>>, signal: AbortSignal) => Reply | Promise<Reply>,
): Tool {
  const shape = z.strictObject(fields);
  return {
    name,
    description,
    inputSchema: z.toJSONSchema(shape) as Tool["inputSchema"],
    call(args, signal): Reply | Promise<Reply> {
      const { data, error } = shape.safeParse(args);
      if (error) throw new Failure("argument", z.prettifyError(error));
      return call(data as z.infer<z.ZodObject<Fields>>, signal);
    },
  };
}

function reading(tool: Tool): Tool {
  return { ...tool, annotations: { readOnlyHint: true } };
}

function asJson(data: unknown): Reply {
  return { text: JSON.stringify(data) };
}

/** A file must be one that a script could import. */
function sourceIn({ project }: Service, caller: Caller, file?: string, content?: string): Source {
  if ((file === undefined) === (content === undefined)) throw new Failure("argument", "Give either file or content");
  if (file === undefined) return new Source("content", content!);
  if (caller.agents) throw new Failure("policy", "A token for some agents reads no files. Give content");
  const files = importableFiles(project, readFileLabels(project));
  const path = files.locate(file, "mcp");
  if (!isSourcePath(path)) throw new Failure("file", `${cite(file)} is no .symbi or .dsl file`);
  return files.read(path);
}

function checked(source: Source): object {
  const document = new Document(source);
  const found = check(document);
  const diagnostics = found.map(({ severity, code, message, hint, location }) => (
    { ...location && source.position(location.span.start), severity, code, message, hint }
  ));
  return { valid: !found.some(isError), agents: [...document.globals.agents.keys()], diagnostics };
}
