/** The keys that can stand in each kind of block, with what they mean. */

type Keys = Readonly<Record<string, string>>;

const DETAILS: Keys = {
  version: "The agent's version",
  author: "Who wrote it",
  description: "What it is for",
};

const CAPABILITIES = "What the agent may do";

export const BLOCK_KEYS: Readonly<Record<string, Keys>> = {
  agent: {
    name: "A name for people",
    ...DETAILS,
    capabilities: CAPABILITIES,
    security: "A block that holds the capabilities, in the REPL dialect",
    policy: "Rules that narrow what the agent may do",
    with: "The agent's body, after its safeguards",
  },
  security: { capabilities: CAPABILITIES },
  behavior: { input: "Its parameters", output: "What it returns, as documentation", steps: "Its statements" },
  metadata: DETAILS,
  policy: {
    allow: "Once a block has an allow, an effect must match one",
    deny: "Refuses the effects that match",
    require: "A condition that every effect must meet",
    audit: "Journals the agent's effects",
  },
  with: {
    timeout: "The longest that a run may take",
    budget_tokens: "The most model tokens that a run may use",
    budget_usd: "The most US dollars that a run may spend on models",
    sandbox: "Where its tools run",
    memory: '"persistent" or "ephemeral"',
  },
  memory: { store: "Only markdown", path: "The folder", retention: "How long daily logs are kept" },
  webhook: {
    path: "The URL's path",
    provider: "github, stripe, slack, standard or custom",
    secret: "The key of the signatures",
    agent: "The agent that a delivery runs",
    filter: "A block that picks deliveries",
  },
  filter: {
    event: "The event that it must be, or a list of them",
    json_path: "The field to test",
    equals: "The value that it must have",
    contains: "A text that it must hold",
  },
  schedule: {
    cron: "When it recurs: five fields, or six that begin with the seconds",
    at: "The time of a single run, in place of cron",
    timezone: "The zone of those times, by default UTC",
    agent: "The agent to run",
    input: "The agent's arguments",
    one_shot: "Whether it ends after its first run",
    max_concurrent: "How many of its runs may be unfinished at once, by default 1",
    max_jitter: "How late a run may begin. It begins on time",
    audit: "Which runs are journaled. All are",
  },
  channel: {
    platform: "The chat service",
    workspace: "The workspace on that service",
    channels: "The channels to listen in",
    default_agent: "The agent that answers",
    dlp_profile: "The profile that guards against leaks of data",
    audit_level: "How much is journaled",
    default_deny: "Whether what no rule allows is refused",
    policy: "Rules for the channel",
    data_classification: "A block that says to redact, block or allow each class of data",
  },
};

export const PROVIDERS = ["github", "stripe", "slack", "standard", "custom"] as const;

/** The values of the keys that take one of a few words, by block and key. */
export const SETTING_VALUES: Readonly<Record<string, Readonly<Record<string, readonly string[]>>>> = {
  with: { sandbox: ["Tier1", "docker", "Tier0", "none"], memory: ["persistent", "ephemeral", "session"] },
  memory: { store: ["markdown"] },
  webhook: { provider: PROVIDERS },
  schedule: { audit: ["none", "errors_only", "all_operations"] },
};

/** Those that builtins ask for. An agent may declare any others, for `require capability`. */
export const KNOWN_CAPABILITIES: Keys = {
  data_read: "Read the project's files",
  data_write: "Write the project's files",
  filesystem: "Read and write the project's files",
  network: "Use http.get and http.post",
};
