/** A control for one parameter, chosen by its schema. */

import { h } from "./dom.js";
import { isJson, prose } from "./text.js";
import { choice } from "./widgets.js";

/** @import { Schema } from "./types.ts" */

/** @typedef {{ control: HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement, toJson: (text: string) => string, hint?: string }} Control */

/**
 * An optional type is that type or null.
 * @param {Schema} schema
 * @returns {Schema}
 */
function plain(schema) {
  return schema.anyOf?.[0] ?? schema;
}

/** @param {Schema} schema */
export function typeName(schema) {
  const { title, type = "any", format } = plain(schema);
  return title ?? { "date-time": "datetime" }[format ?? ""] ?? format ?? { array: "list", object: "map" }[type] ?? type;
}

/**
 * `json` gives undefined if an optional one is left empty.
 * @param {string} name
 * @param {Schema} schema
 * @param {boolean} isRequired
 * @param {unknown} earlier
 */
export function fieldFor(name, schema, isRequired, earlier) {
  const { description } = plain(schema);
  const { control, toJson, hint } = controlFor(name, plain(schema), earlier);
  control.required = isRequired;
  const json = () => control.value === "" ? undefined : toJson(control.value);
  control.addEventListener("input", () => {
    const complaint = /integer|number/.test(plain(schema).type ?? "") ? "Enter a number" : "Enter valid JSON";
    control.setCustomValidity(isJson(json() ?? "null") ? "" : complaint);
  });
  const label = h("span", "name", name, h("small", {}, typeName(schema), !isRequired && ", optional"));
  const help = description ?? hint;
  return { json, element: h("label", "field", label, control, help && h("span", "muted", prose(help))) };
}

/**
 * @param {string} name
 * @param {Schema} schema
 * @param {unknown} earlier
 * @returns {Control}
 */
function controlFor(name, schema, earlier) {
  const { type, format, description } = schema;
  const asJson = earlier === undefined || earlier === null ? "" : JSON.stringify(earlier);
  const value = typeof earlier === "string" ? earlier : asJson;
  /** @param {string} text */
  const asItIs = (text) => text.trim();
  /** @param {readonly string[]} words */
  const among = (words) =>
    choice(name, [["", "Not given"], ...words.map((word) => /** @type {const} */ ([word, word]))], value);

  if (schema.enum) return { control: among(schema.enum), toJson: JSON.stringify };
  if (type === "boolean") return { control: among(["true", "false"]), toJson: asItIs };
  if (type === "integer" || type === "number") {
    return { control: h("input", { value, autocomplete: "off" }), toJson: asItIs };
  }
  if (format === "date-time") {
    const time = new Date(value);
    const local = time.getTime()
      ? new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19)
      : "";
    const control = h("input", { type: "datetime-local", step: 1, value: local });
    return { control, toJson: (text) => JSON.stringify(new Date(text)), hint: "In your own time zone." };
  }
  if (type === "string") {
    return { control: description ? h("input", { value }) : h("textarea", { rows: 2 }, value), toJson: JSON.stringify };
  }
  const control = h("textarea", { class: "code", rows: 2, spellcheck: "false", placeholder: type && sketchOf(schema) });
  control.value = typeof earlier === "string" && !isJson(earlier) ? earlier : asJson;
  if (type) return { control, toJson: asItIs, hint: "As JSON." };
  return { control, toJson: (text) => isJson(text) ? text : JSON.stringify(text), hint: "JSON, or else plain text." };
}

/** @param {Schema} schema */
function sketchOf({ type, properties = {} }) {
  const members = Object.entries(properties).map(([key, schema]) => `"${key}": ${typeName(schema)}`);
  return type === "array" ? "[…]" : `{${members.join(", ") || "…"}}`;
}
