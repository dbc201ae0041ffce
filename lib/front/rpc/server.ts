/** JSON-RPC over lines of text. Requests are answered in order, but a cancellation acts as soon as it arrives. */

import { exceedsSourceLimit, MAX_SOURCE_BYTES } from "../../base/limits.ts";
import { toRecord } from "../../base/record.ts";
import { showMegabytes } from "../../base/text.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import type { Session } from "../../session/session.ts";
import { invalidParams, METHODS, parameter } from "./methods.ts";
import {
  EVALUATION_FAILED,
  type Id,
  INVALID_REQUEST,
  type Message,
  METHOD_NOT_FOUND,
  readId,
  readLine,
  type Request,
  RpcError,
  writeError,
  writeResult,
} from "./protocol.ts";

const CANCEL = "$/cancelRequest";

/** Does what a message asks when its turn comes, and gives the reply if one is due. */
type Job = () => Promise<string | undefined>;

export class Server {
  readonly #done = Promise.withResolvers<void>();
  readonly #unanswered = new Map<Id, AbortController>();
  #queue = Promise.resolve();
  #partialLine = "";

  constructor(readonly session: Session, readonly send: (line: string) => void) {}

  /** Settles when the input has ended, or `:quit` has come, and all before that is answered. */
  get done(): Promise<void> {
    return this.#done.promise;
  }

  /** Takes each piece of the input, and null at its end. Resolves when all so far has been answered. */
  readonly receive = (text: string | null): Promise<void> => {
    const lines = (text ?? "\n").split("\n");
    // Of a line that is too long, only enough is kept to know that it is.
    lines[0] = this.#partialLine.length > MAX_SOURCE_BYTES ? this.#partialLine : this.#partialLine + lines[0];
    this.#partialLine = lines.pop()!;
    for (const line of lines) if (/\S/.test(line)) this.#acceptLine(line);
    if (text === null) this.#queue.then(this.#done.resolve);
    return this.#queue;
  };

  #acceptLine(line: string): void {
    const read = exceedsSourceLimit(line)
      ? {
        id: "null",
        error: new RpcError(INVALID_REQUEST, `The line is longer than the limit of ${showMegabytes(MAX_SOURCE_BYTES)}`),
      }
      : readLine(line);
    const jobs = [read].flat().map((message) => this.#accept(message));
    this.#queue = this.#queue.then(async () => {
      const replies: string[] = [];
      for (const job of jobs) {
        const reply = await job();
        if (reply !== undefined) replies.push(reply);
      }
      if (replies.length > 0) this.send(Array.isArray(read) ? `[${replies.join(",")}]` : replies[0]);
      if (this.session.ended) this.#done.resolve();
    }).catch(this.#done.reject);
  }

  #accept(message: Message): Job {
    if ("error" in message) return () => Promise.resolve(writeError(message.id, message.error));
    const { id, method, params } = message;
    if (method === CANCEL) this.#unanswered.get(readId(parameter(params, "id", 0)) ?? "")?.abort();
    const controller = new AbortController();
    if (id !== undefined) this.#unanswered.set(id, controller);
    return async () => {
      try {
        const result = await this.#call(message, controller.signal);
        return id && writeResult(id, result);
      } catch (thrown) {
        return id && writeError(id, asRpcError(thrown));
      } finally {
        if (id !== undefined && this.#unanswered.get(id) === controller) this.#unanswered.delete(id);
      }
    };
  }

  #call({ method, params }: Request, signal: AbortSignal): unknown {
    if (method === CANCEL) {
      if (readId(parameter(params, "id", 0)) === undefined) throw invalidParams('"id" must be the id of a request');
      return null;
    }
    const handler = METHODS.get(method);
    if (!handler) throw new RpcError(METHOD_NOT_FOUND, "Method not found");
    return handler(this.session, params, signal);
  }
}

function asRpcError(thrown: unknown): RpcError {
  if (thrown instanceof RpcError) return thrown;
  const failure = asFailure(thrown);
  return new RpcError(EVALUATION_FAILED, failure.message, toRecord(failure));
}
