import * as cedar from "@cedar-policy/cedar-wasm";
import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Source } from "../../lib/base/source.ts";
import { checkRules } from "../../lib/project/policy/check.ts";
import { vocabularyOf } from "../../lib/project/policy/review.ts";
import { rulesIn } from "../../lib/project/policy/rules.ts";
import { schemaOf } from "../../lib/project/policy/schema.ts";
import { openProject } from "../../lib/project/project.ts";
import { runs } from "../support/arbitrary.ts";
import { openEditor } from "../support/editor.ts";
import { symbi, until } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { PERMIT_ALL } from "../support/provider.ts";
import { forbid, PAY, problemsIn, SETTINGS, SHOP, valueOf } from "./project.ts";

const FILES = {
  ...SHOP,
  "symbiont.toml": `${SETTINGS}[network]\nallow = ["api.example.com:8443", "x1.example.net", "*.example.org"]`,
};
const on = (action: string) => `action == Action::"${action}"`;
const scope = (text: string) => `forbid (${text});`;

const SOUND = [
  forbid('context.args.amount > 3 && context.args.currency == "USD"'),
  forbid('context.args has note && context.args.note like "*urgent*"'),
  forbid("context has args.amount && context.args.amount > 3", "action"),
  forbid('resource has tool_name && ["pay", "ping"].contains(resource.tool_name)', "action"),
  forbid('context.args.to.isInRange(ip("10.0.0.0/8"))', on("tool_call::ping")),
  forbid('context.args.rate.greaterThan(decimal("0.5")) || context.args.codes.contains("x")', on("tool_call::tax")),
  forbid('context.seen.containsAll(["untrusted", "private"])', "action"),
  forbid("context.calls.pay > 2 || context.sums.pay.amount > 100 && !context.has_human_approval"),
  forbid('context.host == "api.example.com" && context.method != "GET"', on("http")),
  forbid('context.path like "reports/*"', on("write")),
  forbid('context.name == "bank/key"', on("secret")),
  forbid('principal.capabilities.contains("data_read") && resource == Agent::"scout"', on("message")),
  scope('principal == Agent::"desk", action == Action::"delegate::clerk", resource'),
  scope('principal in Agent::"<prompt>", action == Tool::Pay::Action::"execute", resource == Tool::Pay::"pay"'),
  scope('principal, action == Action::"delegate::clerk", resource == Agent::"clerk"'),
  scope('principal, action == Action::"delegate::clerk", resource == Resource::"default"'),
  forbid("context.calls has ping && context.calls.ping > 0"),
  forbid("context.args.amount >= 3 && context.args.amount <= 3 && context.args.amount != 4"),
  forbid('context.host like "*.example.net" || context.host like "*.eu.example.org"', on("http")),
  forbid('context.args.url like "https://example.com*" || context.args.url like "*/admin/*"', on("tool_call::visit")),
  forbid('context.invocation.arguments.file like "*/customers/*"', on("tool_call::show")),
  `permit (principal, ${PAY}, resource) when { context.invocation.arguments.amount != "" };`,
  'permit (principal, action in [Action::"respond", Action::"terminate"], resource);',
];

/** The manual's earlier way to compare an amount, and Symbiont's name for the operator. */
const SOUND_HERE_ONLY = [
  forbid('decimal(context.invocation.arguments.amount).lessThan(decimal("1.0"))'),
  scope('principal == Agent::"00000000-0000-0000-0000-000000000000", action, resource'),
];

Deno.test("rules that hold are quiet", async () => {
  const unoffered = { "helpers.symbi": "function label(amount: float) { amount }" };
  assert.deepEqual(
    await problemsIn({ ...FILES, ...unoffered, "policies/a.cedar": [...SOUND, ...SOUND_HERE_ONLY].join("\n") }),
    [],
  );
});

