/**
 * What outlives a process: runs with their steps, deliveries, approvals, and what agents keep by key. Several processes
 * may use one store at once, so each method is one transaction. No text that it is given holds a secret.
 */

export interface Clock {
  readonly now: () => number;
}

/** All the times that it takes and gives go by its own clock, which is the database's. */
export interface Store extends Clock {
  readonly runs: Runs;
  readonly events: StoredEvents;
  readonly deliveries: Deliveries;
  readonly schedules: Schedules;
  readonly tokens: Tokens;
  readonly approvals: Approvals;
  readonly state: State;
  readonly once: OnceKeys;
  readonly threads: StoredThreads;
  /** Lets go of every run that this process holds. */
  close(): Promise<void>;
}

/** That of several machines, which also has what one machine keeps in files. */
export interface SharedStore extends Store {
  readonly memories: Memories;
  readonly journals: Journals;
}

export const STATUSES = ["queued", "running", "waiting", "in_doubt", "completed", "failed", "cancelled"] as const;
export type Status = typeof STATUSES[number];

export function hasEnded(status: Status): boolean {
  return status === "completed" || status === "failed" || status === "cancelled";
}

/** Enough of an id to give to a command. */
export function shortId(id: string): string {
  return id.slice(0, 8);
}

export interface StoredError {
  readonly code: string;
  readonly message: string;
  readonly hint?: string;
  /** `file:line:column`. */
  readonly at?: string;
}

export interface Spending {
  readonly tokens: number;
  /** In US dollars, of the calls whose price is known. */
  readonly cost?: number;
}

/** Times are in milliseconds since 1970. */
export interface RunSummary extends Partial<Spending> {
  readonly id: string;
  /** Or the file, of a script. */
  readonly agent: string;
  readonly kind: "run" | "delivery" | "call";
  /** Of a call: a token's name, or `schedule:` and a schedule's. */
  readonly caller?: string;
  readonly status: Status;
  readonly created: number;
  readonly updated: number;
  /** When a server will take it up, if it will without anything else happening. */
  readonly due?: number;
  /** What it waits for, or what is in doubt. */
  readonly note?: string;
  /** How often it has been put off for an outage. */
  readonly retries: number;
  /** The start of its input. */
  readonly excerpt?: string;
}

export interface StoredRun extends RunSummary {
  /** What it is to do, in the words of whoever made it. */
  readonly start: string;
  /** The digest of its image. */
  readonly image: string;
  /** JSON. */
  readonly result?: string;
  readonly error?: StoredError;
}

export interface NewRun extends Pick<StoredRun, "id" | "agent" | "kind" | "caller" | "start"> {
  /** What it is listed and found by: JSON, of which the first `SEARCHED` characters are enough. */
  readonly input?: string;
  /** The source and the variables that it begins with. Many runs share one. */
  readonly image: { readonly digest: string; readonly text: string };
}

export interface Release extends Pick<StoredRun, "status" | "due" | "note" | "result" | "error"> {
  readonly retries?: number;
  /** It is due as soon as one of these is settled. */
  readonly awaits?: readonly Topic[];
}

export type Topic = { readonly approval: string } | { readonly agent: string; readonly key: string };

/** So many characters of a run's input are searched, and so many of its ending. */
export const SEARCHED = 2000;

/** Of the times that runs were made. `since` is within it, and `until` is not. */
export interface Period {
  readonly since: number;
  readonly until: number;
}

/** What the runs that were made in one step of a period come to. */
export interface Tally extends Required<Spending> {
  /** Which step, from 0. */
  readonly step: number;
  readonly runs: number;
  readonly failed: number;
}

export interface RunQuery extends Partial<Period> {
  readonly limit: number;
  /** Each word of it must be in the id, agent, caller, input or ending, in any case. */
  readonly search?: string;
  readonly status?: Status;
  /** Of the id. */
  readonly prefix?: string;
  readonly agents?: readonly string[];
  readonly caller?: string;
  /** Only those that are older than the run with this id. */
  readonly before?: string;
}

/**
 * A process holds a run while it executes it, and no other can take it until that process lets go or is taken for dead.
 * From then on, whatever it would write for the run, here or in another part of the store, throws a `LostRun`.
 */
