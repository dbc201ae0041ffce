import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt, pathWithOnly, shellTool, symbiWith } from "../support/confinement.ts";
import { lacks, NO_BUBBLEWRAP } from "../support/process.ts";
import { type Files, scratchProject, scratchSession } from "../support/project.ts";
import { loopback, manifest, PERMIT_ALL } from "../support/provider.ts";

const CONFINED = { ignore: NO_BUBBLEWRAP };
const TIER1 = { "symbiont.toml": '[sandbox]\ntier = "tier1"' };

const KEY = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }) as string;

const filesOf = (names: string, text: string): Files => Object.fromEntries(names.split(/\s+/).map((n) => [n, text]));

async function withShell(files: Files = {}) {
  const repl = await scratchSession({ ...shellTool(), ...files });
  const sh = async (...args: Parameters<typeof attempt>) => JSON.parse(await repl.run(attempt(...args)));
  return { ...repl, sh };
}

function install(path: string, text: string) {
  Deno.mkdirSync(dirname(path), { recursive: true });
  Deno.writeTextFileSync(path, text, { mode: 0o755 });
}

Deno.test("with no setting, a search of the project finds no hidden file, and succeeds", CONFINED, async () => {
  await using repl = await withShell({
    ...filesOf(".env deep/.env.local prod.env .git/config .ssh/config deep/.aws/credentials .npmrc", "A=fig"),
    ...filesOf("tools/.env a/id_rsa tls.key data/agents/x/memory.md mcp-config.toml keys.txt notes.txt", "# fig"),
    "tls.pem": `fig\n${KEY}`,
    "ca.pem": "fig",
  });
  repl.link(".env.linked", "keys.txt");
  assert.equal(
    await repl.sh('set -o pipefail; grep -Rl fig "$2" | sed "s|.*/||" | sort', "shell", "."),
    "ca.pem\nnotes.txt",
  );
  assert.equal(await repl.sh("ls -A .symbiont"), "");
  assert.equal(await repl.sh("ln .env copy"), "failed");
});

Deno.test("a tool writes the project's data, and nothing that is protected", CONFINED, async () => {
  const kept = "deep/a.symbi package.json .github/workflows/ci.yml sub/.vscode/tasks.json .env .gitlab-ci.yml";
  await using repl = await withShell(filesOf(kept, "# kept"));
  for (const name of kept.split(" ")) {
    assert.equal(await repl.sh(`echo >> ${name} || rm ${name} || mv ${name} moved`), "failed", name);
    assert.equal(repl.read(name), "# kept");
  }
  for (const name of ["policies/x.cedar", ".vscode/tasks.json", ".npmrc", ".github/workflows/new.yml"]) {
    assert.equal(await repl.sh(`mkdir -p $(dirname ${name}); echo x > ${name}`), "failed", name);
    assert(!existsSync(join(repl.root, name)), name);
  }
  assert.equal(await repl.sh("cat deep/a.symbi > $(mktemp) && echo ok > deep/made && touch ../outside"), "");
  assert.deepEqual([repl.read("deep/made"), readdirSync(repl.outside)], ["ok\n", ["project"]]);
  assert.deepEqual([existsSync(join(repl.root, ".vscode")), repl.stderr], [false, []]);
});

