/** What a reasoning loop offers its model. Nothing else is run. */

import { Failure } from "../../../base/diagnostic.ts";
import { cite, listed } from "../../../base/text.ts";
import type { Bridge } from "../../../bridge/bridge.ts";
import type { Journal } from "../../../bridge/journal/journal.ts";
import type { ToolOffer } from "../../../bridge/models/conversation.ts";
import { type Gate, manifestGate } from "../../../bridge/tools/batch.ts";
import { offerOf } from "../../../bridge/tools/offer.ts";
import { readToolbox, refuseIfBroken, type Toolbox } from "../../../bridge/tools/toolbox.ts";
import type { RunContext } from "../../../eval/context.ts";
import type { Value } from "../../../eval/values.ts";
import { oneOf } from "../../options.ts";
import { clearCall, type CodeTool, codeTool } from "./code_tools.ts";

export class Offers {
  readonly toolbox: Toolbox;
  readonly #code = new Map<string, CodeTool>();
  readonly #isListed: boolean;

  /** Without a list, every manifest is offered. */
  constructor(readonly bridge: Bridge, cx: RunContext, wanted: readonly Value[] | undefined) {
    const all = bridge.current(readToolbox);
    const tools = new Map(wanted ? [] : all.tools);
    for (const { file, fault } of wanted ? [] : all.broken) cx.warn(`${file} is not offered. ${fault}`);
    for (const item of new Set(wanted)) {
      if (typeof item === "string") {
        refuseIfBroken(all, item);
        tools.set(item, all.tools.get(oneOf(item, [...all.tools.keys()], "There is no tool"))!);
        continue;
      }
      const tool = codeTool(cx, item);
      // Policy knows a tool by its name alone.
      if (this.#code.has(tool.offer.name) || all.tools.has(tool.offer.name)) {
        throw new Failure(
          "value",
          `Two tools would have the name ${cite(tool.offer.name)}`,
          "Rename the function or the agent",
        );
      }
      this.#code.set(tool.offer.name, tool);
    }
    this.toolbox = { ...all, tools, broken: wanted ? [] : all.broken };
    this.#isListed = wanted !== undefined;
  }

  get described(): ToolOffer[] {
    return [...this.toolbox.tools.values().map(offerOf), ...this.#code.values().map(({ offer }) => offer)];
  }

  gate(cx: RunContext, journal: Journal): Gate {
    const manifests = manifestGate(this.bridge, cx, journal, this.toolbox);
    const { bridge, toolbox, described } = this;
    const [code, isListed] = [this.#code, this.#isListed];
    return function* (call) {
      if (code.has(call.name)) return yield* clearCall(bridge, cx, journal, code.get(call.name)!, call);
      if (!isListed || toolbox.tools.has(call.name)) return yield* manifests(call);
      const others = described.length > 0 ? `. The tools are ${listed(described.map(({ name }) => name), "and")}` : "";
      throw new Failure("tool", `There is no tool ${cite(call.name)}${others}`);
    };
  }
}
