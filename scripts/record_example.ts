/** Makes the help desk's recording again. The model's replies are scripted here; the tool and the policy are real. */

import { cpSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Session } from "../mod.ts";
import { type Heard, mockProvider, type Scripted } from "../tests/support/provider.ts";

const EXAMPLE = fileURLToPath(new URL("../examples/helpdesk", import.meta.url));
const RECORDING = "monday.jsonl";

function reply({ system, user, body }: Heard): Scripted {
  const order = /A-\d+/.exec(user)?.[0];
  if (system?.startsWith("Find")) {
    return JSON.stringify({ order, urgency: user.includes("smoking") ? "urgent" : "routine" });
  }
  return body.messages.length === 2 ? { calls: [["find_order", { order }]] } : "Your kettle was shipped on Monday.";
}

const root = Deno.realPathSync(Deno.makeTempDirSync());
try {
  await using provider = await mockProvider(reply);
  cpSync(EXAMPLE, root, { recursive: true, filter: (path) => !path.endsWith(RECORDING) });
  Deno.writeTextFileSync(`${root}/symbiont.toml`, provider.files()["symbiont.toml"]);
  await using session = await Session.open({ root });
  for (
    const input of [`:record on ${RECORDING}`, ":load agents/desk.symbi", 'desk("inbox/monday.csv")', ":record off"]
  ) {
    await session.evaluate(input);
  }
  const text = Deno.readTextFileSync(`${root}/${RECORDING}`);
  Deno.writeTextFileSync(`${EXAMPLE}/${RECORDING}`, text.replaceAll(root, "/helpdesk"));
} finally {
  Deno.removeSync(root, { recursive: true });
}
