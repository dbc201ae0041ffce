/** Making elements. A string only ever becomes a text node or an attribute's value, and never markup. */

/** @import { Nested } from "./types.ts" */

/** @typedef {Nested<Node | string | false | undefined>} Child */

/** @typedef {{ title: string, content: Child }} View */

/**
 * A function among the attributes listens for the event of that name. One that is false or undefined is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string | number | boolean | undefined | ((event: never) => void)>} attributes or a class
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (typeof value === "function") element.addEventListener(name, /** @type {EventListener} */ (value));
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, children);
}

/**
 * Replaces all that an element holds.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const fragment = new DocumentFragment();
  /** @param {Child} child */
  function add(child) {
    if (typeof child === "string" || child instanceof Node) fragment.append(child);
    else if (child) child.forEach(add);
  }
  add(children);
  parent.replaceChildren(fragment);
  return parent;
}

/**
 * Gives a function that fills the element from data, if that is not what it last showed. So a selection survives a
 * look that found nothing new, and a link keeps the focus in any case.
 * @template Data
 * @param {Element} parent
 * @param {(data: Data) => Child} draw
 * @returns {(data: Data) => void}
 */
export function redrawing(parent, draw) {
  /** @type {string | undefined} */
  let shown;
  return (data) => {
    if (shown === (shown = JSON.stringify([data]))) return;
    const focused = parent.querySelector("a:focus")?.getAttribute("href");
    fill(parent, draw(data));
    if (focused) [...parent.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
  };
}

/**
 * Sets custom properties, since the content policy forbids a `style` attribute.
 * @template {HTMLElement} Target
 * @param {Target} element
 * @param {Record<string, string | number>} variables
 */
export function styled(element, variables) {
  for (const [name, value] of Object.entries(variables)) element.style.setProperty(`--${name}`, String(value));
  return element;
}
