import assert from "node:assert/strict";
import * as fc from "fast-check";
import { coloured, displayWidth } from "../../lib/base/style.ts";
import { Editing } from "../../lib/front/terminal/editor/editing.ts";
import { readKey } from "../../lib/front/terminal/editor/keys.ts";
import { inputsIn, isComplete } from "../../lib/front/terminal/gather.ts";
import { Inbox } from "../../lib/front/terminal/inbox.ts";
import { Output } from "../../lib/front/terminal/output.ts";
import { wrapProse } from "../../lib/base/prose.ts";
import { replMode } from "../../lib/front/terminal/repl_mode.ts";
import { runs } from "../support/arbitrary.ts";
import { scratchSession } from "../support/project.ts";

Deno.test("keys are read alike however the terminal's text is cut", async () => {
  const sent = "\x1b[A\x1bOB\x1b[1;5C\x1b[3~\x1bb\x1b\x7F\x1b\n\x1b[13;2u\x12\x1b[200~a\n\x1b[b\x1b[201~\x1b[99z\x1b";
  for (const pieces of [[sent], [...sent]]) {
    const inbox: Inbox = new Inbox(() => queueMicrotask(() => inbox.add(pieces.shift() ?? null)));
    const keys: string[] = [];
    for (let key; (key = await readKey(inbox));) keys.push(key.name + key.text);
    assert.deepEqual(keys, [
      "up",
      "down",
      "ctrl+right",
      "delete",
      "alt+b",
      "alt+backspace",
      "alt+enter",
      "shift+enter",
      "ctrl+r",
      "pastea\n\x1b[b",
      "unknown",
      "escape",
    ]);
  }
});

Deno.test("whatever is pressed, the picture fits the screen, holds the cursor and has no control of the text's", async () => {
  await using repl = await scratchSession();
  const mode = replMode(repl.session, new Output(Deno.stdout));
  const entries = ["f(1,\n  2)", "日本語", "le\tt"];
  const history = { entries, suggestionFor: (text: string) => entries.find((entry) => entry.startsWith(text)) };
  const names =
    "left right up down home end tab shift+tab enter escape backspace delete alt+b alt+f alt+d ctrl+k ctrl+u ctrl+w ctrl+y ctrl+o ctrl+r ctrl+_ pageup";
  const texts = [
    "le",
    "f(",
    "}",
    "{",
    '"',
    "`${",
    "/*",
    " ",
    ":",
    ":time ",
    "語",
    "👨‍👩‍👧",
    "é",
    "\t",
    "\n",
    "\x1b[2J",
    "x".repeat(30),
  ];
  const key = fc.oneof(
    fc.constantFrom(...names.split(" ")).map((name) => ({ name, text: "" })),
    fc.record({ name: fc.constantFrom("text", "paste"), text: fc.constantFrom(...texts) }),
  );
  const sizes = [fc.integer({ min: 16, max: 60 }), fc.integer({ min: 1, max: 12 })] as const;
  fc.assert(
    fc.property(fc.array(key, { maxLength: 40, size: "max" }), ...sizes, (keys, width, height) => {
      const editing = new Editing(mode, history, { text: "" }, true);
      for (const key of keys) {
        editing.press(key);
        const { rows, cursor } = editing.layOut(width, height, coloured);
        assert(editing.buffer.before.isWellFormed() && editing.buffer.cursor <= editing.buffer.text.length);
        assert(rows.length <= height && cursor.column <= displayWidth(rows[cursor.row]));
        for (const row of rows) {
          assert(displayWidth(row) <= width, row);
          assert.doesNotMatch(row.replace(/\p{Cc}\[\d+m/gu, ""), /\p{Cc}/u);
        }
      }
    }),
    runs(150),
  );
});

Deno.test("Enter ends what is complete, a command, a question and a broken line", () => {
  for (const text of ["", "1", "f(1 2", ":defs", "len?", "f(\n:quit", ":time 1", "{\n}"]) {
    assert(isComplete(text, undefined), text);
  }
  for (const text of ["1 +", "f(\n1 2", '"a\n:quit', ":time f(", ":defs\nf("]) {
    assert(!isComplete(text, undefined), text);
  }
  assert.deepEqual(inputsIn('1\n2\n:defs\n\n:time f(\n1)\n"a\n:b"'), ["1", "2", ":defs", ":time f(\n1)", '"a\n:b"']);
});

Deno.test("each statement of a paste ends an input, unless the paste is broken or has a file's rules", () => {
  assert.deepEqual(inputsIn("let a = 1\nf(a); g() # why\n# Two.\nfunction f() {}\n2 /*\n*/\n3"), [
    "let a = 1\nf(a); g() # why",
    "# Two.\nfunction f() {}\n2 /*\n*/\n3",
  ]);
  for (const text of ["1\n2)", "policy p { deny: read }\n1\nagent A {}"]) assert.deepEqual(inputsIn(text), [text]);
});

Deno.test("prose is broken between words, under its list mark or its column, and code is not", () => {
  assert.equal(
    wrapProse("- one two three four five\n  :a  six seven eight nine\n```\nten eleven twelve thirteen\n```", 20),
    "- one two three four\n  five\n  :a  six seven\n      eight nine\n```\nten eleven twelve thirteen\n```",
  );
});
