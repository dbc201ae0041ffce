import { Failure } from "../base/diagnostic.ts";
import type { Bridge } from "../bridge/bridge.ts";
import type { Implementations } from "../eval/callables.ts";

export function webhooks({ mocks }: Bridge): Implementations {
  return {
    webhook_event: (cx) => cx.run.ledger.event ?? null,

    mock_event(cx, name: string): null {
      if (!mocks) throw new Failure("command", "mock_event() can be called only in a test");
      cx.run.ledger.event = name;
      return null;
    },
  };
}
