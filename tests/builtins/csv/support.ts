import { scratchSession } from "../../support/project.ts";

/** What the prompt shows for the file's `rows`, or for an expression of them; or else `!` and the message. */
export async function read(content: string | Uint8Array, options = "{}", shown = "rows") {
  await using repl = await scratchSession({ "t.csv": content });
  return await repl.run(`let rows = read_csv("t.csv", ${options}); ${shown}`).catch(({ message }) =>
    message.replace('Cannot read "t.csv": ', "! ")
  );
}
