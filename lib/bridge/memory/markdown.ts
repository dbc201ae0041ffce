/** The text of `memory.md`. It is edited line by line and never rewritten, so whatever a person adds survives. */

export const SECTIONS = { facts: "## Facts", procedures: "## Procedures", patterns: "## Learned Patterns" } as const;

export type Section = keyof typeof SECTIONS;

const HEADING = /^\s*#{1,2}\s/;
const UPDATED = /^Updated: \S+\s*$/;
const TITLE = /^# Agent Memory: /;
const FENCE = /^\s*(?:```|~~~)/;

/** Which section a line is the heading of, or -1. */
function rank(line: string): number {
  return Object.values(SECTIONS).findIndex((heading) => heading.toLowerCase() === line.trim().toLowerCase());
}

export function withItem(text: string, id: string, time: string, section: Section, item: string): string {
  const lines = (text.trim() === "" ? `# Agent Memory: ${id}\nUpdated: never` : text.trimEnd()).split(/\r?\n/);
  const stamp = lines.slice(0, 3).findIndex((line) => UPDATED.test(line));
  if (stamp >= 0) lines[stamp] = `Updated: ${time}`;

  const wanted = rank(SECTIONS[section]);
  const outline = withoutCode(lines);
  const start = outline.findIndex((line) => rank(line) === wanted);
  // The item goes at the end of its section, and a new section before those that follow it.
  let end = outline.findIndex((line, i) => start >= 0 ? i > start && HEADING.test(line) : rank(line) > wanted);
  if (end < 0) end = lines.length;
  while (end > 0 && lines[end - 1].trim() === "") end--;
  lines.splice(end, 0, ...start >= 0 ? [] : ["", SECTIONS[section]], `- ${item}`);
  return lines.join(text.includes("\r\n") ? "\r\n" : "\n") + (text.includes("\r\n") ? "\r\n" : "\n");
}

/** Fenced lines are blanked, since a comment in one can look like a heading. */
function withoutCode(lines: readonly string[]): string[] {
  let fenced = false;
  return lines.map((line) => {
    if (FENCE.test(line)) fenced = !fenced;
    return fenced ? "" : line;
  });
}

/** Each item, and each line that a person has added. */
export function itemsIn(text: string): string[] {
  return text.split(/\r?\n/).map((line) => line.trim())
    .filter((line) => line !== "" && rank(line) < 0 && ![TITLE, UPDATED, FENCE].some((kind) => kind.test(line)))
    .map((line) => line.replace(/^(?:[-*+]|#{1,6})\s+/, ""));
}

export function logEntry(time: string, text: string): string {
  const count = itemsIn(text).length;
  const facts = itemsIn(/^## Facts\s*$([^]*?)(?=^#{1,2}\s|(?![^]))/im.exec(text)?.[1] ?? "").length;
  return `### ${time}\n- Memory items: ${count - facts}\n- Knowledge items: ${facts}\n\n`;
}
