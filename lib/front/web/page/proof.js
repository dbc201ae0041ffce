/** Whether a run's journals bear it out. */

import { h } from "./dom.js";
import { counted } from "./format.js";
import { block, prose } from "./text.js";
import { ask, badge, part } from "./widgets.js";

/** @import { Proof } from "./types.ts" */

/** @type {Record<Proof["state"], Parameters<typeof badge>>} */
const STATES = {
  complete: ["Verified", "good", "verified"],
  incomplete: ["Incomplete", "warn", "warning"],
  invalid: ["Does not verify", "bad", "failed"],
  none: ["None", "quiet"],
};

const MOST_LISTED = 100;

/**
 * @param {Proof} proof
 * @param {boolean} hasEnded
 */
export function proofButton({ state, journals, public_key }, hasEnded) {
  if (state === "none") {
    return h("span", { class: "muted", title: "The run has done nothing that is journaled" }, "None");
  }
  const worstFirst = journals.toSorted((a, b) => Number(b.state === state) - Number(a.state === state));
  const content = () => [
    h(
      "p",
      "muted",
      "Each line's signature and its place in the journal were checked against the project's key. To check all journals and their chain too, run ",
      h("code", {}, "symbi audit verify"),
      ".",
    ),
    h(
      "ul",
      "journals",
      worstFirst.slice(0, MOST_LISTED).map(({ path, state, fault }) =>
        h("li", {}, badge(...STATES[state]), fault && h("span", {}, prose(fault)), h("code", {}, prose(path)))
      ),
    ),
    public_key && part("Public key", block(public_key)),
  ];
  const label = state === "incomplete" && !hasEnded ? badge("Still open", "quiet", "wait") : badge(...STATES[state]);
  return h("button", {
    class: "plain",
    title: "Show the journals",
    click: () => ask(counted(journals.length, "journal"), content()),
  }, label);
}
