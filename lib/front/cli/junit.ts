/** Verdicts as the JUnit XML that CI services read. */

import { renderFailure } from "../../base/render.ts";
import { printable } from "../../base/text.ts";
import type { Verdict } from "../../session/testing.ts";

export function junitReport(verdicts: readonly Verdict[]): string {
  const suites = Array.from(
    Map.groupBy(verdicts, ({ file }) => file),
    ([name, own]) => element("testsuite", { name, ...totals(own) }, own.map(testCase)),
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element("testsuites", totals(verdicts), suites)}\n`;
}

function testCase({ file, title, milliseconds, failure, output }: Verdict): string {
  return element("testcase", { name: title, classname: file, file, time: seconds(milliseconds) }, [
    ...failure ? [element("failure", { message: failure.message, type: failure.code }, renderFailure(failure))] : [],
    ...output.length > 0 ? [element("system-out", {}, output.join("\n"))] : [],
  ]);
}

function totals(verdicts: readonly Verdict[]): Record<string, string> {
  return {
    tests: String(verdicts.length),
    failures: String(verdicts.filter(({ failure }) => failure).length),
    errors: "0",
    time: seconds(verdicts.reduce((sum, { milliseconds }) => sum + milliseconds, 0)),
  };
}

function seconds(milliseconds: number): string {
  return (milliseconds / 1000).toFixed(3);
}

/** The content is text, or else elements. */
function element(tag: string, attributes: Record<string, string>, content: string | readonly string[]): string {
  const pairs = Object.entries(attributes).map(([name, value]) =>
    ` ${name}="${escaped(value).replaceAll("\n", "&#10;")}"`
  );
  const inside = typeof content === "string" ? escaped(content) : ["", ...content, ""].join("\n");
  return content.length === 0 ? `<${tag}${pairs.join("")}/>` : `<${tag}${pairs.join("")}>${inside}</${tag}>`;
}

/** XML cannot hold control characters or the last two of the first plane, even as references. */
function escaped(text: string): string {
  return printable(text).replace(/[\uFFFE\uFFFF]/g, "\uFFFD").replace(/[<>&"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}
