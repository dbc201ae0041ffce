/** Which agent may call which tool, and on what conditions. */

import { get, queryOf, repeat } from "./api.js";
import { h, redrawing } from "./dom.js";
import { block, exactly, prose } from "./text.js";
import { addressOf, badge, choice, empty, heading, notice } from "./widgets.js";

/** @import { View } from "./dom.js" */
/** @import { Matrix, Standing, Visit } from "./types.ts" */

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function policyView({ query, signal }) {
  const under = query.get("under");
  const load = () => get(`/policy${queryOf({ under })}`, signal);
  /** @type {Matrix} */
  const first = await load();
  const body = h("div", "stack");
  const show = redrawing(body, (/** @type {Matrix} */ matrix) => [
    matrix.errors.length > 0 &&
    notice(
      "bad",
      h("b", {}, "Every call is denied until the policy is mended"),
      matrix.errors.map((error) => block(error)),
    ),
    h("div", "card scrolling", matrix.tools.length > 0 ? table(matrix) : noTools()),
  ]);
  show(first);
  repeat(10_000, signal, async () => show(await load()));
  const folders = first.surfaces.map((name) => /** @type {const} */ ([name, `With the rules of ${name}/`]));
  const surfaces = folders.length > 0 &&
    choice(
      "Rules",
      [["", "Common rules"], ...folders],
      under,
      (under) => location.hash = addressOf("policy", "", { under }),
    );
  const lead = "Which agent may call which tool. What no rule permits is denied.";
  return { title: "Policy", content: [heading("Policy", lead, surfaces), body] };
}

function noTools() {
  return empty("tool", "The project has no tools", [
    "Describe one in ",
    h("code", {}, "tools/NAME.clad.toml"),
    ", and permit it in a rule.",
  ]);
}

/** @param {Matrix} matrix */
function table({ agents: callers, tools }) {
  const agents = callers.map((name) => name === "<prompt>" ? "The operator" : name);
  const head = h(
    "tr",
    {},
    h("th", { scope: "col" }, "Tool"),
    agents.map((name) => h("th", { scope: "col" }, prose(name))),
  );
  const rows = tools.map(({ name, description, standings }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, h("code", {}, prose(name)), h("p", "muted", prose(description))),
      standings.map((standing, i) => h("td", { "data-agent": agents[i] }, h("div", {}, cell(standing)))),
    )
  );
  return h("table", "matrix", h("thead", {}, head), h("tbody", {}, rows));
}

/** @param {Standing} standing */
function cell(standing) {
  if (standing === "never") return h("span", "never", "Never");
  if (standing.length === 0) return badge("Always", "good", "check");
  const conditions = standing.filter((condition) => condition !== "with approval");
  return [
    conditions.length < standing.length
      ? badge("With approval", "warn", "inbox")
      : badge("On conditions", "busy", "decision"),
    conditions.map((condition) => h("code", "condition", exactly(condition))),
  ];
}
