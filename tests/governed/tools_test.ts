import assert from "node:assert/strict";
import { isInScope } from "../../lib/bridge/tools/scope.ts";
import { DENO_DIR } from "../support/confinement.ts";
import { CHECKOUT, isAlive, NO_PS, symbi, until } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { ECHO, journalsIn, type Json, manifest, PERMIT_ALL, TOUCH } from "../support/provider.ts";
import { withTools } from "../support/tools.ts";

const command = (name: string, template: string, more = "") =>
  manifest(name, `${more}\n[command]\ntemplate = '''${template}'''\n`);

Deno.test("a call gives an envelope, and a journal of the decision and the dispatch", async () => {
  await using tools = await withTools(ECHO);
  const { status, arguments: args, envelope, audit } = await tools.call("echo", { text: 12 });
  assert.deepEqual([status, args, envelope.status, envelope.results], ["success", '{"text":"12"}', "success", {
    raw_output: "12",
    exit_code: 0,
  }]);
  assert.equal(envelope.output_hash, "sha256:6b51d431df5d7f141cbececcf79edf3dd861c3b4069f0b11661a3eefacbba918");
  const [{ path, kinds, events }] = journalsIn(tools.root);
  assert.equal(path, audit.path);
  assert.deepEqual(kinds.slice(0, 5), [
    "Started",
    "PolicyEvaluated",
    "ToolDispatchStarted",
    "ToolDispatchFinished",
    "ToolBatchCompleted",
  ]);
  assert.deepEqual(events.PolicyEvaluated.approved_calls[0].rules, ["policies/all.cedar:1"]);
  assert.equal(events.PolicyEvaluated.approved_calls[0].fingerprint, events.ToolDispatchStarted.call_fingerprint);
});

Deno.test("a value is exactly one argument, and a template's own text is split", async () => {
  const parameters =
    '[args.a]\ntype = "text"\n[args.b]\ntype = "text"\n[args.mode]\ntype = "enum"\nallowed = ["x", "y"]\ndefault = "x"';
  const tables =
    `[command.defaults]\nd = "d1 d2"\n[command.mappings.mode]\ny = "y1 y2"\n[command.conditionals.c]\nwhen = "b != '' and mode == 'y'"\ntemplate = "-b {b}"`;
  const [[file, text]] = Object.entries(
    command("args", `printf "[%s]" {d} {_mode_flags} {_c} {a} 'k={a} {x}'`, parameters),
  );
  await using tools = await withTools({ [file]: text + tables });
  const output = async (args: Json) => (await tools.call("args", args)).envelope.results.raw_output;
  assert.equal(await output({}), "[d1][d2][k= {x}]");
  assert.equal(await output({ a: "", b: "b b", mode: "y" }), "[d1][d2][y1][y2][-b][b b][k= {x}]");
  for (const a of ["x; touch ran", "$(touch ran) `id` *", "\" ' \\", " a\nb ", "{b} {d} $&", "- item"]) {
    assert.equal(await output({ a, b: "B" }), `[d1][d2][${a}][k=${a} {x}]`);
  }
  for (const a of ["--output=x", "-1R", "--"]) {
    assert.match((await tools.call("args", { a })).text, /"a" would be taken for an option/);
  }
});

Deno.test("a value may follow an interpreter's script, and Symbiont's informative keys load", async () => {
  await using tools = await withTools({
    ...command(
      "script",
      "sh tools/s.sh -c {v}",
      'binary = "sh"\n[args.v]\ntype = "text"\nfeeds_decision = true\n[output]\nenvelope = true',
    ),
    "tools/s.sh": 'printf %s "$2"',
  });
  assert.equal((await tools.call("script", { v: "echo no" })).envelope.results.raw_output, "echo no");
});

