/** Line drawings on a grid of 16. */

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";
const SHIELD = "M8 1.75l5.25 2v4c0 3.2-2.2 5.4-5.25 6.5C4.95 13.15 2.75 10.95 2.75 7.75v-4z";

const PATHS = {
  run: "M2.5 3.75h6M5 8h6M7.5 12.25h6",
  inbox: "M2 9l1.75-6h8.5L14 9v4H2zM2 9h3.5l1 1.75h3l1-1.75H14",
  agent:
    "M4.5 5h7A1.5 1.5 0 0 1 13 6.5v5a1.5 1.5 0 0 1-1.5 1.5h-7A1.5 1.5 0 0 1 3 11.5v-5A1.5 1.5 0 0 1 4.5 5M8 5V2.5M6 8.5v1M10 8.5v1",
  decision: SHIELD,
  verified: `${SHIELD}M5.75 8l1.6 1.6L10.4 6.5`,
  model: "M8 2c.5 3.5 2.5 5.5 6 6c-3.5.5-5.5 2.5-6 6c-.5-3.5-2.5-5.5-6-6c3.5-.5 5.5-2.5 6-6",
  tool: "M2 3h12v10H2zM4.75 6.25L6.75 8l-2 1.75M8.75 10h2.5",
  effect: "M9 1.75L3.5 9H8l-1 5.25L12.5 7H8z",
  wait: `${RING}M8 4.75V8l2.25 1.5`,
  output: "M3 4h10M3 8h10M3 12h6",
  ok: `${RING}M5.4 8.2l1.8 1.8l3.4-3.7`,
  failed: `${RING}M6 6l4 4M10 6l-4 4`,
  denied: `${RING}M3.7 3.7l8.6 8.6`,
  stopped: `${RING}M5.5 8h5`,
  running: "M8 1.75A6.25 6.25 0 1 1 1.75 8",
  warning: "M8 2.25L14.25 13.25H1.75zM8 6.5v3M8 11.4v.1",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9M10.5 10.5L13.75 13.75",
  link: "M6.75 9.25l2.5-2.5M7 4.5l1-1a3.18 3.18 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.18 3.18 0 0 1 3.5 8l1-1",
  play: "M4.75 3v10l8-5z",
  check: "M3 8.5l3.25 3.25L13 4.75",
  close: "M4 4l8 8M12 4l-8 8",
  chevron: "M6 4l4 4l-4 4",
  theme: `${RING}v12.5M8 5l4.5-1.2M8 8l6-1.5M8 11l6-1.5`,
  leave: "M6.5 2.5H3v11h3.5M10.5 5l3 3l-3 3M13.5 8H6.5",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
