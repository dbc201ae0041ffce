/** Last acts, for when a signal ends the process. */

const FATAL_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Until it is disposed of, such a signal runs `act` and is then raised again. A listener cannot fire while a script
 * computes, so one is set only around a wait.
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
