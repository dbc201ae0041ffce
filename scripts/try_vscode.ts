/**
 * Tries the packaged extension in a real VS Code, as a user would, and takes the manual's picture.
 *
 *     deno task vsix
 *     deno run -A scripts/try_vscode.ts [--shots FOLDER]
 *
 * It needs `code-server`, which conda-forge has, and `chromium` on the PATH. It needs no network.
 */

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import type { Locator, Page } from "playwright-core";
import { findExecutable } from "../editors/vscode/src/words.ts";
import { launchChromium } from "../tests/support/browser.ts";
import { CHECKOUT, denoOrExit } from "./shipping/executables.ts";
import { readOptions } from "./shipping/options.ts";

const { shots } = readOptions("deno run -A scripts/try_vscode.ts [--shots FOLDER]", "shots");

/** A shell, or VS Code itself, would make something else of these. */
const AWKWARD_FILE = "a $(touch x) ${env:HOME}.symbi";
const AWKWARD_INPUT = "@a; $(touch x) ${workspaceFolder}";

const SETTINGS = {
  "workbench.colorTheme": "Default Light Modern",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "security.workspace.trust.startupPrompt": "always",
  "telemetry.telemetryLevel": "off",
  "terminal.integrated.gpuAcceleration": "off",
};

function required(name: string): string {
  const found = findExecutable(name, Deno.env.get("PATH") ?? "") ?? assert.fail(`Cannot find ${name} on the PATH`);
  // The script that starts code-server looks for the rest beside itself, and does not follow a link.
  return Deno.realPathSync(found);
}

function write(path: string, text: string): void {
  Deno.mkdirSync(dirname(path), { recursive: true });
  Deno.writeTextFileSync(path, text);
}

async function passed(page: Page, what: string): Promise<void> {
  console.log(`ok  ${what}`);
  if (shots) await page.screenshot({ path: join(shots, `${what.replace(/\W+/g, "-")}.png`) });
}

function seen(page: Page, selector: string, hasText: string | RegExp): Locator {
  return page.locator(selector, { hasText }).first();
}

/** A file's name, `:` and a line, or `>` and a command. */
async function pick(page: Page, typed: string, label: string): Promise<void> {
  await page.locator(".command-center-center").click();
  await page.locator(".quick-input-box input").fill(typed);
  await seen(page, ".quick-input-list .monaco-list-row", label).click();
}

async function answer(page: Page, text: string): Promise<void> {
  await seen(page, ".quick-input-title", "Input for").waitFor();
  await page.locator(".quick-input-box input").fill(text);
  await page.keyboard.press("Enter");
}

