/** Runs, failures and cost over time: three charts of bars, each of which leads to its runs. */

import { get, queryOf } from "./api.js";
import { h, redrawing, styled } from "./dom.js";
import { count, counted, DAY, dollars, HOUR, MINUTE, moment } from "./format.js";

/** @import { Tally } from "./types.ts" */

const LAST_DAY = { label: "Last 24 hours", steps: 24, step: HOUR };

export const RANGES = new Map([
  ["1h", { label: "Last hour", steps: 30, step: 2 * MINUTE }],
  ["24h", LAST_DAY],
  ["7d", { label: "Last 7 days", steps: 28, step: 6 * HOUR }],
  ["30d", { label: "Last 30 days", steps: 30, step: DAY }],
]);

/** @typedef {(tally: Tally, status?: string) => string} AddressOf */

const MEASURES = /** @type {const} */ ([
  { key: "runs", label: "Runs", show: count },
  { key: "failed", label: "Failed", show: count },
  { key: "cost", label: "Cost", show: dollars },
]);

/**
 * @param {Readonly<Record<string, string>>} state is read at each look
 * @param {AbortSignal} signal
 * @param {AddressOf} addressOf
 */
export function activity(state, signal, addressOf) {
  const element = h("section", { class: "charts", "aria-label": "Activity" });
  const show = redrawing(
    element,
    (/** @type {Tally[]} */ tallies) => MEASURES.map((each) => chart(each, tallies, addressOf)),
  );
  show([]);
  let looks = 0;
  async function look() {
    const [{ steps, step }, mine] = [RANGES.get(state.range) ?? LAST_DAY, ++looks];
    // Steps end on the local hour or midnight.
    const offset = new Date().getTimezoneOffset() * MINUTE;
    const end = (Math.floor((Date.now() - offset) / step) + 1) * step + offset;
    const [since, until] = [end - steps * step, end].map((time) => new Date(time).toISOString());
    const tallies = await get(`/activity${queryOf({ since, until, steps, agent: state.agent })}`, signal);
    if (mine === looks) show(tallies);
  }
  return { element, look };
}

/**
 * @param {typeof MEASURES[number]} measure
 * @param {readonly Tally[]} tallies
 * @param {AddressOf} addressOf
 */
function chart({ key, label, show }, tallies, addressOf) {
  /** @param {"runs" | "failed" | "cost" | "tokens"} name */
  const total = (name) => tallies.reduce((sum, tally) => sum + tally[name], 0);
  const peak = Math.max(0, ...tallies.map((tally) => tally[key]));
  const share = `${(100 * total("failed") / total("runs")).toFixed(1)}% of runs`;
  const aside = total("runs") > 0 &&
    { runs: `peak ${count(peak)}`, failed: share, cost: counted(total("tokens"), "token") }[key];
  const stop = tallies.findLast((tally) => tally[key] > 0);
  const bars = tallies.map((tally) => {
    const told = `${moment(tally.since)}: ${show(tally[key])}`;
    const link = {
      "aria-label": told,
      tabindex: tally === stop ? 0 : -1,
      href: addressOf(tally, key === "failed" ? key : ""),
    };
    return tally[key] > 0 ? styled(h("a", link), { share: tally[key] / peak }) : h("span");
  });
  return h(
    "figure",
    `card chart ${key}`,
    h(
      "figcaption",
      {},
      h("span", "muted", label),
      h("b", {}, tallies.length > 0 ? show(total(key)) : "–"),
      h("small", {}, aside),
    ),
    h("div", { class: "bars", keydown: moveAmongBars }, bars),
    h("div", "axis", h("span", {}, tallies.length > 0 && moment(tallies[0].since)), h("span", {}, "now")),
  );
}

/**
 * A chart is one stop of the Tab key.
 * @param {KeyboardEvent} event
 */
function moveAmongBars({ key, target, currentTarget }) {
  const bars = [.../** @type {Element} */ (currentTarget).querySelectorAll("a")];
  bars[bars.findIndex((bar) => bar === target) + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? NaN)]?.focus();
}
