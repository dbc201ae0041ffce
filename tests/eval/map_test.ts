import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ScriptMap, Shape } from "../../lib/eval/map.ts";
import { runs } from "../support/arbitrary.ts";

Deno.test("maps that began with one shape each behave as a Map does, whatever was looked up last", () => {
  const key = fc.constantFrom("", "a", "b", "c", "long".repeat(20));
  const steps = fc.array(fc.tuple(fc.nat(1), fc.constantFrom("get", "has", "set", "delete"), key), { size: "large" });
  fc.assert(
    fc.property(steps, (steps) => {
      const shape = Shape.of(["a", "b"]);
      const pairs = [0, 1].map(() => [new ScriptMap(shape, [-1, -2]), new Map([["a", -1], ["b", -2]])] as const);
      steps.forEach(([which, action, key], i) => {
        const [map, model] = pairs[which];
        if (action === "set") { for (const each of [map, model]) each.set(key, i); }
        else if (action === "delete") { for (const each of [map, model]) each.delete(key); }
        else assert.equal(map[action](key), model[action](key));
      });
      for (const [map, model] of pairs) assert.deepEqual([...map], [...model]);
    }),
    runs(200),
  );
});
