/** What callers from outside are told of an agent, and whether their input fits it. */

import { takesAnything } from "../../analysis/agents.ts";
import { writtenParameters } from "../../analysis/bindings.ts";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { isRequired, jsonSchema, type Schema } from "../../builtins/governed/returns.ts";
import { bindArguments } from "../../catalog/signature.ts";
import { basicTypeOf, checkType } from "../../eval/annotations.ts";
import type { RunContext } from "../../eval/context.ts";
import type { AgentDefinition, Definitions } from "../../eval/definitions.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Value } from "../../eval/values.ts";
import { argumentsFor } from "../../runtime/agents.ts";
import type { InputForm } from "../../runtime/input.ts";
import { commentAbove } from "../../syntax/comments.ts";
import type * as tree from "../../syntax/tree.ts";

export interface Offer {
  readonly id: string;
  readonly name: string;
  readonly state: string;
  readonly description?: string;
  readonly input_schema: Schema;
}

/** JSON has these as text. */
const AS_TEXT: Readonly<Record<string, Schema>> = {
  datetime: { type: "string", format: "date-time" },
  duration: { type: "string", description: 'A duration, such as "90s"' },
  size: { type: "string", description: 'A size, such as "2MB"' },
};

export function offerOf(agent: AgentDefinition, definitions: Definitions): Offer {
  const { handle: { id, name, state }, source, node, details, body } = agent;
  const parameters = writtenParameters(body);
  const properties = takesAnything(agent)
    ? { message: { type: "string" } }
    : Object.fromEntries(parameters.map(({ name, type }) => [name.text, schemaOf(type, definitions)]));
  const required = parameters.filter(isRequired).map(({ name }) => name.text);
  const description = commentAbove(source, node.start) || details.get("description");
  return {
    id,
    name,
    state,
    description,
    input_schema: { type: "object", properties, required, additionalProperties: false },
  };
}

function schemaOf(type: tree.Type | undefined, definitions: Definitions): Schema {
  try {
    return type ? AS_TEXT[basicTypeOf(type, definitions) ?? ""] ?? jsonSchema(type, definitions) : {};
  } catch (thrown) {
    // A type that nothing declares takes any value.
    if (thrown instanceof Failure) return {};
    throw thrown;
  }
}

/** Gives the input as the agent will get it. Throws if a call with it would fail before it began. */
export function fitInput(
  cx: RunContext,
  agent: AgentDefinition,
  given: Value | undefined,
  form: InputForm,
): Value | undefined {
  if (takesAnything(agent)) return given instanceof ScriptMap && given.size === 1 && given.get("message") || given;
  const { args, names } = argumentsFor(agent, cx.definitions, given, form);
  const bound = bindArguments(cx.linker.routine(agent.body).signature, args, names);
  writtenParameters(agent.body).forEach(({ name, type }, i) => {
    if (type && bound[i] !== undefined) {
      checkType(bound[i], type, `Argument ${cite(name.text)} of ${agent.handle.name}()`, cx);
    }
  });
  return given;
}
