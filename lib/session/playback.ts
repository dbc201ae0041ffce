import type { Source } from "../base/source.ts";
import type { Miss, Player } from "../bridge/handlers/player.ts";
import type { Arrival, CommandLine, EffectLine, Line } from "../bridge/handlers/recording.ts";
import { inputOf, isBackground, isWithin, strandOf } from "../bridge/handlers/strands.ts";
import { fromStored } from "../eval/plain.ts";
import { parse } from "../syntax/parse.ts";
import { isCommand, isReplayed } from "./commands/dispatch.ts";
import { evaluate } from "./evaluate.ts";
import { jobFor, onPrinted } from "./inputs.ts";
import { type Job, startJob } from "./jobs.ts";
import type { Rerun } from "./stored/rerun.ts";
import type { Workspace } from "./workspace.ts";

type Printed = Extract<Line, { printed: string }>;

export interface RecordedInput {
  readonly line: CommandLine;
  /** Where its command and its output stand. */
  readonly from: number;
  to?: number;
  output?: string;
  readonly printed: Printed[];
  /** Its code for today, if it is from an earlier format. */
  migrated?: Source;
  /** If it is a stored run. The store does not keep what that printed. */
  stored?: Rerun;
}

export interface Difference {
  readonly number: number;
  readonly command: string;
  /** If it is these that differ. */
  readonly outputs?: { readonly recorded: string; readonly replayed: string };
  readonly miss?: Miss;
  /** The denials that the input met today. */
  readonly denials: readonly string[];
}

export interface Comparison {
  /** How many inputs. */
  readonly compared: number;
  readonly difference?: Difference;
  /** Up to the input that differs. */
  readonly unused: readonly EffectLine[];
}

/** Starts each input where it once began, and compares it where it ends. All of this happens in step with the runs. */
export class Playback {
  #next = 0;
  #compared = 0;
  #isAwaitingNext = false;
  #isOver = false;
  readonly #live = new Set<RecordedInput>();
  readonly #denials: { strand: string; message: string }[] = [];
  readonly #outcome = Promise.withResolvers<Comparison>();

  constructor(readonly workspace: Workspace, readonly player: Player, readonly inputs: readonly RecordedInput[]) {
    workspace.runtime.subscribers.add(({ type, task, error }) => {
      if (type === "EffectDenied") this.#denials.push({ strand: player.strandOf(task), message: error! });
    });
  }

  play(): Promise<Comparison> {
    this.workspace.runtime.scheduler.arrive(() => this.#awaitNext());
    return this.#outcome.promise;
  }

  /** The next input, or the end, waits for the inputs that had ended before it. */
  #awaitNext(): void {
    const { arrivals, recording: { lines } } = this.player;
    while (this.#next < this.inputs.length && !isPlayed(this.inputs[this.#next])) this.#next++;
    const input: RecordedInput | undefined = this.inputs[this.#next];
    const from = input?.from ?? lines.length;
    if (this.#isOver || this.#isAwaitingNext || this.#live.values().some(({ to }) => to! < from)) return;
    this.#isAwaitingNext = true;
    arrivals.wait(from, input?.line ?? endOf(lines), () => {
      this.#isAwaitingNext = false;
      if (!input || this.player.miss) return this.#finish(this.#missed() ?? this.#thwarted(() => true));
      this.#next++;
      this.#start(input);
      this.#awaitNext();
    });
  }

  #start(input: RecordedInput): void {
    const { player, workspace } = this;
    const { line: { command, call, task, cooperative = false }, to, migrated, stored } = input;
    const printed: Printed[] = [];
    this.#live.add(input);
    player.readStandingUpTo(to!);
    const withdraw = player.arrivals.wait(to!, {}, () => {
      player.giveUpOn(inputOf(task));
      this.#finish(this.#missed() ?? this.#compare(input, printed, "(It does not end)"));
    });
    const given = call && { ...call, input: call.input === undefined ? undefined : fromStored(call.input) };
    const origin = { handler: player, taskPath: task, cooperative, ...stored?.origin };
    const job: Job = migrated
      ? (cx) => evaluate(workspace, cx, parse(migrated), { isStored: true })
      : stored?.job ?? jobFor(workspace, given ?? command);
    const run = startJob(workspace, job, () => {}, origin, (output) => {
      withdraw();
      this.#live.delete(input);
      const difference = this.#isOver ? undefined : this.#compare(input, printed, output);
      if (difference) this.#finish(difference);
      else this.#awaitNext();
    });
    if (!stored) onPrinted(run, (text, task) => printed.push({ printed: text, task }));
  }

  #compare(input: RecordedInput, printed: readonly Printed[], output: string): Difference | undefined {
    const { miss, plain, recording: { legacy } } = this.player;
    const number = inputOf(input.line.task);
    const isOwn = (task: string) => inputOf(task) === number && !isBackground(task);
    const stop = legacy?.stopOf(input.line.task);
    if (stop?.code === "cancelled") return this.#missed();
    this.#compared++;
    if (miss && isOwn(miss.asked.task)) return this.#missed();
    const recorded = plain(transcript(stop ? [] : input.printed, input.output!));
    const replayed = plain(transcript(stop ? [] : printed, output));
    if (recorded !== replayed) return this.#differenceIn(number, { outputs: { recorded, replayed } });
    return this.#missed() ?? this.#thwarted(isOwn);
  }

  #missed(): Difference | undefined {
    const { miss } = this.player;
    return miss && this.#differenceIn(inputOf(miss.asked.task), { miss });
  }

