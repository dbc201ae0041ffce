/**
 * llama.cpp's real server, with a model that is made here. It has one small layer, wired to recite one of three replies,
 * and the server checks, templates, constrains, parses and streams as it would for any other.
 */

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { lacks, until } from "./process.ts";

export const NO_LLAMA = lacks("llama-server", /--jinja/, "--help");

const END = "</s>";

/** Each piece is one token. The first reply is given unless the prompt has a cue for another. */
const REPLIES = [
  ["Hello", " from", " llama"],
  ['{"city": "Oslo",', ' "n": 2}'],
  [
    "<think>",
    "It is dark",
    "</think>",
    "<tool_call>",
    '\n{"name": "lamp", "arguments": {"on": true}}\n',
    "</tool_call>",
  ],
];

/** How much a token, anywhere in the prompt, speaks for each reply. A tool's result ends the calling. */
const CUES: Record<string, number[]> = { "schema": [0, 1, 0], "<|tools|>": [0, 0, 3], "<|tool|>": [0, 0, -6] };

const WORDS = [...REPLIES.flat(), ...Object.keys(CUES)];
const BYTES = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`);
const TOKENS = ["<unk>", "<s>", END, ...BYTES, ...WORDS];

/** The first half of a vector says which word a token is, or 0 for none. The second has their shares of the prompt. */
const WIDTH = 32;
const HALF = WIDTH / 2;
const ALIGNMENT = 32;

/** The server works out from this how the model writes its reasoning and its tool calls. */
const TEMPLATE = `{%- if tools %}<|tools|>
{% for tool in tools %}{{ tool.function | tojson }}
{% endfor %}{% endif %}
{%- for message in messages %}<|{{ message.role }}|>
{% if message.reasoning_content %}<think>{{ message.reasoning_content }}</think>{% endif %}
{%- if message.content is string %}{{ message.content }}
{%- else %}{% for part in message.content or [] %}{{ part.text }}{% endfor %}{% endif %}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}</s>
{% endfor %}
{%- if add_generation_prompt %}<|assistant|>
{% endif %}`;

const u32 = (number: number) => Buffer.from(Uint32Array.of(number).buffer);
const u64 = (number: number) => Buffer.from(BigUint64Array.of(BigInt(number)).buffer);
const f32 = (...numbers: number[]) => Buffer.from(Float32Array.from(numbers).buffer);
const text = (value: string) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);

/** GGUF's numbers for the types of values. */
const TYPE = { u32: 4, i32: 5, f32: 6, boolean: 7, text: 8, list: 9 };
const list = (type: number, items: Buffer[]) => [u32(TYPE.list), u32(type), u64(items.length), ...items];
const count = (number: number) => [u32(TYPE.u32), u32(number)];

const METADATA: Record<string, Buffer[]> = {
  "general.architecture": [u32(TYPE.text), text("llama")],
  "llama.context_length": count(8192),
  "llama.embedding_length": count(WIDTH),
  "llama.feed_forward_length": count(WIDTH),
  "llama.block_count": count(1),
  "llama.attention.head_count": count(1),
  "llama.attention.layer_norm_rms_epsilon": [u32(TYPE.f32), f32(1e-5)],
  "tokenizer.ggml.model": [u32(TYPE.text), text("llama")],
  "tokenizer.ggml.add_space_prefix": [u32(TYPE.boolean), Buffer.of(0)],
  "tokenizer.ggml.tokens": list(TYPE.text, TOKENS.map(text)),
  "tokenizer.ggml.scores": list(TYPE.f32, TOKENS.map(() => f32(0))),
  // Unknown, control, byte, and one that is never divided.
  "tokenizer.ggml.token_type": list(
    TYPE.i32,
    TOKENS.map((_, id) => u32(id === 0 ? 2 : id < 3 ? 3 : id < 3 + BYTES.length ? 6 : 4)),
  ),
  "tokenizer.chat_template": [u32(TYPE.text), text(TEMPLATE)],
};

/** How much the model likes a token, for one dimension of what it has seen. */
function liking(token: string, dimension: number): number {
  const opens = REPLIES.findIndex(([first]) => first === token);
  if (dimension === 0) return opens === 0 ? 20 : 0;
  const word = WORDS[dimension % HALF - 1];
  if (dimension >= HALF) return 1e4 * (CUES[word]?.[opens] ?? 0);
  const reply = REPLIES.find((pieces) => pieces.includes(word));
  return reply && token === (reply[reply.indexOf(word) + 1] ?? END) ? 1e4 : 0;
}

function tinyModel(): Buffer {
  const matrix = (rows: number, cell: (row: number, column: number) => number | boolean) => ({
    shape: [WIDTH, rows],
    values: Array.from({ length: rows * WIDTH }, (_, i) => Number(cell(Math.floor(i / WIDTH), i % WIDTH))),
  });
  const ones = { shape: [WIDTH], values: Array<number>(WIDTH).fill(1) };
  // With no query and no key, attention takes the mean of the whole prompt.
  const unused = ["attn_q", "attn_k", "ffn_gate", "ffn_up", "ffn_down"];
  const tensors = {
    token_embd: matrix(TOKENS.length, (id, column) => column === WORDS.indexOf(TOKENS[id]) + 1),
    output_norm: ones,
    output: matrix(TOKENS.length, (id, column) => liking(TOKENS[id], column)),
    "blk.0.attn_norm": ones,
    "blk.0.ffn_norm": ones,
    "blk.0.attn_v": matrix(WIDTH, (row, column) => row === column),
    "blk.0.attn_output": matrix(WIDTH, (row, column) => column > 0 && row === column + HALF ? WIDTH ** -0.5 : 0),
    ...Object.fromEntries(unused.map((name) => [`blk.0.${name}`, matrix(WIDTH, () => 0)])),
  };
  const data: Buffer[] = [];
  const index = Object.entries(tensors).flatMap(([name, { shape, values }]) => {
    const offset = Buffer.concat(data).length;
    data.push(f32(...values));
    return [text(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(offset)];
  });
  const head = Buffer.concat([
    ...[Buffer.from("GGUF"), u32(3), u64(data.length), u64(Object.keys(METADATA).length)],
    ...Object.entries(METADATA).flatMap(([key, value]) => [text(key), ...value]),
    ...index,
  ]);
  return Buffer.concat([head, Buffer.alloc(-head.length & (ALIGNMENT - 1)), ...data]);
}

export async function llamaServer() {
  const folder = Deno.makeTempDirSync();
  const [model, log] = [join(folder, "tiny.gguf"), join(folder, "log")];
  Deno.writeFileSync(model, tinyModel());
  const probe = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const { port } = probe.addr;
  probe.close();
  const flags = `--host 127.0.0.1 --port ${port} -t 1 -c 8192 -np 1 --seed 2 --jinja --no-webui --offline`.split(" ");
  const args = ["-m", model, "--log-file", log, ...flags];
  const server = new Deno.Command("llama-server", { args, stdin: "null", stdout: "null", stderr: "null" }).spawn();
  const url = `http://127.0.0.1:${port}`;
  const isUp = () => fetch(`${url}/health`).then((response) => response.text().then(() => response.ok), () => false);
  let hasEnded = false;
  const ended = server.status.then(() => hasEnded = true);
  await until(async () => hasEnded || await isUp());
  if (hasEnded) throw new Error(`llama-server did not start:\n${Deno.readTextFileSync(log)}`);
  return {
    url,
    async [Symbol.asyncDispose]() {
      if (!hasEnded) server.kill("SIGKILL");
      await ended;
      Deno.removeSync(folder, { recursive: true });
    },
  };
}
