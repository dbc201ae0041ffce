/** The one rendering of a diagnostic for people. */

import { type Diagnostic, type Failure, Failures, type Frame, type Location, type Severity } from "./diagnostic.ts";
import { type Colour, displayWidth, type Paint, plain } from "./style.ts";
import { counted, printable, shorten } from "./text.ts";

const HEADINGS: Readonly<Record<Severity, readonly [string, Colour]>> = {
  error: ["Error", "red"],
  warning: ["Warning", "yellow"],
  hint: ["Hint", "cyan"],
};

/** How much of a long line is shown before and after the start of the span. */
const CONTEXT = 80;
const MAX_FRAMES = 12;
const MAX_ERRORS = 5;

export function renderFailure(failure: Failure, paint: Paint = plain): string {
  const all = failure instanceof Failures ? failure.all : [failure];
  const shown = all.slice(0, MAX_ERRORS).map((error) => renderDiagnostic(error, paint));
  if (all.length > shown.length) shown.push(`… and ${counted(all.length - shown.length, "more error")}`);
  return shown.join("\n");
}

export function renderDiagnostic(diagnostic: Diagnostic, paint: Paint = plain): string {
  const { severity, message, hint, location, frames = [], related = [] } = diagnostic;
  const [heading, colour] = HEADINGS[severity];
  const lines = [`${paint(colour, `${heading}:`)} ${paint("bold", printable(message))}`];
  if (location) lines.push(...excerpt(location, colour, paint));
  if (frames.length > 1) lines.push(...callStack(frames).map((line) => paint("dim", `  ${line}`)));
  for (const note of related) {
    lines.push(`${paint("blue", "Note:")} ${printable(note.message)}`, ...excerpt(note.location, "blue", paint));
  }
  if (hint) lines.push(`${paint("cyan", "Hint:")} ${printable(hint)}`);
  return lines.join("\n");
}

export function renderLocation({ source, span }: Location): string {
  const { line, column } = source.position(span.start);
  return `${printable(source.name)}:${line}:${column}`;
}

function excerpt(location: Location, colour: Colour, paint: Paint): string[] {
  const { source, span } = location;
  const line = source.lineAround(span.start);
  const from = Math.max(line.start, span.start - CONTEXT);
  const visible = (text: string) => printable(text).replaceAll("\t", "    ");
  const before = (from > line.start ? "…" : "") + visible(source.text.slice(from, span.start));
  const after = shorten(source.text.slice(span.start, line.end), CONTEXT);
  const marked = Math.max(1, displayWidth(visible(after.slice(0, span.end - span.start))));
  const number = String(source.position(span.start).line);
  const margin = " ".repeat(number.length);
  return [
    `${margin}${paint("blue", "-->")} ${renderLocation(location)}`,
    `${paint("blue", `${number} |`)} ${before}${visible(after)}`.trimEnd(),
    `${paint("blue", `${margin} |`)} ${" ".repeat(displayWidth(before))}${paint(colour, "^".repeat(marked))}`,
  ];
}

function callStack(frames: readonly Frame[]): string[] {
  const runs: { frame: Frame; times: number }[] = [];
  for (const frame of frames) {
    const last = runs.at(-1);
    if (last?.frame.span === frame.span) last.times++;
    else runs.push({ frame, times: 1 });
  }
  const describe = ({ frame, times }: typeof runs[number]) =>
    `at ${frame.name} (${renderLocation(frame)})${times > 1 ? `, ${counted(times, "time")}` : ""}`;
  if (runs.length <= MAX_FRAMES) return runs.map(describe);
  return [
    ...runs.slice(0, MAX_FRAMES - 2).map(describe),
    `… ${counted(runs.length - MAX_FRAMES, "more call")}`,
    ...runs.slice(-2).map(describe),
  ];
}
