/** The web page, in Chromium. The steps share one browser and two servers, since those are what take time. */

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import type { Browser, Locator, Page } from "playwright-core";
import { stage } from "../durable/stage.ts";
import { served } from "../service/served.ts";
import { launchChromium, NO_CHROMIUM, uiIn } from "../support/browser.ts";
import { eventText, loopback } from "../support/provider.ts";

const HOSTILE = `<img src=x onerror="document.title='owned'"><script>document.title='owned'</script> [a](javascript:b)`;

const AGENTS = `
enum Tone { warm, dry }
agent writer(topic: string, n: integer, tone: Tone, pause: duration = 0s, tags: list = []) {
  with { sleep(pause); return {text: llm_call({model: "slow", prompt: topic}), n: n, tone: tone, tags: tags} }
}
agent fragile() { with { return llm_call("mend") } }
agent chatty() { with { for i in range(600) { print("line " + i) }\nreturn repeat("x", 150000) + "the end" } }`;

const RULES = `@id("no-yachts")
forbid (principal, action == Action::"tool_call::pay", resource) when { context.args.what == "yacht" };`;

/** A model that says the first half of its reply, and the rest when it is told to. */
function slowModel() {
  const rest = Promise.withResolvers<void>();
  const delta = (content: string, finish_reason?: string) => ({
    choices: [{ index: 0, delta: { content }, finish_reason }],
  });
  async function* reply() {
    yield eventText(delta("Once upon a time "));
    await rest.promise;
    yield eventText(delta(HOSTILE, "stop"), "[DONE]");
  }
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () =>
      new Response(ReadableStream.from(reply()).pipeThrough(new TextEncoderStream()), {
        headers: { "content-type": "text/event-stream" },
      }),
  );
  return {
    config: `[models.slow]\nbase_url = "http://127.0.0.1:${server.addr.port}/v1"\nmodel = "slow"`,
    finish: rest.resolve,
    [Symbol.asyncDispose]: () => (rest.resolve(), server.shutdown()),
  };
}

/** Whatever a page does wrong ends up in `faults`: an exception, a breach of the content policy, or a request elsewhere. */
async function pageIn(browser: Browser, origin: string, faults: string[], viewport = { width: 1280, height: 800 }) {
  const page = await (await browser.newContext({ viewport })).newPage();
  page.setDefaultTimeout(20_000);
  page.on("pageerror", ({ message }) => faults.push(message));
  page.on("request", (request) => request.url().startsWith(origin) || faults.push(request.url()));
  page.on(
    "console",
    (line) => line.type() === "error" && !/Failed to load resource/.test(line.text()) && faults.push(line.text()),
  );
  return page;
}

const sees = (place: Page | Locator, text: string | RegExp) =>
  place.getByText(text).filter({ visible: true }).first().waitFor();
const press = (place: Page | Locator, name: string) => place.getByRole("button", { name, exact: true }).click();
const hasStatus = (page: Page, status: string) => sees(page.locator(".title"), status);

