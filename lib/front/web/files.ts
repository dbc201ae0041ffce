/** The only place that knows where the page's files are. As imports, they go wherever the program does. */

import ACTIVITY from "./page/activity.js" with { type: "text" };
import AGENTS from "./page/agents.js" with { type: "text" };
import API from "./page/api.js" with { type: "text" };
import APPROVALS from "./page/approvals.js" with { type: "text" };
import BASE_CSS from "./page/base.css" with { type: "text" };
import DETAILS from "./page/details.js" with { type: "text" };
import DOM from "./page/dom.js" with { type: "text" };
import FIELDS from "./page/fields.js" with { type: "text" };
import FORMAT from "./page/format.js" with { type: "text" };
import FRAME from "./page/frame.js" with { type: "text" };
import ICON_SVG from "./page/icon.svg" with { type: "text" };
import ICONS from "./page/icons.js" with { type: "text" };
import INDEX_HTML from "./page/index.html" with { type: "text" };
import MAIN from "./page/main.js" with { type: "text" };
import POLICY from "./page/policy.js" with { type: "text" };
import PROOF from "./page/proof.js" with { type: "text" };
import RUN from "./page/run.js" with { type: "text" };
import RUNS from "./page/runs.js" with { type: "text" };
import SIGN_IN from "./page/sign_in.js" with { type: "text" };
import TEXT from "./page/text.js" with { type: "text" };
import TIME_SCALE from "./page/time_scale.js" with { type: "text" };
import VIEWS_CSS from "./page/views.css" with { type: "text" };
import WATERFALL from "./page/waterfall.js" with { type: "text" };
import WIDGETS from "./page/widgets.js" with { type: "text" };

export const FILES: Readonly<Record<string, string>> = {
  "activity.js": ACTIVITY,
  "agents.js": AGENTS,
  "api.js": API,
  "approvals.js": APPROVALS,
  "base.css": BASE_CSS,
  "details.js": DETAILS,
  "dom.js": DOM,
  "fields.js": FIELDS,
  "format.js": FORMAT,
  "frame.js": FRAME,
  "icon.svg": ICON_SVG,
  "icons.js": ICONS,
  "index.html": INDEX_HTML,
  "main.js": MAIN,
  "policy.js": POLICY,
  "proof.js": PROOF,
  "run.js": RUN,
  "runs.js": RUNS,
  "sign_in.js": SIGN_IN,
  "text.js": TEXT,
  "time_scale.js": TIME_SCALE,
  "views.css": VIEWS_CSS,
  "waterfall.js": WATERFALL,
  "widgets.js": WIDGETS,
};
