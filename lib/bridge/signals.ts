/** Last acts, for when the process ends in the middle of something. */

const FATAL_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Until it is disposed of, such a signal runs `act` and is then raised again. A listener cannot fire while a script
 * computes alone, so one is set only around a wait, or where scripts give the event loop its turns.
 */
export function beforeDying(act: (signal: string) => void): Disposable {
  const listeners = new DisposableStack();
  for (const name of FATAL_SIGNALS) {
    const relay = () => {
      try {
        act(name);
      } finally {
        // Not sooner, or a signal that another listener has raised again would cut the act short.
        listeners.dispose();
        Deno.kill(Deno.pid, name);
      }
    };
    Deno.addSignalListener(name, relay);
    listeners.defer(() => Deno.removeSignalListener(name, relay));
  }
  return listeners;
}

/** Until it is disposed of, `Deno.exit` runs `act` first. */
export function beforeExit(act: () => void): Disposable {
  addEventListener("unload", act);
  return { [Symbol.dispose]: () => removeEventListener("unload", act) };
}
