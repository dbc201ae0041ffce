import assert from "node:assert/strict";
import { mock } from "node:test";
import { openSqlite } from "../../lib/bridge/store/sqlite/sqlite.ts";
import { REMEMBERED } from "../../lib/bridge/store/store.ts";

Deno.test("a delivery is forgotten only when it is both old and far down the list", async () => {
  const { deliveries, close } = openSqlite();
  const isKnown = async (key: string) => await deliveries.accept({ key }) !== undefined;
  const began = Date.now();
  const clock = mock.method(Date, "now", () => began);
  using _restored = { [Symbol.dispose]: () => clock.mock.restore() };
  await deliveries.carryOver(Array.from({ length: REMEMBERED.deliveries }, (_, n) => String(n)));
  assert.deepEqual([await isKnown("a"), await isKnown("0")], [false, true]);

  clock.mock.mockImplementation(() => began + REMEMBERED.milliseconds + 1);
  assert.deepEqual([await isKnown("b"), await isKnown("2"), await isKnown("1")], [false, true, false]);
  assert.deepEqual([await isKnown("3"), await isKnown("a")], [true, true]);
  await close();
});
