/** The editor's keys, pressed in a pseudo-terminal and seen on an xterm's screen. */

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { type Files, scratchProject } from "../support/project.ts";
import { alt, ctrl, KEYS, NO_TERMINAL, openTerminal, pasted } from "../support/terminal.ts";

type Terminal = Awaited<ReturnType<typeof openTerminal>>;
type Scratch = ReturnType<typeof scratchProject>;

const { up, down, left, right, home, end, backspace, ctrlC } = KEYS;

function test(
  title: string,
  use: (terminal: Terminal, project: Scratch) => Promise<void>,
  files: Files = {},
  env = {},
) {
  Deno.test(`editor: ${title}`, { ignore: NO_TERMINAL }, async () => {
    using project = scratchProject(files);
    await using terminal = await openTerminal(project.root, env);
    await use(terminal, project);
  });
}

test("an input of several lines is indented, corrected, run and recalled whole", async ({ type, move }, project) => {
  await move("function f(n) {\r", "   ...", 9);
  await move("if n > 1 {\r", "   ...", 11);
  await move("return 1\r", "   ...", 11);
  await move("}\r", "   ...", 9);
  await move("n\r", "   ...", 9);
  await move("}", "   ... }", 8);
  await move(up.repeat(3) + end, "   ...     return 1", 19);
  await move(up, "   ...   if n > 1 {", 19);
  await move(down + down + up, "   ...     return 1", 19);
  // Enter above the last line makes a new one.
  await move(`${backspace}2\r`, "   ...", 11);
  await type(ctrl("u") + backspace + alt("\r"), "Function(f)\nsymbi>");
  await type("f(5)\r", "\n2\nsymbi>");
  const written = "function f(n) {\n  if n > 1 {\n    return 2\n  }\n  n\n}";
  await type(up + up, `\n2\nsymbi> ${written.replaceAll("\n", "\n   ... ")}`);
  await type(down, "\n2\nsymbi> f(5)");
  await type(down, "\n2\nsymbi>");
  assert.equal(project.read(".symbiont/history"), `${written.replaceAll("\n", "\v")}\nf(5)\n`);
});

