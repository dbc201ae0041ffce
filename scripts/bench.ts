/**
 * Runs the benchmarks that are named, or all, and exits 1 if a target is missed. Needs `bash`, `python3`, `lua5.4`,
 * `chromium`, and Node 22 for the peers.
 */

import { alignColumns } from "../lib/base/style.ts";
import { confinement } from "./bench/confinement.ts";
import { data } from "./bench/data.ts";
import { deliveries } from "./bench/deliveries.ts";
import { editing } from "./bench/editing.ts";
import { cooperative, evaluator, holdouts, lua, methods } from "./bench/evaluator.ts";
import { growth } from "./bench/growth.ts";
import type { Target } from "./bench/measure.ts";
import { parallel } from "./bench/parallel.ts";
import { parser } from "./bench/parser.ts";
import { peers } from "./bench/peers.ts";
import { policy } from "./bench/policy.ts";
import { startup, trips } from "./bench/server.ts";
import { waiting } from "./bench/service.ts";
import { crowd, memory } from "./bench/session.ts";
import { listing, opening, parked, storing } from "./bench/store.ts";

const BENCHMARKS: Readonly<Record<string, (scratch: string) => Promise<Target[]>>> = {
  startup,
  trips,
  crowd,
  memory,
  evaluator,
  holdouts,
  lua,
  methods,
  cooperative,
  parser,
  data,
  growth,
  parallel,
  peers,
  policy,
  deliveries,
  editing,
  confinement,
  parked,
  listing,
  opening,
  storing,
  waiting,
  // Playwright would be most of the heap that other rows measure.
  page: async (scratch) => await (await import("./bench/page.ts")).page(scratch),
};

function isMet({ measured, atLeast = -Infinity, atMost = Infinity }: Target): boolean {
  return measured >= atLeast && measured <= atMost;
}

function toRow(target: Target): string[] {
  const { what, measured, atLeast, atMost } = target;
  const bound = atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
  return [what, measured.toFixed(2), bound, isMet(target) ? "met" : "MISSED"];
}

const names = Deno.args.length > 0 ? Deno.args : Object.keys(BENCHMARKS);
if (!names.every((name) => Object.hasOwn(BENCHMARKS, name))) {
  console.error(`The benchmarks are: ${Object.keys(BENCHMARKS).join(", ")}`);
  Deno.exit(2);
}
const scratch = Deno.makeTempDirSync();
const targets: Target[] = [];
try {
  for (const name of names) targets.push(...await BENCHMARKS[name](scratch));
} finally {
  Deno.removeSync(scratch, { recursive: true });
}
console.log(alignColumns(targets.map(toRow)).join("\n"));
Deno.exit(targets.every(isMet) ? 0 : 1);
