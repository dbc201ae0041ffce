/** One run, followed until it ends: what it is, what can be done with it, and its trace. */

import { follow, get, post, repeat, reportIfOurs } from "./api.js";
import { inbox } from "./approvals.js";
import { overview, spanDetail } from "./details.js";
import { fill, h, redrawing } from "./dom.js";
import { count, dollars, relative, shortId } from "./format.js";
import { icon } from "./icons.js";
import { proofButton } from "./proof.js";
import { prose } from "./text.js";
import { Waterfall } from "./waterfall.js";
import {
  addressOf,
  ask,
  badge,
  button,
  callerOf,
  chips,
  crumbs,
  facts,
  hasEnded,
  notice,
  STATUSES,
  toast,
  took,
} from "./widgets.js";

/** @import { View } from "./dom.js" */
/** @import { Caller, Proof, Run, Span, Visit } from "./types.ts" */

const SETTLING_MS = 150;

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function runView({ caller, subject, query, signal }) {
  const path = `/runs/${encodeURIComponent(subject)}`;
  const mayRead = caller.scopes.includes("read");
  /** @type {Run} */
  let run = await get(path, signal);
  /** @type {Proof | undefined} */
  let proof;

  const [head, summary, details] = [h("div"), h("div"), h("div", "stack")];
  const dismiss = {
    class: "button bare dismiss",
    "aria-label": "Close the step",
    click: () => trace.select(undefined),
  };
  const panel = h(
    "aside",
    { class: "card panel", "aria-label": "Details", tabindex: 0 },
    h("button", dismiss, icon("close")),
    details,
  );
  const approvals = inbox(caller, signal, (approval) => approval.run === run.id);
  let settling = 0;
  const trace = new Waterfall(signal, query.has("step") ? Number(query.get("step")) : undefined, (step) => {
    // A key that is held down would change the address more often than a browser allows.
    clearTimeout(settling);
    // Not by the signal, which comes a moment after the address has changed.
    const { hash } = location;
    settling = setTimeout(
      () => location.hash === hash && history.replaceState(null, "", addressOf("runs", run.id, { step })),
      SETTLING_MS,
    );
    drawStep();
    panel.scrollTop = 0;
  });
  const drawHead = redrawing(head, () => headOf(run, caller, path, refresh));
  const drawSummary = redrawing(summary, () => summaryOf(run, trace.spans, proof));
  const replying = () => trace.spans.findLast(({ kind, status }) => kind === "model" && status === "running");
  const drawPanel = redrawing(details, () => trace.selected ? spanDetail(trace.selected) : overview(run, replying()));

  function draw() {
    const { spans } = trace;
    drawHead([run.status, run.note, run.due]);
    drawSummary([run.updated, spans[0]?.tokens, labelsIn(spans), proof]);
    drawStep();
  }

  function drawStep() {
    const { selected } = trace;
    drawPanel(selected ?? [run.status, run.updated, replying()?.output]);
    panel.classList.toggle("sheet", selected !== undefined);
  }

  /** @param {Run} latest */
  function adopt(latest) {
    if (latest.updated < run.updated) return;
    const isNew = latest.updated !== run.updated || !proof;
    run = latest;
    trace.isLive = !hasEnded(run);
    draw();
    if (!mayRead || !isNew || run.status === "running" || run.status === "queued") return;
    get(`${path}/proof`, signal).then((found) => (proof = found, draw()), reportIfOurs);
    approvals.look().catch(reportIfOurs);
  }

  /** The state of the run when its trace was last followed to its end. One that failed may be resumed. */
  let followed = "";
  async function watch() {
    if (!mayRead || followed === run.updated) adopt(await get(path, signal));
    if (!mayRead || followed === run.updated) return;
    // A browser has few connections to one server, so a tab that is out of sight gives up its own.
    const hidden = new AbortController();
    const until = AbortSignal.any([signal, hidden.signal]);
    document.addEventListener("visibilitychange", () => hidden.abort(), { signal: until });
    try {
      for await (const { name, data } of follow(`${path}/spans`, until)) {
        if (name === "status") adopt(data);
        else (trace.add(data), draw());
      }
      if (hasEnded(run)) followed = run.updated;
    } finally {
      hidden.abort();
    }
  }
  const isOver = () =>
    (run.status === "completed" || run.status === "cancelled") && (!mayRead || followed === run.updated);
  async function refresh() {
    adopt(await get(path, signal));
  }

  trace.isLive = !hasEnded(run);
  draw();
  repeat(1000, signal, () => watch().then(isOver), 0);
  if (mayRead) repeat(2000, signal, async () => hasEnded(run) ? isOver() : await approvals.look());
  const body = mayRead
    ? h("div", "split", trace.element, panel)
    : [panel, h("p", "muted", "Prompts, results of tools and rules are shown only to a token with the scope read.")];
  return {
    title: `${run.agent} ${shortId(run.id)}`,
    content: fill(h("div", "run"), head, summary, approvals.element, body),
  };
}

