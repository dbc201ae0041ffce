import { parse, stringify, TomlError } from "smol-toml";

const STRING_OR_COMMENT = /"""(?:[^\\]|\\.)*?"{3,5}|'''.*?'{3,5}|"(?:[^"\\]|\\.)*"|'[^']*'|#[^\n]*/gs;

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

/** Each comment of an `earlier` text stays above its key or table, or goes to the top if that is gone. */
export function writeToml(data: object, earlier = ""): string {
  const comments = new Map<string, string[]>();
  const above: string[] = [];
  for (const { place, comment } of placedLines(earlier)) {
    if (comment) above.push(comment);
    if (place) comments.getOrInsert(place, []).push(...above.splice(0));
  }
  const lines = placedLines(stringify(data)).flatMap(({ line, place }) => {
    const own = comments.get(place) ?? [];
    comments.delete(place);
    return [...own, line];
  });
  return `${[...[...comments.values()].flat(), ...above, ...lines].join("\n").trimEnd()}\n`;
}

/** A line's place is its table and its key. It is empty if the line has neither. */
function placedLines(text: string): { line: string; place: string; comment?: string }[] {
  let table = "";
  const flat = text.replace(STRING_OR_COMMENT, (token) => token.includes("\n") ? '""' : token);
  return flat.split(/\r?\n/).map((line) => {
    const comment = line.match(STRING_OR_COMMENT)?.find((token) => token.startsWith("#"));
    const [, header, key] = /^\s*(?:(\[[^\]]*\])|([\w."-]+)\s*=)/.exec(line) ?? [];
    table = header ?? table;
    return { line, place: header ?? (key ? `${table} ${key}` : ""), comment };
  });
}