Deno.test("the web page", { ignore: NO_CHROMIUM, sanitizeOps: false, sanitizeResources: false }, async (t) => {
  await using model = slowModel();
  let isMended = false;
  await using job = await stage({
    body: 'try { pay("yacht") } catch (e) {}\nreturn pay(x).paid',
    beside: AGENTS,
    tool: "human_approval = true",
    config: model.config,
    files: { "policies/limits.cedar": RULES },
    model: () => isMended ? "mended" : Response.json({ error: { message: "No such key" } }, { status: 401 }),
  });
  await using browser = await launchChromium();
  await using ui = await uiIn(job.root);
  const faults: string[] = [];
  const page = await pageIn(browser, ui.origin, faults);
  const details = page.getByRole("complementary");
  const visit = (address: string) => page.goto(`${ui.origin}/ui/#/${address}`);
  async function start(agent: string, x?: string) {
    await visit(`agents/${agent}`);
    if (x) await page.locator("textarea").fill(x);
    await press(page, "Start run");
    await page.waitForURL(/#\/runs\//);
  }

  await t.step("the link works once, and leaves the address", async () => {
    const link = ui.link();
    await page.goto(link);
    await sees(page, "No runs yet");
    assert.doesNotMatch(page.url(), /code/);
    const other = await pageIn(browser, ui.origin, faults);
    await other.goto(link);
    await sees(other, "That link has been used already");
    await other.close();
  });

  await t.step("a form starts a run, whose reply streams in, and stays text", async () => {
    await visit("agents/writer");
    await page.getByLabel("topic").fill("figs");
    await page.getByLabel(/^n\s*integer/).fill("9007199254740993");
    await page.getByLabel("tone").selectOption("dry");
    await page.getByLabel("tags").fill("[1.0]");
    await page.getByLabel("pause").fill("soon");
    await press(page, "Start run");
    await sees(page.getByRole("alert"), /pause/);
    await page.getByLabel("pause").fill("");
    await page.keyboard.press("Control+Enter");

    await sees(details, "Once upon a time");
    await hasStatus(page, "Running");
    model.finish();
    await hasStatus(page, "Completed");
    assert.match(await details.innerText(), /Result[^]*"n": 9007199254740993,\n"tone": "dry",\n"tags": \[\n1\.0\n/);
    await page.getByRole("treeitem").filter({ hasText: "slow" }).click();
    await page.waitForURL(/step=/);
    await page.reload();
    await sees(details, "Reply");
    assert.deepEqual(await details.locator(".block").allInnerTexts(), ["figs", `Once upon a time ${HOSTILE}`]);
    assert.equal(await page.locator("main :is(img, script, [href^=javascript])").count(), 0);
    await assert.rejects(page.evaluate(`document.body.innerHTML = "<b>"`), /TrustedHTML/);
    assert.match(faults.splice(0).join(), /^(?:$|.*TrustedHTML)/);
  });

  await t.step("a call is approved on a phone, where what is invisible in it is shown", async () => {
    const what = "rent\u202Egpj\u200B\u{E0041}\u00A0<b>";
    await start("job", what);
    await hasStatus(page, "Waiting");
    const phone = await pageIn(browser, ui.origin, faults, { width: 360, height: 640 });
    await phone.goto(ui.link());
    await phone.getByRole("link", { name: "Approvals" }).click();
    await sees(phone, "characters that are invisible");
    const [argument, command] = await phone.locator(".particulars dd").allInnerTexts();
    assert.equal(argument, '"rentU+202EgpjU+200B U+E0041 U+00A0<b>"');
    assert.match(command, /^POST http:\S+\?what=rent%E2%80%AE/);
    assert.doesNotMatch((await phone.locator("main").textContent())!, /[\u202E\u200B\u00A0\u{E0041}]/u);
    assert.equal(await phone.evaluate("document.documentElement.scrollWidth"), 360);
    assert.deepEqual(job.paid(), []);
    await press(phone, "Approve");
    await sees(phone, "Approved by kim");
    await phone.close();
    await hasStatus(page, "Completed");
    assert.deepEqual(job.paid(), [what]);
  });

  await t.step("a step has the rule behind it, and a journal that is changed no longer verifies", async () => {
    await page.getByRole("tree").press("Home");
    await page.keyboard.press("ArrowDown");
    await sees(details, 'when { context.args.what == "yacht" }');
    assert.match(await details.innerText(), /untrusted[^]*Denied because it is forbidden by "no-yachts"/);
    await sees(page, "Verified");
    const folder = ".symbiont/governed";
    const name = readdirSync(`${job.root}/${folder}`).find((name) => job.read(`${folder}/${name}`).includes("yacht"));
    job.write(`${folder}/${name}`, job.read(`${folder}/${name}`).replaceAll("yacht", "canoe"));
    await page.reload();
    await sees(page, "Does not verify");
  });

  await t.step("a call is denied with a reason, a run is cancelled, and one that failed is resumed", async () => {
    await start("job", "wine");
    await press(page, "Deny…");
    await page.getByLabel("Reason").fill("Not today");
    await page.keyboard.press("Enter");
    await sees(details, "kim denied it: Not today");

    await start("job", "cheese");
    await hasStatus(page, "Waiting");
    await press(page, "Cancel run");
    await press(page.getByRole("dialog"), "Cancel run");
    await hasStatus(page, "Cancelled");
    assert.equal(job.paid().length, 1);

    await start("fragile");
    await hasStatus(page, "Failed");
    isMended = true;
    await press(page, "Resume");
    await hasStatus(page, "Completed");
    await sees(details, "mended");
  });

  await t.step("a long trace has only the rows in sight, and can be searched", async () => {
    await start("chatty");
    await sees(page, "601 steps");
    await press(details, "Show more of the other 50,007 characters");
    await sees(details, "xthe end");
    await page.getByRole("tree").press("End");
    await sees(page.getByRole("tree"), "line 599");
    assert(await page.getByRole("treeitem").count() < 50);
    await page.keyboard.press("/");
    await page.keyboard.type("line 42");
    await sees(page, "11 steps");
  });

  await t.step("a step that was chosen just before leaving does not bring its run back", async () => {
    // The timer that puts the step in the address goes off before the page hears of the new address.
    await page.evaluate(`{
      const [real, due] = [setTimeout, []];
      setTimeout = (act) => due.push(act);
      document.querySelector("[role=tree]").dispatchEvent(new KeyboardEvent("keydown", { key: "End" }));
      setTimeout = real;
      location.hash = "#/agents";
      due[0]();
    }`);
    assert.equal(await page.evaluate("location.hash"), "#/agents");
  });

  await t.step("the list is live, and its search and filters are in its address", async () => {
    await visit("runs");
    await page.locator("tbody tr").nth(5).waitFor();
    await job.run("bread");
    await page.locator("tbody tr").nth(6).waitFor();
    await page.getByRole("searchbox").fill("WINE");
    await page.getByLabel("Status").selectOption("failed");
    await page.reload();
    await sees(page.locator("tbody"), "wine");
    assert.equal(await page.locator("tbody tr").count(), 1);
    await page.locator(".chart.failed a").waitFor();
    assert.deepEqual(await page.locator(".chart b").allInnerTexts(), ["7", "1", "$0.00"]);
    await page.keyboard.press("j");
    await page.keyboard.press("Enter");
    await hasStatus(page, "Failed");
  });

  await t.step("a call that a crash has left in doubt is made again only when asked", async () => {
    job.setTool("");
    await job.killAt("milk", "SIGKILL", ["run", "job", "--input", '"milk"']);
    await visit("runs?search=milk");
    await page.locator(".row-link", { hasText: "job" }).click();
    await press(page, "Resume");
    await hasStatus(page, "In doubt");
    await press(page, "Repeat the call");
    assert.deepEqual(job.paid().slice(1), ["milk"]);
    await press(page.getByRole("dialog"), "Repeat the call");
    await hasStatus(page, "Completed");
    assert.deepEqual(job.paid().slice(1), ["milk", "milk"]);
  });

  await t.step("the policy is a matrix, and a broken file hides no run", async () => {
    await visit("policy");
    await sees(page, 'unless context.args.what == "yacht"');
    job.write("agents/broken.symbi", "agent {");
    await visit("runs/none");
    await sees(page, 'There is no run "none"');
    await sees(page, "agents/broken.symbi");
    Deno.removeSync(`${job.root}/agents/broken.symbi`);
  });

  await t.step("a page of another origin can neither call the server nor frame it", async () => {
    await using site = await loopback(() =>
      new Response(`<iframe src="${ui.origin}/ui/"></iframe>`, { headers: { "content-type": "text/html" } })
    );
    const other = await page.context().newPage();
    await other.goto(site.url);
    assert.equal(await other.frames()[1].getByText("symbi").count(), 0);
    const call = `fetch("${ui.origin}/api/v1/health").then(() => "answered", () => "refused")`;
    assert.equal(await other.evaluate(call), "refused");
    await other.close();
  });

  await t.step("it says when the server has gone", async () => {
    assert.equal((await ui.stop()).status, 0);
    await sees(page, "The server does not answer");
    await page.close();
  });

  await t.step("symbi serve asks for a token, and shows what that may see until it is revoked", async () => {
    const token = (await job.symbi("token", "add", "till", "--scope", "run")).stdout.trim();
    await using server = await served(job.root);
    const page = await pageIn(browser, server.origin, faults);
    await page.goto(`${server.origin}/#/agents/fragile`);
    for (const text of ["wrong", token]) {
      await page.getByLabel("Token").fill(text);
      await page.keyboard.press("Enter");
      await sees(page, text === token ? "It takes no input" : "The token is not valid");
    }
    assert.deepEqual(await page.getByRole("navigation", { name: "Sections" }).getByRole("link").allInnerTexts(), [
      "Agents",
    ]);
    await press(page, "Start run");
    await sees(page, "mended");
    assert.equal(await page.getByRole("tree").count(), 0);
    await job.symbi("token", "revoke", "till");
    await sees(page, "The token is no longer valid");
  });

  assert.deepEqual(faults, []);
});
