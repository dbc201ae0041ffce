import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Table } from "../../lib/eval/table.ts";
import { runs } from "../support/arbitrary.ts";

Deno.test("every version of a table keeps what it held", () => {
  const change = fc.tuple(fc.constantFrom(..."abcdefghijkl"), fc.option(fc.nat(), { nil: undefined }));
  fc.assert(
    fc.property(fc.array(fc.array(change)), (steps) => {
      const versions = [{ table: new Table<number>(), model: new Map<string, number | undefined>() }];
      for (const step of steps) {
        const { table, model } = versions.at(-1)!;
        versions.push({ table: table.with(new Map(step)), model: new Map([...model, ...step]) });
      }
      for (const { table, model } of versions) {
        assert.deepEqual(table.toMap(), new Map([...model].filter(([, value]) => value !== undefined)));
        for (const [name, value] of model) assert.equal(table.get(name), value);
      }
    }),
    runs(200),
  );
});
