/** From the user's words to files: a draft, its check, the change as the user sees it, and their yes. */

import { isSourcePath } from "../../analysis/modules.ts";
import { type Diagnostic, Failure, Failures, isError } from "../../base/diagnostic.ts";
import { wholeDiff } from "../../base/diff.ts";
import { counted, listed } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import type { Project } from "../../project/project.ts";
import { report, type Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";
import { loadAgents } from "./agent_loading.ts";
import { checkDrafts } from "./checking.ts";
import { conversationOf, type Wanted } from "./conversation.ts";
import { type Draft, draftOf, fencedIn, withDrafts, writeDrafts } from "./drafts.ts";
import { type Answer, consult, showDiagnostics } from "./orchestrator.ts";
import { newlyAllowed } from "./rights.ts";

/** How often a draft is sent back with its diagnostics. */
const MOST_RETURNS = 3;

const NOUNS: Readonly<Record<Wanted, string>> = {
  agent: "an agent",
  behavior: "a behavior",
  policy: "a Cedar policy",
  tool: "a tool's manifest",
};

/** Without `wanted` it is plain talk, which may still lead to a proposal. */
export function* converse(workspace: Workspace, cx: RunContext, text: string, wanted?: Wanted): Task<Result> {
  const conversation = conversationOf(workspace.bridge);
  const request = wanted ? `Draft ${NOUNS[wanted]} from this description, and propose it:\n\n${text}` : text;
  const message = conversation.news ? `[${conversation.news}]\n\n${request}` : request;
  const { reply, drafts, warnings } = yield* soundAnswer(workspace, cx, message, wanted ?? conversation.wanted);
  [conversation.news, conversation.wanted] = [undefined, drafts.length === 0 ? wanted : undefined];
  const changes = drafts.filter(({ text, old }) => text !== old);
  if (drafts.length === 0) return report(reply);
  if (changes.length === 0) return report(paragraphs(reply, "The files are as proposed already"));

  conversation.news = "Your last proposal was not accepted, and nothing was written";
  const change = workspace.bridge.mask(yield* wait(describe(workspace.bridge.project, changes, warnings)));
  const review = cx.run.user?.review;
  if (!review) return report(paragraphs(reply, change, "Nothing was written: that takes a yes, typed at a terminal"));
  if (reply) cx.emit({ type: "Printed", detail: `${reply}\n` });
  conversation.addToAnswer(paragraphs(reply, change));
  const paths = listed(changes.map(({ path }) => path), "and");
  const isAccepted = yield* cx.awaitStep({
    effect: "review",
    isUntimed: true,
    perform: (signal) => review(change, `Write ${paths}?`, signal),
  });
  if (!isAccepted) return report("Nothing was written. Say what to change, or go on");
  cx.fiber.throwIfCancelled();
  writeDrafts(workspace.bridge.project, changes);
  conversation.news = `The user accepted your last proposal, and ${paths} now hold it`;
  workspace.bridge.refresh();
  if (changes.some(({ path }) => isSourcePath(path))) yield* loadAgents(workspace, cx);
  const agents = [...workspace.definitions.agents.toMap().values()]
    .filter(({ source }) => changes.some(({ path }) => path === source.name));
  const usage = ({ handle, node }: typeof agents[number]) =>
    [`${conversation.mode ? "/" : ":"}run`, handle.name, ...node.parameters.map(({ name }) => name.text.toUpperCase())]
      .join(" ");
  return report(`Wrote ${paths}`, ...agents.map((agent) => `To run it: ${usage(agent)}`));
}

function* soundAnswer(
  workspace: Workspace,
  cx: RunContext,
  first: string,
  wanted: Wanted | undefined,
): Task<Answer & { warnings: Diagnostic[] }> {
  for (let [message, returns] = [first, 0];; returns++) {
    const { faults, ...answer } = withFenced(workspace, yield* consult(workspace, cx, message), wanted);
    const diagnostics = answer.drafts.length > 0
      ? yield* wait(checkDrafts(workspace.bridge.project, answer.drafts))
      : faults;
    const errors = diagnostics.filter(isError);
    if (errors.length === 0) return { ...answer, warnings: diagnostics };
    if (returns === MOST_RETURNS) {
      const outcome = `The draft was sent back ${MOST_RETURNS} times and still has errors, so nothing was written`;
      conversationOf(workspace.bridge).news = outcome;
      throw new Failures([new Failure("value", outcome), ...errors]);
    }
    cx.emit({
      type: "Printed",
      detail: `The draft has ${counted(errors.length, "error")}. Sending it back (${returns + 1} of ${MOST_RETURNS})`,
    });
    message = `The checker refused that, and the user has not seen it. Mend it, and propose every file again.\n\n${
      showDiagnostics(errors)
    }`;
  }
}

/** `faults` say why the block of code in a reply cannot be a draft. */
function withFenced({ bridge }: Workspace, answer: Answer, wanted?: Wanted): Answer & { faults: Diagnostic[] } {
  const fenced = wanted && answer.drafts.length === 0 ? fencedIn(answer.reply, wanted, bridge.project) : undefined;
  if (!fenced) return { ...answer, faults: [] };
  try {
    return { reply: fenced.prose, drafts: [draftOf(bridge, fenced.path, fenced.text)], faults: [] };
  } catch (thrown) {
    if (thrown instanceof Failure) return { ...answer, faults: [thrown] };
    throw thrown;
  }
}

/** The rights come last, so that they are on the screen with the question. */
async function describe(project: Project, drafts: readonly Draft[], warnings: readonly Diagnostic[]): Promise<string> {
  const diffs = drafts.map(({ path, old, text }) =>
    [`${path} (${old === undefined ? "new" : "changed"})`, ...wholeDiff(old ?? "", text)].join("\n")
  );
  const rights = await newlyAllowed(project, withDrafts(project, drafts));
  const allowed = rights.length > 0 ? ["This would newly allow:", ...rights].join("\n  ") : "This grants no new right";
  // What takes no room on the screen could hide a difference between two names.
  return paragraphs(...diffs, showDiagnostics(warnings), allowed)
    .replace(/\p{Default_Ignorable_Code_Point}/gu, (each) => `\\u{${each.codePointAt(0)!.toString(16)}}`);
}

function paragraphs(...parts: string[]): string {
  return parts.filter(Boolean).join("\n\n");
}
