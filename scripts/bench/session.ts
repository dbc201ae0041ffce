/** Long sessions: what an input costs beside many definitions, and what many inputs leave behind. */

import { processMachine } from "../../lib/bridge/machine.ts";
import { Session } from "../../mod.ts";
import { connect, printTable, race, SERVER, type Target, timed, type Timing } from "./measure.ts";

const CROWD = 10_000;
const TIMED_INPUTS = 3000;
const MANY_INPUTS = 100_000;

const SET_UP = ["agent A {}", "behavior B { steps { return upper(args) } }", ":agent start A", "function f(n) { n }"];

/** Each kind that a session has: an expression, a variable, a declaration, a call, a command and a mistake. */
const INPUTS: readonly ((i: number) => string)[] = [
  (i) => `${i} * 2`,
  (i) => `let x = [${i}]`,
  (i) => `function f(n) { n + ${i} }`,
  (i) => `f(${i})`,
  (i) => `:agent execute A B text${i}`,
  (i) => `try { x[${i}] } catch (e) { e.code }`,
];

const inputAt = (i: number) => INPUTS[i % INPUTS.length](i);

export async function crowd(scratch: string): Promise<Target[]> {
  async function beside(count: number): Promise<Timing> {
    await using symbi = connect(SERVER, scratch);
    const others = Array.from({ length: count }, (_, i) => `function g${i}(n) { n + ${i} }\nagent A${i} {}`);
    for (const input of [others.join("\n"), ...SET_UP]) await symbi.evaluate(input);
    // Declaring the crowd warms the parser, so both get a run before the one that counts.
    const run = async () => {
      let answers = "";
      for (let i = 0; i < TIMED_INPUTS; i++) answers += await symbi.evaluate(inputAt(i));
      return answers;
    };
    await run();
    return await timed(run);
  }

  const times = await race("the inputs", [() => beside(CROWD), () => beside(0)]);
  printTable(["Inputs", "Beside 10,000 functions and agents", "Alone"], new Map([[String(TIMED_INPUTS), times]]));
  return [{ what: "An input in a crowded session, time over one alone", measured: times[0] / times[1], atMost: 2 }];
}

export async function memory(scratch: string): Promise<Target[]> {
  const machine = processMachine();
  await using session = await Session.open({ root: scratch });
  for (const input of SET_UP) await session.evaluate(input);
  const heaps: number[] = [];
  for (let i = 0; i < MANY_INPUTS; i++) {
    await session.evaluate(inputAt(i));
    if (i + 1 !== MANY_INPUTS / 10 && i + 1 !== MANY_INPUTS) continue;
    // V8 keeps what it has compiled from text for a few collections.
    for (let pass = 0; pass < 3; pass++) machine.collectGarbage();
    heaps.push(machine.heapUsed() / 2 ** 20);
  }
  console.log(
    `Live heap after 10,000 and 100,000 inputs: ${heaps.map((heap) => `${heap.toFixed(1)} MB`).join(", ")}\n`,
  );
  return [{ what: "Heap after 100,000 inputs, over that after 10,000", measured: heaps[1] / heaps[0], atMost: 1.1 }];
}
