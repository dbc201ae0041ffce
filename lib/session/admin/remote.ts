/** A running server, through its API. It is sent names and data, and never code. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { API_TOKEN, readEnvironment } from "../../bridge/environment.ts";
import type { Settling } from "../../bridge/handlers/durable/durable.ts";
import { exchange } from "../../bridge/network/client.ts";
import { isLoopback } from "../../bridge/network/destinations.ts";
import { parseUrl } from "../../bridge/network/request.ts";
import type { Verdict } from "../../bridge/store/store.ts";
import type { RunEvent } from "../../eval/events.ts";
import type { Offer } from "../service/offers.ts";
import { only } from "../stored/prefixes.ts";
import { type ApprovalView, type RunView, verbatim } from "../stored/views.ts";
import type { RunAdmin } from "./admin.ts";

const ANSWER_WITHIN_MS = 30_000;

export class Remote implements RunAdmin {
  readonly origin: string;
  readonly #root: string;

  constructor(readonly bridge: Bridge, address: string) {
    const url = parseUrl(address.includes("://") ? address : `http://${address}`);
    if (url.protocol !== "https:" && !(url.protocol === "http:" && isLoopback(url))) {
      throw new Failure(
        "command",
        `The token would go to ${url.host} in the clear`,
        "Use https, or a tunnel to loopback",
      );
    }
    this.origin = url.origin + url.pathname.replace(/(?:\/api\/v1)?\/?$/, "");
    this.#root = `${this.origin}/api/v1`;
  }

  agents(): Promise<Offer[]> {
    return this.#ask("/agents");
  }

  /** Gives the run once it has ended or must wait. `input` is JSON. */
  async call(agent: string, input: string | undefined, signal: AbortSignal): Promise<RunView> {
    const path = `/agents/${encodeURIComponent(agent)}/runs`;
    return await this.#settled(await this.#ask(path, { input: verbatim(input) }), signal);
  }

  async runs(limit: number): Promise<RunView[]> {
    return (await this.#ask<{ runs: RunView[] }>(`/runs?limit=${limit}`)).runs;
  }

  async run(id: string): Promise<RunView> {
    return await this.#ask(await this.#pathOf(id));
  }

  async *events(id: string): AsyncGenerator<RunEvent> {
    const path = `/runs/${encodeURIComponent(id)}/log?after=`;
    for (let after = 0, page; (page = await this.#ask<unknown[]>(path + after)).length > 0; after += page.length) {
      yield* JSON.parse(JSON.stringify(page));
    }
  }

  async cancel(id: string): Promise<string> {
    return (await this.#ask<RunView>(`${await this.#pathOf(id)}/cancel`, {})).id;
  }

  async resume(id: string, in_doubt: Settling | undefined, signal: AbortSignal): Promise<RunView> {
    return await this.#settled(await this.#ask(`${await this.#pathOf(id)}/resume`, { in_doubt }), signal);
  }

  approvals(): Promise<ApprovalView[]> {
    return this.#ask("/approvals");
  }

  async decide(prefix: string, { approved, reason }: Verdict): Promise<ApprovalView> {
    const approval = only(
      (await this.approvals()).filter(({ id }) => id.startsWith(prefix.toLowerCase())),
      "approval",
      prefix,
    );
    await this.#ask(`/approvals/${encodeURIComponent(approval.id)}/${approved ? "approve" : "deny"}`, { reason });
    return approval;
  }

  async #pathOf(prefix: string): Promise<string> {
    const listing = `/runs?limit=3&prefix=${encodeURIComponent(prefix.toLowerCase())}`;
    // A token that cannot list may still have a run's whole id.
    const { id } = prefix.length === 36
      ? { id: prefix }
      : only((await this.#ask<{ runs: RunView[] }>(listing)).runs, "run", prefix);
    return `/runs/${encodeURIComponent(id)}`;
  }

  async #settled(run: RunView, signal: AbortSignal): Promise<RunView> {
    while ((run.status === "queued" || run.status === "running") && !signal.aborted) {
      run = await this.#ask(`/runs/${encodeURIComponent(run.id)}?wait=1s`);
    }
    return run;
  }

  /** With a body, it is a POST. */
  async #ask<T>(path: string, body?: object): Promise<T> {
    const environment = this.bridge.current(readEnvironment);
    const token = environment.get(API_TOKEN);
    if (!token) throw new Failure("config", `${API_TOKEN} is not set`, "Put a token of that server in it, or in .env");
    const { status, body: text } = await exchange(
      {
        method: body ? "POST" : "GET",
        url: new URL(this.#root + path),
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
        body: body && JSON.stringify(body),
        mayBePrivate: true,
      },
      environment,
      AbortSignal.timeout(ANSWER_WITHIN_MS),
    );
    let answer: T & { error?: string };
    try {
      answer = verbatim(text || "?") as typeof answer;
    } catch {
      throw new Failure("network", `${cite(this.origin)} answered ${status}, and not as symbi serve does`);
    }
    if (status >= 300) throw new Failure("command", `The server answered ${status}: ${answer?.error ?? text}`);
    return answer;
  }
}
