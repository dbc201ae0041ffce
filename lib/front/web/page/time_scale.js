/** Where a moment lies across the waterfall. A person may take hours to approve, so such a wait is drawn shorter. */

/** @import { Span } from "./types.ts" */

/** All the waits together are drawn at most so long, beside the rest of the run. */
const SHARE_OF_WAITS = 0.3;

/**
 * @param {Span} span
 * @param {number} now
 */
export function endOf({ start, milliseconds, status }, now) {
  return status === "running" ? Math.max(start, now) : start + (milliseconds ?? 0);
}

/**
 * @param {readonly Span[]} spans
 * @param {number} now
 */
export function timeScale(spans, now) {
  const start = spans.reduce((first, span) => Math.min(first, span.start), now);
  const end = spans.reduce((last, span) => Math.max(last, endOf(span, now)), start + 1);
  /** @type {{ from: number, to: number }[]} */
  const waits = [];
  for (const span of spans.filter(({ kind }) => kind === "wait").sort((a, b) => a.start - b.start)) {
    const [last, to] = [waits.at(-1), endOf(span, now)];
    if (last && span.start <= last.to) last.to = Math.max(last.to, to);
    else waits.push({ from: span.start, to });
  }
  /** @param {number} time */
  const waitedBy = (time) => waits.reduce((sum, { from, to }) => sum + Math.max(0, Math.min(time, to) - from), 0);
  const waited = waitedBy(end);
  const shrinking = waited > 0 ? Math.max(0, 1 - SHARE_OF_WAITS * Math.max(1, end - start - waited) / waited) : 0;
  /** @param {number} time */
  const drawn = (time) => time - start - shrinking * waitedBy(time);
  const whole = drawn(end);
  return {
    milliseconds: end - start,
    isShortened: shrinking > 0,
    /** @type {(time: number) => number} from 0 to 1 */
    placeOf: (time) => drawn(time) / whole,
  };
}
