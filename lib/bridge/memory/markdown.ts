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
  const start = outline.findLastIndex((line) => rank(line) === wanted);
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

/** Where the date begins, if another can be written over it. */
export function findStamp(text: string): number | undefined {
  return /^(?:[^\n]*\n){0,2}Updated: (?=[\d-]{10}T[\d:]{8}Z\s)/.exec(text)?.[0].length;
}

/** What must be known of a text to add to its end without reading it again. */
export class Outline {
  readonly items: string[];
  readonly #lineEnd: string;
  /** Whether it ends in a whole line, outside any fence. */
  readonly isClosed: boolean;
  #lastSection = -1;
  #facts = 0;

  constructor(text: string) {
    const lines = text.split(/\r?\n/);
    const outline = withoutCode(lines);
    this.items = itemsIn(text);
    this.#lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
    this.isClosed = text.endsWith("\n") && lines.filter((line) => FENCE.test(line)).length % 2 === 0;
    lines.forEach((line, i) => {
      if (HEADING.test(outline[i])) this.#lastSection = rank(line);
      else if (this.endsIn("facts")) this.#facts += itemsIn(line).length;
    });
  }

  endsIn(section: Section): boolean {
    return this.#lastSection === rank(SECTIONS[section]);
  }

  /** What adds an item at the end, under a heading of its own if the last section is another. */
  addition(section: Section, item: string): string {
    return [...this.endsIn(section) ? [] : ["", SECTIONS[section]], `- ${item}`, ""].join(this.#lineEnd);
  }

  /** The addition has been written. */
  add(section: Section, item: string): void {
    this.#lastSection = rank(SECTIONS[section]);
    this.items.push(...itemsIn(`- ${item}`));
    if (section === "facts") this.#facts++;
  }

  logEntry(time: string): string {
    return `### ${time}\n- Memory items: ${this.items.length - this.#facts}\n- Knowledge items: ${this.#facts}\n\n`;
  }
}
