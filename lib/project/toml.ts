import { parse, TomlError } from "smol-toml";

/** An error's message is one line, and gives the place. */
export function parseToml(text: string): unknown {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (thrown) {
    if (!(thrown instanceof TomlError)) throw thrown;
    const [reason] = thrown.message.replace("Invalid TOML document: ", "").split("\n");
    const cause = unseenCause(text.split(/\r?\n/)[thrown.line - 1] ?? "");
    throw new Error(`line ${thrown.line}, column ${thrown.column}: ${reason}${cause}`);
  }
}

/** What an editor does not show. */
function unseenCause(line: string): string {
  if (line.includes("\r")) return ". Lines end in CR alone: save the file with LF or CRLF";
  return /[^\S \t]/.test(line) ? ". The line has a no-break or wide space: type a plain one" : "";
}
