import { quote } from "../../lib/base/text.ts";
import { type Files, scratchSession } from "./project.ts";
import { type Json, PERMIT_ALL } from "./provider.ts";

/** A session that may call any tool. */
export async function withTools(files: Files) {
  const repl = await scratchSession({ ...PERMIT_ALL, ...files });
  const call = async (name: string, args: Json = {}) => {
    const input = `to_json(tool_call("${name}", ${quote(JSON.stringify(args))}))`;
    const outcome = JSON.parse(await repl.session.evaluate(input, ({ value }) => value as string));
    return {
      ...outcome,
      text: outcome.result ?? outcome.reason,
      envelope: outcome.result?.startsWith("{") && JSON.parse(outcome.result),
    };
  };
  return { ...repl, call };
}