Deno.test("arguments are validated before the gate", async () => {
  const cases: [declaration: string, given: Json, expected: string | RegExp][] = [
    ['type = "string"', " a b ", "a b"],
    ['type = "string"', "a (b)", /must not hold "\("\. For free text, give it the type "text"/],
    ['type = "string"\nrequired = true', "", /must not be empty/],
    ['type = "text"', "a\0", /must be valid text/],
    ['type = "text"\nsanitize = ["injection"]', "a;", /must not hold ";"/],
    ['type = "string"\nrequired = true', null, /must be given/],
    ['type = "regex_match"\npattern = "^a+$"', "ab", /must match/],
    ['type = "enum"\nallowed = ["a", "b"]', "c", /must be "a" or "b"/],
    ['type = "integer"\nmin = 1', 0, /must be at least 1/],
    ['type = "integer"', "+007", "7"],
    ['type = "integer"', 1.5, /must be an integer/],
    ['type = "port"', 65536, /at most 65535/],
    ['type = "boolean"', "yes", /true or false/],
    ['type = "duration"', "2m", "120"],
    ['type = "ip_address"', "1.2.3", /IP address/],
    ['type = "cidr"', "192.0.2.0/33", /with a prefix/],
    ['type = "url"\nschemes = ["https"]', "http://example.com", /scheme https/],
    ['type = "path"', "../x", /^Policy violation: .*outside the project root/],
    ['type = "path"', ".env", /^Policy violation/],
    ['type = "path"', "policies/x.cedar", /^Policy violation/],
    ['type = "credential_file"', "none", /a file that exists/],
    ['type = "scope_target"', "example.com", /^Policy violation: .*no \[scope\]/],
    ['type = "small"', 9, /at most 3/],
  ];
  await using tools = await withTools({ "toolclad.toml": '[types.small]\nbase = "integer"\nmax = 3' });
  for (const [declaration, v, expected] of cases) {
    tools.write(...Object.entries(command("t", "printf -- %s {v}", `[args.v]\n${declaration}`))[0]);
    const { text, envelope } = await tools.call("t", { v });
    if (typeof expected === "string") assert.equal(envelope.results.raw_output, expected);
    else assert.match(text, expected);
  }
  tools.write("policies/all.cedar", "");
  assert.match((await tools.call("t", { w: 1 })).text, /no argument "w"/);
});

Deno.test("scope covers addresses, ranges, hosts and URLs", () => {
  const scope = {
    targets: ["192.0.2.0/24", "2001:db8::/32"],
    domains: ["*.example.com"],
    exclude: ["192.0.2.9", "secret.example.com", "*.internal.example.com"],
  };
  const inside = [
    "192.0.2.1",
    "192.0.2.128/25",
    "2001:db8::1",
    "A.Example.com",
    "b.a.example.com",
    "https://a.example.com/x",
  ];
  const outside = [
    "192.0.3.1",
    "192.0.2.0/23",
    "192.0.2.0/25",
    "192.0.2.9",
    "badexample.com",
    "example.com",
    ".example.com",
    "https://example.com/",
    "internal.example.com",
    "a.internal.example.com",
    "secret.example.com",
    "https://example.com@example.org",
  ];
  assert.deepEqual([...inside, ...outside].filter((target) => isInScope(target, scope)), inside);
});

