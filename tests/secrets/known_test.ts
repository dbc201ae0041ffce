import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { withoutInlineKeys } from "../../lib/analysis/inline_keys.ts";
import { isPlaceholder, KnownSecrets } from "../../lib/bridge/known_secrets.ts";
import { refuseLeak } from "../../lib/bridge/leaks.ts";

const knowing = (...values: string[]) =>
  new KnownSecrets(values.map((value, i) => ({ name: `S${i}`, value, isMapped: true })));

Deno.test("a short secret counts only as a whole word or number", () => {
  const { mask } = knowing("1234", "secret", "87654321");
  for (const text of ["51234", "12345", "0.1234", "1234.5", "ab1234cd", "secretary", "[secret]", "987654321"]) {
    assert.equal(mask(text), text);
  }
  for (const text of ["_", "PIN _.", "pin=_&a", String.raw`"a\n_"`, "a%20_", "番号は_です"]) {
    assert.equal(mask(text.replace("_", "1234")), text.replace("_", "[secret]"));
  }
  assert.equal(mask("id87654321"), "id[secret]");
});

Deno.test("nothing is left of secrets that overlap, or of one that is cut short", () => {
  const known = knowing("abcdefgh-1", "gh-1-ijklmn", "sk-proj-0123456789abcdef");
  assert.equal(known.mask("abcdefgh-1-ijklmn"), "[secret][secret]");
  assert.equal(known.mask("a… sk-proj-012…"), "a… [secret]…");
  assert.equal(known.mask("- …6789abcdef b"), "- …[secret] b");
  assert.equal(known.find("Keys look like sk-proj-…"), undefined);
  assert.equal(known.find('"sk-proj-0123456789ab…"')?.name, "S2");
});

Deno.test("a secret is found however it is escaped, and a recording gives back the very text", () => {
  const escapes = [
    (text: string) => text,
    (text: string) => JSON.stringify(JSON.stringify(text)),
    (text: string) => encodeURIComponent(text),
    (text: string) => String(new URLSearchParams({ text })),
    (text: string) => Buffer.from(text).toBase64(),
  ];
  const around = fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("[secret:", "[secret:S0:0]"));
  const inner = fc.string({ unit: "grapheme", minLength: 4 });
  fc.assert(
    fc.property(around, inner, around, fc.constantFrom(...escapes), (before, middle, after, escape) => {
      const [known, text] = [knowing(`K-${middle}-Z`), escape(`${before}K-${middle}-Z${after}`)];
      assert(known.find(text));
      assert.equal(known.find(known.mask(text)), undefined);
      assert.equal(known.reveal(known.conceal(text)), text);
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("a request is searched whatever its shape", () => {
  const send = (data: unknown) => () => refuseLeak(knowing("figs-and-pears", "user"), "model", '"m"', data);
  const file = Buffer.concat([Buffer.from([0xff, 0]), Buffer.from("figs-and-pears")]).toBase64();
  for (const data of [{ native: [[{ a: "xfigs-and-pears" }]] }, { "figs-and-pears": 1 }, [{ file }], "a user"]) {
    assert.throws(send(data), { code: "policy" });
  }
  send([{ role: "user", user: null, content: "users" }])();
});

Deno.test("which keys are placeholders", () => {
  const placeholders = ["ollama", "EMPTY", "lm-studio", "not-needed", "sk-no-key-required", "sk-xxxxxxxx"];
  const keys = ["sk-test-0123456789", "correct-horse-battery", "my-secret-key", "!!!!????", "合言葉は山と川です"];
  assert.deepEqual([...placeholders, ...keys].filter(isPlaceholder), placeholders);
});

Deno.test("a webhook's key is blanked in place, and nothing else is", () => {
  const blanked = {
    'webhook w { path "/a" secret "abc" agent a }': 'webhook w { path "/a" secret "***" agent a }',
    'agent a { webhook { filter { } secret: "a\\"b"}}': 'agent a { webhook { filter { } secret: "****"}}',
    "webhook w { agent secret secret = a.b.c }": 'webhook w { agent secret secret = "***" }',
    "webhook w { secret 12 oops (": "webhook w { secret xx oops (",
  };
  for (const [text, expected] of Object.entries(blanked)) assert.equal(withoutInlineKeys(text), expected);
  const kept = [
    'webhook w { secret "vault://a" } webhook v { secret $KEY } webhook u { secret }',
    'let webhook = {secret: "abc"}; if webhook { secret = "abc" }',
  ];
  assert.deepEqual(kept.map(withoutInlineKeys), kept);
});
