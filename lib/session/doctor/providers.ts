import type { Diagnostic } from "../../base/diagnostic.ts";
import { cite, quote } from "../../base/text.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { processMachine } from "../../bridge/machine.ts";
import {
  chooseProvider,
  describeScripted,
  nameOfScripted,
  type Provider,
  select,
  type Selection,
  tableOf,
} from "../../bridge/models/provider.ts";
import { isLoopback } from "../../bridge/network/destinations.ts";
import { BUILTINS } from "../../catalog/catalog.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { projectCode } from "../../project/policy/declared.ts";
import type { Project } from "../../project/project.ts";
import { readScript } from "../../project/scripted_replies.ts";
import { wordOf } from "../../syntax/tree.ts";
import { walk } from "../../syntax/walk.ts";
import { Session } from "../session.ts";
import { fault, note, type Outcome } from "./outcome.ts";

export async function examineProviders(project: Project, ping: boolean): Promise<Outcome> {
  const { config } = project;
  const environment = readEnvironment(project);
  const [lines, findings] = [[] as string[], [] as Diagnostic[]];
  for (const selection of [undefined, ...config.models.keys()].map((name) => select(config, name))) {
    const { script } = selection.settings;
    if (script) {
      lines.push(describeScripted(script));
      findings.push(...faultsOfScripted(project, selection, script));
      continue;
    }
    let provider: Provider;
    try {
      provider = chooseProvider(selection, environment);
    } catch (thrown) {
      const { code, message, hint = "Correct it in the environment or in .env" } = asFailure(thrown);
      const { kind, base_url, api_key_env, model } = selection.settings;
      const isMeant = code !== "provider" || kind || base_url || api_key_env || model || ping || callsModel(project);
      findings.push(
        (isMeant ? fault : note)(code, selection.table ? `${tableOf(selection)}: ${message}` : message, hint),
      );
      continue;
    }
    const { model, key, baseUrl, chosenBy } = provider;
    const url = new URL(baseUrl);
    const { host, protocol } = url;
    if (key && protocol === "http:" && !isLoopback(url)) {
      findings.push(note("provider", `The key for ${host} would travel unencrypted`, "Use an https:// address"));
    }
    const failure = ping ? await pinged(project, selection) : undefined;
    if (failure) findings.push(failure);
    lines.push(`${model} at ${host}, chosen by ${chosenBy}${ping && !failure ? ", answers" : ""}`);
  }
  return { summary: lines.join("; ") || "None", findings };
}

function faultsOfScripted({ root }: Project, selection: Selection, script: string): Diagnostic[] {
  try {
    nameOfScripted(selection);
    readScript(root, script);
    return [];
  } catch (thrown) {
    const { code, message, hint = `Correct it, or script under ${tableOf(selection)}` } = asFailure(thrown);
    return [fault(code, message, hint)];
  }
}

function callsModel(project: Project): boolean {
  let calls = false;
  walk(projectCode(project).flatMap(({ items }) => items), (node) => {
    calls ||= node.kind === "call" && BUILTINS.get(wordOf(node.callee) ?? "")?.entry.effect === "model";
  });
  return calls;
}

/** An ordinary call, and so a journaled one. A retry or a fallback would hide the fault. */
async function pinged(project: Project, selection: Selection): Promise<Diagnostic | undefined> {
  const { table } = selection;
  const settings = { ...selection.settings, retries: 0, fallback: undefined };
  const config = {
    ...project.config,
    ...table === undefined ? { provider: settings } : { models: new Map([[table, settings]]) },
  };
  const session = new Session({ project: { ...project, config }, machine: processMachine(), writeLine() {} });
  try {
    await session.evaluate(
      `llm_call("Reply with OK.", {${table === undefined ? "" : `model: ${quote(table)}`}})`,
      () => {},
    );
    return undefined;
  } catch (thrown) {
    const { code, message, hint = `Check the address, the model and the key of ${tableOf(selection)}` } = asFailure(
      thrown,
    );
    return fault(code, table ? `The model ${cite(table)}: ${message}` : message, hint);
  } finally {
    await session.close();
  }
}
