import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { strftime } from "../../lib/builtins/strftime.ts";
import { lacks, shell } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";

Deno.test("format_time agrees with GNU date", { ignore: lacks("date", /GNU/) }, () => {
  const pattern = [..."YyCmdejHkIlMSsuwUWVGgAaBbhpPFTRDxrz%", ":z", "-d", "_m", "0e", "-j"].map((each) => `%${each}`)
    .join("|");
  const newYears = Array.from({ length: 28 * 8 }, (_, i) => Date.UTC(2000 + (i >> 3), 11, 28 + i % 8) / 1000);
  const times = [...newYears, ...Array.from({ length: 500 }, (_, i) => (i - 250) * 36_000_007)];
  const { stdout } = spawnSync("date", ["-u", "-f", "-", `+${pattern}`], {
    input: times.map((seconds) => `@${seconds}\n`).join(""),
    env: { PATH: Deno.env.get("PATH"), LC_ALL: "C" },
    encoding: "utf8",
  });
  assert.deepEqual(times.map((seconds) => strftime(pattern, seconds * 1000)), stdout.trimEnd().split("\n"));
});

Deno.test("format_time has fractions and ordinals, and refuses what it does not know", () => {
  const time = Date.parse("2030-03-22T14:05:06.078Z");
  assert.equal(strftime("%L %f %o|%c|%v", time), "078 078000 22nd|Fri 22 Mar 2030 02:05:06 PM GMT|22-Mar-2030");
  assert.deepEqual([1, 3, 11, 13, 14, 31].map((day) => strftime("%o", Date.UTC(2030, 0, day))), [
    ...["1st", "3rd", "11th", "13th", "14th", "31st"],
  ]);
  for (const pattern of ["%Q", "100%", "%:d", "%3f"]) assert.throws(() => strftime(pattern, time), /Unknown directive/);
});

Deno.test("format_time does not follow the machine's clocks", () => {
  using project = scratchProject();
  const input = 'format_time("2030-03-10T02:30:00Z", "%H:%M %j")';
  assert.equal(shell(project.root, `export TZ=America/New_York; echo '${input}' | symbi`).stdout, '"02:30 069"\n');
});

Deno.test("an epoch in a finer unit than seconds is an error, whose hint gives the time", async () => {
  await using repl = await scratchSession();
  for (const epoch of ["1767225600000", "1767225600000000", "1767225600000000000", '"1767225600000"']) {
    for (const builtin of ["parse_time", "format_time"]) {
      const { hint } = await repl.run(`${builtin}(${epoch})`).then(assert.fail, (failure) => failure);
      assert.equal(await repl.run(`parse_time(${/div.*/.exec(hint)})`), "2026-01-01T00:00:00Z");
    }
  }
  await assert.rejects(repl.run("parse_time(-1767225600000)"), /it looks like milliseconds/);
  assert.equal(await repl.run("parse_time(99999999999)"), "5138-11-16T09:46:39Z");
});
