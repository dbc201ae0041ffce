import { Failure } from "../../base/diagnostic.ts";
import { printable } from "../../base/text.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { chooseProvider, select } from "../../bridge/models/provider.ts";
import type { Project } from "../../project/project.ts";

/** Where prompts will go, and why. With no provider there is no line: the first call to a model says what is missing. */
export function providerLine(project: Project): string | undefined {
  try {
    const environment = readEnvironment(project);
    const { model, baseUrl, chosenBy } = chooseProvider(select(project.config), environment);
    return printable(environment.mask(`Model: ${model} at ${new URL(baseUrl).host}, chosen by ${chosenBy}`));
  } catch (thrown) {
    if (thrown instanceof Failure) return undefined;
    throw thrown;
  }
}
