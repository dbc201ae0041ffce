/** What stands beside the waterfall: one step in full, or else what went into the run and what came out. */

import { h } from "./dom.js";
import { count, dollars, duration } from "./format.js";
import { icon } from "./icons.js";
import { block, passage, prose, valueBlock } from "./text.js";
import { badge, chips, facts, notice, part } from "./widgets.js";

/** @import { Run, Span } from "./types.ts" */

/** @type {Record<Span["status"], Parameters<typeof badge>>} */
export const OUTCOMES = {
  running: ["Under way", "busy", "running"],
  ok: ["Done", "good", "ok"],
  failed: ["Failed", "bad", "failed"],
  denied: ["Denied", "bad", "denied"],
  stopped: ["Stopped", "quiet", "stopped"],
};

const ROLES = { system: "System prompt", user: "Prompt", tool: "From a tool" };

/** @param {Span} span */
export function titleOf({ kind, name }) {
  return kind === "wait" ? `Approval to ${name}` : name;
}

/**
 * @param {Run} run
 * @param {Span} [replying]
 */
export function overview({ input, result, error, status }, replying) {
  return [
    h("header", {}, h("h2", {}, "Input and outcome")),
    part("Input", input === undefined ? h("p", "muted", "It was given none.") : valueBlock(input)),
    status === "running" && replying?.output && part(`${replying.name} is replying`, passage(replying.output)),
    result !== undefined && part("Result", valueBlock(result)),
    error && part(
      "Error",
      notice("bad", prose(error.message), [error.hint, error.at].map((text) => text && h("p", "muted", prose(text)))),
    ),
  ];
}

/** @param {Span} span */
export function spanDetail(span) {
  const { kind, status, agent, milliseconds, tokens, usage, cost, finish, decision, labels, error } = span;
  const { messages = [], input, output } = span;
  const outputTitle = { model: "Reply", output: "Printed", wait: "Why it asks" }[String(kind)] ?? "Result";
  return [
    h(
      "header",
      kind,
      icon(kind),
      h("h2", {}, prose(titleOf(span))),
      badge(...OUTCOMES[status]),
    ),
    facts({
      "Agent": agent && prose(agent),
      "Took": !!milliseconds && duration(milliseconds),
      "Tokens": usage ? `${count(usage.input)} in, ${count(usage.output)} out` : tokens !== undefined && count(tokens),
      "Cost": cost !== undefined && dollars(cost),
      "Ended by": finish && prose(finish),
      "Labels seen": !!labels?.length && chips(labels),
    }),
    decision && part("Decision", grounds(decision)),
    error && !(decision?.cause && status === "denied") && part("Error", notice("bad", prose(error))),
    messages.map(({ role, content }) => part(ROLES[role], passage(content))),
    input && part("Arguments", block(input)),
    output && part(outputTitle, kind === "model" || kind === "wait" ? passage(output) : block(output)),
  ];
}

/** @param {NonNullable<Span["decision"]>} decision */
function grounds({ verdict, cause, approver, rules = [] }) {
  const isAllowed = verdict === "allowed" || verdict === "approved";
  const said = h("b", {}, verdict[0].toUpperCase() + verdict.slice(1), approver && [" by ", prose(approver)]);
  return h(
    "div",
    `grounds ${isAllowed ? "good" : verdict === "skipped" ? "quiet" : "bad"}`,
    h("p", {}, said, cause && !approver && [" because ", prose(cause)]),
    rules.map(({ place, text }) => h("figure", {}, h("figcaption", {}, prose(place)), h("pre", {}, prose(text)))),
  );
}
