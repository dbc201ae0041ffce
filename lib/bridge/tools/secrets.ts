/** `{_secret:name}` in a manifest, and the variables that `[command.env]` gives a program. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { type Environment, TOOL_SECRET_PREFIX } from "../environment.ts";
import { PLACEHOLDER } from "./backend.ts";
import type { Manifest } from "./schema.ts";

export const SECRET = "_secret:";

/** `placeholder` is what stands between the braces. */
export function toolSecret(environment: Environment, placeholder: string): string {
  const variable = variableOf(placeholder);
  const value = environment.secret(variable);
  if (!value) throw new Failure("tool", `The tool needs a secret: set ${variable} in the environment or in .env`);
  return value;
}

/** The variables without which the tool cannot be called. */
export function secretsNeededBy({ command, http }: Manifest): string[] {
  const templates = [...Object.values({ ...command?.env, ...http?.headers }), http?.body_template ?? ""];
  return [...new Set(templates.flatMap(placeholdersIn).filter((name) => name.startsWith(SECRET)).map(variableOf))];
}

/** Throws if the manifest asks for what cannot be given. */
export function commandVariables({ command, args }: Manifest): (environment: Environment) => Record<string, string> {
  const templates = Object.entries(command?.env ?? {});
  for (const [name, template] of templates) {
    const fault = (text: string) => new Failure("tool", `command.env.${name}: ${text}`);
    if (!/^[A-Za-z_]\w*$/.test(name)) throw fault("A variable's name has only letters, digits and underscores");
    // Policy is shown the command line, and a variable can decide what a program loads.
    const argument = placeholdersIn(template).find((each) => Object.hasOwn(args, each));
    if (argument) throw fault(`The argument ${cite(argument)} may be in the template, but not here`);
    if (/\{_(?!secret:[\w-]+\})/.test(template)) throw fault("The only placeholder here is {_secret:name}");
  }
  return (environment) => {
    const filled = (written: string, name: string) => name.startsWith(SECRET) ? toolSecret(environment, name) : written;
    return Object.fromEntries(templates.map(([name, template]) => [name, template.replace(PLACEHOLDER, filled)]));
  };
}

function placeholdersIn(template: string): string[] {
  return Array.from(template.matchAll(PLACEHOLDER), ([, name]) => name);
}

function variableOf(placeholder: string): string {
  return TOOL_SECRET_PREFIX + placeholder.slice(SECRET.length).toUpperCase();
}