test("a slip in a block does not end it, and Ctrl-C does not lose it", async ({ type, move }) => {
  await move("if true {\r", "   ...", 9);
  await type("1 1\r", /1 1\n {3}\.\.\./);
  await type(ctrlC, "^C\nsymbi>");
  await type(up, /\^C\nsymbi> if true \{\n {3}\.\.\. {3}1 1\n {3}\.\.\./);
  await move(ctrlC + '"""\r', "   ...", 7);
  await type("{\r", "   ... {\n   ...");
  await type('}"""\r', '"""\n{\n}\n"""\nsymbi>');
});

test("the keys of Emacs", async ({ move }) => {
  await move("# one two.three four", "symbi> # one two.three four", 27);
  await move(alt("b") + "\x1b[1;5D", "symbi> # one two.three four", 17);
  await move(alt("d"), "symbi> # one two. four", 17);
  await move(ctrl("e") + ctrl("w") + ctrl("w"), "symbi> # one", 13);
  await move(ctrl("a") + ctrl("f") + ctrl("y"), "symbi> #two. four one", 17);
  await move(alt(backspace) + ctrl("b") + ctrl("d") + KEYS.delete, "symbi> #two.one", 12);
  await move(home + alt("f") + ctrl("k"), "symbi> #two", 11);
  await move(ctrl("_"), "symbi> #two.one", 11);
  await move(ctrl("o") + "\t\t", "   ...     .one", 11);
  await move(backspace, "   ...   .one", 9);
  await move(end + KEYS.shiftTab, "   ... .one", 12);
  await move(alt("<"), "symbi> #two", 7);
});

test("Ctrl-L keeps only the input", async ({ type }) => {
  await type("1\r2 +" + ctrl("l"), /^symbi> 2 \+$/);
});

test("a paste waits for Enter, keeps its spaces, and shows each result", async ({ type, screen, raw }) => {
  assert(raw().includes("\x1b[?2004h"));
  await type(pasted('let a = "x\ty"\nif false {\n      1\n}\nelse { a }\n:version\n'), "   ... :version\n   ...");
  assert.doesNotMatch(screen(), /x\\ty/);
  await type("\r", /\.\.\. {7}1\n[^]*\.\.\.\n"x\\ty"\nsymbi \d.*\nsymbi>$/);
  await type(
    pasted("symbi> [1,\n   ...  2]\n[1, 2]\nsymbi> 3") + "\r",
    "symbi> [1,\n   ...  2]\n   ... 3\n[1, 2]\n3\nsymbi>",
  );
  await type(pasted("1 / 0\nprint(4)") + "\r", /\^\nThe rest was not run\nsymbi>$/);
  await type(pasted('len("\x1b]0;owned\x07")') + "\r", 'len("\\u{1b}]0;owned\\u{7}")\n10\nsymbi>');
  assert(!raw().includes("\x1b]0;"));
});

test("an input that is taller than the screen scrolls", async ({ type, move, resize, screen }) => {
  resize(100, 10);
  const lines = Array.from({ length: 5000 }, (_, i) => `${i},`);
  await move(pasted(`len([\n${lines.join("\n")}\n])`), "   ... ])", 9);
  await move(up.repeat(20), "   ... 4980,", 9);
  await move(alt("<"), "symbi> len([", 7);
  assert.doesNotMatch(screen(), /4980/);
  await type(alt("\r"), "   ... 4999,\n   ... ])\n5000\nsymbi>");
});

const HISTORY = {
  ".symbiont/history": "1 + 1\nlet pears = 2\n\x1b[2Jevil\nfunction f() {\v  pears\v}\nlet figs = 3\n",
};

test("a history of single lines opens, and Up goes through what begins as typed", async ({ type }) => {
  await type(KEYS.pageUp.repeat(9), "\nsymbi> 1 + 1");
  await type(ctrlC + "let" + up + up, "^C\nsymbi> let pears = 2");
  await type(down + "\r", "symbi> let figs = 3\n3\nsymbi>");
}, HISTORY);

test("Ctrl-R finds older and older inputs, and runs none", async ({ type, styleOf }) => {
  await type(ctrl("r") + "pea", "symbi> function f() {\n   ...   pears\n   ... }\nSearch the history: pea");
  assert.equal(styleOf("pears"), "inverse");
  await type(ctrl("r"), "\nsymbi> let pears = 2\nSearch the history: pea");
  await type("z", "Not in the history: peaz");
  await type(ctrl("g"), /\.\nsymbi>$/);
  await type(ctrl("r") + "fig\r0", /\.\nsymbi> let figs = 30$/);
}, HISTORY);

test("a suggestion is grey, and only a key takes it", async ({ type, move, styleOf }) => {
  await move("let p", "symbi> let pears = 2", 12);
  assert.equal(styleOf("ears"), "dim");
  await move(alt("f"), "symbi> let pears = 2", 16);
  await type(right + "\r", "symbi> let pears = 2\n2\nsymbi>");
  await move("1", "symbi> 1 + 1", 8);
  await type("\r", "symbi> 1\n1\nsymbi>");
}, HISTORY);

test(
  "without colour there is no suggestion, and a value has no name",
  async ({ move, type, whole }) => {
    await move("1", "symbi> 1", 8);
    await type("\r", "1\nsymbi>");
    assert.doesNotMatch(whole(), /_1/);
  },
  HISTORY,
  { NO_COLOR: "1" },
);

test("code has colour as it is typed", async ({ type, styleOf }) => {
  await type('if agent { upper(own(12)) } /* why */ else { "open', '"open');
  assert.deepEqual(["if", "agent", "upper", "own", "12", "why", "open"].map(styleOf), [
    "magenta",
    "",
    "cyan",
    "blue",
    "yellow",
    "dim",
    "green",
  ]);
});

test("the menu shows signatures, and the call that is open shows its own", async ({ type, screen }) => {
  await type("function zhalf(n: number) { n / 2 }; let zest = [1]\r", "[1]\nsymbi>");
  await type("z\t", /symbi> z\n {2}zest +list of 1 item\n {2}zhalf\(n: number\)\n {2}zip\(.*$/);
  await type("\t\t", /symbi> zhalf\n {2}zest.*\n> zhalf\(n: number\)\n.*$/);
  await type(KEYS.shiftTab, /symbi> zest\n> zest/);
  await type(KEYS.escape, "\nsymbi> z");
  await type("\t", /zip/);
  await type("i", /symbi> zi\n {2}zip\(.*$/);
  await type(`${backspace}h${down}\r(`, "symbi> zhalf(\nzhalf(n: number)");
  await type("4)\r", "symbi> zhalf(4)\n2\nsymbi>");
  assert.doesNotMatch(screen(), /zip/);
  await type(":re\t", /:reload +Load again/);
  await type(ctrlC + ":agent execute ", "\n:agent execute [--background] <id> <behavior> [text]");
});

test("the checker's findings come before Enter, and know the session", async ({ type, styleOf }) => {
  await type("function half(n) { n / 2 }; let total = 1\r", "1\nsymbi>");
  await type("half(totl) + 1", '\nUndefined variable "totl". Did you mean "total"?');
  assert.equal(styleOf("totl)"), "red underline");
  await type(ctrl("u") + "half(total, 2)", /half\(total, 2\)\n.*argument.*$/);
  await type(left.repeat(4) + ctrl("k") + ")\r", "symbi> half(total)\n0.5\nsymbi>");
});

test("wide characters and emoji are moved over and deleted whole", async ({ type, move }) => {
  await move('["日本語",\r"abcdef"]', '   ... "abcdef"]', 16);
  await move(left.repeat(4) + up, 'symbi> ["日本語",', 11);
  await move(right + backspace, 'symbi> ["日語",', 11);
  await type(`👨‍👩‍👧e\u0301🇯🇵${left}${backspace}${backspace}${alt("\r")}`, '["日🇯🇵語", "abcdef"]\nsymbi>');
});

test("a long line wraps, and is drawn again when the terminal is resized", async ({ type, move, resize }) => {
  await type("1\r", "1\nsymbi>");
  const long = `"${"語".repeat(60)}"`;
  await type(long, `\n1\nsymbi> "${"語".repeat(45)}\n${"語".repeat(15)}"`);
  resize(41);
  await type("", `\n1\nsymbi> "${"語".repeat(16)}\n${"語".repeat(20)}\n${"語".repeat(20)}\n${"語".repeat(4)}"`);
  resize(200);
  await type("", `symbi> 1\n1\nsymbi> ${long}`);
  resize(61);
  await type("", `symbi> 1\n1\nsymbi> "${"語".repeat(26)}\n${"語".repeat(30)}\n${"語".repeat(4)}"`);
  await move(home, `symbi> "${"語".repeat(26)}`, 7);
});

test(
  "a dumb terminal gets lines, and no moving of the cursor",
  async ({ type, raw }) => {
    await type("[1,\r", "   ...");
    await type(`23${backspace}]\r`, "symbi> [1,\n   ... 2]\n[1, 2]\nsymbi>");
    await type("range(50)\r", /48, 49\]\nsymbi>$/);
    await type("half", "half");
    await type(ctrlC, "half^C\nsymbi>");
    assert(!raw().slice(raw().indexOf("symbi>")).includes("\x1b"));
  },
  {},
  { TERM: "dumb", NO_COLOR: "1" },
);

/** It asks for a script for sed, so it must get every key. */
const EDITOR = { "my editor": 'printf "%s: " "$1"; read -r script; sed -i "$script" "$2"; test "$script" != 1d' };
const WITH_EDITOR = { EDITOR: "sh './my editor' script" };

test(
  ":edit opens a definition, the last input or what is being typed",
  async ({ type }, project) => {
    await type("function f() { 1 }\r:edit f\r", "script:");
    await type("s/1/2/\r", "script: s/1/2/\nsymbi> function f() { 2 }\nFunction(f)\nsymbi>");
    await type("f() + nothing\r:edit\r", "script:");
    await type("s/nothing/5/\r", "symbi> f() + 5\n7\nsymbi>");
    await type(":edit f\r", "script:");
    await type("s/x/y/\r", "Nothing was changed\nsymbi>");
    await type(":edit f\r", "script:");
    await type("1d\r", /ended with status 1, so nothing was run\nsymbi>$/);
    await type("[8]" + KEYS.f2, "script:");
    await type("s/8/9/\r", "symbi> [9]");
    await type("\r:edit g\r", /There is no definition of "g" to edit\n.*\nsymbi>$/);
    assert.deepEqual(readdirSync(`${project.root}/.symbiont`).sort(), [".gitignore", "history"]);
  },
  EDITOR,
  WITH_EDITOR,
);

test(
  ":edit opens the file of what was loaded, and reloads it",
  async ({ type }) => {
    await type(":load a $(b).symbi\r:edit f\r", "script:");
    await type("s/1/2/\r", 'symbi> :reload\nReloaded "a $(b).symbi"\nsymbi>');
    await type("f()\r", "\n2\nsymbi>");
  },
  { ...EDITOR, "a $(b).symbi": "function f() { 1 }" },
  WITH_EDITOR,
);

test(
  "an editor that is missing is named, and a project cannot choose one",
  async ({ type }) => {
    await type(":edit\r", /Cannot find the editor "no-such-editor"\n.*\nsymbi>$/);
    await type("1\r", "\n1\nsymbi>");
  },
  { ".env": "VISUAL=true" },
  { EDITOR: "no-such-editor" },
);
