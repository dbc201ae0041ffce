import { resolve } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { counted, listed, printable } from "../../base/text.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { chooseProvider, describeScripted, select } from "../../bridge/models/provider.ts";
import { manifestFiles, type Project } from "../../project/project.ts";
import { filesIn, orNone } from "../../project/reading.ts";
import { sourcesUnder } from "../../project/source_files.ts";

/** Where prompts will go, and why. With no provider there is no line: the first call to a model says what is missing. */
export function providerLine(project: Project): string | undefined {
  const { script } = project.config.provider;
  if (script) return printable(`Model: ${describeScripted(script)}`);
  try {
    const environment = readEnvironment(project);
    const { model, baseUrl, chosenBy } = chooseProvider(select(project.config), environment);
    return printable(environment.mask(`Model: ${model} at ${new URL(baseUrl).host}, chosen by ${chosenBy}`));
  } catch (thrown) {
    if (thrown instanceof Failure) return undefined;
    throw thrown;
  }
}

/** What the project has, and how to load it. It only lists folders, so that the first prompt comes no later. */
export function projectLine(project: Project): string | undefined {
  const { root, config: { agentFolder, policyFolder } } = project;
  const agents = sourcesUnder(resolve(root, agentFolder), true).length;
  const counts = {
    "agent file": agents,
    "tool": orNone(() => manifestFiles(project)).length,
    "policy file": orNone(() => filesIn(root, policyFolder, /\.cedar$/i)).length,
  };
  const found = Object.entries(counts).flatMap(([noun, count]) => count > 0 ? counted(count, noun) : []);
  if (found.length === 0) return undefined;
  const advice = agents > 0 ? `Begin with :load ${agentFolder}` : "See :tools and :policy";
  return printable(`Found ${listed(found, "and")}. ${advice}`);
}
