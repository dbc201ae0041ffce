import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { Boundary } from "../../lib/bridge/boundary.ts";
import { openProject } from "../../lib/project/project.ts";
import { scratchProject } from "../support/project.ts";

/** For each path, what may be done with it. */
async function assertAccess(root: string, expected: Record<string, string>, config?: string) {
  const boundary = new Boundary(await openProject(root, config));
  const admits = (path: string, access: "read" | "write") => {
    try {
      return boundary.admit(path, access).startsWith(root);
    } catch (thrown) {
      assert.match((thrown as Error).message, /^Policy violation: cannot \w+ ".+": ./);
      return false;
    }
  };
  const found = Object.keys(expected).map((
    path,
  ) => [path, (["read", "write"] as const).filter((a) => admits(path, a)).join()]);
  assert.deepEqual(Object.fromEntries(found), expected);
}

const each = (paths: string, access: string) => Object.fromEntries(paths.split(/\s+/).map((path) => [path, access]));

Deno.test("nothing outside the root can be reached", async () => {
  using project = scratchProject({ "in/a.txt": "" });
  const { root, outside, link } = project;
  link("out", outside);
  link("dangling", "../not-yet.txt");
  link("in/up", "../..");
  link("inner", "in");
  link("chain", "out");
  await assertAccess(root, {
    ...each(`.. ../x in/../../x ${outside}/x ${root}-twin/x out/x dangling in/up/x chain/x`, ""),
    ...each(`in/a.txt in/../new/b.txt ${root}/c inner/a.txt ..dots`, "read,write"),
  });
});

Deno.test("protected files are protected in any letter case and at any depth", async () => {
  using project = scratchProject({ "conf/my.toml": '[governance]\ntools_dir = "bin/tools"' });
  await assertAccess(project.root, {
    ...each(".symbiont/history .git/config sub/.git .env .ENV.local data/agents/x/memory.md", ""),
    ...each("a.symbi sub/B.DSL symbiont.toml toolclad.toml deno.json deno.jsonc package.json", "read"),
    ...each(
      "node_modules/x scope/s.toml policies/p.cedar Policies/p tools/t agents/a conf/my.toml bin/tools/t",
      "read",
    ),
    ...each("data/a.csv results/tools.json environment.txt conf/other.toml", "read,write"),
  }, "conf/my.toml");
});

Deno.test("credentials cannot be read, nor what other programs execute be written", async () => {
  const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }) as string;
  using project = scratchProject({
    "tls/server.pem": key,
    "deploy_key": key,
    "service-account.json": JSON.stringify({ private_key: key }),
    "tls/ca.pem": key.replaceAll("PRIVATE KEY", "CERTIFICATE"),
    "keys.txt": "A key begins with -----BEGIN PRIVATE KEY-----",
  });
  project.link("notes.txt", "deploy_key");
  await assertAccess(project.root, {
    ...each(
      ".ssh/config a/.AWS/credentials .npmrc .netrc prod.env mcp-config.toml id_rsa a/id_ed25519_work b.key c.p12",
      "",
    ),
    ...each("tls/server.pem deploy_key service-account.json notes.txt", ""),
    ...each(".github/workflows/ci.yml a/.vscode/tasks.json .husky/pre-commit .gitlab-ci.yml .venv/bin/python", "read"),
    ...each("tls/ca.pem keys.txt id_rsa.pub env.txt github.md", "read,write"),
  });
});

Deno.test("a link is no way round, from either end", async () => {
  using project = scratchProject({ ".git/config": "", "policies/a.cedar": "", "real.toml": "" });
  project.link("notes", ".git/config");
  project.link("rules", "policies");
  project.link(".env", "keys.txt");
  project.link("symbiont.toml", "real.toml");
  project.link("tools", "kit");
  project.link("policies/b.cedar", "../b.txt");
  await assertAccess(project.root, {
    ...each("notes keys.txt", ""),
    ...each("rules/a.cedar real.toml kit/t b.txt", "read"),
  });
});

Deno.test("a loop of links is an error", async () => {
  using project = scratchProject();
  project.link("a", "b");
  project.link("b", "a");
  const boundary = new Boundary(await openProject(project.root));
  assert.throws(() => boundary.admit("a", "read"), /Cannot read "a": too many levels of links/);
});
