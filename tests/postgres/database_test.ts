import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { stage, succeeded } from "../durable/stage.ts";
import { AUDIT_KEY, freshDatabase, PASSWORD } from "../support/postgres.ts";
import { symbiBeside } from "../support/process.ts";
import { scratchProject, scratchSession, sessionIn } from "../support/project.ts";
import { onPostgres, storedIn, storeOf } from "../support/stores.ts";

onPostgres("a run goes on on another machine, with its thread, memory and journals", async (database) => {
  const setting = {
    database,
    body: `memory_write("pears " + x)
      let known = memory_search("pears")
      llm_call("say " + x, {thread: "t"})
      return [known, len(memory_search("pears"))]`,
  };
  await using first = await stage(setting);
  await using second = await stage(setting);
  assert.deepEqual(await first.run(1), succeeded([["pears 1"], 1]));
  await first.killAt("say 2", "SIGKILL", ["run", "job", "--input", "2"]);
  const { id } = await second.newest();
  await second.run(3);
  assert.deepEqual(await second.symbi("runs", "resume", id), succeeded([["pears 2", "pears 1"], 3]));
  assert.match(JSON.stringify(second.provider.heard[0].body.messages), /re say 1/);
  assert.match((await second.symbi("audit", "verify")).stdout, /^4 journals: 3 complete, 1 incomplete, 0 invalid$/m);
  for (const { root } of [first, second]) assert(!existsSync(`${root}/.symbiont`) && !existsSync(`${root}/data`));
});

onPostgres("memory is searched, shown and purged from any session", async (database) => {
  await using first = await scratchSession(storedIn(database));
  await using second = await sessionIn(first.root);
  await first.run('memory_write("ripe pears")\nmemory_write({pears: 2}, section: "patterns")');
  assert.equal(await second.run('len(memory_search("pears"))'), "2");
  assert.match(
    await second.run(":memory inspect <prompt>"),
    /## Facts\n- ripe pears\n\n## Learned Patterns\n- \{"pears"/,
  );
  assert.match(await first.run(":memory purge <prompt>"), /from the database/);
  assert.match(await first.run(":memory inspect <prompt>"), /has no memory/);
  await first.run('memory_write("green pears")');
  assert.equal(await second.run('memory_search("pears")'), '["green pears"]');
});

onPostgres("audit reads the database, and notices a journal that was changed or deleted", async (database) => {
  await using job = await stage({ database, body: 'pay(llm_call("ask"))' });
  await Promise.all([job.run(), job.run()]);
  const verified = await job.symbi("audit", "verify");
  assert.deepEqual([verified.status, verified.stdout.split("\n")[0]], [
    0,
    "4 journals: 4 complete, 0 incomplete, 0 invalid",
  ]);
  const [path] = /symbi\.journals\/\S+/.exec((await job.symbi("audit", "list")).stdout)!;
  assert.equal(JSON.parse((await job.symbi("audit", "inspect", path)).stdout).journal_complete, true);

  const [, key] = /Public key: (\w+)/.exec(verified.stdout)!;
  job.write(".env", `SYMBI_DATABASE_URL=${database.url}`);
  const verify = async () => (await job.symbi("audit", "verify", "--public-key", key)).stdout;
  assert.equal(await verify(), verified.stdout);
  database.query(`DELETE FROM symbi.journals WHERE journal = '${path.split("/")[1]}'`);
  database.query("UPDATE symbi.journals SET line = replace(line, 're ask', 'rent')");
  assert.match(await verify(), /1 complete, 0 incomplete, 2 invalid, 1 missing/);
});

onPostgres("without the right key or a place for its journal, no effect is done", async (database) => {
  await using job = await stage({ database, body: 'pay("rent")' });
  await job.run();
  for (
    const [key, refusal] of [["", /is not set.*openssl rand/s], ["abc", /is not 64/], [
      "7a".repeat(32),
      /not the key/,
    ]] as const
  ) {
    job.write(".env", database.dotenv.replace(AUDIT_KEY, key));
    for (const { status, stderr } of await Promise.all([job.run(), job.symbi("worker")])) {
      assert.equal(status, 1);
      assert.match(stderr, refusal);
    }
  }
  job.write(".env", database.dotenv.replace(AUDIT_KEY, ""));
  assert.match((await job.symbi("doctor")).stdout, /SYMBI_AUDIT_KEY is not set/);
  job.write(".env", database.dotenv);
  database.query("ALTER TABLE symbi.chain ADD CHECK (number < 2)");
  assert.match((await job.run()).stderr, /Cannot use the database.*The run is kept/s);
  assert.deepEqual(job.paid(), ["rent"]);
});

onPostgres("its password and the signing key are secrets, even when they are wrong", async (database) => {
  await using job = await stage({ database, body: "print(x)\nreturn x" });
  const told = await job.run([PASSWORD, database.url, AUDIT_KEY]);
  const dump = database.dump();
  for (const secret of ["pears-4711", AUDIT_KEY]) assert(!`${told.stdout}${told.stderr}${dump}`.includes(secret));
  const wrong = [
    [database.url.replace("4711", "4711x"), /password authentication failed/],
    [database.url.replace(/:figs.*@/, "@"), /Cannot use the database.*password/],
    [database.url.replace("%23", "#"), /is not the URL of a PostgreSQL database/],
    [database.url.replace("postgres:", "mysql:"), /is not the URL of a PostgreSQL database/],
    [`${database.url}_not`, /does not exist.*createdb/s],
    [`${database.url}?sslmode=require`, /does not support SSL/],
  ] as const;
  for (const [SYMBI_DATABASE_URL, refusal] of wrong) {
    const { status, stderr } = await symbiBeside(job.root, ["runs"], "", { SYMBI_DATABASE_URL });
    assert.match(stderr, refusal);
    assert.doesNotMatch(stderr, /pears|warning|\n +at /i);
    assert.equal(status, 1);
  }
});

onPostgres("a database of a newer symbi, or in another encoding, is refused", async (database) => {
  using project = scratchProject(storedIn(database));
  await (await storeOf(project.root)).close();
  database.query("UPDATE symbi.format SET version = 99");
  await assert.rejects(storeOf(project.root), /it has format version 99/);
  project.write(".env", freshDatabase("ENCODING LATIN1 TEMPLATE template0").dotenv);
  await assert.rejects(storeOf(project.root), /its encoding is LATIN1/);
});

Deno.test("plain scripts, tests and replays do not reach for the database", async () => {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  let connections = 0;
  (async () => {
    for await (const connection of listener) connections++, connection.close();
  })();
  using project = scratchProject({
    "plain.symbi": "1 + 1",
    "a_test.symbi":
      'test "t" { state.set("k", 1); memory_write("pears"); assert_eq(memory_search("pears"), ["pears"]) }',
  });
  await symbiBeside(project.root, [], ':record on r.jsonl\nonce("k", () => 1)\n');
  project.write(".env", `SYMBI_DATABASE_URL=postgres://kim@127.0.0.1:${listener.addr.port}/none`);
  for (const args of [["run", "plain.symbi"], ["test", "a_test.symbi"], ["replay", "r.jsonl"]]) {
    const { status, stderr } = await symbiBeside(project.root, args);
    assert.deepEqual([status, connections], [0, 0], stderr);
  }
  assert.equal((await symbiBeside(project.root, ["runs"])).status, 1);
  assert(connections > 0);
});
