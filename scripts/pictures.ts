/**
 * Takes the pictures of docs/reference/web.md from the real page. With `--all FOLDER` it takes every view instead, at
 * both widths and in both themes, for looking over a change. Needs `chromium` and `pngquant`.
 */

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { served } from "../tests/service/served.ts";
import { launchChromium } from "../tests/support/browser.ts";
import { symbiBeside, until } from "../tests/support/process.ts";
import { scratchProject } from "../tests/support/project.ts";
import { shop } from "./pictures/shop.ts";
import { CHECKOUT } from "./shipping/executables.ts";
import { readOptions } from "./shipping/options.ts";

const SIZES = { desktop: { width: 1280, height: 760 }, phone: { width: 390, height: 760 } };
const IN_THE_MANUAL = [
  "runs-desktop-light",
  "step-desktop-dark",
  "approvals-phone-light",
  "agent-phone-dark",
  "policy-desktop-light",
];
const EARLIER_RUNS = 90;

const { all } = readOptions("deno task pictures [--all FOLDER]", "all");

await using world = await shop();
using scratch = scratchProject(world.files);
const root = join(scratch.outside, "teashop");
Deno.renameSync(scratch.root, root);
await using server = await served(root);

async function tokenFor(name: string): Promise<string> {
  return (await symbiBeside(root, ["token", "add", name, "--scope", "run,read,approve"])).stdout.trim();
}
const [storefront, kim] = await Promise.all(["storefront", "kim"].map(tokenFor));

async function start(agent: string, input: object, wait = "?wait=1m"): Promise<string> {
  return (await server.post(`/agents/${agent}/runs${wait}`, { input }, storefront))[1].id;
}

async function awaitingApproval(order: string): Promise<{ run: string; id: string }> {
  const run = await start("support", { ticket: `The teapot of ${order} arrived cracked.`, channel: "mail" }, "");
  await until(async () => (await server.get(`/runs/${run}`))[1].status === "waiting");
  return (await server.get("/approvals"))[1].at(-1);
}

await Promise.all(Array.from({ length: EARLIER_RUNS }, (_, i) => {
  const order = `A-${100 + i}`;
  const ticket = [`Where is ${order}?`, `Has ${order} been sent yet? It is a present.`][i % 2];
  return i % 3 === 0
    ? start("stock_check", { order, count: i * 31 % 49 })
    : start("support", { ticket, channel: "chat" });
}));
{
  // They are spread over the last day, so that the chart has something to show.
  using store = new DatabaseSync(join(root, ".symbiont/symbi.db"));
  store.exec("PRAGMA busy_timeout = 10000");
  const move = store.prepare("UPDATE runs SET created = ?1, updated = ?1 + 900 + rowid * 7919 % 1700 WHERE rowid = ?2");
  for (let row = 1; row <= EARLIER_RUNS; row++) {
    const share = 1 - row / (EARLIER_RUNS + 1);
    move.run(Math.round(Date.now() - 23 * 3_600_000 * (share + Math.sin(4 * Math.PI * share) / 22)), row);
  }
}
const refunded = await awaitingApproval("A-214");
await server.post(`/approvals/${refunded.id}/approve`, {}, kim);
await server.get(`/runs/${refunded.run}?wait=1m`);
const failed = await start("stock_check", { order: "A-215", count: 60 });
await start("support", { ticket: "Can A-216 still be gift-wrapped?", channel: "chat" });
const waiting = await awaitingApproval("A-217");

/** With the text of something to click. */
const VIEWS: Record<string, [address: string, click?: string]> = {
  runs: ["runs"],
  nothing: ["runs?search=unicorn"],
  run: [`runs/${refunded.run}`],
  step: [`runs/${refunded.run}`, "send_mail"],
  prompt: [`runs/${refunded.run}`, "I will look"],
  journals: [`runs/${refunded.run}`, "Verified"],
  failed: [`runs/${failed}`],
  waiting: [`runs/${waiting.run}`],
  missing: ["runs/none"],
  approvals: ["approvals"],
  denying: ["approvals/" + waiting.id, "Deny"],
  decided: ["approvals/" + refunded.id],
  agents: ["agents"],
  agent: [`agents/support?like=${refunded.run}`],
  policy: ["policy"],
};

const folder = all ?? join(CHECKOUT, "docs/pictures");
Deno.mkdirSync(folder, { recursive: true });
await using browser = await launchChromium();
for (const [size, viewport] of Object.entries(SIZES)) {
  for (const colorScheme of ["light", "dark"] as const) {
    const page = await browser.newPage({ viewport, colorScheme, deviceScaleFactor: all ? 1 : 1.5, locale: "en-US" });
    page.on("pageerror", console.error);
    const isWanted = (view: string) => all || IN_THE_MANUAL.includes(`${view}-${size}-${colorScheme}`);
    const take = async (view: string) => {
      const path = join(folder, `${view}-${size}-${colorScheme}.png`);
      await page.waitForTimeout(1000);
      await page.screenshot({ path });
      if (!all) execFileSync("pngquant", ["--force", "--strip", "--nofs", "--output", path, "128", path]);
    };
    await page.goto(server.origin);
    if (isWanted("sign-in")) await take("sign-in");
    await page.getByLabel("Token").fill(kim);
    await page.keyboard.press("Enter");
    await page.locator("table").waitFor();
    for (const [view, [address, click]] of Object.entries(VIEWS).filter(([view]) => isWanted(view))) {
      await page.goto(`${server.origin}/ui/#/${address}`);
      if (click) await page.locator("[role=treeitem], button").filter({ hasText: click }).first().click();
      await take(view);
    }
    await page.close();
  }
}