Deno.test("Cedar reads the schema, and validates those rules with it", async () => {
  using project = scratchProject(FILES);
  const schema = symbi(project.root, ["policy", "schema"]).stdout;
  assert.equal(schema, `${schemaOf(vocabularyOf(await openProject(project.root)))}\n`);
  const errorsIn = (rules: string[]) => {
    const answer = cedar.validate({ schema, policies: { staticPolicies: rules.join("\n") } });
    assert(answer.type === "success", JSON.stringify(answer));
    return answer.validationErrors.map(({ error }) => error.message);
  };
  assert.deepEqual(errorsIn(SOUND), []);
  assert.match(errorsIn([forbid("context.args.amuont > 3")])[0], /amuont/);
});

Deno.test("a rule that lets more through than it seems to is an error, and any other flaw a warning", async () => {
  const cases: [rule: string, problem: RegExp][] = [
    [scope(`principal, ${on("tool_call::pya")}, resource`), /^error: .* Did you mean Action::"tool_call::pay"\?$/],
    [scope(`principal, ${on("pay")}, resource`), /^error: .*"tool_call::pay"/],
    [scope(`principal, ${on("toolcall:Pay")}, resource`), /^error: .*"tool_call::pay"/],
    [scope(`principal, ${on("tool_call::*")}, resource`), /^error: .*matched whole/],
    [scope(`principal, ${on("http.post")}, resource`), /^error: .*Action::"http"/],
    [scope(`principal, ${on("read")}, resource`), /^error: .*"deny: read"/],
    [scope(`principal, ${on("delegate::clrek")}, resource`), /^error: .*"delegate::clerk"/],
    [scope('principal, action == Tool::Pya::Action::"execute", resource'), /^error: .*Tool::Pay::Action/],
    [scope(`principal, action in [Action::"message", Action::"tool_call::pign"], resource`), /^error: .*ping/],
    [scope('principal == Agent::"Clerk", action, resource'), /^error: .*Did you mean "clerk"/],
    [scope('principal == Agent::"operator", action, resource'), /^error: .*"<prompt>"/],
    [scope('principal == Agent::"scout", action, resource'), /^error: The spawned agent/],
    [scope('principal == User::"clerk", action, resource'), /^error: principal is never of the type User/],
    [scope(`principal, ${PAY}, resource == Resource::"pay"`), /^error: There is no resource/],
    [forbid('principal == "clerk"'), /^error: .*Write Agent::"clerk"/],
    [forbid("context.invocation.arguments.amount == 3"), /^error: .*context.args.amount has the argument's own type/],
    [forbid('context.args.amount == "3"'), /^error: .*Write 3 without/],
    [forbid("context.args.amount > 3 || context.args.amuont > 3"), /^error: .*Did you mean "amount"/],
    [forbid("context.args has amuont"), /^error: .*Did you mean "amount"/],
    [forbid("context.amount > 3"), /^error: .*Did you mean context.args.amount/],
    [forbid('context.args.currency == "eur"'), /^error: .*"EUR"/],
    [forbid('context.args.currency like "G*"'), /^error: .*never like "G\*"/],
    [forbid('context.seen.containsAny(["untrusted", "privat"])'), /^error: .*"private"/],
    [forbid('context.seen.contains("secret")'), /^error: There is no label/],
    [forbid("context.calls.pya > 3"), /^error: .*"pay"/],
    [forbid("context.sums.pay.note > 3"), /^error: context.sums.pay has no attribute "note"/],
    [forbid('resource.tool_name == "ping"'), /^error: This forbid can never match/],
    [forbid("context.args.rate > 3", on("tool_call::tax")), /^error: .*greaterThan\(decimal\("3.0"\)\)/],
    [forbid('context.args.rate.greaterThan(decimal("3"))', on("tool_call::tax")), /^error: "3" is no decimal/],
    [forbid('context.args.file == "/etc/passwd"', on("tool_call::show")), /^error: No path is spelt/],
    [forbid('context.path like "./out/*"', on("write")), /^error: .*from the project's root/],
    [forbid('context.path == "out/*"', on("write")), /^error: .*wildcard/],
    [forbid('context.host == "API.example.com:8443"', on("http")), /^error: .*Did you mean "api.example.com"/],
    [forbid('context.name == "vault://bank/key"', on("secret")), /^error: .*Did you mean "bank\/key"/],
    ['permit (principal, action, resource) unless { principal.name == "dsek" };', /^error: .*"desk"/],
    [`permit (principal, ${PAY}, resource) when { context.args.amount != "3" };`, /^error: .*never equals/],
    ['permit (principal, action, resource) when { principal.name == "dsek" };', /^warning: .*"desk"/],
    ['forbid (principal, action, resource) unless { principal.name == "dsek" };', /^warning: .*"desk"/],
    [scope(`principal, ${on("tool_call::launch")}, resource`), /^warning: There is no tool "launch"$/],
    [scope(`principal, ${on("tool_call::plan")}, resource`), /^warning: No model is given the function/],
    [scope('principal == Agent::"auditor", action, resource'), /^warning: There is no agent "auditor"$/],
    [forbid('context.args.note == "x"'), /^warning: context.args.note may be left out/],
    [forbid('context.message == "x"', "action"), /^warning: .* so this forbid denies that/],
    [forbid('context.args.currency == "EUR" && context.args.currency == "USD"'), /^error: .*changed places/],
    [forbid('principal == Agent::"clerk" && principal == Agent::"desk"'), /^error: .*No value of principal/],
    [forbid("context.args.amount > 100 && 0 > context.args.amount"), /^error: .*changed places/],
    [forbid("context.args.amount > -2 && !(context.args.amount >= -1)"), /^error: .*changed places/],
    [
      forbid(
        'context.args.rate.lessThan(decimal("0.1")) && context.args.rate.greaterThan(decimal("0.5"))',
        on("tool_call::tax"),
      ),
      /^error: .*changed places/,
    ],
    [
      'forbid (principal, action, resource) unless { principal.name != "clerk" || principal.name != "desk" };',
      /^error: .*changed places/,
    ],
    [
      'permit (principal, action, resource) when { principal.name != "clerk" || principal.name != "desk" };',
      /^error: This limits nothing/,
    ],
    [`permit (principal, ${PAY}, resource) when { context.sums.pay.amount >= 0 };`, /^warning: This limits nothing/],
    [forbid("context.calls.pay == 0"), /^error: .*includes the call/],
    [`permit (principal, ${PAY}, resource) when { context.calls has ping };`, /^error: .*called or not/],
    [forbid("context.calls.http > 3", on("http")), /^error: .*Only tool calls are counted/],
    [forbid("context.calls.clerk > 3", on("message")), /^warning: No model is given the agent/],
    [forbid('context.invocation.arguments.amount == "3.0"'), /^error: No number is spelt/],
    [forbid('context.invocation.arguments.file like "customers/*"', on("tool_call::show")), /^error: .*absolute here/],
    [forbid('context.args.file == "notes/../customers/ada.txt"', on("tool_call::show")), /^error: No path is spelt/],
    [forbid('context.args.url == "https://example.com"', on("tool_call::visit")), /^error: No URL is spelt/],
    [forbid('context.args.url like "example.com/*"', on("tool_call::visit")), /^error: .*never like/],
    [forbid('context.args.url like "https://Example.com/*"', on("tool_call::visit")), /^error: .*never like/],
    [forbid('context.host like "*.exmaple.org"', on("http")), /^warning: .*never like/],
    [forbid('principal.name like "Cl*"'), /^error: .*Did you mean "cl\*"/],
    [forbid("context has host", "action"), /^error: .*only if it names Action::"http"/],
    [scope(`principal, ${on("execute_tool")}, resource`), /^error: .*For every tool/],
    [forbid('["POST", "DELETE"].contains(context.method)', on("http")), /^warning: There is no method "DELETE"/],
    [forbid('["USD", "GBP"].contains(context.args.currency)'), /^warning: There is no allowed value "GBP"/],
    [forbid('context.args.currency == "GBP"'), /^error: There is no allowed value "GBP"/],
    [forbid("false"), /^warning: This forbid can never match$/],
    [
      `permit (principal, ${on("http")}, resource) when { context.method == "GET" };`,
      /^warning: This permit changes nothing/,
    ],
  ];
  for (const [rule, expected] of cases) {
    const found = await problemsIn({ ...FILES, "policies/a.cedar": rule });
    assert(found.length === 1 && expected.test(found[0]), `${rule}\n${found.join("\n")}`);
  }
});

Deno.test("a rule for every tool is no error for the sake of one whose argument has another type", async () => {
  const found = await problemsIn({
    ...FILES,
    "more.symbi": 'function tip(amount: float) { reason("s", "u", {tools: [tip]}) }',
    "policies/a.cedar": forbid("context has args.amount && context.args.amount > 3", "action"),
  });
  assert.match(found.join("\n"), /^warning: .*"tool_call::tip", so this forbid denies that.*$/);
});

Deno.test("a file that no command reads is reported, and fails closed if it has a forbid", async () => {
  const rule = forbid("true");
  const found = (name: string, text = rule) => problemsIn({ ...SHOP, [name]: text }).then((all) => all.join("\n"));
  for (const name of ["prod/a.cedar", "Run/a.cedar", "run/more/a.cedar", "a.cedar.txt", "a.ceder"]) {
    assert.match(await found(`policies/${name}`), /^error: No command reads .*protects nothing/, name);
  }
  assert.match(
    await found("policies/prod/a.cedar", `// ${rule}permit (principal, action, resource);`),
    /^warning: No command/,
  );
  for (const name of ["a.cedar", "policy/a.cedar"]) assert.match(await found(name), /^warning: No command reads/);
  for (const name of ["shell/a.cedar", "eval/x/a.cedar", "a.cedar.bak", "README.md"]) {
    assert.equal(await found(`policies/${name}`), "");
  }
  assert.match(
    await problemsIn({ ...SHOP, "symbiont.toml": '[labels]\nprivate = ["custmers/**"]' }).then(String),
    /^error: .*Did you mean "customers"/,
  );
});

Deno.test("an error denies everything until it is mended, in the rule or in the project", async () => {
  await using repl = await scratchSession({
    ...SHOP,
    ...PERMIT_ALL,
    "policies/a.cedar": scope('principal == Agent::"clerc", action, resource'),
  });
  const fault = /the policy cannot be used: policies\/a.cedar:1:9: There is no agent "clerc". Did you mean "clerk"/;
  assert.match(await valueOf(repl, 'tool_call("browse").reason'), fault);
  await assert.rejects(repl.run('write_file("out", "")'), fault);
  repl.write("other.symbi", "agent clerc() { with { 1 } }");
  assert.equal(await valueOf(repl, 'tool_call("browse").status'), "success");
});

Deno.test("symbi check takes the project, the folder of policies, or one of them", () => {
  using project = scratchProject({ ...SHOP, ...PERMIT_ALL, "policies/a.cedar": `\n${forbid("context.args.x > 1")}` });
  const found = (path: string) =>
    JSON.parse(symbi(project.root, ["check", "--json", path]).stdout).filter(({ code }: never) => code === "policy")
      .map(({ file, line, severity }: never) => `${file}:${line} ${severity}`);
  for (const path of [".", "policies", "policies/a.cedar"]) assert.deepEqual(found(path), ["policies/a.cedar:2 error"]);
  assert.deepEqual(found("policies/all.cedar"), []);
});

Deno.test("an editor is told of a policy that is not open, and follows the text of one that is", async () => {
  const text = forbid("context.args.amuont > 1");
  using project = scratchProject({ ...SHOP, "policies/a.cedar": text });
  await using editor = await openEditor(project.root);
  editor.open("1");
  await until(() => editor.published.get(`file://${project.root}/policies/a.cedar`)?.diagnostics.length === 1);
  const file = editor.open(text, "policies/a.cedar");
  const [{ range, message }] = await file.diagnostics();
  assert.deepEqual([file.text.getText(range), message], [
    "context.args.amuont > 1",
    'context.args has no attribute "amuont". Did you mean "amount"?',
  ]);
  file.replace("amuont", "amount");
  assert.deepEqual(await file.diagnostics(), []);
});

Deno.test("whatever is said never to match, Cedar never matches", async () => {
  using scratch = scratchProject(FILES);
  const vocabulary = vocabularyOf(await openProject(scratch.root));
  const value = fc.constantFrom(
    ...`context.args.amount context.args.currency context.args.note context.seen principal principal.name resource action
    resource.tool_name context.calls.pay context.has_human_approval context.nothing 3 "3" "EUR" "clerk" "pay" "private" true
    Agent::"clerk" Action::"tool_call::pay" ["EUR",3] ["private"] [] [Agent::"clerk"]`.split(/\s+/),
  );
  const { test } = fc.letrec<{ test: string }>((tie) => ({
    test: fc.oneof(
      { maxDepth: 3 },
      fc.tuple(value, fc.constantFrom("==", "==", "!=", "<", "in"), value).map((parts) => parts.join(" ")),
      fc.tuple(value, fc.constantFrom("contains", "containsAll", "containsAny"), value).map(([a, f, b]) =>
        `${a}.${f}(${b})`
      ),
      fc.tuple(value, fc.constantFrom('like "E*"', 'like "*k"', "is Agent", "has name", "has tool_name")).map((parts) =>
        parts.join(" ")
      ),
      fc.tuple(tie("test"), fc.constantFrom("&&", "||"), tie("test")).map(([a, operator, b]) =>
        `(${a}) ${operator} (${b})`
      ),
      tie("test").map((each) => `!(${each})`),
      fc.tuple(tie("test"), tie("test"), tie("test")).map(([a, b, c]) => `if ${a} then ${b} else ${c}`),
    ),
  }));
  const requests = [["clerk", "EUR", 3, ["private"]], ["desk", "USD", 4, []], ["clerk", "USD", 1, [
    "private",
    "untrusted",
  ]]] as const;
  const matches = (rule: string) =>
    requests.some(([name, currency, amount, seen]) => {
      const [principal, resource] = [{ type: "Agent", id: name }, { type: "Resource", id: "default" }];
      const answer = cedar.isAuthorized({
        principal,
        action: { type: "Action", id: "tool_call::pay" },
        resource,
        context: {
          args: { amount, currency, note: currency },
          seen: [...seen],
          calls: { pay: amount },
          has_human_approval: amount > 3,
        },
        entities: [{ uid: principal, attrs: { name }, parents: [] }, {
          uid: resource,
          attrs: { tool_name: "pay" },
          parents: [],
        }],
        policies: { staticPolicies: rule },
      });
      assert(answer.type === "success");
      return answer.response.diagnostics.reason.length > 0;
    });
  let dead = 0;
  fc.assert(
    fc.property(test, (test) => {
      // In a forbid's `unless` most flaws are only warnings, so that it is said outright if it can never match.
      const rule = `forbid (principal, ${PAY}, resource) unless { ${test} };`;
      const problems = checkRules(rulesIn(new Source("a", rule), cedar), vocabulary);
      if (problems.some(({ message }) => message === "This forbid can never match")) dead++, assert(!matches(rule));
    }),
    runs(1500),
  );
  assert(dead > 20, `Only ${dead} rules put it to the test`);
});
