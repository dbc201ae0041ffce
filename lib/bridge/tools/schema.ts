/** The shape of a ToolClad manifest, and of the files that go with it. */

import { z } from "zod";
import { cite } from "../../base/text.ts";
import { hintForKey } from "../../project/known_keys.ts";
import { decoderFor } from "../decoding.ts";
import { canonicalJson } from "../journal/canonical.ts";

/** Symbiont ignores other keys. Here each is an error, since it may be meant to restrict the tool. */
function table<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).filter((key) => !isUnsupported(shape[key]));
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys" ? issue.keys.map((key) => unknownKey(key, known)).join("; ") : undefined,
  });
}

export function unknownKey(key: string, known: readonly string[]): string {
  return `Unknown key ${cite(key)}. ${hintForKey(key, known)}`;
}

function isUnsupported(type: z.core.$ZodType): boolean {
  return type instanceof z.ZodOptional && type.unwrap() instanceof z.ZodNever;
}

function unsupported(reason: string): z.ZodOptional<z.ZodNever> {
  return z.never(`Not supported: ${reason}`).optional();
}

function isEncoding(label: string): boolean {
  try {
    return Boolean(decoderFor(label));
  } catch {
    return false;
  }
}

/** A key that Symbiont writes, and that changes nothing here. */
const HARMLESS = z.unknown().optional();

const TEXT = z.union([z.string(), z.number(), z.bigint(), z.boolean()]).transform(String);
const TEXTS = z.record(z.string(), TEXT);
const BOUND = z.union([z.number(), z.bigint()]).optional();
const STRUCTURE = z.union([z.array(z.unknown()), z.record(z.string(), z.unknown())]).transform((data) =>
  canonicalJson(data)
);

const CONSTRAINTS = {
  allowed: z.array(TEXT).optional(),
  pattern: z.string().optional(),
  min: BOUND,
  max: BOUND,
  clamp: z.boolean().optional(),
  schemes: z.array(z.string()).optional(),
  sanitize: z.array(z.literal("injection", 'Not supported: the only kind is "injection"')).optional(),
  scope_check: z.boolean().optional(),
};

/** An argument, an array's items or a field of an object. */
export interface Parameter extends z.infer<z.ZodObject<typeof CONSTRAINTS>> {
  type: string;
  position: number;
  required: boolean;
  description?: string;
  default?: string;
  items?: Parameter;
  fields?: Record<string, Parameter>;
}

const PARAMETER: z.ZodType<Parameter> = table({
  ...CONSTRAINTS,
  type: z.string(),
  position: z.int().default(0),
  required: z.boolean().default(false),
  description: z.string().optional(),
  default: z.union([TEXT, STRUCTURE]).optional(),
  items: z.lazy(() => PARAMETER).optional(),
  fields: z.record(z.string(), z.lazy(() => PARAMETER)).optional(),
  feeds_decision: HARMLESS,
});

const FORMAT = z.enum(["text", "json", "jsonl", "csv"], "Not supported: the formats are text, json, jsonl and csv");

const PATHS = z.array(
  z.string().regex(/^[^\p{Cc}*~][^\p{Cc}*]*$|^~(?:\/[^\p{Cc}*]*)?$/u, "Expected one file or folder"),
)
  .default([]);

const CONFINEMENT = table({ read: PATHS, write: PATHS }).optional();

export const MANIFEST = table({
  tool: table({
    name: z.string().regex(/^[\w-]{1,64}$/, "Providers allow up to 64 letters, digits, hyphens and underscores"),
    version: z.string(),
    description: z.string(),
    binary: HARMLESS,
    mode: z.literal("oneshot", "Not supported: session and browser tools cannot be run").optional(),
    timeout_seconds: z.number().positive().max(86_400).default(30),
    risk_tier: z.string().default("low"),
    human_approval: z.boolean().default(false),
    /** What a run has seen once it calls this. */
    labels: z.array(z.string()).optional(),
    /** It changes nothing. */
    read_only: z.boolean().optional(),
    /** To call it twice with the same arguments is to call it once. */
    idempotent: z.boolean().optional(),
    cedar: table({ resource: z.string().regex(/^[A-Za-z_]\w*(?:::[A-Za-z_]\w*)*$/), action: z.string() }).optional(),
    evidence: table({
      output_dir: z.string(),
      capture: z.boolean().default(true),
      hash: z.literal("sha256", "Not supported: the only hash is sha256").optional(),
    }).optional(),
  }),
  args: z.record(z.string().regex(/^[A-Za-z][\w-]*$/), PARAMETER).default({}),
  command: table({
    template: z.string().optional(),
    exec: z.array(TEXT).min(1).optional(),
    executor: unsupported("write the command as a template"),
    env: TEXTS.optional(),
    defaults: TEXTS.default({}),
    mappings: z.record(z.string(), TEXTS).default({}),
    conditionals: z.record(z.string(), table({ when: z.string(), template: z.string() })).default({}),
  }).optional(),
  http: table({
    method: z.string().toUpperCase().pipe(z.enum(["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD"])),
    url: z.string(),
    headers: TEXTS.default({}),
    body_template: z.string().optional(),
    success_status: z.array(z.int()).default([]),
    error_status: z.array(z.int()).default([]),
  }).optional(),
  mcp: table({
    server: z.string(),
    tool: z.string(),
    field_map: TEXTS.default({}),
    /** Its results are the server's structured content, and not the list of content. */
    structured: z.boolean().optional(),
    /** What the server said of the tool, as JSON, since a schema may hold nulls. */
    pinned: z.string().optional(),
  }).optional(),
  output: table({
    format: FORMAT.default("text"),
    parser: z.string().regex(/^builtin:/, "Not supported: only the built-in parsers can be used")
      .transform((name) => name.slice("builtin:".length)).pipe(FORMAT).optional(),
    encoding: z.string().refine(isEncoding, 'Expected an encoding, such as "shift_jis" or "windows-1252"').optional(),
    schema: z.record(z.string(), z.unknown()).optional(),
    envelope: HARMLESS,
  }).default({ format: "text" }),
  confinement: CONFINEMENT,
  filesystem: unsupported("name what the tool needs under [confinement]"),
  source: unsupported("write the command as a template"),
  session: unsupported("session tools cannot be run"),
  browser: unsupported("browser tools cannot be run"),
});

/** As much of a broken manifest as says which tool it is. */
export const NAMED = z.object({ tool: z.object({ name: MANIFEST.shape.tool.shape.name }) });

const NO_SIGNATURES = unsupported("symbi does not check the signatures of MCP schemas");

export const MCP_SERVER = table({
  command: z.string().optional(),
  args: z.array(TEXT).default([]),
  env: TEXTS.default({}),
  url: z.string().optional(),
  headers: TEXTS.default({}),
  confinement: CONFINEMENT,
  /** The tools that get no manifest. */
  skip: z.array(z.string()).default([]),
  public_key_url: NO_SIGNATURES,
  public_key_pem: NO_SIGNATURES,
});

export const CUSTOM_TYPE = table({ ...CONSTRAINTS, base: z.string(), description: z.string().optional() });

const NAMES = z.array(z.string()).default([]);
export const SCOPE = table({ targets: NAMES, domains: NAMES, exclude: NAMES });

export type Manifest = z.infer<typeof MANIFEST>;
export type McpServer = z.infer<typeof MCP_SERVER>;
export type Scope = z.infer<typeof SCOPE>;
