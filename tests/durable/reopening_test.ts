import assert from "node:assert/strict";
import { type Entry, History } from "../../lib/bridge/handlers/durable/history.ts";
import { stepsToReopen } from "../../lib/bridge/handlers/durable/reopening.ts";

/** Each word is a task's path and what it did: `ask`, `pay`, `read`, or a call that was `down` or `refused`. */
function reopened(story: string, worthRetrying: "outage" | "failure" = "outage"): number[] {
  const entries = story.split(" ").flatMap((word, i): Entry[] => {
    const [path, what] = word.split(":");
    const step = { step: `${path}#${i}`, effect: { pay: "tool", read: "read" }[what] ?? "model", at: 0 };
    const error = { down: { outage: true as const }, refused: {} }[what];
    return [
      { type: "intent", ...step, unsafe: what === "pay" ? "a payment" : undefined },
      { type: "outcome", ...step, error: error && { code: "provider", message: what, ...error } },
    ];
  });
  return stepsToReopen(new History(entries), worthRetrying).map((step) => Number(step.split("#")[1])).sort((a, b) =>
    a - b
  );
}

const CASES: [rule: string, story: string, places: number[]][] = [
  ["an outage goes with what followed it", "1:pay 1:down 1:read", [1, 2]],
  ["one that the run got over stays", "1:down 1:ask 1:read", []],
  ["only what came after the last success goes", "1:down 1:ask 1:down 1:down", [2, 3]],
  ["a sibling's work stays, and the parent's goes", "1/1.1:read 1/1.0:down 1/1.1:pay 1:read", [1, 3]],
  ["also if the outage began the parallel call", "1/1.0:down 1/1.1:read 1/1.1:pay 1/1.0:read", [0, 3]],
  ["nothing goes that a payment followed from", "1/1.0:down 1:pay", []],
  ["nor if a later parallel call paid", "1:down 1/1.0/1.0:pay", []],
  ["nor if a later message paid", "1:down 1&1:pay", []],
  ["a later parallel call goes whole", "1:down 1/1.0:ask 1/1.1&1:read", [0, 1, 2]],
  ["an earlier message is none of its business", "1&1:read 1:down 1&1:pay", [1]],
  ["nor is one that an earlier parallel call sent", "1/1.0&1:read 1:down 1/1.0&1:pay", [1]],
  ["a message's outage has no bearing on its sender", "1&1:down 1:pay 1&1:read", [0, 2]],
  ["a task that handed its place on had ended well", "1/1.0:down 1/1.1:ask 1/1.1:down", [2]],
];

for (const [rule, story, places] of CASES) {
  Deno.test(`retrying a failed run: ${rule}`, () => assert.deepEqual(reopened(story), places));
}

Deno.test("retrying a failed run: an error that is no outage is retried only by hand", () => {
  assert.deepEqual([reopened("1:refused"), reopened("1:refused", "failure")], [[], [0]]);
});
