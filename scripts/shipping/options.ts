import { parseArgs } from "node:util";

/** Reads options that each take a value. A wrong command line ends the process with the usage and the status 2. */
export function readOptions<Name extends string>(usage: string, ...names: Name[]): Partial<Record<Name, string>> {
  const options = Object.fromEntries(names.map((name) => [name, { type: "string" } as const]));
  try {
    return parseArgs({ args: Deno.args, options }).values as Partial<Record<Name, string>>;
  } catch (thrown) {
    console.error(`${(thrown as Error).message}\nUsage: ${usage}`);
    Deno.exit(2);
  }
}
