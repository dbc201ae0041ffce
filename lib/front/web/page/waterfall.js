/** A run's steps as a tree, each with a bar for its time. Only the rows in sight exist, so its length does not matter. */

import { OUTCOMES, titleOf } from "./details.js";
import { fill, h, styled } from "./dom.js";
import { counted, duration } from "./format.js";
import { icon } from "./icons.js";
import { inBrief, prose } from "./text.js";
import { endOf, timeScale } from "./time_scale.js";
import { empty, searchBox } from "./widgets.js";

/** @import { Span } from "./types.ts" */

/** @typedef {{ span: Span, depth: number, hasChildren: boolean }} Row */

const ROW_PIXELS = 34;
const SPARE_ROWS = 6;
const DEEPEST_INDENT = 10;
const TICK_MS = 250;

export class Waterfall {
  /** @type {Span[]} each at the place that its id names */
  spans = [];
  /** @type {Row[]} */
  #rows = [];
  /** @type {Set<number>} */
  #folded = new Set();
  #isLive = false;
  #sought = "";
  #onlyProblems = false;
  #scale = timeScale([], 0);
  #frame = 0;
  #isStale = true;
  #mustReveal = true;
  #selected;
  #onSelect;
  /** @type {Map<Row, HTMLElement>} those that exist */
  #drawn = new Map();
  #sheet = h("div", "rows");
  #axis = h("div", "axis");
  #nothing = h("div");
  #viewport = h("div", {
    class: "viewport",
    role: "tree",
    "aria-label": "Steps",
    tabindex: 0,
    scroll: () => this.#schedule(false),
    keydown: (/** @type {KeyboardEvent} */ event) => this.#onKey(event),
    // A row that is drawn anew between the press and the release gets no click.
    mousedown: (/** @type {MouseEvent} */ event) => this.#onPress(event),
  }, this.#sheet);

  /**
   * @param {AbortSignal} signal
   * @param {number | undefined} selected
   * @param {(id: number | undefined) => void} onSelect
   */
  constructor(signal, selected, onSelect) {
    this.#selected = selected;
    this.#onSelect = onSelect;
    const search = searchBox("Find in steps", "", (text) => (this.#sought = text.toLowerCase(), this.#schedule()));
    const problems = h("input", {
      type: "checkbox",
      change: () => (this.#onlyProblems = problems.checked, this.#schedule()),
    });
    const toolbar = h("div", "toolbar", search, h("label", "tick", problems, "Only problems"));
    this.element = styled(h("section", "card waterfall", toolbar, this.#axis, this.#nothing, this.#viewport), {
      row: `${ROW_PIXELS}px`,
    });
    const ticking = setInterval(() => this.#isLive && this.#schedule(), TICK_MS);
    signal.addEventListener("abort", () => clearInterval(ticking));
    addEventListener("resize", () => this.#schedule(false), { signal });
    this.#schedule();
  }

  get selected() {
    return this.#selected === undefined ? undefined : this.spans[this.#selected];
  }

  /** @param {boolean} isLive */
  set isLive(isLive) {
    this.#isLive = isLive;
    this.#schedule();
  }

  /**
   * A span's prompt and input come only once.
   * @param {readonly Span[]} changed
   */
  add(changed) {
    for (const span of changed) {
      const { messages, input } = this.spans[span.id] ?? {};
      this.spans[span.id] = { messages, input, ...span };
    }
    this.#schedule();
  }

  /** @param {number | undefined} id */
  select(id) {
    this.#selected = id;
    this.#mustReveal = true;
    this.#onSelect(id);
    this.#viewport.focus({ preventScroll: true });
    this.#schedule(false);
  }

  #schedule(haveRowsChanged = true) {
    this.#isStale ||= haveRowsChanged;
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.#isStale) this.#layOut();
      this.#draw();
    });
  }

  #layOut() {
    this.#isStale = false;
    const isFiltered = this.#sought !== "" || this.#onlyProblems;
    this.#rows = isFiltered
      ? this.spans.filter((span) => this.#matches(span)).map((span) => ({ span, depth: 0, hasChildren: false }))
      : rowsOf(this.spans, this.#folded);
    const { milliseconds, isShortened } = this.#scale = timeScale(this.spans.slice(rootOf(this.spans)?.id), Date.now());
    const total = `${duration(milliseconds)}${isShortened ? ", waits shortened" : ""}`;
    fill(this.#axis, h("span", {}, counted(this.#rows.length, "step")), this.spans.length > 0 && h("span", {}, total));
    const advice = isFiltered
      ? "No step matches."
      : this.#isLive
      ? "They appear as they happen."
      : "None of this run's are stored.";
    fill(this.#nothing, this.#rows.length === 0 && empty(isFiltered ? "search" : "run", "No steps", advice));
    this.#sheet.style.height = `${this.#rows.length * ROW_PIXELS}px`;
  }

  /** @param {Span} span */
  #matches({ name, status, input, output, error, messages = [] }) {
    if (this.#onlyProblems && status !== "failed" && status !== "denied") return false;
    return [name, input, output, error, ...messages.map(({ content }) => content)]
      .some((text) => text?.toLowerCase().includes(this.#sought));
  }

  #draw() {
    const viewport = this.#viewport;
    const place = this.#mustReveal ? this.#placeOfSelected() : -1;
    if (place >= 0) {
      const top = place * ROW_PIXELS;
      viewport.scrollTop = Math.min(top, Math.max(viewport.scrollTop, top + ROW_PIXELS - viewport.clientHeight));
      this.#mustReveal = false;
    }
    const first = Math.max(0, Math.floor(viewport.scrollTop / ROW_PIXELS) - SPARE_ROWS);
    const inSight = this.#rows.slice(first, first + Math.ceil(innerHeight / ROW_PIXELS) + 2 * SPARE_ROWS);
    for (const [row, element] of this.#drawn) if (!inSight.includes(row) && this.#drawn.delete(row)) element.remove();
    let next = this.#sheet.firstChild;
    inSight.forEach((row, i) => {
      const element = this.#drawn.get(row) ?? styled(this.#rowOf(row), { place: first + i });
      if (element === next) next = element.nextSibling;
      else this.#drawn.set(row, this.#sheet.insertBefore(element, next));
      const isSelected = String(row.span.id === this.#selected);
      if (element.ariaSelected !== isSelected) element.ariaSelected = isSelected;
    });
    viewport.setAttribute("aria-activedescendant", this.selected ? `step-${this.#selected}` : "");
  }

  /** @param {Row} row */
  #rowOf({ span, depth, hasChildren }) {
    const { id, kind, status, start } = span;
    const end = endOf(span, Date.now());
    const [from, to] = [start, end].map(this.#scale.placeOf);
    const about = aboutOf(span);
    const [outcome, tone, sign] = OUTCOMES[status];
    const attributes = {
      id: `step-${id}`,
      class: `step ${kind} ${status}`,
      role: "treeitem",
      "aria-level": depth + 1,
      "aria-expanded": hasChildren && String(!this.#folded.has(id)),
    };
    const name = h(
      "div",
      "name",
      h("span", "fold", hasChildren && icon("chevron")),
      icon(kind),
      h("span", "label", h("b", {}, prose(titleOf(span).slice(0, 200))), about && h("bdi", {}, prose(about))),
      status !== "ok" && sign &&
        h("span", { class: `outcome ${tone}`, role: "img", "aria-label": outcome, title: outcome }, icon(sign)),
    );
    const row = h(
      "div",
      attributes,
      name,
      h("div", "track", h("i")),
      h("span", "took", end > start && duration(end - start)),
    );
    return styled(row, { depth: Math.min(depth, DEEPEST_INDENT), from, to });
  }

  #placeOfSelected() {
    return this.#rows.findIndex(({ span }) => span.id === this.#selected);
  }

  /** @param {number} id */
  #toggle(id) {
    if (!this.#folded.delete(id)) this.#folded.add(id);
    this.#schedule();
  }

  /** @param {MouseEvent} event */
  #onPress({ target }) {
    const element = /** @type {Element} */ (target);
    const id = Number(element.closest(".step")?.id.slice("step-".length));
    if (element.closest("[aria-expanded] .fold")) this.#toggle(id);
    else if (id >= 0) this.select(id);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { key, ctrlKey, metaKey, altKey } = event;
    if (ctrlKey || metaKey || altKey) return;
    const [rows, at] = [this.#rows, this.#placeOfSelected()];
    const page = Math.floor(this.#viewport.clientHeight / ROW_PIXELS);
    const move =
      { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[key];
    if (move !== undefined) this.select(rows[Math.max(0, Math.min(rows.length - 1, at + move))]?.span.id);
    else if (key === "Escape") this.select(undefined);
    else if (at >= 0 && (key === "ArrowLeft" || key === "ArrowRight")) {
      const { span: { id, parent }, hasChildren } = rows[at];
      if (hasChildren && this.#folded.has(id) === (key === "ArrowRight")) this.#toggle(id);
      else if (key === "ArrowLeft" && rows.some(({ span }) => span.id === parent)) this.select(parent);
    } else return;
    event.preventDefault();
  }
}

/** @param {Span} span */
function aboutOf({ kind, input, output, finish }) {
  if (kind !== "model" && kind !== "output") return input && inBrief(input);
  return output?.slice(0, 200).replace(/\s+/g, " ") || (/tool/.test(finish ?? "") ? "asks for tools" : undefined);
}

/**
 * A run that does nothing but call one agent is that agent.
 * @param {readonly Span[]} spans
 * @returns {Span | undefined}
 */
function rootOf(spans) {
  const [only, another] = spans.filter(({ parent }) => parent === 0);
  return only?.kind === "agent" && !another ? only : spans[0];
}

/**
 * In the order of the page.
 * @param {readonly Span[]} spans
 * @param {ReadonlySet<number>} folded
 */
function rowsOf(spans, folded) {
  const children = Map.groupBy(spans, ({ parent }) => parent);
  const pending = (children.get(undefined) ?? []).map((root) => ({
    span: root.id === 0 && rootOf(spans) || root,
    depth: 0,
  })).reverse();
  /** @type {Row[]} */
  const rows = [];
  for (let next; (next = pending.pop());) {
    const [{ span, depth }, below] = [next, children.get(next.span.id)];
    rows.push({ span, depth, hasChildren: below !== undefined });
    if (!folded.has(span.id)) below?.toReversed().forEach((child) => pending.push({ span: child, depth: depth + 1 }));
  }
  return rows;
}