Deno.test("the home is out of sight, and what is installed there runs", CONFINED, () => {
  using project = scratchProject({
    ...shellTool(),
    ...shellTool("other"),
    ...shellTool("named", '[confinement]\nread = ["~/notes", "~/absent"]\nwrite = ["~/out"]'),
  });
  const home = join(project.outside, "home");
  const files = {
    ...filesOf(".token .cargo/credentials.toml .local/share/keyring work/.env notes/a out/old", "private"),
    ".pyenv/shims/snake": '#!/bin/sh\nexec "$HOME/.pyenv/versions/3/bin/snake"',
    ".pyenv/versions/3/bin/snake": "#!/bin/sh\necho pyenv",
    ".nvm/versions/node/v1/lib/node_modules/p/cli": '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/data"',
    ".nvm/versions/node/v1/lib/node_modules/p/data": "nvm",
    ".nvm/versions/node/v1/bin/other": "",
    ".cargo/bin/crab": '#!/bin/sh\ncat "$HOME/.rustup/toolchain"',
    ".rustup/toolchain": "cargo",
    ".local/bin/other": "",
    "venvs/p/pyvenv.cfg": "pipx",
    "venvs/p/bin/piped": '#!/bin/sh\ncat "$HOME/venvs/p/pyvenv.cfg"',
    "work/bin/own": "#!/bin/sh\necho own",
  };
  for (const [name, text] of Object.entries(files)) install(join(home, name), text as string);
  Deno.symlinkSync("../lib/node_modules/p/cli", join(home, ".nvm/versions/node/v1/bin/packaged"));
  Deno.symlinkSync(join(home, "venvs/p/bin/piped"), join(home, ".local/bin/piped"));
  const folders = [".pyenv/shims", ".nvm/versions/node/v1/bin", ".cargo/bin", ".local/bin", "work/bin", ""];
  const linked = join(project.outside, "linked");
  Deno.symlinkSync(home, linked);
  const cases: [Parameters<typeof attempt>, string][] = [
    [["echo $(snake) $(packaged) $(crab) $(piped) $(own)"], "pyenv nvm cargo pipx own"],
    [["grep -rl private ~/"], "failed"],
    [["touch ~/lost"], "failed"],
    [["touch ~/.cargo/bin/planted"], "failed"],
    [["mkdir ~/.config/p && echo cached > ~/.cache/a"], ""],
    [["cat ~/.cache/a"], "cached"],
    [["cat ~/.cache/a", "other"], "failed"],
    [["cat ~/notes/a && touch ~/out/new", "named"], "private"],
    [["touch ~/notes/b || cat ~/.token", "named"], "failed"],
  ];
  for (const HOME of [home, linked]) {
    const PATH = [...folders.map((folder) => join(HOME, folder)), "/usr/bin", "/bin"].join(":");
    const { stdout, stderr } = symbiWith(
      project.root,
      { HOME, PATH },
      cases.map(([args]) => attempt(...args)).join("\n"),
    );
    assert.deepEqual(stdout.trim().split("\n").map((line) => JSON.parse(line)), cases.map(([, text]) => text), stderr);
  }
  assert.deepEqual([existsSync(join(home, "out/new")), existsSync(join(home, ".cache"))], [true, false]);
});

Deno.test("a project in the home works, and a hidden link hides what it leads to", CONFINED, () => {
  using project = scratchProject(shellTool("shell", '[confinement]\nread = ["../shared"]'));
  install(join(project.outside, "shared/keys"), "A=private");
  install(join(project.outside, "shared/plain"), "plain");
  project.link("shared.env", "../shared/keys");
  const input = attempt("touch made; cat ../shared/plain shared.env ../shared/keys; true");
  for (const HOME of [project.outside, project.root, "/"]) {
    assert.equal(symbiWith(project.root, { HOME }, input).stdout, '"plain"\n', HOME);
  }
});

