/** The text of `memory.md`. It is edited line by line and never rewritten, so whatever a person adds survives. */

export const SECTIONS = { facts: "## Facts", procedures: "## Procedures", patterns: "## Learned Patterns" } as const;

export type Section = keyof typeof SECTIONS;

const HEADING = /^\s*#{1,2}\s/;
const UPDATED = /^Updated: \S+\s*$/;

export function withItem(text: string, id: string, time: string, section: Section, item: string): string {
  const lines = (text.trim() === "" ? `# Agent Memory: ${id}\nUpdated: never` : text.trimEnd()).split(/\r?\n/);
  const stamp = lines.slice(0, 3).findIndex((line) => UPDATED.test(line));
  if (stamp >= 0) lines[stamp] = `Updated: ${time}`;

  const headings: readonly string[] = Object.values(SECTIONS);
  const rank = (line: string) => headings.findIndex((heading) => heading.toLowerCase() === line.trim().toLowerCase());
  const wanted = headings.indexOf(SECTIONS[section]);
  const start = lines.findIndex((line) => rank(line) === wanted);
  // The item goes at the end of its section, and a new section before those that follow it.
  let end = lines.findIndex((line, i) => start >= 0 ? i > start && HEADING.test(line) : rank(line) > wanted);
  if (end < 0) end = lines.length;
  while (end > 0 && lines[end - 1].trim() === "") end--;
  lines.splice(end, 0, ...start >= 0 ? [] : ["", SECTIONS[section]], `- ${item}`);
  return lines.join(text.includes("\r\n") ? "\r\n" : "\n") + (text.includes("\r\n") ? "\r\n" : "\n");
}

/** Each item, and each line of prose that a person has added. */
export function itemsIn(text: string): string[] {
  return text.split(/\r?\n/).map((line) => line.trim()).filter((line) =>
    line !== "" && !/^#{1,6}\s/.test(line) && !UPDATED.test(line)
  )
    .map((line) => line.replace(/^[-*+]\s+/, ""));
}

export function logEntry(time: string, text: string): string {
  const count = itemsIn(text).length;
  const facts = itemsIn(/^## Facts\s*$([^]*?)(?=^#{1,2}\s|(?![^]))/im.exec(text)?.[1] ?? "").length;
  return `### ${time}\n- Memory items: ${count - facts}\n- Knowledge items: ${facts}\n\n`;
}
