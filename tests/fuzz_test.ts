/** Damages good input at random. `SEED=1 RUNS=50000 deno task test --filter fuzz` searches for minutes. */

import assert from "node:assert/strict";
import { dirname } from "node:path";
import * as fc from "fast-check";
import { Failure } from "../lib/base/diagnostic.ts";
import { Source } from "../lib/base/source.ts";
import { processMachine } from "../lib/bridge/machine.ts";
import { Server } from "../lib/front/rpc/server.ts";
import { openProject } from "../lib/project/project.ts";
import { COMMANDS } from "../lib/session/commands/table.ts";
import { replay } from "../lib/session/replay.ts";
import { serialise } from "../lib/session/snapshot/format.ts";
import { format } from "../lib/syntax/format/format.ts";
import { check, parse } from "../mod.ts";
import { files, runs, tokenSoup } from "./support/arbitrary.ts";
import { CHECKOUT } from "./support/process.ts";
import { EXAMPLES, scratchSession } from "./support/project.ts";
import type { Json } from "./support/provider.ts";

const SOURCES = Object.entries(EXAMPLES).filter(([name]) => name.endsWith(".symbi"))
  .map(([, bytes]) => new TextDecoder().decode(bytes as Uint8Array));

const piece = fc.oneof(
  tokenSoup.map((text) => text.slice(0, 8)),
  fc.constantFrom("", "\n", "\r", "\t", " // c\n", "/* c\n*/", ";", ","),
  fc.string({ unit: "binary", maxLength: 2 }),
);

const damagedSource = fc.tuple(
  fc.oneof(fc.constantFrom(...SOURCES), files),
  fc.array(fc.tuple(fc.noBias(fc.nat()), fc.constantFrom(0, 0, 0, 1, 12), piece), { maxLength: 3 }),
).map(([text, edits]) =>
  edits.reduce((text, [at, gone, added]) => {
    const start = at % (text.length + 1);
    return text.slice(0, start) + added + text.slice(start + gone);
  }, text)
);

/** With some of its values replaced: by anything, by a near miss, or by another of its own. */
function damagedJson(original: Json) {
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.integer({ min: -1, max: 40 }),
    fc.constantFrom(undefined, 1e308, "__proto__", "1e999", [0], ["unset"], ["builtin", "x"], ["integer", "1.5"]),
  );
  const edit = fc.tuple(fc.noBias(fc.nat()), fc.noBias(fc.nat()), fc.option(odd, { freq: 3, nil: "borrow" }));
  const placesIn = (holder: Json): [Json, string][] =>
    typeof holder === "object" && holder
      ? Object.keys(holder).flatMap((key) => [[holder, key], ...placesIn(holder[key])])
      : [];
  return fc.array(edit, { minLength: 1, maxLength: 2 }).map((edits) => {
    const copy = structuredClone(original);
    for (const [at, from, value] of edits) {
      const places = placesIn(copy);
      const [[holder, key], [lender, lent]] = [at, from].map((n) => places[n % places.length]);
      holder[key] = structuredClone(value === "borrow" ? lender[lent] : value);
    }
    return copy;
  });
}

function isOurs(thrown: unknown) {
  if (!(thrown instanceof Failure) || thrown.code === "internal") throw thrown;
}

const QUICK = { "symbiont.toml": '[limits]\ntimeout = "50ms"\n[provider]\napi_key_env = "SYMBI_TEST_UNSET"' };

Deno.test("fuzz: damaged source is parsed and checked, and formatted if it still parses", () => {
  let valid = 0;
  fc.assert(
    fc.property(damagedSource, (text) => {
      for (const { code, message } of check(text)) assert.notEqual(code, "internal", message);
      if (parse(text).status !== "complete") return;
      valid++;
      const formatted = format(new Source("a", text));
      assert.equal(format(new Source("a", formatted)), formatted);
    }),
    runs(300),
  );
  assert(valid > 30, `Only ${valid} sources parsed`);
});