Deno.test("what a manifest asks for and cannot have is refused by name", async () => {
  const run = '[command]\ntemplate = "touch ran"';
  const text = '[args.v]\ntype = "text"\n';
  const refusals = {
    [`mode = "session"\n${run}`]: /tool\.mode: Not supported/,
    [`human_aproval = true\n${run}`]: /tool: Unknown key "human_aproval"\. Did you mean "human_approval"/,
    [`${run}\n[filesystem]\nread = []`]: /filesystem: Not supported: .* under \[confinement\]/,
    [`human_review = true\n${run}`]: /Unknown key "human_review"\. Did you mean "human_approval"/,
    [`enabled = false\n${run}`]: /Unknown key "enabled"\. Expected name, /,
    [`${run}\n[confinment]`]: /Unknown key "confinment"\. Did you mean "confinement"/,
    [`${run}\n[confinement]\nread = ["~/*.txt"]`]: /confinement\.read\.0: Expected one file or folder/,
    [`${text}optional = true\n${run}`]: /args\.v: Unknown key "optional"/,
    '[mcp]\nserver = "off"\ntool = "t"': /mcp-config\.toml: servers\.off: Unknown key "disabled"/,
    [`${run}\nexecutor = "x"`]: /command\.executor: Not supported/,
    [`${run}\n[output]\nformat = "xml"`]: /output\.format: Not supported/,
    [`${run}\n[output]\nparser = "custom:/bin/cat"`]: /output\.parser: Not supported/,
    [`[args.v]\ntype = "agent_summary"\n${run}`]: /args\.v: Not supported: the type "agent_summary"/,
    [`${text}[command]\ntemplate = "sh -c 'echo {v}'"`]: /would have sh run a value as code/,
    [`${text}[command]\ntemplate = "{v} x"`]: /must name a fixed program/,
    [`${text}[command]\ntemplate = "env A=1 {v}"`]: /must name a fixed program/,
    [`${text}[command]\ntemplate = "timeout 5 bash -cx -- {v}"`]: /would have bash run a value as code/,
    [`${text}[command]\ntemplate = "node --eval={v}"`]: /would have node run a value as code/,
    [`[command]\ntemplate = "echo x | wc"`]: /there is no shell/,
    [`${text}${run}\n[command.conditionals.c]\nwhen = "v == 'a' or v == 'b'"\ntemplate = "-n"`]: /c\.when: Expected/,
    [`${text}${run}\n[command.conditionals.c]\nwhen = "w == 'a'"\ntemplate = "-n"`]: /no argument "w"/,
    [`requires_approval = true\n${run}`]: /Unknown key "requires_approval"\. Did you mean "human_approval"/,
    [`${run}\n[output]\nhuman_approval = true`]: /output: Unknown key "human_approval"/,
    [`${text}schemes = ["https"]\n${run}`]: /schemes for the type "text"/,
    [`[command]\ntemplate = "echo 'x"`]: /unmatched '/,
    [`${run}\n[mcp]\nserver = "s"\ntool = "t"`]: /exactly one of/,
    '[mcp]\nserver = "signed"\ntool = "t"': /public_key_url: Not supported/,
    '[http]\nmethod = "GET"\nurl = "https://example.invalid/{_secret:k}"': /http\.url: A secret/,
    [`${text}[http]\nmethod = "GET"\nurl = "https://{v}/"\nheaders = {k = "{_secret:k}"}`]: /could choose the host/,
  };
  await using tools = await withTools({
    ...ECHO,
    "mcp-config.toml": '[servers.signed]\ncommand = "true"\npublic_key_url = "x"\n' +
      '[servers.off]\ncommand = "true"\ndisabled = true',
  });
  for (const [rest, message] of Object.entries(refusals)) {
    tools.write(...Object.entries(manifest("t", rest))[0]);
    const { status, text } = await tools.call("t");
    assert.deepEqual([status, message.test(text)], ["error", true], text);
  }
  tools.write("tools/t.clad.toml", "[tool\n");
  assert.match(
    await tools.run(":tools"),
    /^echo\(text: text\) +command +Does echo\nBroken: tools\/t.clad.toml: .*line 1/,
  );
  assert.throws(() => tools.read("ran"));
});

Deno.test("a stray key or table beside a manifest stops the tools that depend on its file", async () => {
  await using tools = await withTools({
    ...command("aimed", "touch ran", '[args.v]\ntype = "scope_target"'),
    ...command("typed", "touch ran", '[args.v]\ntype = "small"'),
    ...manifest("served", '[args.v]\ntype = "text"\n[mcp]\nserver = "s"\ntool = "t"'),
  });
  const scope = '[scope]\ndomains = ["example.com"]\n';
  const cases: [tool: string, file: string, text: string, expected: RegExp][] = [
    ["aimed", "scope/scope.toml", `${scope}excluded = ["example.com"]`, /"excluded"\. Did you mean "exclude"/],
    ["aimed", "scope/scope.toml", `exclude = ["example.com"]\n${scope}`, /Unknown key "exclude"\. Expected scope/],
    ["typed", "toolclad.toml", '[types.small]\nbase = "text"\nlongest = 3', /Unknown key "longest"/],
    ["served", "mcp-config.toml", '[server.s]\ncommand = "true"', /"server"\. Did you mean "servers"/],
  ];
  for (const [tool, file, text, expected] of cases) {
    tools.write(file, text);
    assert.match((await tools.call(tool, { v: "example.com" })).text, expected);
  }
  assert.throws(() => tools.read("ran"));
});

