import type { WebhookSettings } from "../../analysis/blocks.ts";
import type { Fingerprint, Repeat } from "../../bridge/store/store.ts";
import type { AgentDefinition } from "../../eval/definitions.ts";
import type { Content } from "./delivery.ts";

/** One that is genuine, and that its webhook wants. */
export interface Delivery extends Content {
  readonly hook: WebhookSettings;
  readonly agent: AgentDefinition;
}

/** The id of the run that it has begun or queued, or else why there is none. */
export type Receipt = { readonly run: string } | Repeat | "busy";

/** Where deliveries wait to be run. */
export interface Inbox {
  /** Remembers it and sees that it is run, or does neither. If it rejects, it has done neither. */
  accept(delivery: Delivery, fingerprint: Fingerprint): Promise<Receipt>;
}
