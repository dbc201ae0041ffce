/**
 * What confinement adds to a tool call. The baseline is the same call on a PATH that has no bubblewrap, and always in a
 * small project, so that the search for protected files counts too.
 */

import { setTimeout } from "node:timers/promises";
import { alignColumns } from "../../lib/base/style.ts";
import { connect, median, SERVER, type Target, timed, writeFiles } from "./measure.ts";

const CALLS = 101;

const TOOL = {
  "policies/all.cedar": "permit(principal, action, resource);",
  "tools/nothing.clad.toml":
    '[tool]\nname = "nothing"\nversion = "1"\ndescription = ""\n[command]\ntemplate = "/bin/true"',
  ".env": "",
  ".git/HEAD": "",
  "package.json": "{}",
};

const files = (count: number, name: (i: number) => string) => Array.from({ length: count }, (_, i) => name(i));

const PROJECTS: Readonly<Record<string, readonly string[]>> = {
  "a small project": [],
  "5,000 files in 250 folders": files(5000, (i) => `src/d${i % 250}/f${i}.ts`),
  "3,100 source files in 100 folders": files(3100, (i) => `src/d${i % 100}/f${i}.symbi`),
};

function projectWith(scratch: string, names: readonly string[]): string {
  return writeFiles(scratch, { ...TOOL, ...Object.fromEntries(names.map((name) => [name, ""])) });
}

export async function confinement(scratch: string): Promise<Target[]> {
  const rows = [["A tool call in", "Confined", "Baseline", "A session's first, confined", "and the baseline's"]];
  const targets: Target[] = [];
  for (const [what, names] of Object.entries(PROJECTS)) {
    const root = projectWith(scratch, names);
    // A folder that has only just changed is read again for each call.
    await setTimeout(2100);
    await using confined = connect(SERVER, root);
    await using free = connect(SERVER, projectWith(scratch, []), { PATH: scratch });
    const times: number[][] = [[], []];
    for (const symbi of [confined, free]) await symbi.evaluate("1");
    for (let call = 0; call <= CALLS; call++) {
      for (const [i, symbi] of [confined, free].entries()) {
        times[i].push((await timed(() => symbi.evaluate("nothing().raw_output"))).milliseconds);
      }
    }
    if (String(await confined.evaluate(":tools")).includes("not confined")) throw new Error("This needs bubblewrap");
    const [inside, outside] = times.map((each) => median(each.slice(1)));
    rows.push([what, ...[inside, outside, times[0][0], times[1][0]].map((time) => `${time.toFixed(1)} ms`)]);
    targets.push({ what: `Confinement in ${what}, ms added to a call`, measured: inside - outside, atMost: 15 });
  }
  console.log(`${alignColumns(rows).join("\n")}\n`);
  return targets;
}
