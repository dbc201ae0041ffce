/** What a change to a project would newly allow. It is worked out from the files, and no model has a say in it. */

import { profileAgent } from "../../analysis/agents.ts";
import { isError } from "../../base/diagnostic.ts";
import type { Span } from "../../base/source.ts";
import { cite, listed, oneLine, quote } from "../../base/text.ts";
import { secretsNeededBy } from "../../bridge/tools/secrets.ts";
import { templateWords } from "../../bridge/tools/template.ts";
import { readToolbox, type Tool } from "../../bridge/tools/toolbox.ts";
import { BUILTINS } from "../../catalog/catalog.ts";
import { OPERATOR_NAME } from "../../project/config.ts";
import { type Code, projectCode } from "../../project/policy/declared.ts";
import { appliesUnder, type Surface, SURFACES } from "../../project/policy/files.ts";
import { callersIn, standingsOf } from "../../project/policy/matrix.ts";
import { type Policy, readPolicy } from "../../project/policy/policy.ts";
import { problemsOf, vocabularyOf } from "../../project/policy/review.ts";
import type { Rule } from "../../project/policy/rules.ts";
import type { Project } from "../../project/project.ts";
import * as tree from "../../syntax/tree.ts";
import { walk } from "../../syntax/walk.ts";

/** Read as a sentence: `subject verb object`, and then the conditions, all of which must be met. */
interface Fact {
  readonly subject: string;
  readonly verb: string;
  readonly object: string;
  readonly conditions?: readonly string[];
  /** It holds under the rules of that folder. */
  readonly surface?: Surface;
  /** Tells two facts apart that read alike. */
  readonly version?: string;
  /** It widens the rights only of a subject that was there before. */
  readonly isAmendment?: true;
}

interface Rights {
  readonly subjects: ReadonlySet<string>;
  /** To gain one of these allows more. */
  readonly grants: readonly Fact[];
  /** And so does to lose one of these. */
  readonly bounds: readonly Fact[];
}

const POLICY = "the policy";
const WHERE: Readonly<Record<Surface, string>> = { run: "under symbi run", "http-input": "in a delivery" };

/** A sentence for each. */
export async function newlyAllowed(project: Project, proposed: Project): Promise<string[]> {
  const [before, after] = [await rightsIn(project), await rightsIn(proposed)];
  const keyOf = ({ subject, verb, object, surface, version }: Fact) =>
    JSON.stringify([subject, verb, object, surface, version]);
  const [had, kept] = [Map.groupBy(before.grants, keyOf), new Set(after.bounds.map(keyOf))];
  const isNarrower = (now: Fact, { conditions = [] }: Fact) =>
    conditions.every((each) => now.conditions?.includes(each));
  const gained = after.grants.filter((now) => !had.get(keyOf(now))?.some((then) => isNarrower(now, then)))
    .filter(({ subject, isAmendment }) => !isAmendment || before.subjects.has(subject));
  const lost = before.bounds.filter((bound) => after.subjects.has(bound.subject) && !kept.has(keyOf(bound)));
  return sentences([...withSurfacesSaid(gained), ...lost]);
}

/** What is gained everywhere alike is said once. */
function withSurfacesSaid(facts: readonly Fact[]): Fact[] {
  const keyOf = ({ subject, verb, object, conditions }: Fact) => JSON.stringify([subject, verb, object, conditions]);
  const everywhere = new Set(facts.filter(({ surface }) => !surface).map(keyOf));
  return facts.flatMap((fact) => {
    if (!fact.surface) return fact;
    return everywhere.has(keyOf(fact)) ? [] : { ...fact, conditions: [WHERE[fact.surface], ...fact.conditions!] };
  });
}

/** One for all the objects that a subject has alike, and then for all the subjects that share those. */
function sentences(facts: readonly Fact[]): string[] {
  const unique = (words: readonly string[]) => listed([...new Set(words)], "and");
  const merged = Map.groupBy(facts, ({ subject, verb, conditions }) => JSON.stringify([subject, verb, conditions]))
    .values().flatMap((alike) => {
      const [{ subject, verb, conditions = [] }] = alike;
      const objects = verb.endsWith(":")
        ? alike.map(({ object }) => object)
        : [unique(alike.map(({ object }) => object))];
      return objects.map((object) => ({ subject, verb, rest: [`${verb} ${object}`, ...conditions].join(", ") }));
    });
  const shared = Map.groupBy(merged, ({ subject, verb, rest }) => verb.startsWith("may ") ? rest : subject + rest);
  return Array.from(shared.values(), (alike) => `${unique(alike.map(({ subject }) => subject))} ${alike[0].rest}`);
}

