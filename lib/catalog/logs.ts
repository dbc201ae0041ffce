import type { Page } from "./entry.ts";

export const LOGS: Page = {
  topic: "logs",
  title: "Printing and logs",
  entries: [
    {
      signature: "print(...values: any) -> null",
      doc: "Writes the values to stderr, with spaces between them.",
      example: ['print("5 + 3 =", 8)', "null"],
    },
    {
      signature: "log(...values: any) -> null",
      doc:
        'Writes a log line to stderr. A first value such as `"ERROR"` or `"warning"` is its level; the default is INFO.',
      example: ['log("WARNING", "Disk is", 90, "% full")', "null"],
    },
    {
      signature: "debug(...values: any) -> null",
      doc: "Writes a log line of level DEBUG.",
      example: ['debug("row", 3)', "null"],
    },
    {
      signature: "info(...values: any) -> null",
      doc: "Writes a log line of level INFO.",
      example: ['info("Started")', "null"],
    },
    {
      signature: "warn(...values: any) -> null",
      doc: "Writes a log line of level WARNING.",
      example: ['warn("No rows")', "null"],
    },
    {
      signature: "audit_log(event: string, data?: any) -> null",
      doc: "Writes a log line of level AUDIT. It is a log line only, and is not signed.",
      example: ['audit_log("export", {rows: 3})', "null"],
    },
    {
      signature: "security_event(event: string, data?: any) -> null",
      doc: "Writes a log line of level SECURITY.",
      example: ['security_event("bad_token")', "null"],
    },
  ],
};
