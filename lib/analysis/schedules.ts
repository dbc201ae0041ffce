/** What `schedule` blocks say. Only a server runs them, so a fault in one stops no session from loading its file. */

// Deferred, since few files have a schedule.
import defer * as croner from "croner";
import { type Diagnostic, messageOf } from "../base/diagnostic.ts";
import type { Source, Span } from "../base/source.ts";
import { suggest } from "../base/suggest.ts";
import { cite, listed } from "../base/text.ts";
import { BLOCK_KEYS } from "../catalog/blocks.ts";
import { isConstant } from "../syntax/constants.ts";
import * as tree from "../syntax/tree.ts";
import { scalarOf } from "./blocks.ts";

export interface Schedule {
  readonly name: string;
  readonly node: tree.Section;
  readonly source: Source;
  readonly agent: string;
  /** A constant. */
  readonly input?: tree.Expression;
  readonly isOneShot: boolean;
  readonly mostAtOnce: number;
  /** In words, which differ wherever the times do. */
  readonly timing: string;
  /** The first of its times that is later than one. Both are in milliseconds since 1970. */
  after(time: number): number | undefined;
}

/** Symbiont's, and what to do instead. */
const REFUSED: Readonly<Record<string, string>> = {
  policy: 'Write a Cedar rule on context.caller, which is "schedule:" and the name',
  deliver: "Have the agent send its result, with a tool or http.post",
};

/** `owner` is the agent that one stands in. */
export function scheduleBlocks(items: readonly tree.Item[]): { node: tree.Section; owner?: string }[] {
  return items.flatMap((item) => {
    const [members, owner] = item.kind === "agent" ? [item.members, item.name.text] : [[item]];
    return members.flatMap((node) => node.kind === "section" && node.key.text === "schedule" ? { node, owner } : []);
  });
}

export function readSchedules(
  items: readonly tree.Item[],
  source: Source,
): { schedules: Schedule[]; diagnostics: Diagnostic[] } {
  const diagnostics: Diagnostic[] = [];
  const report: Report = (span, message, hint) =>
    void diagnostics.push({ severity: "error", code: "registration", message, hint, location: { source, span } });
  const schedules = scheduleBlocks(items).flatMap(({ node, owner }) => readSchedule(node, source, owner, report) ?? []);
  return { schedules, diagnostics };
}

type Report = (span: Span, message: string, hint?: string) => undefined;

function readSchedule(
  node: tree.Section,
  source: Source,
  owner: string | undefined,
  report: Report,
): Schedule | undefined {
  const settings = settingsOf(node, report);
  const text = (key: string) =>
    settings.get(key) && (tree.wordOf(settings.get(key)!) ?? source.slice(settings.get(key)!));
  const [agent = owner, zone = "UTC", oneShot = "false"] = ["agent", "timezone", "one_shot"].map(text);
  const [name, input, most] = [node.name?.text ?? owner, settings.get("input"), settings.get("max_concurrent")];
  const refuse = (reason: string, key?: string, hint?: string) =>
    report(
      settings.get(key ?? "") ?? node.name ?? node.key,
      `Cannot run the schedule ${cite(name ?? "")}: ${reason}`,
      hint,
    );

  if (!agent || !name) return refuse("it needs a name and an agent");
  if (settings.has("cron") === settings.has("at")) return refuse("it needs either cron or at");
  if (input && !isConstant(input)) return refuse("its input must be written out in full", "input");
  if (oneShot !== "true" && oneShot !== "false") return refuse("one_shot must be true or false", "one_shot");
  const count = most ? scalarOf(most) : { type: "integer", value: 1 };
  if (count?.type !== "integer" || Number(count.value) < 1) {
    return refuse("max_concurrent must be a whole number above zero", "max_concurrent");
  }
  if (!isZone(zone)) {
    return refuse(`there is no time zone ${cite(zone)}`, "timezone", suggest(zone, Intl.supportedValuesOf("timeZone")));
  }
  const key = settings.has("cron") ? "cron" : "at";
  try {
    const after = key === "cron" ? recurring(text(key)!, zone) : single(text(key)!, zone);
    const timing = `${text(key)} (${zone})`;
    return {
      name,
      node,
      source,
      agent,
      input,
      isOneShot: oneShot === "true",
      mostAtOnce: Number(count.value),
      timing,
      after,
    };
  } catch (thrown) {
    const example = key === "cron" ? '"30 6 * * MON-FRI" is 06:30 on weekdays' : 'Write it as "2030-01-31T06:30"';
    return refuse(`${key} is not valid. ${messageOf(thrown).replace(/^Cron\w+: |\.$/g, "")}`, key, example);
  }
}

function settingsOf({ members }: tree.Section, report: Report): Map<string, tree.Expression> {
  const [known, settings] = [Object.keys(BLOCK_KEYS.schedule), new Map<string, tree.Expression>()];
  for (const member of members) {
    const key = tree.keyOf(member);
    if (!known.includes(key.text)) {
      const hint = Object.hasOwn(REFUSED, key.text) ? REFUSED[key.text] : suggest(key.text, known);
      report(key, `A schedule block has no setting ${cite(key.text)}`, hint ?? `Expected ${listed(known, "or")}`);
    } else if (member.kind === "setting") settings.set(key.text, member.value);
    else report(key, `Write a colon after ${key.text}`);
  }
  return settings;
}

function isZone(name: string): boolean {
  try {
    // An offset or a whole date would pass for one here, and not with croner.
    return /^[a-z]/i.test(name) && Boolean(new Temporal.ZonedDateTime(0n, name));
  } catch {
    return false;
  }
}

function recurring(pattern: string, timezone: string): Schedule["after"] {
  // The library would take it for a date.
  if (pattern.includes(":")) throw new Error("It has no fields. For one time, use at");
  const cron = new croner.Cron(pattern, { timezone, sloppyRanges: true });
  const after = (time: number) => cron.nextRun(new Date(time))?.getTime();
  if (after(0) === undefined) throw new Error("No date fits it");
  return after;
}

function single(text: string, zone: string): Schedule["after"] {
  const hasOffset = /[T ]\d.*(?:Z|[+-]\d\d(?::?\d\d)?)$/i.test(text);
  const { epochMilliseconds: at } = hasOffset
    ? Temporal.Instant.from(text)
    : Temporal.PlainDateTime.from(text).toZonedDateTime(zone);
  return (time) => at > time ? at : undefined;
}
