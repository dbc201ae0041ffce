/**
 * The `symbi-lsp` executable: a language server on stdin and stdout. It runs no user code.
 *
 * @module
 */

import { main } from "./lib/front/lsp/main.ts";

if (import.meta.main) Deno.exit(await main(Deno.args));
