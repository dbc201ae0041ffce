import type { Page } from "./entry.ts";

export const WEBHOOKS: Page = {
  topic: "webhooks",
  title: "Webhooks",
  entries: [
    {
      signature: "webhook_event() -> string | null",
      doc: 'The event of the delivery that began this run, such as `"issues"`. Null if there is none.',
      example: ['webhook_event() ?? "none"', '"none"'],
    },
  ],
};