async function tryOut(page: Page, project: string, bin: string): Promise<void> {
  const lens = (title: string) => seen(page, ".codelens-decoration a", new RegExp(`^${title}$`));
  const terminal = (text: string) => seen(page, ".xterm-rows", text).waitFor();

  await page.getByRole("button", { name: /No, I don't trust/ }).click();
  await pick(page, "agents/desk.symbi", "desk.symbi");
  await seen(page, ".statusbar-item", "Symbiont").waitFor();
  await page.waitForTimeout(3000);
  assert.equal(await page.locator(".codelens-decoration").count(), 0);
  assert(!spawnSync("ps", ["-eww", "-o", "args="], { encoding: "utf8" }).stdout.includes(bin));
  await passed(page, "nothing starts in a workspace that is not trusted");

  await pick(page, ">Manage Workspace Trust", "Manage Workspace Trust");
  await page.getByRole("button", { name: /^Trust\b/ }).first().click();
  await page.locator(".statusbar-item", { hasText: "Restricted Mode" }).waitFor({ state: "detached" });
  await page.locator(".monaco-modal-editor-block .codicon-close").first().click();
  await lens("Debug").waitFor();
  await passed(page, "the language server gives lenses");

  await pick(page, ":7", "7");
  await page.keyboard.press("F9");
  await page.keyboard.press("F5");
  await seen(page, ".debug-call-stack .monaco-list-row", "agent desk").waitFor();
  await seen(page, ".debug-variables .monaco-list-row", /^\s*team\b.*"safety"/).waitFor();
  await page.waitForTimeout(1000);
  await page.screenshot({ path: join(CHECKOUT, "docs/pictures/debugger.png") });
  await passed(page, "a recording stops at a breakpoint");
  await pick(page, ">Remove All Breakpoints", "Remove All Breakpoints");
  await page.keyboard.press("F5");
  await seen(page, ".repl", "No difference").waitFor();

  await pick(page, "touch", "touch x");
  await lens("Run test").click();
  await terminal("1 test: 1 passed");
  await lens("Run").click();
  await answer(page, AWKWARD_INPUT);
  await terminal(AWKWARD_INPUT);
  await passed(page, "lenses run an agent and a test");

  await lens("Debug").click();
  await answer(page, AWKWARD_INPUT);
  for (const next of ["Restart", "Stop"]) {
    await seen(page, ".exception-widget", "Missing capability").waitFor();
    await seen(page, ".debug-variables .monaco-list-row", AWKWARD_INPUT).waitFor();
    await passed(page, `an agent stops on a denial, before ${next}`);
    await page.locator(".debug-toolbar").getByRole("button", { name: new RegExp(`^${next}`) }).click();
    await page.locator(".exception-widget").waitFor({ state: "detached" });
  }
  assert(!existsSync(join(project, "x")));

  Deno.removeSync(join(bin, "symbi"));
  await lens("Run test").click();
  await seen(page, ".notification-toast", 'Cannot find "symbi" on the PATH').waitFor();
  await passed(page, "it says so if symbi is missing");
}

await using cleanUp = new AsyncDisposableStack();
const scratch = cleanUp.adopt(Deno.makeTempDirSync(), (path) => Deno.removeSync(path, { recursive: true }));
const [project, bin] = [join(scratch, "helpdesk"), join(scratch, "bin")];

await denoOrExit(["task", "--quiet", "install", "--root", scratch]);
cpSync(join(CHECKOUT, "examples/helpdesk"), project, { recursive: true });
const launch = { type: "symbi", request: "launch", name: "Monday", recording: "monday.jsonl" };
write(join(project, ".vscode/launch.json"), JSON.stringify({ configurations: [launch] }));
write(
  join(project, AWKWARD_FILE),
  `agent echo(text: string) {
  try { read_file("orders.txt") } catch (error) { print(error.message) }
  return text
}

test "--help; $(touch x) \${env:HOME}" { assert(true) }

test "another" { assert(false) }
`,
);
write(join(scratch, "data/User/settings.json"), JSON.stringify(SETTINGS));

// Any symbi that is installed already is kept out of sight.
const path = Deno.env.get("PATH")!.split(delimiter).filter((folder) => !existsSync(join(folder, "symbi")));
Deno.symlinkSync(Deno.execPath(), join(bin, "deno"));
const env = {
  ...Deno.env.toObject(),
  // conda-forge keeps the version of Node that code-server needs beside it.
  PATH: [bin, dirname(required("code-server")), ...path].join(delimiter),
  EXTENSIONS_GALLERY: "{}",
  // Without this, VS Code takes the PATH of a login shell.
  VSCODE_CLI: "1",
};
const places = Object.entries({ "user-data-dir": "data", "extensions-dir": "extensions", config: "config.yaml" })
  .map(([option, name]) => `--${option}=${join(scratch, name)}`);
const vsix = join(CHECKOUT, "editors/vscode/symbi.vsix");
const installed = spawnSync(required("code-server"), [...places, "--install-extension", vsix], { env });
assert.equal(installed.status, 0, `${installed.stdout}${installed.stderr}`);

const serving = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
const server = spawn(required("code-server"), [...places, ...serving], { env, detached: true });
const closed = once(server, "close");
cleanUp.defer(async () => {
  Deno.kill(-server.pid!, "SIGTERM");
  await closed;
});
let url: string | undefined;
for await (const line of createInterface(server.stdout)) if ((url = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0])) break;
assert(url, "code-server did not start");
for (const stream of [server.stdout, server.stderr]) stream.resume();

const browser = await launchChromium();
cleanUp.defer(() => browser.close());
const page = await browser.newPage({ viewport: { width: 1200, height: 760 } });
page.setDefaultTimeout(30_000);
await page.route(({ hostname }) => hostname !== "127.0.0.1", (route) => route.abort());
await page.goto(`${url}/?${new URLSearchParams({ folder: project })}`);
try {
  await tryOut(page, project, bin);
} catch (thrown) {
  if (shots) await page.screenshot({ path: join(shots, "failure.png") });
  if (shots) cpSync(join(scratch, "data/logs"), join(shots, "logs"), { recursive: true });
  throw thrown;
}