Deno.test("a manifest names further paths, :tools shows them, and a failure says so", CONFINED, async () => {
  await using repl = await withShell({
    ...shellTool("named", '[confinement]\nread = [".ssh/known_hosts", "."]\nwrite = ["package.json", "node_modules"]'),
    ...manifest(
      "keyed",
      '[args.key]\ntype = "credential_file"\n[command]\ntemplate = "cat {key}"\n[confinement]\nread = ["a.key"]',
    ),
    ...manifest("lost", '[command]\ntemplate = "true"\n[confinement]\nwrite = ["../absent"]'),
    ...filesOf(".ssh/known_hosts .ssh/id_rsa .env a.key b.key package.json", "#x"),
  });
  assert.match(
    await repl.run(":tools"),
    /command, reads ".ssh\/known_hosts" and ".", writes "package.json" and "node_modules"/,
  );
  assert.equal(await repl.sh("cat .ssh/* .env; mkdir node_modules; echo y > new; mv new package.json", "named"), "#x");
  assert.deepEqual([repl.read("package.json"), repl.stderr], ["y\n", []]);
  assert.equal(await repl.run('keyed("a.key").raw_output'), '"#x"');
  await assert.rejects(repl.run('keyed("b.key")'), /no script may touch private keys/);
  await assert.rejects(repl.run("lost()"), /confinement.write: Cannot name ".*absent": it does not exist/);
  await assert.rejects(
    repl.run('shell("cat .ssh/known_hosts")'),
    /ran confined\. .* under \[confinement\], in read or write/,
  );
  assert.doesNotMatch(await repl.run('tool_call("shell", {code: "true"})'), /confine/);
});

Deno.test("no manifest opens the journals, or lets a tool write what governs it", async () => {
  await using repl = await withShell({ "real/a": "" });
  repl.link("linked", "real");
  const refusals = {
    'read = [".symbiont/governed"]': /holds the signing key/,
    'write = ["policies"]': /symbi acts on what it says/,
    'write = ["a/../.env"]': /symbi acts on what it says/,
    'write = ["linked/a"]': /behind a link/,
    'read = ["/"]': /name the folders/,
  };
  for (const [line, expected] of Object.entries(refusals)) {
    repl.write(...Object.entries(manifest("t", `[command]\ntemplate = "true"\n[confinement]\n${line}`))[0]);
    assert.match(await repl.run(":tools"), expected);
  }
});

Deno.test(
  "git reads its repository, and a tool its evidence",
  { ignore: NO_BUBBLEWRAP || lacks("git", /git/) },
  async () => {
    await using repl = await withShell({
      ...manifest("status", '[command]\ntemplate = "git status --short"'),
      ...manifest("note", '[command]\ntemplate = "touch {_evidence_dir}/note"'),
    });
    spawnSync("git", ["init"], { cwd: repl.root });
    assert.equal(await repl.run("status().raw_output"), '"?? policies/\\n?? tools/\\n"');
    assert.match(await repl.run(":tools"), /status\(\) +command, reads ".git"/);
    await repl.run("note()");
    assert.equal(repl.read(".symbiont/evidence/note"), "");
  },
);

Deno.test("an MCP server is confined too, and its failure has the hint", CONFINED, async () => {
  await using repl = await withShell({
    ...manifest("t", '[mcp]\nserver = "s"\ntool = "t"'),
    "mcp-config.toml": `[servers.s]\ncommand = "sh"\nargs = ["-c", "cat .env mcp-config.toml notes > seen"]`,
    ...filesOf(".env notes", "#x"),
  });
  await assert.rejects(repl.run("t()"), /"s" failed.*\nThe server ran confined.*\[servers.s.confinement\]/s);
  assert.equal(repl.read("seen"), "#x");
});

Deno.test("a program in the project cannot stand in for bubblewrap", CONFINED, () => {
  using project = scratchProject({ ...shellTool(), ".env": "A=private" });
  install(join(project.root, "bin/bwrap"), "#!/bin/sh\nexit 1");
  const PATH = `bin:${project.root}/bin:${Deno.env.get("PATH")}`;
  assert.equal(symbiWith(project.root, { PATH }, attempt("cat .env")).stdout, '""\n');
});

Deno.test("the network stays, but for tier1", CONFINED, async () => {
  let requests = 0;
  await using server = await loopback(() => Response.json(requests++));
  await using repl = await withShell();
  const address = server.host.replace(":", "/");
  const call = attempt(`exec 3<>/dev/tcp/${address} && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && read <&3`);
  await repl.run(`agent boxed(x) { with sandbox = "Tier1" { return [${attempt("echo ran")}, ${call}] } }`);
  assert.deepEqual([await repl.run("boxed(1)"), requests], ['["ran", "failed"]', 0]);
  assert.deepEqual([await repl.run(call), requests], ['""', 1]);
});