Deno.test("a tool that needs approval is refused without a terminal", async () => {
  await using tools = await withTools(command("touch", "touch ran", "human_approval = true"));
  const { status, reason } = await tools.call("touch");
  assert.deepEqual([status, /no terminal to ask in/.test(reason)], ["denied", true]);
  assert.throws(() => tools.read("ran"));
});

Deno.test("output is parsed, checked, capped and kept as evidence, and a failure is an error", async () => {
  await using tools = await withTools({
    ...command("csv", `printf 'a,b,a\\n"x,y",1,z\\n'`, '[output]\nformat = "csv"'),
    ...command(
      "json",
      `printf '{"n": 1}'`,
      '[tool.evidence]\noutput_dir = "{evidence_dir}/{scan_id}-j"\n[output]\nformat = "json"\nschema = {required = ["n"]}',
    ),
    ...command("bad", "echo x", '[output]\nformat = "jsonl"'),
    ...command("fails", "sh -c 'echo no >&2; exit 3'", '[output]\nformat = "json"'),
    ...command("flood", "yes"),
    ...command("absent", "symbi-no-such-program"),
  });
  assert.deepEqual((await tools.call("csv")).envelope.results, [{ a: "x,y", b: "1", a_2: "z" }]);
  const { results, scan_id } = (await tools.call("json")).envelope;
  assert.deepEqual([results.n, tools.read(`.symbiont/evidence/${scan_id}-j/output.txt`)], [
    1,
    '{"n": 1}',
  ]);
  const { status, envelope } = await tools.call("fails");
  assert.deepEqual([status, envelope.results], ["error", { raw_output: "", exit_code: 3, stderr: "no\n" }]);
  assert.match((await tools.call("bad")).text, /output is not jsonl/);
  assert.match((await tools.call("flood")).text, /more than the limit of 1MB/);
  assert.match((await tools.call("absent")).text, /no such program/);
});

Deno.test("a program gets few variables, and with no permission to run is refused", () => {
  using project = scratchProject({ ...PERMIT_ALL, ...command("env", "env"), ".env": "OTHER=1" });
  const input = 'print(parse_json(tool_call("env").result).results.raw_output)';
  const names = symbi(project.root, [], input).stderr.match(/^\w+(?==)/gm)!;
  assert.deepEqual(
    names.filter((name) => !["HOME", "LANG", "TZ", "TMPDIR", "PWD", "SHLVL", "_"].includes(name)).sort(),
    [
      "PATH",
      "SYMBI_IDEMPOTENCY_KEY",
    ],
  );
  assert.match(
    symbi(project.root, [], 'tool_call("env").result', ["--allow-read=.", "--allow-write=."]).stdout,
    /without --allow-run|no such program/,
  );
});

Deno.test(
  "a time-out or a cancellation kills the program and its children",
  { ignore: NO_PS },
  async () => {
    function template(file: string) {
      const seconds = 600 + Math.random();
      return `sh -c 'trap "" TERM; sleep ${seconds} & echo ${seconds} > ${file}; wait'`;
    }
    await using tools = await withTools({
      ...command("slow", template("a"), "timeout_seconds = 1"),
      ...command("long", template("b")),
    });
    assert.match((await tools.call("slow")).text, /timed out after 1s/);
    await until(() => !isAlive(tools.read("a")));
    tools.write("b", "");
    const controller = new AbortController();
    const call = tools.run('tool_call("long")', { signal: controller.signal });
    await until(() => tools.read("b"));
    assert(isAlive(tools.read("b")));
    controller.abort();
    await assert.rejects(call, { code: "cancelled" });
    await until(() => !isAlive(tools.read("b")));
  },
);

