/** The functions that an embedding program lends to scripts. Values are copied both ways. */

import { Failure, messageOf } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { Native } from "../eval/callables.ts";
import type { RunContext } from "../eval/context.ts";
import { fromPlain, fromStored, toPlain, toStored } from "../eval/plain.ts";
import { show } from "../eval/show.ts";
import type { Task } from "../eval/tasks/task.ts";
import type { Value } from "../eval/values.ts";
import { isWord, LITERAL_WORDS, RESERVED_WORDS } from "../syntax/lexer.ts";
import type { Bridge } from "./bridge.ts";
import { perform } from "./perform.ts";
import { checkRules } from "./policy/inline.ts";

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
  const failed = (thrown: unknown) => Promise.reject(new Failure("host", `${name}() failed: ${messageOf(thrown)}`));

  function call(cx: RunContext, ...args: Value[]): Task {
    return perform<void, Value>(bridge, cx, {
      kind: "host",
      name,
      target: "",
      admit: () =>
        checkRules(bridge, cx, () => ({ description: `call ${name}()`, names: [name], operands: args, trusted: true })),
      step: () => ({
        effect: "host",
        request: () => ({ name, arguments: show(args, cx.aside()) }),
        unbroken: `${name}()`,
        unsafe: `${name}()`,
        codec: { encode: toStored, decode: fromStored },
      }),
      act: () =>
        Promise.try(host, ...args.map((value) => toPlain(value)) as never[]).then((result) => fromPlain(result))
          .catch(failed),
      mock: "real",
    });
  }
  return new Native(signature, call, { timing: "waits", fromHost: true });
}
