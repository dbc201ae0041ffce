import assert from "node:assert/strict";
import { openProject } from "../../lib/project/project.ts";
import { type Files, scratchProject, scratchSession } from "../support/project.ts";

async function open(files: Files, name?: string) {
  using scratch = scratchProject(files);
  return await openProject(scratch.root, name);
}

Deno.test("TOML and JSONC say the same, however they are saved", async () => {
  const toml = '[capabilities]\nallow = ["network"]\n\n[limits]\ndepth = 50\ntimeout = "2 m"\n';
  for (
    const [files, name] of [
      [{ "symbiont.toml": toml }],
      [{ "symbiont.toml": `\uFEFF${toml.replaceAll("\n", "\r\n")}` }],
      [{
        "symbiont.jsonc":
          '// ours\n{"capabilities": {"allow": ["network",]}, "limits": {"depth": 50, "timeout": "2m"}}',
      }],
      [{ "symbiont.toml": "broken", "conf/other.toml": toml }, "conf/other.toml"],
    ] as [Files, string?][]
  ) {
    const { config: { limits, allowedCapabilities }, warnings } = await open(files, name);
    assert.deepEqual([limits.depth, `${limits.timeout}`, `${limits.memory}`], [50, "2m", "1GB"]);
    assert.deepEqual([allowedCapabilities, warnings], [["network"], []]);
  }
});

Deno.test("the tables that the Rust reference writes load without a word", async () => {
  const toml = '[runtime]\nmode = "dev"\n[policy]\nengine = "cedar"\npolicy_dir = "rules"\n[http]\nport = 8081\n';
  const { config, warnings } = await open({ "symbiont.toml": toml });
  assert.deepEqual([config.governedFolders, warnings], [["rules"], []]);
});

Deno.test("a slip gets a warning with a suggestion", async () => {
  const { warnings } = await open({
    "symbiont.toml": 'depth = 5\n[limits]\ntimout = "1s"\n[Capabilities]\nallow = []',
  });
  assert.deepEqual(warnings.map(({ message, hint }) => `${message}. ${hint}`), [
    'Unknown key "depth" in "symbiont.toml". It belongs under [limits]',
    'Unknown key "limits.timout" in "symbiont.toml". Did you mean "timeout"?',
    'Unknown table "Capabilities" in "symbiont.toml". Did you mean "capabilities"?',
  ]);
});

Deno.test("a configuration that cannot be followed is refused", async () => {
  const refusals = {
    "[limits": /Cannot read "symbiont.toml"/,
    "[limits]\ndepth = 0": /limits.depth must be above zero/,
    "[limits]\ntimeout = 30": /limits.timeout must be a duration/,
    '[limits]\nmemory = "1s"': /limits.memory must be a size/,
    '[limits]\nmemory = "9TB"': /more than the JavaScript heap can hold/,
    '[capabilities]\nallow = "network"': /capabilities.allow must be a list/,
  };
  for (const [toml, message] of Object.entries(refusals)) {
    await assert.rejects(open({ "symbiont.toml": toml }), message);
  }
  await assert.rejects(open({ "symbiont.toml": "", "symbiont.jsonc": "{}" }), /Found both/);
  await assert.rejects(open({}, "absent.toml"), /Cannot read "absent.toml"/);
});

Deno.test("an agent may declare only what the project allows", async () => {
  await using repl = await scratchSession({ "symbiont.toml": '[capabilities]\nallow = ["network"]' });
  await repl.run('agent A { security { capabilities: ["network"] } }');
  await assert.rejects(repl.run('agent A { capabilities = ["network", "execute"] }'), {
    message: "Missing capability: execute",
  });
  assert.match(await repl.run(":agent debug A"), /Required Capabilities: 1\n {4}- network$/);
});
