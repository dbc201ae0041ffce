/** The parts that several views have. */

import { queryOf } from "./api.js";
import { h } from "./dom.js";
import { duration } from "./format.js";
import { icon } from "./icons.js";
import { prose } from "./text.js";

/** @import { Icon } from "./icons.js" */
/** @import { Child } from "./dom.js" */
/** @import { Run } from "./types.ts" */

/** @typedef {"good" | "bad" | "warn" | "busy" | "quiet"} Tone */

/** @type {Record<Run["status"], [label: string, Tone, Icon]>} */
export const STATUSES = {
  running: ["Running", "busy", "running"],
  queued: ["Queued", "quiet", "wait"],
  waiting: ["Waiting", "warn", "wait"],
  in_doubt: ["In doubt", "warn", "warning"],
  completed: ["Completed", "good", "ok"],
  failed: ["Failed", "bad", "failed"],
  cancelled: ["Cancelled", "quiet", "stopped"],
};

/** @param {Run} run */
export function hasEnded({ status }) {
  return status === "completed" || status === "failed" || status === "cancelled";
}

/** @param {Run} run */
export function callerOf({ caller, kind }) {
  return caller ?? (kind === "delivery" ? "webhook" : "operator");
}

/**
 * False until it has ended.
 * @param {Run} run
 */
export function took(run) {
  return hasEnded(run) && duration(Date.parse(run.updated) - Date.parse(run.created));
}

/**
 * @param {string} view
 * @param {string} label the view's
 * @param {Child} here
 */
export function crumbs(view, label, here) {
  const back = h("a", { href: addressOf(view) }, label);
  return h("nav", { class: "crumbs", "aria-label": "Place" }, back, icon("chevron"), here);
}

/**
 * @param {string} label
 * @param {Tone} tone
 * @param {Icon} [sign]
 */
export function badge(label, tone, sign) {
  return h("span", `badge ${tone}`, sign && icon(sign), h("span", {}, label));
}

/** @param {readonly string[]} labels */
export function chips(labels) {
  return h("span", "chips", labels.map((label) => h("span", "chip", prose(label))));
}

/**
 * @param {string} title
 * @param {Child} lead
 * @param {Child[]} actions
 */
export function heading(title, lead, ...actions) {
  return h("header", "heading", h("div", {}, h("h1", {}, title), h("p", "muted", lead)), h("div", "actions", actions));
}

/**
 * @param {Icon} sign
 * @param {string} title
 * @param {Child} advice
 * @param {Child[]} more
 */
export function empty(sign, title, advice, ...more) {
  return h("div", "empty", h("div", "emblem", icon(sign)), h("h2", {}, title), h("p", "muted", advice), more);
}

/**
 * @param {Tone} tone
 * @param {Child[]} content
 */
export function notice(tone, ...content) {
  const role = tone === "bad" ? "alert" : "status";
  return h(
    "div",
    { class: `notice ${tone}`, role },
    icon(tone === "quiet" ? "wait" : "warning"),
    h("div", {}, content),
  );
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function part(title, ...content) {
  return h("section", "part", h("h3", {}, title), content);
}

/**
 * Those without a value are left out.
 * @param {Record<string, Child>} values
 */
export function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value);
  return h("dl", "facts", known.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));
}

/**
 * @param {string} label
 * @param {readonly (readonly [value: string, text: string])[]} options
 * @param {string | null} chosen
 * @param {(value: string) => void} [onChoice]
 */
export function choice(label, options, chosen, onChoice) {
  const items = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  const select = h("select", { "aria-label": label, change: () => onChoice?.(select.value) }, items);
  return select;
}

/**
 * @param {string} label
 * @param {string} value
 * @param {(text: string) => void} onInput
 */
export function searchBox(label, value, onInput) {
  const attributes = { type: "search", value, maxlength: 200, placeholder: label, "aria-label": label };
  const input = h("input", { ...attributes, input: () => onInput(input.value) });
  return h("label", "search", icon("search"), input, h("kbd", { "aria-hidden": "true" }, "/"));
}

/**
 * It cannot be pressed again while it is at work, and tells of a failure.
 * @param {string} kind
 * @param {() => Promise<unknown>} act
 * @param {Child[]} label
 */
export function button(kind, act, ...label) {
  const element = h("button", {
    type: "button",
    class: `button ${kind}`,
    async click() {
      if (element.ariaBusy) return;
      element.ariaBusy = "true";
      await act().catch((error) => toast(error.message));
      element.ariaBusy = null;
    },
  }, label);
  return element;
}

/** @param {string} text */
export function toast(text) {
  const element = h("div", { class: "toast", role: "alert" }, prose(text));
  document.querySelector(".toast")?.remove();
  document.body.append(element);
  setTimeout(() => element.remove(), 5000);
}

/**
 * Resolves with whether the person went ahead.
 * @param {string} title
 * @param {Child} content
 * @param {string} [verb] without one, it only shows something
 * @returns {Promise<boolean>}
 */
export function ask(title, content, verb) {
  const back = h(
    "button",
    { type: "button", class: "button", click: () => dialog.close() },
    verb ? "Go back" : "Close",
  );
  const ahead = verb && h("button", { class: "button danger", value: "yes" }, verb);
  const form = h("form", { method: "dialog" }, h("h2", {}, title), content, h("div", "actions", back, ahead));
  const dialog = h("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => (dialog.remove(), resolve(dialog.returnValue === "yes")))
  );
}

/**
 * @param {string} view
 * @param {Parameters<typeof queryOf>[0]} parameters
 */
export function addressOf(view, subject = "", parameters = {}) {
  return `#/${view}${subject && `/${encodeURIComponent(subject)}`}${queryOf(parameters)}`;
}
