import { AGENT_COMMANDS } from "./agents.ts";
import { CHAT_COMMAND } from "./chat.ts";
import type { Command } from "./command.ts";
import { GOVERNANCE_COMMANDS } from "./governance.ts";
import { helpCommand } from "./help.ts";
import { MEMORY_COMMANDS } from "./memory.ts";
import { MONITOR_COMMANDS } from "./monitor.ts";
import { RECORD_COMMANDS } from "./record.ts";
import { SESSION_COMMANDS } from "./session.ts";
import { SHELL_COMMANDS } from "./shell.ts";
import { SNAPSHOT_COMMANDS } from "./snapshots.ts";
import { STORED_COMMANDS } from "./stored.ts";
import { SOURCE_COMMANDS } from "./source.ts";
import { TEST_COMMAND } from "./test.ts";
import { TRACE_COMMAND } from "./trace.ts";
import { WEBHOOK_COMMANDS } from "./webhooks.ts";

export const COMMANDS: readonly Command[] = [
  ...AGENT_COMMANDS,
  ...SHELL_COMMANDS,
  CHAT_COMMAND,
  TRACE_COMMAND,
  ...MONITOR_COMMANDS,
  ...GOVERNANCE_COMMANDS,
  ...MEMORY_COMMANDS,
  ...WEBHOOK_COMMANDS,
  ...STORED_COMMANDS,
  ...SNAPSHOT_COMMANDS,
  ...RECORD_COMMANDS,
  TEST_COMMAND,
  helpCommand(() => COMMANDS),
  ...SOURCE_COMMANDS,
  ...SESSION_COMMANDS,
];
