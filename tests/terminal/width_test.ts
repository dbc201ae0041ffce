import assert from "node:assert/strict";
import stringWidth from "string-width";
import { displayWidth } from "../../lib/base/style.ts";

Deno.test("a text is as wide as string-width says", () => {
  // Half of a flag is no character, and terminals differ on it.
  const isWhole = /^[^\p{C}\p{Regional_Indicator}]$/u;
  const characters = Array.from({ length: 0x20000 / 7 }, (_, i) => String.fromCodePoint(7 * i)).filter((each) =>
    isWhole.test(each)
  );
  const texts = [
    "👨‍👩‍👧",
    "🇯🇵",
    "❤️",
    "1️⃣",
    "☝🏽",
    "e\u0301",
    "ｶﾞ",
    "한글",
    "한".normalize("NFD"),
    "किताब",
    "a\u200Bb",
    "a\uFE0F",
  ];
  assert.deepEqual([...characters, ...texts].filter((text) => displayWidth(text) !== stringWidth(text)), []);
});
