/** `symbi serve` asks for a token. `symbi ui` gives one for the code in its link. */

import { get, keepToken, send } from "./api.js";
import { fill, h } from "./dom.js";
import { notice } from "./widgets.js";

/** @import { Child } from "./dom.js" */

const IS_BY_LINK = document.documentElement.dataset.signIn === "link";

/** Spends the code, if the address has one. Throws if it is refused. */
export async function redeemLink() {
  const [, code] = /^#code=([\w-]+)$/.exec(location.hash) ?? [];
  if (!code || !IS_BY_LINK) return;
  history.replaceState(null, "", "#/");
  // The token ends with the process, so other tabs may have it too.
  keepToken((await (await send("session", { method: "POST" }, code)).json()).token);
}

/** @param {Child[]} content */
export function gate(...content) {
  return h("main", "gate", h("div", "card", h("img", { src: "icon.svg", alt: "", width: 40, height: 40 }), content));
}

/**
 * @param {() => void} onSignIn
 * @param {string} [why]
 */
export function signInPage(onSignIn, why) {
  const fault = h("div", {}, why && notice("warn", why));
  if (!IS_BY_LINK) return gate(h("h1", {}, "Sign in to symbi"), tokenForm(fault, onSignIn));
  const advice = [
    "It is in the terminal where ",
    h("code", {}, "symbi ui"),
    " runs. Each link works once, and the next is printed when it has been used.",
  ];
  return gate(h("h1", {}, "Open the newest link"), fault, h("p", "muted", advice));
}

/**
 * @param {HTMLElement} fault
 * @param {() => void} onSignIn
 */
function tokenForm(fault, onSignIn) {
  const token = h("input", { type: "password", required: true, autofocus: true, autocomplete: "current-password" });
  const stay = h("input", { type: "checkbox" });
  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    const text = token.value.trim();
    try {
      if (!/^[!-~]+$/.test(text)) throw new Error("The token is not valid");
      await get("/caller", undefined, text);
      keepToken(text, !stay.checked);
      onSignIn();
    } catch (thrown) {
      fill(fault, notice("bad", /** @type {Error} */ (thrown).message));
    }
  }
  return h(
    "form",
    { class: "form", submit },
    fault,
    h("label", "field", h("span", "name", "Token"), token),
    h("label", "tick", stay, "Stay signed in on this device"),
    h("button", "button primary", "Sign in"),
    h("p", "muted", "To make a token, run this in the project:"),
    h("pre", "block", "symbi token add NAME --scope run,read,approve"),
  );
}
