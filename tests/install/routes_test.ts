/** Each way of getting symbi, used from folders outside the checkout. Deno fetches the packages that it lacks. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { FILES } from "../../lib/front/web/files.ts";
import { overJsonRpc } from "../../scripts/smoke/clients.ts";
import { type Launch, Program } from "../../scripts/smoke/program.ts";
import { perform, SCENARIOS } from "../../scripts/smoke/scenarios.ts";
import { CHECKOUT, lacks, NO_BUBBLEWRAP } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import { loopback } from "../support/provider.ts";

const DENO = Deno.execPath();
const SYMBI = ["--no-prompt", "--allow-read=.", "--allow-write=.", "--allow-env", "--allow-net", "--allow-run"];
const SERVER = ["--no-prompt", "--allow-read", "--allow-env=XDG_RUNTIME_DIR"];

/** Where it can be had, a network with nothing on it. */
const OFFLINE = NO_BUBBLEWRAP ? [] : ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"];

/** Git's variables would lead it to the checkout's own repository, as when a hook runs the tests. */
const INHERITED = Object.fromEntries(Object.entries(Deno.env.toObject()).filter(([name]) => !name.startsWith("GIT_")));

function run(cwd: string, [program, ...args]: string[], env = {}) {
  return execFileSync(program, args, { cwd, env: { ...INHERITED, ...env }, encoding: "utf8", stdio: "pipe" });
}

/** The quick start in an empty folder, every package that loads on first use, the page, and the language server's greeting. */
async function assertBothWork(symbi: Launch, server: Launch) {
  for (const scenario of SCENARIOS) await perform(scenario, overJsonRpc, symbi);
  using project = scratchProject();
  await using ui = new Program({ ...symbi, command: [...symbi.command, "ui"] }, project.root);
  const [page] = await ui.read(/http:\S+\/ui\//);
  for (const [name, text] of Object.entries(FILES)) {
    assert.equal(await (await fetch(page + name)).text(), text.replace("{sign-in}", "link"), name);
  }
  await using program = new Program({ ...server, command: [...server.command, "--stdio"] }, project.root);
  const request = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: { capabilities: {} } });
  program.write(`Content-Length: ${request.length}\r\n\r\n${request}`);
  await program.read(/"hoverProvider":true/);
}

Deno.test("deno run from a URL", async () => {
  await using site = await loopback(({ url }) => new Response(Deno.readFileSync(CHECKOUT + new URL(url).pathname)));
  // Deno keeps a URL's modules for ever, so they get a cache of their own, which shares the packages of the real one.
  using cache = scratchProject();
  cache.link("npm", JSON.parse(run(cache.root, [DENO, "info", "--json"])).npmCache);
  const launch = (permissions: string[], entry: string) => ({
    command: [DENO, "run", ...permissions, "--import-map", `${site.url}/deno.json`, `${site.url}/${entry}`],
    env: { DENO_DIR: cache.root },
  });
  await assertBothWork(launch(SYMBI, "cli.ts"), launch(SERVER, "lsp.ts"));
});

Deno.test("deno task install, from a clone", { ignore: lacks("git", /^git version/) }, async () => {
  using scratch = scratchProject();
  const [origin, clone, root] = ["origin.git", "clone", "root"].map((name) => join(scratch.root, name));
  const git = (...args: string[]) => run(scratch.root, ["git", ...args], { GIT_CONFIG_GLOBAL: "/dev/null" });
  // A repository of the working tree, so that what is not yet committed is tested too.
  const ofWorkingTree = ["-C", CHECKOUT, `--git-dir=${origin}`, `--work-tree=${CHECKOUT}`];
  git("init", "--bare", origin);
  git(...ofWorkingTree, "add", "--all");
  git(...ofWorkingTree, "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-m", "Test");
  git("clone", pathToFileURL(origin).href, clone);

  // The variable keeps the user's own commands safe even if the option were to break.
  run(clone, [DENO, "task", "install", "--root", root], { DENO_INSTALL_ROOT: join(scratch.root, "unused") });
  assert.equal(git("-C", clone, "status", "--porcelain"), "");
  for (const [name, expected] of Object.entries({ "symbi": SYMBI, "symbi-lsp": SERVER })) {
    const flags = Deno.readTextFileSync(join(root, "bin", name)).match(/(?<= )-\S+/g)!;
    const ownFiles = (flag: string) => flag === "--allow-read=." ? `${flag},${root}/lib/symbi` : flag;
    assert.deepEqual(flags.sort(), [...expected.map(ownFiles), "--config"].sort());
  }
  // What is installed needs neither the clone nor Deno's cache of packages.
  Deno.removeSync(clone, { recursive: true });
  const env = {
    PATH: [join(root, "bin"), dirname(DENO), INHERITED.PATH].join(":"),
    DENO_DIR: join(scratch.root, "cache"),
  };
  await assertBothWork({ command: ["symbi"], env }, { command: [...OFFLINE, "symbi-lsp"], env });
});

const LIBRARY_USER = `
import { Session } from "@symbi/symbi";

await using session = await Session.open();
for (const input of Deno.args) console.log((await session.evaluate(input)).value);
`;

Deno.test("the library and the commands from the tarball", { ignore: lacks("tar", /tar/) }, async () => {
  using app = scratchProject({ "package.json": "{}", "main.ts": LIBRARY_USER });
  const tarball = join(app.outside, "symbi.tgz");
  run(CHECKOUT, [DENO, "task", "pack", "--allow-dirty", "--output", tarball]);
  run(app.outside, ["tar", "-xzf", tarball]);
  const unpacked = join(app.outside, "package");
  assert.deepEqual(readdirSync(unpacked).filter((name) => !/^(?:cli|lsp|mod)\.(?:js|d\.ts)$/.test(name)).sort(), [
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
    "docs",
    "lib",
    "package.json",
  ]);
  run(unpacked, [DENO, "install"]);
  // It goes where `npm install` would put it, which takes many times as long.
  const installed = join(app.root, "node_modules/@symbi/symbi");
  mkdirSync(dirname(installed), { recursive: true });
  Deno.renameSync(unpacked, installed);

  const inputs = [
    "agent Greeter {}",
    "behavior Welcome { steps { return upper(args) } }",
    ":agent start Greeter",
    ":agent execute Greeter Welcome hello",
  ];
  assert.match(run(app.root, [DENO, "run", "--allow-read=.", "main.ts", ...inputs]), /\nHELLO\n$/);
  await assertBothWork(
    { command: [DENO, "run", ...SYMBI, join(installed, "cli.js")] },
    { command: [DENO, "run", ...SERVER, join(installed, "lsp.js")] },
  );
});

Deno.test("no module needs to be a file: a binary or a URL has none", () => {
  const paths = readdirSync(`${CHECKOUT}lib`, { recursive: true, encoding: "utf8" });
  for (const path of paths.filter((path) => path.endsWith(".ts"))) {
    const code = Deno.readTextFileSync(`${CHECKOUT}lib/${path}`).replace(/^ *(?:\/\*\*| \*|\/\/).*/gm, "");
    const needsSource = /import\.meta|Deno\.(?:execPath|mainModule)|createRequire|\bimport\((?!\s*"[^"]+",?\s*\))/;
    assert.equal(needsSource.exec(code)?.[0], undefined, path);
  }
});