  /** The first strand that was denied something, and left out what it once did to the world. */
  #thwarted(among: (strand: string) => boolean): Difference | undefined {
    const denied = this.#denials.map(({ strand }) => strand).filter(among);
    const omitted = denied.length > 0 ? this.player.unused().filter(({ request, task }) => request && among(task)) : [];
    const strand = denied.find((strand) => omitted.some(({ task }) => isWithin(strand, strandOf(task))));
    return strand === undefined ? undefined : this.#differenceIn(inputOf(strand));
  }

  #differenceIn(number: number, facts: Pick<Difference, "outputs" | "miss"> = {}): Difference {
    const { command } = this.inputs.find(({ line }) => inputOf(line.task) === number)!.line;
    const denials = this.#denials.filter(({ strand }) => inputOf(strand) === number).map(({ message }) => message);
    return { number, command, denials: [...new Set(denials)], ...facts };
  }

  #finish(difference: Difference | undefined): void {
    this.#isOver = true;
    const played = new Set(this.inputs.filter(isPlayed).map(({ line }) => inputOf(line.task)));
    const unused = this.player.unused()
      .filter(({ task }) => played.has(inputOf(task)) && inputOf(task) <= (difference?.number ?? Infinity));
    this.#outcome.resolve({ compared: this.#compared, difference, unused });
  }
}

function isPlayed({ line: { command, call }, to, output }: RecordedInput): boolean {
  // The release that recorded a command may not have had it.
  const wasUnknown = isCommand(command) && output?.startsWith("Error: Unknown command");
  return to !== undefined && (call !== undefined || (isReplayed(command) && !wasUnknown));
}

/** A recording that a crash has ended does not say whether something was still computing. */
function endOf(lines: readonly Line[]): Partial<Arrival> {
  const last = lines.findLast((line) => "work" in line) as Partial<Arrival> | undefined ?? {};
  return "end" in last ? last : { work: (last.work ?? 0) + 1000, busy: true };
}

export function inputsIn(lines: readonly Line[]): RecordedInput[] {
  const inputs = new Map<number, RecordedInput>();
  for (const [at, line] of lines.entries()) {
    if ("command" in line) inputs.set(inputOf(line.task), { line, from: at, printed: [] });
    const input = "task" in line ? inputs.get(inputOf(line.task)) : undefined;
    if (input && "output" in line) [input.to, input.output] = [at, line.output];
    if (input && "printed" in line && !isBackground(line.task)) input.printed.push(line);
  }
  return [...inputs.values()];
}

/** What an input printed, strand by strand, and then its result. */
function transcript(printed: readonly Printed[], result: string): string {
  const order = new Intl.Collator("en", { numeric: true });
  const sorted = printed.toSorted((a, b) => order.compare(strandOf(a.task), strandOf(b.task)));
  return [...sorted.map((line) => line.printed), result].join("\n");
}
