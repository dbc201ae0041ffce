/** The functions that an embedding program lends to scripts. Values are copied both ways. */

import { Failure, messageOf } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { Native } from "../eval/callables.ts";
import { type RunContext, type Task, wait } from "../eval/context.ts";
import { writeJson } from "../eval/json_write.ts";
import { fromPlain, toPlain } from "../eval/plain.ts";
import { show } from "../eval/show.ts";
import type { Value } from "../eval/values.ts";
import { isWord, LITERAL_WORDS, RESERVED_WORDS } from "../syntax/lexer.ts";
import type { Bridge } from "./bridge.ts";

/** A host's function may take a builtin's name, so that a new builtin never breaks a host. */
export function hostNative(name: string, host: (...args: never[]) => unknown, bridge: Bridge): Native {
  const words = name.split(".");
  const isKeyword = LITERAL_WORDS.has(words[0]) || RESERVED_WORDS.some((word) => word === words[0]);
  if (words.length > 2 || !words.every(isWord) || isKeyword) {
    throw new Failure("host", `A script could not call ${cite(name)}`, 'Use a name such as "lookup" or "crm.lookup"');
  }
  const signature = {
    name,
    text: `${name}(...)`,
    parameters: [],
    positional: 0,
    rest: { name: "values", optional: true },
  };
  const failed = (thrown: unknown) => new Failure("host", `${name}() failed: ${messageOf(thrown)}`);

  function* call(cx: RunContext, ...args: Value[]): Task {
    yield* bridge.checkRules(cx, { description: `call ${name}()`, names: [name], operands: args, trusted: true });
    const copies = args.map((value) => toPlain(value)) as never[];
    const request = () => ({ name, arguments: show(args, cx) });
    let result: Value | undefined;
    const json = yield* cx.handler.async(cx, { effect: "host", request }, function* (): Task<string> {
      const outcome = Promise.try(host, ...copies).then((result) => fromPlain(result));
      result = yield* wait(outcome.catch((thrown) => Promise.reject(failed(thrown))));
      return cx.handler.isRecorded ? writeJson(result!, cx) : "";
    });
    return result === undefined ? (yield* wait(import("../eval/json_read.ts"))).readJson(json) : result;
  }
  return new Native(signature, call, { timing: "waits", fromHost: true });
}
