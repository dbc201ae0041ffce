/**
 * The `symbi` executable. `symbi --help` shows its usage.
 *
 * @module
 */

import { main } from "./lib/front/cli/main.ts";

if (import.meta.main) Deno.exit(await main(Deno.args));
