import assert from "node:assert/strict";
import { check } from "../../lib/analysis/check.ts";
import { parse } from "../../lib/syntax/parse.ts";
import { Source } from "../../lib/syntax/source.ts";

const CASES: Record<string, [source: string, findings: string[]]> = {
  "order of declaration does not matter": ["function f() { g(x) }\nfunction g(a) { len(a) }\nlet x = 1", []],
  "an undefined variable is an error": ["function f(total) { totl }", ["error undefined totl"]],
  "a variable ends with its block": ["if true { let a = 1 }\na", ["error undefined a"]],
  "an unknown function is a warning, since a host may supply it": ["f(1); crm.find(2)", [
    "warning undefined f",
    "warning undefined crm",
  ]],
  "dotted builtins are known": ['json.parse("1")', []],
  "assignment declares": ["function f() { r = 1; r }", []],
  "an agent's functions are its own": ["agent A { function h() { h() } }\nh()", ["warning undefined h"]],
  "registration is foreseen": ["agent A { security { tier: Tier1 } }", ["error registration tier: Tier1"]],
  "so is the project's ceiling": ['agent A { capabilities = ["network", "execute"] }', ['error capability "execute"']],
  "a syntax error hides no other, and causes none": ["let a = *\nlet b = a\nlet c = *", [
    "error syntax *",
    "error syntax *",
  ]],
};

for (const [title, [text, expected]] of Object.entries(CASES)) {
  Deno.test(title, { permissions: "none" }, () => {
    const source = new Source("test", text);
    const found = check(parse(source), ["network"]);
    assert.deepEqual(
      found.map(({ severity, code, location }) => `${severity} ${code} ${source.slice(location!.span)}`),
      expected,
    );
  });
}
