import type { Failure } from "../base/diagnostic.ts";
import { printable } from "../base/text.ts";
import { onDemand, type RunContext, type Task } from "../eval/context.ts";
import { DateTime, type Value } from "../eval/values.ts";
import type { Project } from "../project/project.ts";
import { AuditIndex } from "./audit_index.ts";
import { Background } from "./background.ts";
import { admit, type Admitted, type Effect, type Tracer } from "./effect.ts";
import { MASK, readEnvironment } from "./environment.ts";
import { Files } from "./files.ts";
import { after } from "./machine.ts";
import { conclude } from "./policy/denial.ts";
import type { Decision } from "./policy/gate.ts";
import { objectionTo, type PolicyAction } from "./policy/inline.ts";
import type { SpawnedAgent } from "./principal.ts";
import { maskedValue } from "./secrets.ts";

/** A session's only way to the outside world, and to whatever else can differ from one run to the next. */
export class Bridge {
  readonly files: Files = new Files(this);
  readonly audit: AuditIndex = new AuditIndex();
  readonly background: Background = new Background();
  /** By name. */
  readonly spawned: Map<string, SpawnedAgent> = new Map();
  /** The memory of agents that keep theirs off the disk. */
  readonly ephemeral: Map<string, string[]> = new Map();
  /** The real paths of those that the session has written to. */
  readonly memoryFolders: Set<string> = new Set();
  lastDecision?: Decision;
  /** Whether the session now has an agent of this name, which a run in the background may not know. */
  isDeclared: (name: string) => boolean = () => false;
  readonly #auditing = onDemand(() => import("./journal/audited.ts"));
  readonly #current = new Map<(project: Project) => unknown, unknown>();

  /** `writeLine` takes what belongs on stderr. */
  constructor(readonly project: Project, readonly writeLine: (line: string) => void, readonly tracer: Tracer) {}

  /** Something that is read from the project once for each input: the policy, the tools, the environment. */
  current<T>(read: (project: Project) => T): T {
    if (!this.#current.has(read)) this.#current.set(read, read(this.project));
    return this.#current.get(read) as T;
  }

  /** From here on, edited files apply. That goes for runs in the background too. */
  beginInput(): void {
    this.#current.clear();
  }

  *admit<Permit, Outcome>(cx: RunContext, effect: Effect<Permit, Outcome>): Task<Admitted<Permit, Outcome>> {
    try {
      return yield* admit(cx, effect, this);
    } catch (thrown) {
      // A message that is allowed is journaled by its delivery.
      if (effect.kind !== "message" || !isAudited(cx)) throw thrown;
      return yield* (yield* this.#auditing()).refused(this, cx, effect.name, effect.target, thrown);
    }
  }

  *perform<Permit, Outcome>(cx: RunContext, effect: Effect<Permit, Outcome>): Task<Outcome> {
    if (isAudited(cx) && !effect.hooks) return yield* (yield* this.#auditing()).audited(this, cx, effect);
    return yield* (yield* this.admit(cx, effect)).run(cx);
  }

  /** Throws if the calling agent's own rules object. With no action, checks its preconditions. */
  *checkRules(cx: RunContext, action?: PolicyAction): Task<void> {
    if (!cx.agent?.policies.length || cx.isGuard) return;
    const denial = yield* objectionTo(cx, action);
    if (denial) conclude(this, denial);
  }

  /** Only `[secrets]` can put a secret in a script's hands. */
  mask(text: string): string {
    return this.project.config.secrets.size === 0 ? text : this.current(readEnvironment).mask(text);
  }

  /** For what is kept: the user must hear that it is not what the script gave. */
  maskStored(text: string, where: string): string {
    const masked = this.mask(text);
    if (masked !== text) this.warn(`The text of a secret was replaced by ${MASK} in ${where}`);
    return masked;
  }

  maskFailure(failure: Failure): Failure {
    [failure.message, failure.hint] = [this.mask(failure.message), failure.hint && this.mask(failure.hint)];
    return failure;
  }

  maskValue(value: Value, cx: RunContext): Value {
    return this.project.config.secrets.size === 0 ? value : maskedValue(value, (text) => this.mask(text), cx);
  }

  print(text: string): void {
    this.writeLine(printable(this.mask(text)));
  }

  warn(text: string): void {
    this.print(`Warning: ${text}`);
  }

  /** What a script prints, which a recording counts as output. */
  printFor(cx: RunContext, text: string): void {
    cx.handler.printed(cx, text);
    this.print(text);
  }

  now(cx: RunContext): DateTime {
    return new DateTime(cx.handler.sync(cx, { effect: "clock" }, Date.now));
  }

  random(cx: RunContext): number {
    return cx.handler.sync(cx, { effect: "random" }, Math.random);
  }

  uuid(cx: RunContext): string {
    return cx.handler.sync(cx, { effect: "id" }, () => crypto.randomUUID());
  }

  identify(cx: RunContext, name: string): { id: string; created: string } {
    const fresh = () => ({ id: crypto.randomUUID(), created: new Date().toISOString() });
    return cx.handler.sync(cx, { effect: "agent", request: () => ({ name }) }, fresh);
  }

  sleep(cx: RunContext, milliseconds: number): Task<void> {
    return cx.handler.async(cx, { effect: "sleep" }, function* (): Task<void> {
      const { promise, resolve } = Promise.withResolvers<void>();
      const cancel = after(milliseconds, resolve);
      try {
        yield promise;
      } finally {
        cancel();
      }
    });
  }
}

function isAudited({ agent }: RunContext): boolean {
  return agent?.policies.some(({ rules }) => rules.some(({ effect }) => effect === "audit")) ?? false;
}
