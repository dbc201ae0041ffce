/** Preloaded into a server. On SIGUSR2 it prints the bytes that are live, and those that are resident. */

import { processMachine } from "../../lib/bridge/machine.ts";

Deno.addSignalListener("SIGUSR2", () => {
  const machine = processMachine();
  // V8 keeps what it has compiled from text for a few collections.
  for (let pass = 0; pass < 3; pass++) machine.collectGarbage();
  const { heapUsed, external, rss } = Deno.memoryUsage();
  console.log(`memory ${heapUsed + external} ${rss}`);
});
