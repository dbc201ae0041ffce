/** What the evaluator needs to know of the process that it runs in. */
export interface Machine {
  /** A steady clock, in milliseconds. */
  elapsed(): number;
  heapUsed(): number;
  collectGarbage(): void;
  /** Takes in a request to cancel that has arrived while the event loop was blocked. */
  poll(): void;
  /** Resolves once the event loop has had a turn. */
  nextTurn(): Promise<void>;
  /** Sets a timer, and gives the function that cancels it. */
  after(milliseconds: number, then: () => void): () => void;
}

/** Resolves after so long, or as soon as the signal is aborted. */
export function pause(machine: Machine, milliseconds: number, signal: AbortSignal): Promise<void> {
  // The shortest timer takes a millisecond or two, which no time limit counts.
  if (milliseconds <= 0) return machine.nextTurn();
  return new Promise((resolve) => {
    const end = () => {
      callOff();
      signal.removeEventListener("abort", end);
      resolve();
    };
    const callOff = machine.after(milliseconds, end);
    signal.addEventListener("abort", end);
  });
}
