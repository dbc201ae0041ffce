import assert from "node:assert/strict";
import { readSchedules } from "../../lib/analysis/schedules.ts";
import { Source } from "../../lib/base/source.ts";
import { latestFiring } from "../../lib/session/service/timetable.ts";
import { parse } from "../../lib/syntax/parse.ts";
import { check } from "../../mod.ts";
import { stage } from "../durable/stage.ts";
import { until } from "../support/process.ts";
import type { Json } from "../support/provider.ts";
import { onBothStores } from "../support/stores.ts";
import { served } from "./served.ts";

const block = (settings: string) => `schedule s {\nagent: job\n${settings}\n}`;

function scheduleOf(settings: string) {
  const source = new Source("a", block(settings));
  return readSchedules(parse(source).items, source).schedules[0];
}

/** As days and times in UTC. */
function firings(settings: string, from: string, count: number) {
  const { after } = scheduleOf(settings);
  let time: number | undefined = Date.parse(from);
  return Array.from({ length: count }, () => (time = time && after(time)) && new Date(time).toISOString().slice(5, 16));
}

Deno.test("a time that daylight saving skips fires at the change, and one that it repeats fires once", () => {
  const daily = 'cron: "30 2 * * *"\ntimezone: "Europe/Berlin"';
  assert.deepEqual(firings(daily, "2027-03-26T12:00Z", 3), ["03-27T01:30", "03-28T01:00", "03-29T00:30"]);
  assert.deepEqual(firings(daily, "2027-10-30T12:00Z", 2), ["10-31T00:30", "11-01T01:30"]);
  const hourly = 'cron: "0 * * * *"\ntimezone: "Europe/Berlin"';
  assert.deepEqual(firings(hourly, "2027-10-30T23:30Z", 3), ["10-31T00:00", "10-31T01:00", "10-31T02:00"]);
});

Deno.test("six fields begin with the seconds, and at is one time in the zone", () => {
  assert.deepEqual(firings('cron: "0 30 9 * * MON-FRI"', "2027-01-01T10:00Z", 1), ["01-04T09:30"]);
  assert.deepEqual(firings('at: "2027-07-01 09:00"\ntimezone: "Asia/Tokyo"', "2027-01-01", 2), [
    "07-01T00:00",
    undefined,
  ]);
  assert.deepEqual(firings('at: "2027-07-01T09:00:00Z"\ntimezone: "Asia/Tokyo"', "2027-01-01", 1), ["07-01T09:00"]);
});

Deno.test("of the firings that were missed, servers agree on the latest", () => {
  for (
    const [cron, latest] of [["* * * * * *", "06-15T12:34:56"], ["0 6 * * *", "06-15T06:00:00"], [
      "0 0 1 1 *",
      "01-01T00:00:00",
    ]]
  ) {
    const time = latestFiring(
      scheduleOf(`cron: "${cron}"`),
      Date.parse("2027-01-01T00:00Z"),
      Date.parse("2027-06-15T12:34:56.7Z"),
    );
    assert.equal(new Date(time).toISOString().slice(5, 19), latest);
  }
});

Deno.test("check finds what would keep a schedule from running", () => {
  const said = (settings: string, agent = "job") =>
    check(`agent ${agent}(x) { with { return x } }\n${block(settings)}`).filter(({ severity }) => severity !== "hint")
      .map(({ message, hint }) => `${message} ${hint}`).join();
  assert.equal(said('cron: "0/15 * * * *"\ninput: {x: [1, 5m]}\nmax_concurrent 2'), "");
  for (
    const [settings, expected] of [
      ["", /either cron or at/],
      ['cron: "61 * * * *"', /Invalid value for minute/],
      ['cron: "0 9 30 2 *"', /No date fits it/],
      ['at: "tomorrow"', /at is not valid/],
      ['cron: "@daily"\ntimezone: "Europe/Berln"', /Did you mean "Europe\/Berlin"/],
      ['cron: "@daily"\ninput: {x: now()}', /written out in full/],
      ['cron: "@daily"\npolicy: "strict"', /context\.caller/],
    ] as const
  ) assert.match(said(settings), expected);
  assert.match(said('cron: "@daily"', "jobs"), /There is no agent "job"/);
});

const EACH_SECOND = 'cron: "* * * * * *"\ninput: {x: 1}';

onBothStores("two servers fire each time once, and a pause holds for both and across a restart", async (database) => {
  await using job = await stage({ database, body: "return x", beside: block(`${EACH_SECOND}\nmax_concurrent: 100`) });
  await using one = await served(job.root);
  await using other = await served(job.root);
  const runs = async (): Promise<Json[]> => (await one.get("/runs?limit=1000"))[1].runs;
  const before = (await runs()).length;
  await until(async () => (await runs()).length >= before + 4);
  assert.equal((await other.post("/schedules/s/pause"))[1].status, "paused");
  const fired = await runs();
  const seconds = (Date.parse(fired[0].created) - Date.parse(fired.at(-1).created)) / 1000;
  assert(
    fired.length <= Math.ceil(seconds) + 2 && fired.every(({ caller }) => caller === "schedule:s"),
    `${fired.length} in ${seconds}s`,
  );

  await other.stop();
  await using again = await served(job.root);
  assert.equal((await job.data("schedules"))[0].status, "paused");
  assert.equal((await again.post("/schedules/s/trigger?wait=30s"))[1].result, 1);
  assert.equal((await runs()).length, fired.length + 1);
  await again.post("/schedules/s/resume");
  await until(async () => (await runs()).length > fired.length + 1);
});

Deno.test("a firing is skipped while an earlier run has not ended, and missed ones are made up for once", async () => {
  await using job = await stage({ body: "sleep(1h)", beside: block(EACH_SECOND) });
  await using first = await served(job.root);
  await until(() => first.output.stderr.split("skipped: an earlier run").length > 2);
  await first.stop();
  const [{ id }, ...others] = await job.data("runs");
  assert.deepEqual(others, []);
  await job.symbi("runs", "cancel", id);
  await new Promise((resolve) => setTimeout(resolve, 2000));
  await using second = await served(job.root);
  await until(() => second.output.stderr.includes("skipped"));
  assert.match(second.output.stderr, /fired, once for all that were missed since/);
  assert.equal((await job.data("runs")).length, 2);
});

Deno.test("one_shot fires once for good, and a time that had passed before any server met it never does", async () => {
  const past = 'schedule past {\nagent: job\ninput: 1\nat: "2020-01-01"\n}';
  await using job = await stage({ body: "return x", beside: `${block(`${EACH_SECOND}\none_shot: true`)}\n${past}` });
  for (let starts = 0; starts < 2; starts++) {
    await using api = await served(job.root);
    await until(async () => (await api.get("/schedules"))[1].every(({ status }: Json) => status === "ended"));
    assert.equal((await api.get("/runs"))[1].runs.length, 1);
  }
});

Deno.test("a server does not start with a schedule whose input does not fit, though a session loads it", async () => {
  await using job = await stage({ body: "return x", beside: block('cron: "@daily"') });
  assert.match((await job.symbi("serve", "--port", "0")).stderr, /Cannot run the schedule "s"\. .*"x"/);
  assert.equal((await job.run()).status, 0);
});
