/** Last acts, for when the process ends in the middle of something. */

import { setTimeout as pause } from "node:timers/promises";

const FATAL_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** For an act that needs a server, which may not answer. */
const LONGEST_ACT_MS = 3000;

/**
 * Until it is disposed of, such a signal runs `act` and is then raised again. A listener cannot fire while a script
 * computes alone, so one is set only around a wait, or where scripts give the event loop its turns.
 */
export function beforeDying(act: (signal: string) => unknown): Disposable {
  const listeners = new DisposableStack();
  let isDying = false;
  for (const name of FATAL_SIGNALS) {
    const raise = () => {
      // Not sooner, or a signal that another listener has raised again would cut the act short.
      listeners.dispose();
      Deno.kill(Deno.pid, name);
    };
    const relay = () => {
      if (isDying) return;
      isDying = true;
      let acting: unknown;
      try {
        acting = act(name);
      } finally {
        if (acting instanceof Promise) Promise.race([acting, pause(LONGEST_ACT_MS)]).then(raise, raise);
        else raise();
      }
    };
    Deno.addSignalListener(name, relay);
    listeners.defer(() => Deno.removeSignalListener(name, relay));
  }
  return { [Symbol.dispose]: () => isDying || listeners.dispose() };
}

/** Until it is disposed of, `Deno.exit` runs `act` first. */
export function beforeExit(act: () => void): Disposable {
  addEventListener("unload", act);
  return { [Symbol.dispose]: () => removeEventListener("unload", act) };
}
