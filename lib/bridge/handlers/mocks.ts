/** What one test has put in the place of the outside world. */

import { Failure } from "../../base/diagnostic.ts";
import { cite, quote } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import type { ScriptMap } from "../../eval/map.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import type { ModelRequest, Reply } from "../models/conversation.ts";

interface ModelMock {
  /** It answers every request from its turn on. */
  readonly lasts: boolean;
  answer(cx: RunContext, request: ModelRequest): Task<Reply>;
}

interface ToolMock {
  readonly approved: boolean;
  answer(cx: RunContext, args: ScriptMap): Task<Value>;
}

/** An effect that has been allowed, and has something to stand in for it. */
export interface Mockable {
  /** Its step's. */
  readonly effect: string;
  /** The tool's, or else the builtin's. */
  readonly name: string;
  /** Of a tool or a request. */
  readonly isReadOnly: boolean;
}

export class Mocks {
  /** These fail the test wherever they arose, even if they were caught or nothing waited for them. */
  readonly faults: Set<Failure> = new Set();
  /** In order. */
  readonly replies: ModelMock[] = [];
  readonly tools: Map<string, ToolMock> = new Map();
  /** What has been written, by real path. */
  readonly files: Map<string, string> = new Map();

  /** Whether it is done for real all the same. */
  letsThrough(_effect: Mockable): boolean {
    return false;
  }

  addReply(mock: ModelMock): void {
    this.replies.push(mock);
  }

  reply(cx: RunContext, request: ModelRequest): Task<Reply> {
    const mock = this.replies[0]?.lasts ? this.replies[0] : this.replies.shift();
    if (mock) return mock.answer(cx, request);
    const hint = `The last message was ${cite(request.conversation.at(-1)!.content)}. Give a reply with mock_llm()`;
    throw this.fail("The model was called, and no reply is mocked", hint);
  }

  answer(cx: RunContext, name: string, args: ScriptMap): Task<Value> {
    const mock = this.tools.get(name);
    if (mock) return mock.answer(cx, args);
    throw this.fail(`The tool ${cite(name)} is not mocked`, `Give its result with mock_tool(${quote(name)}, ...)`);
  }

  /** No script can catch it. */
  fail(message: string, hint?: string): Failure {
    const failure = new Failure("offline", message, hint);
    this.faults.add(failure);
    return failure;
  }
}
