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

Deno.test("what Symbiont's init writes loads without a word", async () => {
  for (
    const toml of [
      `[runtime]\nmode = "dev"\nhot_reload = true\nlog_level = "info"
      [policy]\nengine = "cedar"\nenforcement = "strict"\npolicy_dir = "rules"\n[schemapin]\nmode = "strict"
      [sandbox]\ntier = "tier3"\n[sandbox.firecracker]\nvcpus = 1\nmem_mib = 512
      [storage]\ntype = "sqlite"\npath = "./symbi.db"\n[http]\nenabled = true\nport = 8081\nbind = "127.0.0.1"`,
      `[project]\nname = ""\nversion = "0.1.0"\n[governance]\npolicy_dir = "rules"
      [schemapin]\nmode = "tofu"\n[sandbox]\ntier = "tier1"\nmode = "dev"`,
    ]
  ) {
    const { config, warnings } = await open({ "symbiont.toml": toml });
    assert.deepEqual([config.policyFolder, warnings], ["rules", []]);
  }
});

Deno.test("a key or a table that is not known is an error, with a suggestion", async () => {
  const hints = {
    "depth = 5": '"depth" belongs under [limits]',
    '[provider]\nbaseurl = "http://localhost"': 'Did you mean "base_url"?',
    "[Capabilities]\nallow = []": 'Did you mean "capabilities"?',
    '[sandbox.docker]\nnetwork_mode = "none"': "Expected tier, mode or firecracker",
    "[http]\nprot = 1": 'Did you mean "port"?',
  };
  for (const [toml, hint] of Object.entries(hints)) {
    await assert.rejects(open({ "symbiont.toml": toml }), { message: /is not a known setting/, hint });
  }
});

Deno.test("so is one in a builtin's options, and nothing is sent", async () => {
  await using repl = await scratchSession();
  for (const call of ['llm_call("a", {temprature: 0})', 'reason({system: "s", user: "u", max_iteration: 1})']) {
    await assert.rejects(repl.run(call), { message: /has no option/, hint: /Did you mean/ });
  }
});

Deno.test("a configuration that cannot be followed is refused", async () => {
  const refusals = {
    '[sandbox]\nmode = "docker"': /sandbox.mode can only be "dev"/,
    "[http]\nenabled = false": /http.enabled can only be true/,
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