Deno.test("a sandbox that cannot be given refuses the tool", async () => {
  await using tools = await withTools({ ...TOUCH, "symbiont.toml": '[sandbox]\ntier = "tier2"' });
  assert.match((await tools.call("touch")).text, /sandbox tier "tier2"/);
});

Deno.test("a tool runs through the official filesystem server", async () => {
  const args = [
    "run",
    "-A",
    "--quiet",
    "--config",
    `${CHECKOUT}deno.json`,
    "npm:@modelcontextprotocol/server-filesystem",
    ".",
  ];
  const cache = `env = {DENO_DIR = ${JSON.stringify(DENO_DIR)}}`;
  const paths = `[confinement]\nread = ${JSON.stringify([CHECKOUT, DENO_DIR])}`;
  const read =
    '[args.file]\ntype = "path"\n[args.head]\ntype = "integer"\n[mcp]\ntool = "read_text_file"\nfield_map = {file = "path"}';
  await using tools = await withTools({
    ...manifest("read", `${read}\nserver = "files"\n${paths}`),
    ...manifest("dead", `${read}\nserver = "dead"`),
    "mcp-config.toml": `[servers.dead]\ncommand = "true"\n[servers.files]\ncommand = ${
      JSON.stringify(Deno.execPath())
    }\nargs = ${JSON.stringify(args)}\n${cache}`,
    "note.txt": "one\ntwo\n",
  });
  const { status, envelope } = await tools.call("read", { file: "note.txt", head: 1 });
  assert.deepEqual([status, envelope.status, envelope.results], ["success", "executed", [{
    type: "text",
    text: "one",
  }]]);
  assert.equal((await tools.call("read", { file: "missing.txt" })).status, "error");
  assert.match((await tools.call("dead")).text, /The MCP server "dead" failed: it ended with the status 0/);
});

Deno.test("symbi init writes a project that works, and overwrites nothing", () => {
  using project = scratchProject({ ".gitignore": "mine" });
  const { stdout } = symbi(project.root, ["init"]);
  assert.match(stdout, /Added .* to \.gitignore/);
  assert.equal(project.read(".gitignore"), "mine\n.env\n.symbiont/\ndata/agents/\n");
  assert.match(symbi(project.root, [], stdout.match(/:\w.*/g)!.join("\n")).stdout, /\n"\d{4}-\d\d-\d\d"\n$/);
  assert.equal(symbi(project.root, ["check", "agents"]).status, 0);
  assert.doesNotMatch(symbi(project.root, ["init"]).stdout, /Created|Added/);
});

Deno.test("a negative integer is not taken for an option, unless its manifest expects one", async () => {
  const tool = (name: string, more: string) =>
    manifest(name, `[args.n]\ntype = "integer"\n${more}\n[command]\ntemplate = "printf %s {n}"`);
  await using repl = await scratchSession({ ...PERMIT_ALL, ...tool("free", ""), ...tool("bounded", "min = -9") });
  await assert.rejects(repl.run("free(-9)"), /would be taken for an option/);
  assert.equal(await repl.run("bounded(-9).raw_output"), '"-9"');
});

Deno.test("an empty optional argument is an omitted one, and an empty required one is not", async () => {
  const parameters = '[args.n]\ntype = "integer"\n[args.s]\ntype = "string"\ndefault = "usual"\n' +
    '[args.t]\ntype = "text"\nrequired = true\n[args.m]\ntype = "integer"\nrequired = true';
  await using tools = await withTools(command("args", 'printf "[%s]" {n} {s} {t} {m}', parameters));
  assert.equal((await tools.call("args", { n: "", s: " ", t: "", m: 1 })).envelope.results.raw_output, "[usual][][1]");
  assert.equal((await tools.call("args", { t: "", m: "" })).text, 'Argument "m" must be an integer');
});