Deno.test("fuzz: the JSON-RPC server answers each request once, with JSON, and blames no fault on itself", async () => {
  await using repl = await scratchSession(QUICK);
  const names = COMMANDS.map(({ name }) => name).filter((name) => !/^(?:quit|webhook add)$/.test(name));
  const word = fc.oneof(fc.constantFrom("A", "C", "B", "f", "--background", "1", "x", "a/b", "..", '{"a": 1}'), piece);
  const command = fc.tuple(fc.constantFrom(...names), fc.array(word, { maxLength: 3 })).map((words) =>
    `:${words.flat().join(" ")}`
  );
  const request = fc.record({
    jsonrpc: fc.constant("2.0"),
    id: fc.nat(3),
    method: fc.constantFrom("evaluate", "execute", "complete", "$/cancelRequest"),
    params: fc.oneof(command, command, damagedSource).map((text) => ({ input: text, command: text, cursor: 2, id: 1 })),
  });
  const message = fc.oneof(request, request.chain(damagedJson));
  const line = fc.oneof(
    {
      weight: 5,
      arbitrary: fc.oneof(message, fc.array(message, { maxLength: 3 })).map((json) => JSON.stringify(json)),
    },
    fc.string({ unit: "binary" }).map((text) => text.replaceAll("\n", "")),
  );
  await fc.assert(
    fc.asyncProperty(line, fc.nat(), async (text, cut) => {
      const sent: string[] = [];
      const server = new Server(repl.session, (reply) => sent.push(reply));
      const input = `${text}\n{"id": "last", "method": "evaluate", "params": ["1"]}`;
      for (const part of [input.slice(0, cut % input.length), input.slice(cut % input.length), null]) {
        server.receive(part);
      }
      await server.done;
      assert.deepEqual(JSON.parse(sent.pop()!), {
        jsonrpc: "2.0",
        result: { value: "1", type: "integer" },
        id: "last",
      });
      assert(sent.length <= 1);
      for (const reply of sent.flatMap((each) => JSON.parse(each))) {
        assert("id" in reply && "result" in reply !== "error" in reply);
        assert.notEqual(reply.error?.data?.code, "internal", reply.error?.message);
      }
    }),
    runs(300),
  );
});

Deno.test("fuzz: a snapshot with a right checksum is refused, or gives a session that works", async () => {
  await using repl = await scratchSession(QUICK);
  const { session } = JSON.parse(Deno.readTextFileSync(`${CHECKOUT}tests/fixtures/snapshot_v1.json`));
  const uses = session.variables.flatMap(({ name }: Json) => [name, `${name}()`, `${name} == copy(${name})`]);
  let restored = 0;
  await fc.assert(
    fc.asyncProperty(damagedJson(session), async (damaged) => {
      await repl.run(":clear");
      repl.write("s.json", serialise(damaged));
      const isRestored = await repl.run(":restore s.json").catch(isOurs);
      if (!isRestored) return assert.equal(await repl.run(":defs"), "No definitions");
      restored++;
      for (const input of [":defs", ":agents", ...uses, ":snapshot s.json"]) await repl.run(input).catch(isOurs);
    }),
    runs(200),
  );
  assert(restored > 10, `Only ${restored} snapshots were restored`);
});

for (const file of ["tests/fixtures/recording-v1/r.jsonl", "examples/helpdesk/monday.jsonl"]) {
  Deno.test(`fuzz: a damaged copy of ${file} is refused, or replayed`, async () => {
    const options = { project: await openProject(dirname(CHECKOUT + file)), machine: processMachine(), writeLine() {} };
    const [header, ...lines] = Deno.readTextFileSync(CHECKOUT + file).trim().split("\n");
    const seen = { refused: 0, same: 0, different: 0 };
    await fc.assert(
      fc.asyncProperty(damagedJson(lines.map((line) => JSON.parse(line))), async (damaged) => {
        const text = [header, ...damaged.map((line: Json) => JSON.stringify(line))].join("\n");
        const outcome = await replay(text, options).catch(isOurs);
        seen[!outcome ? "refused" : outcome.difference ? "different" : "same"]++;
        assert.doesNotMatch(outcome?.difference?.outputs?.replayed ?? "", /Internal error/);
      }),
      runs(120),
    );
    assert(Object.values(seen).every((count) => count > 2), JSON.stringify(seen));
  });
}
