/** Makes the help desk's recording again. The model is the example's scripted one; the tools and the policy are real. */

import { cpSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Session } from "../mod.ts";

const EXAMPLE = fileURLToPath(new URL("../examples/helpdesk", import.meta.url));
const RECORDING = "monday.jsonl";

const INPUTS = [
  `:record on ${RECORDING}`,
  ":load agents/triage.symbi",
  ":load agents/desk.symbi",
  'desk(1, "Where is my kettle?")',
  'desk(2, "The toaster is smoking")',
  ":record off",
];

const root = Deno.realPathSync(Deno.makeTempDirSync());
try {
  cpSync(EXAMPLE, root, {
    recursive: true,
    filter: (path) => !path.endsWith(RECORDING) && !path.endsWith(".symbiont"),
  });
  await using session = await Session.open({ root });
  for (const input of INPUTS) await session.evaluate(input);
  const text = Deno.readTextFileSync(`${root}/${RECORDING}`);
  Deno.writeTextFileSync(`${EXAMPLE}/${RECORDING}`, text.replaceAll(root, "/helpdesk"));
} finally {
  Deno.removeSync(root, { recursive: true });
}