export interface Runs {
  /** It is on the disk when this resolves. */
  add(run: NewRun, status: "queued" | "running"): Promise<void>;
  /** Newest first. */
  list(query: RunQuery): Promise<RunSummary[]>;
  counts(): Promise<Partial<Record<Status, number>>>;
  /** In order, and without the steps that have no run. */
  tallies(period: Period, stepMilliseconds: number, agents?: readonly string[]): Promise<Tally[]>;
  summary(id: string): Promise<RunSummary | undefined>;
  get(id: string): Promise<StoredRun | undefined>;
  /** False if a live process holds it, or it has completed or was cancelled. */
  take(id: string): Promise<boolean>;
  /** The one that has been due for longest, if any is. */
  takeDue(): Promise<string | undefined>;
  /** Resolves when it is worth calling `takeDue` again, or the signal is aborted. */
  whenDue(signal: AbortSignal): Promise<void>;
  imageOf(id: string): Promise<string>;
  stepsOf(id: string): Promise<string[]>;
  /**
   * Gives whether the run is still wanted. With `isDurable`, not even a power cut loses this or what came before. After
   * a failure, the same steps are to come first in the next call, and are then stored once.
   */
  append(id: string, steps: string, isDurable: boolean): Promise<boolean>;
  isWanted(id: string): Promise<boolean>;
  /** Gives the status that it then has: a run that was cancelled meanwhile stays so. */
  release(id: string, release: Release): Promise<Status>;
  /** False if it had ended for good. */
  cancel(id: string): Promise<boolean>;
  /** Forgets the runs that ended before then, and the threads last used before then. Gives how many runs. */
  prune(before: number): Promise<number>;
}

/** What runs have told of themselves, as JSON. Those of one run are numbered from 1, over all its executions. */
export interface StoredEvents {
  /** Also adds to what the run has spent. */
  add(run: string, events: readonly string[], spent?: Spending): Promise<void>;
  /** From the one after that number, in order. */
  after(run: string, number: number, limit: number): Promise<string[]>;
}

export interface ScheduleState {
  readonly name: string;
  /** Says when it fires. */
  readonly timing: string;
  /** No firing up to this time is still to come. */
  readonly since: number;
  readonly isPaused: boolean;
  /** The id of its latest run, if it has fired under this timing. */
  readonly lastRun?: string;
}

export interface Firing {
  readonly name: string;
  readonly timing: string;
  readonly time: number;
  /** So many runs with its caller that have not ended are a reason to skip it. */
  readonly mostAtOnce: number;
}

export interface Schedules {
  /** One that is new, or whose timing has changed, counts from now. */
  enrol(name: string, timing: string): Promise<ScheduleState>;
  list(): Promise<ScheduleState[]>;
  /** Queues the run, on the disk. It is `taken` if it is paused, has another timing, or has been dealt with. */
  fire(firing: Firing, run: NewRun): Promise<"fired" | "overlaps" | "taken">;
  /** One that is resumed counts from now. */
  setPaused(name: string, isPaused: boolean): Promise<void>;
}

export const SCOPES = ["run", "read", "approve"] as const;
export type Scope = typeof SCOPES[number];

export interface Token {
  readonly name: string;
  readonly scopes: readonly Scope[];
  /** Without a list, it is for all. */
  readonly agents?: readonly string[];
  readonly created: number;
}

/** They are known by their SHA-256. */
export interface Tokens {
  /** False if the name is taken. */
  add(token: Token, hash: string): Promise<boolean>;
  find(hash: string): Promise<Token | undefined>;
  list(): Promise<Token[]>;
  revoke(name: string): Promise<boolean>;
}

/** What a delivery is known by. All are digests. */
export interface Fingerprint {
  /** Of what is signed, and is the same in each copy. */
  readonly key: string;
  /** Another key that an earlier copy may have had. */
  readonly formerKey?: string;
  /** Of what its headers say that it is, where they are not signed. */
  readonly label?: string;
}

/** An earlier copy of a delivery. */
export interface Repeat {
  readonly hasOtherLabel: boolean;
  /** Its id, if it was stored. */
  readonly run?: string;
}

/** A delivery is forgotten only once it is past both of these, whatever becomes of its run. */
export const REMEMBERED = { deliveries: 100_000, milliseconds: 30 * 86_400_000 } as const;

export interface Deliveries {
  /** Remembers it and queues its run, on the disk. If it is a repeat, does neither. */
  accept(fingerprint: Fingerprint, run?: NewRun): Promise<Repeat | undefined>;
  /** Remembers its label, so that it can be accepted later under that one and no other. */
  passOver(fingerprint: Fingerprint): Promise<Repeat | undefined>;
  /** Remembers the keys of deliveries that were accepted elsewhere, oldest first. */
  carryOver(keys: readonly string[]): Promise<void>;
}

