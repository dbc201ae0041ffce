import { cite } from "../base/text.ts";
import type { RunContext } from "../eval/context.ts";
import type { AgentDefinition } from "../eval/definitions.ts";
import { OPERATOR_NAME } from "../project/config.ts";

/** An agent or the operator, as policies and journals know it. */
export interface Principal {
  readonly id: string;
  readonly name: string;
  readonly capabilities: readonly string[];
}

export const OPERATOR: Principal = {
  id: "00000000-0000-0000-0000-000000000000",
  name: OPERATOR_NAME,
  capabilities: [],
};

export function callerOf({ agent }: RunContext): Principal {
  return agent ? principalOf(agent) : OPERATOR;
}

export function principalOf({ handle: { id, name }, capabilities }: AgentDefinition): Principal {
  return { id, name, capabilities: [...capabilities] };
}

export function describePrincipal({ id, name }: Principal): string {
  return id === OPERATOR.id ? "the operator" : `agent ${cite(name)}`;
}