async function rightsIn(project: Project): Promise<Rights> {
  const [code, policy] = [projectCode(project), await readPolicy(project)];
  const tools = [...readToolbox(project).tools.values()];
  const agents = code.flatMap((file) => file.items.flatMap((item) => item.kind === "agent" ? ofAgent(item, file) : []));
  const ofRule = (verb: string) => ({ text, surface }: Rule) => ({
    subject: POLICY,
    verb: `${verb}${surface ? `, ${WHERE[surface]}` : ""}:`,
    object: oneLine(text),
  });
  const { permit = [], forbid = [] } = Object.groupBy(policy.rules, ({ effect }) => effect);
  const isOpenEnded = ({ actions, text }: Rule) => !actions || !/\bpermit\s*\(\s*principal\s*==/.test(text);
  return {
    subjects: new Set([POLICY, ...tools.map(nameOf), ...agents.flatMap(({ subjects }) => [...subjects])]),
    grants: [
      ...permitted(project, code, policy),
      ...agents.flatMap(({ grants }) => grants),
      ...code.flatMap(ofFile),
      ...tools.flatMap(ofTool),
      ...permit.filter(isOpenEnded).map(ofRule("gains a rule that may reach later agents or tools too")),
    ],
    bounds: [...agents.flatMap(({ bounds }) => bounds), ...forbid.map(ofRule("loses the rule"))],
  };
}

/** The cells of `symbi policy matrix`, and the same for messages. */
function permitted(project: Project, code: readonly Code[], policy: Policy): Fact[] {
  const vocabulary = vocabularyOf(project, code);
  const errors = problemsOf(project, policy, vocabulary).filter(isError);
  return callersIn(code).flatMap((caller) => {
    const columns = [undefined, ...SURFACES].map((under) => {
      const applies = appliesUnder(under);
      const rules = errors.some(applies) ? [] : policy.rules.filter(applies);
      return { surface: under, standingWith: standingsOf(caller, rules, vocabulary) };
    });
    const subject = caller.name === OPERATOR_NAME ? "you" : caller.name;
    return vocabulary.requests.flatMap((request) => {
      const recipient = request.encodings.map(({ uid }) => /^delegate::(.*)/.exec(uid.id)?.[1]).find(Boolean);
      const isMessage = recipient !== undefined || request === vocabulary.anyMessage;
      if (!request.tool && !isMessage) return [];
      const [verb, object] = request.tool
        ? ["may call", request.tool.name]
        : recipient === undefined
        ? ["may send", "messages"]
        : ["may message", recipient];
      return columns.flatMap(({ surface, standingWith }): Fact | [] => {
        const standing = standingWith(request);
        const isAsAny = recipient !== undefined && String(standing) === String(standingWith(vocabulary.anyMessage));
        return standing === "never" || isAsAny
          ? []
          : { subject, verb, object, surface, conditions: standing.map(oneLine) };
      });
    });
  });
}

function ofAgent(agent: tree.Agent, { source, items }: Code): Rights {
  const subject = agent.name.text;
  const written = (span: Span) => oneLine(source.slice(span));
  const policies = [...items, ...agent.members].filter((node) => node.kind === "policy");
  const attributes = agent.members.flatMap((member) => member.kind === "with" ? member.attributes : []);
  const rules = policies.flatMap(({ name, rules }) => rules.map((rule) => ({ rule, policy: name.text })));
  const { allow = [], other = [] } = Object.groupBy(rules, ({ rule }) => rule.effect === "allow" ? "allow" : "other");
  return {
    subjects: new Set([subject]),
    grants: [
      ...profileAgent(agent, source).capabilities.map(({ name }) => ({
        subject,
        verb: "has the capability",
        object: name,
      })),
      ...allow.map(({ rule, policy }): Fact => ({
        subject,
        verb: `gains a rule in ${policy}:`,
        object: written(rule),
        isAmendment: true,
      })),
    ],
    bounds: [
      ...other.map(({ rule }) => ({ subject, verb: "loses the rule:", object: written(rule) })),
      ...allow.map(({ policy }) => ({ subject, verb: "is no longer held to the allow rules of", object: policy })),
      ...attributes.map((attribute) => ({ subject, verb: "loses the bound", object: written(attribute) })),
    ],
  };
}

/** What needs no permit, and reaches beyond the file. */
function ofFile({ source, items }: Code): Fact[] {
  const facts: Fact[] = [];
  const add = (verb: string, object: string) => void facts.push({ subject: source.name, verb, object });
  walk(items, (node) => {
    if (node.kind === "secret") add("reads the secret", node.reference);
    else if (node.kind === "import") add("imports, and so runs,", cite(tree.wordOf(node.path)!));
    else if (node.kind === "test") add("has a test, which symbi test runs with your rights:", tree.wordOf(node.title)!);
    else if ((node.kind === "function" || node.kind === "behavior") && BUILTINS.has(node.name.text)) {
      add("takes the place of the builtin", node.name.text);
    } else if (node.kind === "section" && ["webhook", "schedule"].includes(node.key.text)) {
      add("can be started from outside:", oneLine(source.slice(node)));
    }
  });
  return facts;
}

function nameOf({ name }: Tool): string {
  return `the tool ${name}`;
}

function ofTool(tool: Tool): Fact[] {
  const { manifest, manifest: { command, http, mcp }, paths, digest } = tool;
  const facts = (verb: string, objects: readonly string[]) =>
    objects.map((object) => ({ subject: nameOf(tool), verb, object: oneLine(object) }));
  return [
    ...facts(
      "runs:",
      tool.transport === "command" ? [templateWords(manifest).map(({ text }) => asWord(text)).join(" ")] : [],
    ),
    ...facts(
      "can add to its command:",
      Object.values(command?.mappings ?? {}).flatMap((words) => Object.values(words)),
    ),
    ...facts("sets the variable:", Object.entries(command?.env ?? {}).map((entry) => entry.join("="))),
    ...facts("requests:", http ? [`${http.method} ${http.url}`] : []),
    ...facts("calls", mcp ? [`${mcp.tool} on the MCP server ${mcp.server}`] : []),
    ...facts("reads", paths.read.map(cite)),
    ...facts("writes", paths.write.map(cite)),
    ...facts("is given the secret", secretsNeededBy(manifest)),
    { subject: nameOf(tool), verb: "changes", object: "for all who may call it", version: digest, isAmendment: true },
  ];
}

function asWord(text: string): string {
  return /^\S+$/.test(text) ? text : quote(text);
}
