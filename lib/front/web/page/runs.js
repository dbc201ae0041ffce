/** The list of runs. It shows a page at a time, so it costs the same however many there are. */

import { activity, RANGES } from "./activity.js";
import { get, queryOf, repeat, reportIfOurs } from "./api.js";
import { fill, h, redrawing } from "./dom.js";
import { count, dollars, moment, relative, shortId } from "./format.js";
import { icon } from "./icons.js";
import { inBrief, prose } from "./text.js";
import { addressOf, badge, callerOf, choice, empty, hasEnded, heading, searchBox, STATUSES, took } from "./widgets.js";

/** @import { View } from "./dom.js" */
/** @import { Agent, Run, Visit } from "./types.ts" */

const FILTERS = ["search", "status", "agent", "since", "until", "cursor"];
const TYPING_MS = 200;

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function runsView({ query, signal }) {
  const state = Object.fromEntries(query);
  const filters = () => queryOf(Object.fromEntries(FILTERS.map((name) => [name, state[name]])));
  /** @param {Record<string, string | undefined>} changes */
  const addressWith = (changes) => addressOf("runs", "", { ...state, cursor: "", ...changes });

  const list = h("div", "card");
  const show = redrawing(list, (/** @type {{ runs: Run[], next?: string, asked: string }} */ { runs, next, asked }) => {
    if (runs.length === 0) return asked ? noMatch() : noRuns();
    const newest = state.cursor && h("a", { class: "button", href: addressWith({}) }, "Newest");
    const older = next && h("a", { class: "button", href: addressWith({ cursor: next }) }, "Older", icon("chevron"));
    return [runTable(runs), (newest || older) && h("nav", { class: "pages", "aria-label": "Pages" }, newest, older)];
  });
  async function look() {
    const asked = filters();
    const page = await get(`/runs${asked}`, signal);
    if (asked === filters()) show({ ...page, asked });
  }
  const chart = activity(state, signal, ({ since, until }, status) => addressWith({ since, until, status }));

  let typing = 0;
  /** @type {(name: string, pause?: number) => (value: string) => void} */
  const setting = (name, pause = 0) => (value) => {
    // The list stays in sight while the next view loads.
    if (signal.aborted) return;
    Object.assign(state, { [name]: value, cursor: "" });
    history.replaceState(null, "", addressWith({}));
    clearTimeout(typing);
    typing = setTimeout(() => Promise.all([look(), name !== "search" && chart.look()]).catch(reportIfOurs), pause);
  };

  repeat(5000, signal, chart.look, 0);
  /** @type {[Agent[], ...unknown[]]} */
  const [agents] = await Promise.all([get("/agents", signal), look()]);
  repeat(state.search ? 5000 : 1500, signal, look);
  const names = [...new Set([...agents.map(({ name }) => name), ...state.agent ? [state.agent] : []])];
  const { since, until } = state;
  const period = since && until && h(
    "a",
    { class: "button", href: addressWith({ since: "", until: "" }), title: "Show runs of any time" },
    `${moment(since)} to ${moment(until)}`,
    icon("close"),
  );
  const ranges = choice(
    "Period of the chart",
    [...RANGES].map(([key, { label }]) => [key, label]),
    state.range ?? "24h",
    setting("range"),
  );
  const toolbar = fill(h("div", "toolbar"), [
    searchBox("Search inputs, results and errors", state.search ?? "", setting("search", TYPING_MS)),
    choice(
      "Status",
      [["", "Any status"], ...Object.entries(STATUSES).map(([key, [label]]) => pair(key, label))],
      state.status,
      setting("status"),
    ),
    choice("Agent", [["", "Any agent"], ...names.map((name) => pair(name, name))], state.agent, setting("agent")),
    period,
  ]);
  return {
    title: "Runs",
    content: [heading("Runs", "What the agents have done, as it happens.", ranges), chart.element, toolbar, list],
  };
}

/** @type {(value: string, text: string) => [string, string]} */
const pair = (value, text) => [value, text];

function noRuns() {
  const advice = ["Start one here, or with ", h("code", {}, "symbi run AGENT"), ". It will appear by itself."];
  return empty(
    "run",
    "No runs yet",
    advice,
    h("a", { class: "button primary", href: addressOf("agents") }, "Choose an agent"),
  );
}

function noMatch() {
  const all = h("a", { class: "button", href: addressOf("runs") }, "Show all runs");
  return empty(
    "search",
    "No run matches",
    "Every word must be in a run's id, agent, caller, input, result or error.",
    all,
  );
}

/** @param {readonly Run[]} runs */
export function runTable(runs) {
  const columns = {
    status: "Status",
    what: "Run",
    caller: "Caller",
    when: "Started",
    took: "Took",
    tokens: "Tokens",
    cost: "Cost",
  };
  const head = Object.entries(columns).map(([name, label]) => h("th", { class: name, scope: "col" }, label));
  return h("table", "runs", h("thead", {}, h("tr", {}, head)), h("tbody", {}, runs.map(runRow)));
}

/** @param {Run} run */
function runRow(run) {
  const { id, agent, status, created, excerpt, note, tokens, cost } = run;
  const link = h(
    "a",
    { class: "row-link", href: addressOf("runs", id) },
    h("b", {}, prose(agent)),
    h("code", "id", shortId(id)),
  );
  const about = !hasEnded(run) && note && `${status === "waiting" ? "for " : ""}${note}` || inBrief(excerpt ?? "");
  return h(
    "tr",
    {},
    h("td", "status", badge(...STATUSES[status])),
    h("td", "what", h("div", {}, link, h("span", "about", prose(about)))),
    h("td", "caller", callerOf(run)),
    h("td", "when", relative(created)),
    h("td", "took", took(run)),
    h("td", "tokens", tokens !== undefined && count(tokens)),
    h("td", "cost", cost !== undefined && dollars(cost)),
  );
}
