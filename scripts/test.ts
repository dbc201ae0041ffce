/** Runs `deno test` with these arguments. The tests that start symbi get it as it is installed, built for the occasion. */

import { join } from "node:path";
import { bundle } from "./shipping/bundle.ts";
import { SYMBI } from "./shipping/executables.ts";

const built = Deno.makeTempDirSync();
try {
  await bundle([SYMBI], built);
  const args = ["test", "-A", "--no-check", "--parallel", ...Deno.args];
  const tests = new Deno.Command(Deno.execPath(), { args, env: { SYMBI_BUILT: join(built, SYMBI.name) } }).spawn();
  Deno.exitCode = (await tests.status).code;
} finally {
  Deno.removeSync(built, { recursive: true });
}
