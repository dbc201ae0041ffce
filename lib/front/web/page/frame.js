/** What surrounds every view: the sections, how many approvals wait, and what is wrong with the server. */

import { get, news, repeat, reportIfOurs } from "./api.js";
import { fill, h, redrawing } from "./dom.js";
import { icon } from "./icons.js";
import { block } from "./text.js";
import { addressOf, notice } from "./widgets.js";

/** @import { Icon } from "./icons.js" */
/** @import { Caller } from "./types.ts" */

const THEME_KEY = "symbi theme";

/** @type {{ name: string, label: string, sign: Icon, scopes: Caller["scopes"] }[]} */
const SECTIONS = [
  { name: "runs", label: "Runs", sign: "run", scopes: ["read"] },
  { name: "approvals", label: "Approvals", sign: "inbox", scopes: ["read", "approve"] },
  { name: "agents", label: "Agents", sign: "agent", scopes: ["read", "run"] },
  { name: "policy", label: "Policy", sign: "decision", scopes: ["read"] },
];

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? "";
}

/** To go back to the system's own is to follow it again. */
function switchTheme() {
  if (localStorage.getItem(THEME_KEY)) localStorage.removeItem(THEME_KEY);
  else localStorage.setItem(THEME_KEY, matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark");
  applyTheme();
}

/**
 * @param {Caller} caller
 * @param {AbortSignal} signal
 * @param {() => void} signOut
 */
export function frame(caller, signal, signOut) {
  const sections = SECTIONS.filter(({ scopes }) => scopes.some((scope) => caller.scopes.includes(scope)));
  const waiting = h("span", "count");
  const links = sections.map(({ name, label, sign }) =>
    h("a", { href: addressOf(name) }, icon(sign), h("span", {}, label), name === "approvals" && waiting)
  );
  const [main, outage, problem] = [h("main", { tabindex: -1 }), h("div", "outage"), h("div", "problem")];
  /** @type {(label: string, sign: Icon, click: () => void) => HTMLElement} */
  const tool = (label, sign, click) =>
    h("button", { class: "button bare", "aria-label": label, title: label, click }, icon(sign));
  fill(
    document.body,
    h("button", { class: "button skip", click: () => main.focus() }, "Skip to the content"),
    h(
      "header",
      "side",
      h(
        "a",
        { class: "brand", href: "#/" },
        h("img", { src: "icon.svg", alt: "" }),
        h("b", {}, "symbi"),
        h("span", {}, caller.project),
      ),
      h("nav", { "aria-label": "Sections" }, links),
      h(
        "div",
        "account",
        h("span", { title: `${caller.name} may ${caller.scopes.join(", ")}` }, caller.name),
        tool("Switch between light and dark", "theme", switchTheme),
        tool("Sign out", "leave", () => signOut()),
      ),
    ),
    h("div", "page", outage, problem, main),
  );

  const showOutage = redrawing(
    outage,
    (isOut) => !!isOut && notice("bad", "The server does not answer, so this may be out of date. Trying again…"),
  );
  const showProblem = redrawing(
    problem,
    (/** @type {string | undefined} */ text) =>
      text && notice("warn", h("b", {}, "The agents' files cannot be loaded as they are now"), block(text)),
  );
  let title = "";
  function retitle() {
    document.title = `${waiting.textContent && `(${waiting.textContent}) `}${title} · ${caller.project}`;
  }
  async function look() {
    showProblem((await get("/caller", signal)).problem);
    if (!waiting.isConnected) return;
    waiting.textContent = String((await get("/approvals", signal)).length || "");
    retitle();
  }
  news.addEventListener("unreachable", () => showOutage(true), { signal });
  news.addEventListener("reached", () => showOutage(false), { signal });
  news.addEventListener("decided", () => look().catch(reportIfOurs), { signal });
  repeat(3000, signal, look, 0);

  return {
    main,
    home: sections.at(0)?.name,
    /** @type {(section: string | undefined, title: string) => void} */
    mark(section, text) {
      links.forEach((link, i) => link.ariaCurrent = sections[i].name === section ? "page" : null);
      title = text;
      retitle();
    },
  };
}