/** @param {readonly Span[]} spans */
function labelsIn(spans) {
  return [...new Set(spans.flatMap(({ labels = [] }) => labels))];
}

/**
 * @param {Run} run
 * @param {readonly Span[]} spans
 * @param {Proof} [proof]
 */
function summaryOf(run, spans, proof) {
  const { tokens, cost, hasUnpriced } = spans[0] ?? run;
  const labels = labelsIn(spans);
  return facts({
    "Started": relative(run.created),
    "Took": took(run),
    "Caller": callerOf(run),
    "Tokens": tokens !== undefined && count(tokens),
    "Cost": cost !== undefined && `${dollars(cost)}${hasUnpriced ? " and more" : ""}`,
    "Labels seen": labels.length > 0 && chips(labels),
    "Journal": proof && run.status !== "running" && proofButton(proof, hasEnded(run)),
  });
}

/**
 * @param {Run} run
 * @param {Caller} caller
 * @param {string} path
 * @param {() => Promise<void>} refresh
 */
function headOf(run, { scopes }, path, refresh) {
  const { id, agent, kind, status, note, due } = run;
  /** @type {(action: string, body?: object) => Promise<void>} */
  const steer = (action, body = {}) => post(`${path}/${action}`, JSON.stringify(body)).then(refresh);
  /** @type {(question: string, effect: string, verb: string, act: () => Promise<void>) => HTMLElement} */
  const risky = (question, effect, verb, act) =>
    button("", async () => await ask(question, h("p", "muted", effect), verb) && act(), verb);
  const isTold = !hasEnded(run) && note && !(status === "waiting" && /approval of/.test(note));
  const steering = scopes.includes("run") && [
    status === "in_doubt" && [
      risky(
        "Make the call again?",
        "If it went through the first time, it will have been made twice.",
        "Repeat the call",
        () => steer("resume", { in_doubt: "retry" }),
      ),
      risky(
        "Have the call fail?",
        "The run goes on as if the call had failed, though it may have gone through.",
        "Fail the call",
        () => steer("resume", { in_doubt: "fail" }),
      ),
    ],
    (status === "failed" || (isTold && (status === "queued" || status === "waiting"))) &&
    button("primary", () => steer("resume"), icon("play"), "Resume"),
    !hasEnded(run) &&
    risky(
      "Cancel this run?",
      "It cannot be resumed. What it has done stays done.",
      "Cancel run",
      () => steer("cancel"),
    ),
    hasEnded(run) && kind === "call" &&
    h("a", { class: "button", href: addressOf("agents", agent, { like: id }) }, "Run again"),
  ];
  const copy = async () => {
    await navigator.clipboard.writeText(location.href);
    toast("The link has been copied. It holds no token");
  };
  return [
    scopes.includes("read") && crumbs("runs", "Runs", h("code", {}, shortId(id))),
    h(
      "header",
      "heading",
      h("div", "title", h("h1", {}, prose(agent)), h("span", { role: "status" }, badge(...STATUSES[status]))),
      h("div", "actions", steering, isSecureContext && button("", copy, icon("link"), "Copy link")),
    ),
    isTold &&
    notice(
      status === "in_doubt" ? "warn" : "quiet",
      status === "waiting" && "It waits for ",
      prose(note),
      status === "waiting" && due && [". It is due ", relative(due)],
    ),
  ];
}
