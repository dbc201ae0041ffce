import { parse, TomlError } from "smol-toml";

/** An error's message is one line, and gives the place. */
export function parseToml(text: string): unknown {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (thrown) {
    if (!(thrown instanceof TomlError)) throw thrown;
    const [reason] = thrown.message.replace("Invalid TOML document: ", "").split("\n");
    throw new Error(`line ${thrown.line}, column ${thrown.column}: ${reason}`);
  }
}