export interface Verdict {
  readonly approved: boolean;
  /** Absent if nobody answered in time. */
  readonly by?: string;
  readonly reason?: string;
}

export interface ApprovalRequest {
  readonly run: string;
  readonly step: string;
  /** Of all that the person is asked to approve. If that changes, they are asked again. */
  readonly digest: string;
  readonly agent: string;
  readonly tool: string;
  readonly arguments: Readonly<Record<string, unknown>>;
  /** As a terminal would put it. */
  readonly question: string;
  readonly expires: number;
}

export interface Approval extends ApprovalRequest {
  readonly id: string;
  readonly created: number;
  readonly verdict?: Verdict;
}

export interface Approvals {
  /** Asks, unless that has been done, and gives how it stands. */
  ask(request: ApprovalRequest): Promise<Approval>;
  /** Those that can still be decided, oldest first. */
  pending(): Promise<Approval[]>;
  find(prefix: string): Promise<Approval[]>;
  /** False if it can no longer be decided. */
  decide(id: string, verdict: Verdict): Promise<boolean>;
}

export interface Key {
  readonly agent: string;
  readonly key: string;
}

/** Who does something. To do it again under the same step changes nothing more. */
export interface Actor {
  readonly run: string;
  readonly step: string;
}

export interface StateEntry extends Key {
  readonly value: string;
  /** No two writes have the same. */
  readonly version: string;
}

export interface State {
  get(key: Key): Promise<StateEntry | undefined>;
  /** Without a value it deletes. Gives false, and does nothing, if `expected` is given and is not the version or "". */
  put(key: Key, value: string | undefined, by: Actor, expected?: string): Promise<boolean>;
  keys(agent: string): Promise<string[]>;
  list(agent?: string): Promise<StateEntry[]>;
  clear(agent: string, key?: string): Promise<number>;
}

/**
 * - `busy`: a live process is at work on it.
 * - `parked`: its run waits, or has yet to be resumed.
 * - `in_doubt`: its run has done something unsafe, and has not finished.
 * - `deadlock`: it is busy or parked, with work that waits for a key of the asker's.
 */
export type KeyStanding =
  | { readonly standing: "done"; readonly value: string; readonly run: string }
  | { readonly standing: "busy" | "parked" | "in_doubt" | "deadlock"; readonly run: string };

export interface OnceKeys {
  /** Gives nothing if the key is now the actor's. One whose holder is gone, and did nothing unsafe, is taken from it. */
  claim(key: Key, by: Actor, holding: readonly Key[]): Promise<KeyStanding | undefined>;
  /** From now on it cannot be taken. False if it has been already. */
  pin(key: Key, by: Actor): Promise<boolean>;
  /** False if it has been taken. */
  finish(key: Key, by: Actor, value: string): Promise<boolean>;
  fail(key: Key, by: Actor, isInDoubt: boolean): Promise<void>;
  list(agent?: string): Promise<(Key & KeyStanding)[]>;
  clear(agent: string, key?: string): Promise<number>;
}

export interface StoredThreads {
  /** Its parts so far, or nothing while a run that is executing has the turn. */
  takeTurn(key: Key, by: Actor): Promise<string[] | undefined>;
  /** Ends the turn. */
  addPart(key: Key, by: Actor, part: string): Promise<void>;
}

export interface MemoryItem {
  /** It is higher than that of any earlier item, of this memory or of one that was purged. */
  readonly id: number;
  readonly section: string;
  readonly item: string;
}

/** A memory is known by the path that its folder would have. */
export interface Memories {
  /** False if the memory would be larger than that. */
  add(memory: string, section: string, item: string, by: Actor, mostBytes: number): Promise<boolean>;
  /** In order, those after that id. `first` is the id of the first of all, which changes only with a purge. */
  after(memory: string, id: number): Promise<{ first?: number; items: MemoryItem[] }>;
  purge(memory: string): Promise<void>;
}

export interface JournalLine {
  readonly journal: string;
  /** From 0. */
  readonly number: number;
  readonly line: string;
  /** Of a first line. Makes the journal's line in the chain, given the one that it is to follow. */
  link?(last: string | undefined): string;
}

/** They are known by the names that their files would have. Each line ends in a line feed. */
export interface Journals {
  /** The public key that they are signed with, which is this one if there was none. */
  signer(publicKey: string): Promise<string>;
  /** Resolves when these are stored, with all that came before. After a failure they are kept, and stored when they can be. */
  append(lines: readonly JournalLine[]): Promise<void>;
  names(): Promise<string[]>;
  read(journal: string): Promise<string>;
  chain(): Promise<string>;
}