Deno.test(
  "tier1 reaches no Unix socket, wherever it is",
  { ignore: NO_BUBBLEWRAP || lacks("perl", /perl/) },
  async () => {
    const perl = (code: string) => `perl -MSocket -e '${code} or exit 1'`;
    const connect = perl('socket(S, AF_UNIX, SOCK_STREAM, 0) and connect(S, pack_sockaddr_un("socket"))');
    const pair = (type: string) => perl(`socketpair(A, B, AF_UNIX, ${type}, 0)`);
    for (const [files, expected] of [[{}, ""], [TIER1, "failed"]] as const) {
      await using repl = await withShell(files);
      using _listener = Deno.listen({ transport: "unix", path: join(repl.root, "socket") });
      const found = [await repl.sh(connect), await repl.sh(pair("SOCK_DGRAM")), await repl.sh(pair("SOCK_STREAM"))];
      assert.deepEqual(found, [expected, expected, ""]);
    }
  },
);

Deno.test("thousands of source files are all protected, however they are laid out", CONFINED, async () => {
  const layouts: Record<string, (i: number) => string> = {
    "in one folder": (i) => `src/f${i}.symbi`,
    "a folder each": (i) => `src/d${i}/f.symbi`,
    "in many folders of the root": (i) => `d${i % 100}/f${i}.symbi`,
    "in the root": (i) => `f${i}.symbi`,
  };
  for (const [layout, nameOf] of Object.entries(layouts)) {
    const sources = Object.fromEntries(Array.from({ length: 3100 }, (_, i) => [nameOf(i), "kept"]));
    await using repl = await withShell({ ...TIER1, ...sources, "src/out/.env": "private", "results/a": "" });
    const inRoot = layout === "in the root" ? "" : "&& touch made";
    assert.equal(await repl.sh(`cat src/out/.env ${nameOf(7)} && touch results/b ${inRoot}`), "kept", layout);
    assert.equal(await repl.sh(`echo > ${nameOf(0)} || echo > ${nameOf(3099)}`), "failed", layout);
    assert.equal(await repl.sh('cat src/out/.env && touch "$2"', "shell", "src/out/new.txt"), "", layout);
  }
});

Deno.test("where bubblewrap is missing or refused, tools run, but not on a folder with a hidden file", () => {
  using project = scratchProject({
    ...PERMIT_ALL,
    ...manifest("find", '[args.where]\ntype = "path"\n[command]\ntemplate = "grep -Rh -- fig {where}"'),
    ...filesOf("open/a.txt linked/a.txt deep/er/prod.env", "fig"),
    "keyed/deploy_key": KEY,
  });
  project.link("linked/b", "../deep");
  const [missing, refused] = [0, 1].map(() => pathWithOnly(project.outside, "grep"));
  install(join(refused, "bwrap"), "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1");
  const input = `agent boxed(x) { with sandbox = "tier1" { return tool_call("find", {where: "open"}).result } }
    for where in ["open", "open/a.txt", ".", "deep", "linked", "keyed"] { print(tool_call("find", {where: where}).result) }
    print(boxed(1))\n:tools`;
  const reasons = {
    [missing]: "bubblewrap is not installed",
    [refused]: "bubblewrap does not work here (bwrap: No permissions)",
  };
  for (const [PATH, reason] of Object.entries(reasons)) {
    const { stdout, stderr } = symbiWith(project.root, { PATH }, input);
    assert.equal(stderr.match(/"raw_output": "fig\\n"/g)?.length, 2, stderr);
    assert.deepEqual(stderr.match(/(?<=^Policy violation: ")[^"]+(?=" holds)/gm), [".", "deep", "linked", "keyed"]);
    assert(stderr.includes(`must run in a sandbox, and ${reason}`), stderr);
    assert(stdout.includes(`Programs are not confined, since ${reason}`), stdout);
  }
});
