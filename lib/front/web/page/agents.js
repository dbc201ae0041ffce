/** The agents that are served, and the form that starts one. */

import { ApiError, get, post, queryOf, repeat } from "./api.js";
import { fill, h, redrawing } from "./dom.js";
import { fieldFor, typeName } from "./fields.js";
import { icon } from "./icons.js";
import { runTable } from "./runs.js";
import { prose } from "./text.js";
import { addressOf, crumbs, empty, heading, notice } from "./widgets.js";

/** @import { View } from "./dom.js" */
/** @import { Agent, Run, Visit } from "./types.ts" */

const EXAMPLE = `agent greeter(name: string) {
  with { return "Hello, " + name }
}`;

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function agentsView({ signal }) {
  const list = h("div");
  const show = redrawing(
    list,
    (/** @type {Agent[]} */ agents) => agents.length > 0 ? h("div", "tiles", agents.map(tile)) : noAgents(),
  );
  const look = async () => show(await get("/agents", signal));
  await look();
  repeat(3000, signal, look);
  return { title: "Agents", content: [heading("Agents", "Choose one to start a run."), list] };
}

function noAgents() {
  const advice = ["Put one in a file such as ", h("code", {}, "agents/greeter.symbi"), "."];
  return h("div", "card", empty("agent", "No agents are served", advice, h("pre", "block", EXAMPLE)));
}

/** @param {Agent} agent */
function tile({ name, description, input_schema: { properties = {} } }) {
  return h(
    "a",
    { class: "card tile row-link", href: addressOf("agents", name) },
    h("h2", {}, h("span", "emblem", icon("agent")), prose(name)),
    h("p", "muted", description && prose(description)),
    h(
      "span",
      "chips",
      Object.entries(properties).map(([key, schema]) => h("code", "chip", `${key}: ${typeName(schema)}`)),
    ),
  );
}

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function agentView({ caller: { scopes }, subject, query, signal }) {
  const agent = /** @type {Agent[]} */ (await get("/agents", signal)).find(({ name }) => name === subject);
  if (!agent) throw new ApiError(`No agent named "${subject}" is served here`, 404);
  const like = query.get("like");
  /** @type {Partial<Run>} */
  const { input } = like ? await get(`/runs/${encodeURIComponent(like)}`, signal) : {};

  const recent = h("section");
  const show = redrawing(recent, (/** @type {Run[]} */ runs) =>
    runs.length > 0 && [
      h(
        "div",
        "subheading",
        h("h2", {}, "Latest runs"),
        h("a", { href: addressOf("runs", "", { agent: subject }) }, "Show all"),
      ),
      h("div", "card", runTable(runs)),
    ]);
  const look = async () => show((await get(`/runs${queryOf({ agent: subject, limit: 5 })}`, signal)).runs);
  if (scopes.includes("read")) repeat(3000, signal, look, 0);

  const place = crumbs("agents", "Agents", subject);
  const form = startForm(agent, input, scopes.includes("run"));
  return {
    title: subject,
    content: h("div", "narrow", place, heading(subject, agent.description && prose(agent.description)), form, recent),
  };
}

/**
 * @param {Agent} agent
 * @param {unknown} earlier the input of a run to start from
 * @param {boolean} mayRun
 */
function startForm({ name, input_schema: { properties = {}, required = [] } }, earlier, mayRun) {
  const names = Object.keys(properties);
  const isByName = typeof earlier === "object" && earlier !== null && names.some((key) => Object.hasOwn(earlier, key));
  const given = new Map(isByName ? Object.entries(earlier) : [[names[0], earlier]]);
  const fields = names.map((key) => ({
    key,
    ...fieldFor(key, properties[key], required.includes(key), given.get(key)),
  }));
  const fault = h("div");
  const start = h("button", { class: "button primary", disabled: !mayRun }, icon("play"), "Start run");

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (start.disabled) return;
    start.disabled = true;
    // It is put together as text, so that no number is rounded.
    const members = fields.flatMap(({ key, json }) => json() === undefined ? [] : `${JSON.stringify(key)}:${json()}`);
    try {
      const body = members.length > 0 ? `{"input":{${members.join(",")}}}` : "{}";
      location.hash = addressOf("runs", (await post(`/agents/${encodeURIComponent(name)}/runs`, body)).id);
    } catch (thrown) {
      fill(fault, notice("bad", prose(/** @type {Error} */ (thrown).message)));
      start.disabled = false;
    }
  }
  /** @param {KeyboardEvent} event */
  const keydown = ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && form.requestSubmit();
  const hint = mayRun ? [h("kbd", {}, "Ctrl"), h("kbd", {}, "Enter")] : "The token needs the scope run.";
  const form = h(
    "form",
    { class: "card form", submit, keydown },
    fields.length > 0 ? fields.map(({ element }) => element) : h("p", "muted", "It takes no input."),
    fault,
    h("div", "actions", start, h("span", "muted keys", hint)),
  );
  return form;
}
