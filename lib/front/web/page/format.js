/** Figures and times, for reading. */

import { h } from "./dom.js";

const LOCALE = "en-US";
const WHOLE = new Intl.NumberFormat(LOCALE);
const SHORT = new Intl.NumberFormat(LOCALE, { notation: "compact", maximumFractionDigits: 1 });
const CENTS = new Intl.NumberFormat(LOCALE, { style: "currency", currency: "USD" });
const SMALL_CHANGE = new Intl.NumberFormat(LOCALE, { style: "currency", currency: "USD", maximumSignificantDigits: 2 });
const MOMENT = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

export const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

/** @param {number} amount */
export function count(amount) {
  return (amount < 1e6 ? WHOLE : SHORT).format(amount);
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export function counted(amount, noun) {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** @param {number} amount */
export function dollars(amount) {
  return (amount > 0 && amount < 0.1 ? SMALL_CHANGE : CENTS).format(amount);
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  if (milliseconds >= 2 * DAY) return `${Math.round(milliseconds / DAY)}d`;
  if (milliseconds >= 2 * HOUR) return `${Math.round(milliseconds / HOUR)}h`;
  if (milliseconds >= 2 * MINUTE) return `${Math.round(milliseconds / MINUTE)}m`;
  if (milliseconds >= 999.5) return `${(milliseconds / 1000).toFixed(milliseconds < 10_000 ? 1 : 0)}s`;
  return `${milliseconds.toFixed(milliseconds > 0 && milliseconds < 10 ? 1 : 0)}ms`;
}

/** @param {string} time */
export function moment(time) {
  return MOMENT.format(new Date(time));
}

/** @param {string} time */
function fromNow(time) {
  const ahead = Date.parse(time) - Date.now();
  if (Math.abs(ahead) < 10_000) return "just now";
  return Math.abs(ahead) > 14 * DAY ? moment(time) : ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
}

/**
 * `refreshTimes` keeps it true.
 * @param {string} time
 */
export function relative(time) {
  return h("time", { datetime: time, title: new Date(time).toLocaleString() }, fromNow(time));
}

export function refreshTimes() {
  for (const element of document.querySelectorAll("time")) {
    const text = fromNow(element.dateTime);
    if (element.textContent !== text) element.textContent = text;
  }
}

/** @param {string} id */
export function shortId(id) {
  return id.slice(0, 8);
}
