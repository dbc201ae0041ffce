/** The calls that wait for a person. Each shows, whole and in the same words, what the terminal would ask. */

import { get, news, post, repeat } from "./api.js";
import { fill, h } from "./dom.js";
import { counted, relative, shortId } from "./format.js";
import { icon } from "./icons.js";
import { block, exactly } from "./text.js";
import { addressOf, ask, badge, button, empty, heading, notice } from "./widgets.js";

/** @import { Child, View } from "./dom.js" */
/** @import { Approval, Caller, Visit } from "./types.ts" */

const MOST_SHOWN = 50;

/** The second half of a double click must not approve a call that has only just appeared. */
const ARMING_MS = 500;

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function approvalsView({ caller, subject, signal }) {
  const { element, look } = inbox(caller, signal, ({ id }) => !subject || id === subject, true);
  await look();
  repeat(1500, signal, look);
  const all = subject && h("a", { class: "button", href: addressOf("approvals") }, "Show all");
  const nothing = subject
    ? empty("inbox", "This call no longer waits", "It has been decided or has expired, or its run has ended.")
    : empty("inbox", "Nothing waits for you", [
      "A call appears here when a rule asks for a person, or its tool has ",
      h("code", {}, "human_approval = true"),
      ".",
    ]);
  return {
    title: "Approvals",
    content: h(
      "div",
      "narrow",
      heading("Approvals", "Calls that will not be made until a person allows them.", all),
      element,
      h("div", "card when-none", nothing),
    ),
  };
}

/**
 * In a list that `keepsDecided`, a card stays where it is and new ones come last. So no other call's button slides
 * under a finger.
 * @param {Caller} caller
 * @param {AbortSignal} signal
 * @param {(approval: Approval) => boolean} isShown
 */
export function inbox(caller, signal, isShown, keepsDecided = false) {
  const [list, rest] = [h("div", "cards"), h("p", "muted")];
  /** @type {Map<string, ReturnType<typeof card>>} */
  const open = new Map();
  const seen = new Set();
  async function look() {
    const pending = /** @type {Approval[]} */ (await get("/approvals", signal)).filter(isShown);
    const ids = new Set(pending.map(({ id }) => id));
    for (const [id, { close }] of open) if (!ids.has(id) && open.delete(id)) close();
    if (!keepsDecided && open.size === 0) fill(list);
    const unseen = pending.filter(({ id }) => !seen.has(id));
    for (const approval of unseen.splice(0, MOST_SHOWN - open.size)) {
      const made = card(approval, caller);
      seen.add(approval.id);
      open.set(approval.id, made);
      list.append(made.element);
    }
    fill(rest, unseen.length > 0 && `${counted(unseen.length, "more call")} will appear as these are decided.`);
  }
  return { element: h("div", "inbox", list, rest), look };
}

/**
 * @param {Approval} approval
 * @param {Caller} caller
 */
function card({ id, run, agent, tool, arguments: args, question, created, expires }, { scopes }) {
  const [opening, ...lines] = question.split("\n");
  const footer = h("footer", { role: "status", tabindex: -1 });
  /** @param {Child} outcome */
  function settle(outcome) {
    const hadFocus = footer.contains(document.activeElement);
    element.classList.add("decided");
    fill(footer, outcome);
    if (hadFocus) footer.focus({ preventScroll: true });
  }
  /** @type {(action: string, body?: object) => Promise<void>} */
  async function decide(action, body = {}) {
    const { approved, by } = await post(`/approvals/${id}/${action}`, JSON.stringify(body));
    settle(approved ? badge(`Approved by ${by}`, "good", "ok") : badge(`Denied by ${by}`, "bad", "denied"));
    news.dispatchEvent(new Event("decided"));
  }
  async function deny() {
    const reason = h("input", { maxlength: 2000 });
    const field = h(
      "label",
      "field",
      h("span", "name", "Reason", h("small", {}, "optional")),
      reason,
      h("span", "muted", "The agent is told it."),
    );
    if (await ask("Deny this call?", field, "Deny")) await decide("deny", { reason: reason.value || undefined });
  }
  const approve = button("primary", () => decide("approve"), icon("check"), "Approve");
  approve.disabled = true;
  setTimeout(() => approve.disabled = false, ARMING_MS);
  fill(
    footer,
    scopes.includes("approve")
      ? [button("", deny, "Deny…"), approve]
      : h("span", "muted", "To decide, sign in with a token that has the scope approve."),
  );
  const hasUnseen = [exactly(question)].flat().length > 1 || /(?<!\\)(?:\\\\)*\\u\{/.test(question);
  const element = h(
    "article",
    { class: "card approval", "aria-label": `${agent}: ${tool}` },
    h("h2", {}, exactly(opening.replace(/^Approval needed: (.)/, (_, first) => first.toUpperCase()))),
    h(
      "p",
      "muted meta",
      h("a", { href: addressOf("approvals", id) }, "Asked ", relative(created)),
      h("span", {}, "Expires ", relative(expires)),
      scopes.includes("read") && h("a", { href: addressOf("runs", run) }, "Run ", h("code", {}, shortId(run))),
    ),
    hasUnseen && notice("warn", "It has characters that are invisible or reorder text. They are marked below."),
    h("dl", "particulars", lines.map(particular)),
    h("details", {}, h("summary", {}, "As JSON"), block(JSON.stringify(args), exactly)),
    footer,
  );
  return {
    element,
    close: () => element.matches(".decided") || settle(badge("No longer waits", "quiet", "stopped")),
  };
}

/**
 * One that has no known form is shown as it is.
 * @param {string} line
 */
function particular(line) {
  const [, name, literal] = /^ {2}([^"]+?): (".*")$/s.exec(line) ?? [];
  if (name) return h("div", {}, h("dt", "key", exactly(name)), h("dd", {}, withEscapes(literal)));
  const [, label = "", text = line] = /^(It runs|Its risk is):? (.*)$/s.exec(line) ?? [];
  return h(
    "div",
    { class: label === "It runs" && "command" },
    h("dt", {}, label.replace("Its risk is", "Risk")),
    h("dd", {}, withEscapes(text)),
  );
}

/**
 * The escapes stay, since they tell one text from another. A line feed's also ends the line.
 * @param {string} text
 */
function withEscapes(text) {
  return text.split(/(\\u\{\w+\}|\\.)/).map((piece, i) => {
    if (i % 2 === 0) return exactly(piece);
    if (piece.startsWith("\\u{")) return h("mark", "unseen", `U+${piece.slice(3, -1).toUpperCase().padStart(4, "0")}`);
    return [h("span", "escape", exactly(piece)), piece === "\\n" && "\n"];
  });
}
