/** Each forbid of the examples, with one part misspelt, retyped or moved. None may be both silent and dead. */

import assert from "node:assert/strict";
import { EXAMPLES, type Files, scratchSession } from "../support/project.ts";
import { PERMIT_ALL } from "../support/provider.ts";
import { problemsIn } from "./project.ts";

/** For each forbid, an input that it denies and that is otherwise allowed. `call` acts as the example's agent. */
const WITNESSES: Record<string, { agent: string; steps: string }> = {
  "no-leak": { agent: "assistant", steps: '[read_page("acme"), read_file("customers/list.csv"), mail("a")]' },
  "bulk-mail": { agent: "assistant", steps: '[mail("a"), mail("a"), mail("a")]' },
  "no-passwords": { agent: "assistant", steps: 'mail("password")' },
  "one-page": { agent: "desk", steps: "[page(1), page(1)]" },
  "large-sums": { agent: "payer", steps: 'pay({supplier: "A", number: "1", account: "B", amount: 1001})' },
  "reports-only": { agent: "Analyst", steps: 'write_file("notes.txt", "")' },
};

function* mutantsOf(rule: string) {
  // What follows `like` is free text, in which a slip makes another rule and not a dead one.
  for (const { 0: token, index } of rule.matchAll(/(?<!like )"[\w:-]+"|(?<![*\w])\w+(?![*\w])/g)) {
    const changed = (text: string) => rule.slice(0, index) + text + rule.slice(index + token.length);
    const [, quote, prefix, word] = /^("?)(.*::)?([^"]*)/.exec(token)!;
    const spelt = (text: string, start = prefix ?? "") => changed(`${quote}${start}${text}${quote}`);
    if (/^\d+$/.test(token)) yield* [`"${token}"`, `decimal("${token}.0")`, `${token}.0`].map(changed);
    else {
      yield* [
        word.slice(0, -1),
        word[1] + word[0] + word.slice(2),
        word.toUpperCase(),
        `${word}s`,
        word.replace("_", "-"),
      ].map((text) => spelt(text));
      if (prefix) yield* ["", "tool::", "toolcall::", "tool_call:", "delegate::"].map((start) => spelt(word, start));
      if (quote) yield* ["1", "true", `[${token}]`].map(changed);
    }
  }
  const moves = [
    ["context.args.", "context."],
    ["context.args.", "context.invocation."],
    ["context.args.", "resource."],
    ["context.calls.", "context.sums."],
    ["context.calls.", "context.args."],
    ["context.seen", "principal.capabilities"],
    ["context.", "resource."],
    ["context.", "principal."],
    ["Agent::", "Resource::"],
    ["Agent::", "Shop::Agent::"],
    ["Action::", "Tool::Action::"],
    ["containsAll", "contains"],
    [/\.containsAll\((.*?)\)/, " == $1 && context.seen.contains($1)"],
    [/principal == (Agent::"\w+")(.*)resource\)/, "principal$2resource == $1)"],
    [/like (".*")/, "== $1"],
  ] as const;
  yield* moves.map(([from, to]) => rule.replace(from, to));
}

const forbids = Object.entries(EXAMPLES).filter(([name]) => name.endsWith(".cedar")).flatMap(([name, bytes]) =>
  Array.from(
    new TextDecoder().decode(bytes as Uint8Array).matchAll(/^(?:@id\("(.*)"\)\n)?(forbid[^;]*;)/gm),
    ([, id, rule]) => {
      const folder = name.replace(/policies\/.*/, "");
      const files: Files = Object.fromEntries(
        Object.entries(EXAMPLES).filter(([each]) => each.startsWith(folder) && each !== name)
          .map(([each, content]) => [each.slice(folder.length), content]),
      );
      return { id, rule, files: { ...files, ...PERMIT_ALL } };
    },
  )
);

Deno.test("every forbid of the examples has a witness", () => {
  assert.deepEqual(forbids.map(({ id }) => id).sort(), Object.keys(WITNESSES).sort());
});

for (const { id, rule, files } of forbids) {
  Deno.test(`no mutant of ${id} is both silent and dead`, async () => {
    const { agent, steps } = WITNESSES[id];
    await using repl = await scratchSession(files);
    await repl.run(`function mail(body) { send_mail("a@example.com", body) }
      agent ${agent}() { capabilities = ["filesystem"]\n with { try { let _ = ${steps}; "allowed" } catch (e) { e.code } } }`);
    const outcome = (text: string) => (repl.write("policies/no.cedar", text), repl.run(`${agent}()`));
    assert.deepEqual([await outcome(""), await outcome(rule)], ['"allowed"', '"policy"']);

    const mutants = [...new Set(mutantsOf(rule))].filter((mutant) => mutant !== rule);
    assert(mutants.length > 50);
    const survivors = [];
    for (const mutant of mutants) {
      const isSilent = (await problemsIn({ ...files, "policies/no.cedar": mutant })).length === 0;
      if (isSilent && await outcome(mutant) === '"allowed"') survivors.push(mutant);
    }
    for (
      const place of [
        "policies/prod/no.cedar",
        "policies/no.ceder",
        "policies/Repl/no.cedar",
        "policy/no.cedar",
        "no.cedar",
      ]
    ) {
      if ((await problemsIn({ ...files, [place]: rule })).length === 0) survivors.push(place);
    }
    assert.deepEqual(survivors, []);
  });
}
