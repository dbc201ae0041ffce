/** Times one function of a file in the library: plainly, under a signal or in the background. */

import { Session } from "../../mod.ts";

const [root, file, input, way] = Deno.args;
await using session = await Session.open({ root });
await session.evaluate(Deno.readTextFileSync(file));
const signal = way === "signal" ? new AbortController().signal : undefined;
const started = performance.now();
const { output } = await (way === "background" ? session.start(input).result : session.evaluate(input, { signal }));
console.log(output, performance.now() - started);
