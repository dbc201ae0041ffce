/** Signs in, and shows the view that the address names. All that a view shows is in the address, so it can be shared. */

import { agentsView, agentView } from "./agents.js";
import { ApiError, get, keepToken, news, repeat, storedToken } from "./api.js";
import { approvalsView } from "./approvals.js";
import { fill, h } from "./dom.js";
import { refreshTimes } from "./format.js";
import { applyTheme, frame } from "./frame.js";
import { policyView } from "./policy.js";
import { runView } from "./run.js";
import { runsView } from "./runs.js";
import { gate, redeemLink, signInPage } from "./sign_in.js";
import { prose } from "./text.js";
import { empty } from "./widgets.js";

/** @import { View } from "./dom.js" */
/** @import { Caller, Visit } from "./types.ts" */

/** @type {Map<string, (visit: Visit) => Promise<View>>} */
const VIEWS = new Map([
  ["runs", (visit) => visit.subject ? runView(visit) : runsView(visit)],
  ["approvals", approvalsView],
  ["agents", (visit) => visit.subject ? agentView(visit) : agentsView(visit)],
  ["policy", policyView],
]);

let signedIn = new AbortController();

async function start() {
  signedIn.abort();
  const { signal } = signedIn = new AbortController();
  const refusal = await redeemLink().catch((error) => error.message);
  if (!storedToken()) return signOut(refusal);
  try {
    enter(await get("/caller", signal), signal);
  } catch (thrown) {
    if (signal.aborted) return;
    const advice = h("p", "muted", `${/** @type {Error} */ (thrown).message}. This page keeps trying.`);
    fill(document.body, gate(h("h1", {}, "Cannot reach symbi"), advice));
    repeat(2000, signal, () => get("/caller", signal).then(start));
  }
}

/** @param {string} [why] */
function signOut(why) {
  signedIn.abort();
  keepToken();
  document.title = "Sign in · symbi";
  fill(document.body, signInPage(start, why));
}

/**
 * @param {Caller} caller
 * @param {AbortSignal} untilSignOut
 */
function enter(caller, untilSignOut) {
  const { main, home, mark } = frame(caller, untilSignOut, signOut);
  let visiting = new AbortController();

  async function show() {
    visiting.abort();
    const signal = AbortSignal.any([untilSignOut, (visiting = new AbortController()).signal]);
    const [, name, subject = "", query] = /^#?\/?([^/?]*)(?:\/([^?]*))?(.*)$/.exec(location.hash) ?? [];
    main.ariaBusy = "true";
    const open = async () => {
      const view = VIEWS.get(name || home || "");
      if (!view) throw new ApiError("There is no page at this address", 404);
      return await view({ caller, subject: decodeURIComponent(subject), query: new URLSearchParams(query), signal });
    };
    const { title, content } = await open().catch((error) => failure(error, show));
    if (signal.aborted) return;
    document.querySelector("dialog")?.close();
    mark(name || home, title);
    fill(main, content).ariaBusy = null;
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  addEventListener("hashchange", show, { signal: untilSignOut });
  show();
}

/**
 * @param {Error} error
 * @param {() => void} retry
 * @returns {View}
 */
function failure(error, retry) {
  const status = error instanceof ApiError ? error.status : 400;
  const title = status === 404 ? "Not found" : status === 403 ? "Not for this token" : "Cannot show this";
  const way = status >= 400 && status < 500
    ? h("a", { class: "button", href: "#/" }, "Go to the start")
    : h("button", { class: "button", click: retry }, "Try again");
  return { title, content: empty(status === 404 ? "search" : "warning", title, prose(error.message), way) };
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey || /** @type {Element} */ (target).closest("input, textarea, select, dialog")) {
    return;
  }
  const rows = [...document.querySelectorAll("a")].filter((link) => link.matches(".row-link"));
  const at = rows.findIndex((row) => row === target);
  const search = [...document.querySelectorAll("input")].find(({ type }) => type === "search");
  const next = key === "/" ? search : key === "j" ? rows[at + 1] : key === "k" ? rows[at - 1] : undefined;
  if (!next) return;
  event.preventDefault();
  next.focus();
}

applyTheme();
news.addEventListener("signedout", () => signOut("The token is no longer valid"));
addEventListener("hashchange", () => location.hash.startsWith("#code=") && start());
addEventListener("keydown", onKey);
setInterval(refreshTimes, 5000);
start();
