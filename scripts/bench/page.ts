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
const ROUNDS = 5;

/** A frame at 60 Hz takes 16.7 ms, so this allows one to be skipped. */
const SMOOTH_MS = 34;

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

/** The 95th percentile of the time between frames, while that is done in each of 200. */
async function frameTime(page: Page, act: string): Promise<number> {
  const times: number[] = await page.evaluate(`(async () => {
    const times = [];
    for (let frame = 0; frame <= 200; frame++) {
      times.push(await new Promise(requestAnimationFrame));
      ${act};
    }
    return times.slice(1).map((time, i) => time - times[i]);
  })()`);
  return times.sort((a, b) => a - b)[Math.floor(0.95 * times.length)];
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
  return [
    {
      what: "Page: opening a run of 5,000 events, ms",
      measured: await opening(`runs/${long}`, "5,001 steps"),
      atMost: 1000,
    },
    {
      what: "Page: scrolling it, ms a frame",
      measured: await frameTime(tab, `${tree}.scrollTop += 800`),
      atMost: SMOOTH_MS,
    },
    {
      what: "Page: stepping through it by key, ms a frame",
      measured: await frameTime(tab, `${tree}.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown" }))`),
      atMost: SMOOTH_MS,
    },
    {
      what: "Page: opening 100,000 runs, with their chart, ms",
      measured: await opening("runs", "100,000"),
      atMost: 1000,
    },
    {
      what: "Page: scrolling them, ms a frame",
      measured: await frameTime(tab, "scrollTo(0, frame % 40 * 40)"),
      atMost: SMOOTH_MS,
    },
    {
      what: "Page: finding the oldest by a word, ms",
      measured: await opening("runs?search=a-1%3F", "A-1?"),
      atMost: 1000,
    },
  ];
}
