/**
 * Makes the manual's pictures of the terminal and the web page from the real product. The page's need `chromium` and
 * `pngquant`. With `--all FOLDER` they go there, with every view of the page, for looking over a change.
 */

import { join } from "node:path";
import { drawTerminal } from "./pictures/terminal.ts";
import { photographPage } from "./pictures/web.ts";
import { CHECKOUT } from "./shipping/executables.ts";
import { readOptions } from "./shipping/options.ts";

const { all } = readOptions("deno task pictures [--all FOLDER]", "all");
const folder = all ?? join(CHECKOUT, "docs/pictures");

Deno.mkdirSync(folder, { recursive: true });
await drawTerminal(folder);
await photographPage(folder, all !== undefined);
