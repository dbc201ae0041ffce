/** The web page in Chromium, with a run of 5,000 events and a list of 100,000 runs. */

import { join } from "node:path";
import type { Page } from "playwright-core";
import { openSqlite } from "../../lib/bridge/store/sqlite/sqlite.ts";
import { openProject } from "../../lib/project/project.ts";
import { launchChromium, uiIn } from "../../tests/support/browser.ts";
import { symbiBeside } from "../../tests/support/process.ts";
import { median, type Target } from "./measure.ts";

const EVENTS = 5000;
const RUNS = 100_000;
const ROUNDS = 3;

const FRAMES = 120;

/** At 60 Hz. */
const FRAME_MS = 17;

const AGENT = `agent reader() {
  capabilities = ["data_read"]
  with { for i in range(${EVENTS / 2}) { read_file("a.txt"); print("Read " + i) } }
}`;

/** Gives the id of the long run. */
async function fill(root: string): Promise<string> {
  Deno.writeTextFileSync(join(root, "a.txt"), "a");
  Deno.writeTextFileSync(join(root, "reader.symbi"), AGENT);
  await symbiBeside(root, ["run", "reader.symbi"]);
  const { runs, events, close } = openSqlite(await openProject(root));
  const [{ id: long }] = await runs.list({ limit: 1 });
  if ((await events.after(long, EVENTS - 1, 1)).length === 0) throw new Error("The long run has too few events");
  for (let i = 1; i < RUNS; i++) {
    const [id, input] = [crypto.randomUUID(), JSON.stringify({ ticket: `Where is my order A-${i}?` })];
    await runs.add(
      { id, agent: "clerk", kind: "call", start: "{}", input, image: { digest: "", text: "" } },
      "running",
    );
    await runs.release(id, { status: i % 20 ? "completed" : "failed", result: '"It has been sent"' });
  }
  await close();
  return long;
}

/**
 * Does that in each of many frames. Gives the 95th percentile of the time between them, and the processor time that
 * the page's own thread took for each, which a busy machine hardly changes.
 */
async function frames(page: Page, what: string, act: string): Promise<Target[]> {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const seconds = async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")!.value;
  const before = await seconds();
  const gaps: number[] = await page.evaluate(`(async () => {
    const times = [];
    for (let frame = 0; frame <= ${FRAMES}; frame++) {
      times.push(await new Promise(requestAnimationFrame));
      ${act};
    }
    return times.slice(1).map((time, i) => time - times[i]);
  })()`);
  const work = 1000 * (await seconds() - before) / FRAMES;
  await devtools.detach();
  return [
    { what: `Page: ${what}, ms of work a frame`, measured: work, atMost: FRAME_MS / 2 },
    {
      what: `Page: ${what}, ms between frames`,
      measured: gaps.sort((a, b) => a - b)[0.95 * FRAMES],
      atMost: 2 * FRAME_MS,
    },
  ];
}

export async function page(scratch: string): Promise<Target[]> {
  const root = Deno.makeTempDirSync({ dir: scratch });
  const long = await fill(root);
  await using ui = await uiIn(root);
  await using browser = await launchChromium();
  const tab = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await tab.goto(ui.link());
  await tab.locator("table").waitFor();

  /** From the start of loading the whole page, by its own clock, until it has that text. */
  async function opening(address: string, text: string): Promise<number> {
    const times: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      await tab.goto("about:blank");
      await tab.goto(`${ui.origin}/ui/#/${address}`, { waitUntil: "commit" });
      const seen = `document.querySelector("main")?.textContent.includes(${JSON.stringify(text)}) && performance.now()`;
      times.push(
        await tab.evaluate(`(async () => {
        for (let time; ; await new Promise(requestAnimationFrame)) if (time = ${seen}) return time;
      })()`),
      );
    }
    return median(times);
  }

  const tree = 'document.querySelector("[role=tree]")';
  const arrowDown = `${tree}.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown" }))`;
  const opened = async (what: string, address: string, text: string): Promise<Target> => (
    { what: `Page: ${what}, ms`, measured: await opening(address, text), atMost: 1000 }
  );
  return [
    await opened("opening a run of 5,000 events", `runs/${long}`, "5,001 steps"),
    ...await frames(tab, "scrolling it", `${tree}.scrollTop += 200`),
    ...await frames(tab, "stepping through it", arrowDown),
    await opened("opening 100,000 runs and their chart", "runs", "100,000"),
    ...await frames(tab, "scrolling them", "scrollTo(0, frame % 40 * 40)"),
    await opened("finding the oldest by a word", "runs?search=a-1%3F", "A-1?"),
  ];
}