Deno.test("a command's bytes are text in its encoding or an error, and its complaints are always shown", async () => {
  await using tools = await withTools({
    ...command("latin", String.raw`printf 'a\ncaf\351'`),
    ...command("declared", String.raw`printf 'caf\351'`, '[output]\nencoding = "windows-1252"'),
    ...command("unknown", "true", '[output]\nencoding = "klingon"'),
    ...command("warns", String.raw`sh -c 'printf ok; printf "é caf\351" >&2'`),
    ...command("fails", String.raw`sh -c 'printf "\377"; exit 1'`),
  });
  assert.match(
    (await tools.call("latin")).text,
    /^The tool ran, but in its output, line 2 is not UTF-8 text.*encoding/,
  );
  assert.equal((await tools.call("declared")).envelope.results.raw_output, "café");
  assert.match((await tools.call("unknown")).text, /output.encoding: Expected an encoding/);
  const { results } = (await tools.call("warns")).envelope;
  assert.deepEqual(results, { raw_output: "ok", exit_code: 0, stderr: "é caf\\xE9" });
  assert.equal((await tools.call("fails")).envelope.results.raw_output, "\\xFF");
});

Deno.test("an unusable schema breaks its tool, and output that does not fit one is an error", async () => {
  const output = (schema: string) => `[output]\nformat = "json"\nschema = ${schema}`;
  await using tools = await withTools({
    ...command("dangling", "touch ran", output('{properties = {a = {"$ref" = "#/$defs/a"}}}')),
    ...command("misfit", `printf '{"id": "b-1"}'`, output('{properties = {id = {pattern = "^A-"}}}')),
    ...command("wide", `printf '[18446744073709551615]'`, output('{items = {type = "integer"}}')),
  });
  assert.match(await tools.run(":tools"), /output.schema: properties.a.\$ref: "#\/\$defs\/a" is not in this schema/);
  assert.equal((await tools.call("dangling")).status, "error");
  assert.throws(() => tools.read("ran"));
  const { status, text } = await tools.call("misfit");
  assert.deepEqual([status, text], [
    "error",
    'The tool ran, but its output does not fit its schema at "/id": String does not match pattern "^A-"',
  ]);
  assert.equal(await tools.run("wide()"), '["18446744073709551615"]');
});

Deno.test("an MCP tool's schema describes its answer, which must be UTF-8", async () => {
  const server = `for await (const line of (await import("node:readline")).createInterface(process.stdin)) {
    const { id, method, params } = JSON.parse(line);
    const result = method === "initialize"
      ? { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } }
      : JSON.parse(params?.arguments?.result ?? "{}");
    if (id !== undefined) process.stdout.write(JSON.stringify({ jsonrpc: "2.0", id, result }) + "\\n", "latin1");
  }`;
  await using tools = await withTools({
    "tools/server.js": server,
    "mcp-config.toml": `[servers.s]\ncommand = ${JSON.stringify(Deno.execPath())}\nargs = ["run", "tools/server.js"]`,
    ...manifest(
      "t",
      '[args.result]\ntype = "text"\n[mcp]\nserver = "s"\ntool = "t"\n[output]\nformat = "json"\nschema = {required = ["n"]}',
    ),
  });
  const answer = (text: string, structuredContent?: Json) =>
    tools.call("t", { result: { content: [{ type: "text", text }], structuredContent } });
  assert.equal((await answer('{"n": 1}')).status, "success");
  assert.equal((await answer("One", { n: 1 })).status, "success");
  assert.match((await answer('{"m": 1}')).text, /does not fit its schema at "\/": .* "n"/);
  assert.match((await answer("café", { n: 1 })).text, /not UTF-8 text/);
});

Deno.test("a call of a tool whose manifest is not TOML names the cause, even one that cannot be seen", async () => {
  await using tools = await withTools({
    "tools/pasted.clad.toml": '[tool]\nname =\u00A0"pasted"',
    "tools/classic.clad.toml": '[tool]\rname = "classic"\r',
  });
  await assert.rejects(tools.run("pasted()"), /pasted.clad.toml is not valid TOML: line 2.* no-break or wide space/);
  await assert.rejects(tools.run("classic()"), /Lines end in CR alone/);
});
