/**
 * llama.cpp's real server, with a model that is made here: one small layer of random weights over a vocabulary of bytes.
 * It knows nothing, but the server checks, templates, constrains and streams as it would for any other.
 */

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { lacks, until } from "./process.ts";

export const NO_LLAMA = lacks("llama-server", /--jinja/, "--help");

const WIDTH = 32;
const ALIGNMENT = 32;
const TOKENS = ["<unk>", "<s>", "</s>"]
  .concat(Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`));

/** The server works out from this how the model writes its reasoning and its tool calls. */
const TEMPLATE = `{%- if tools %}<|system|>
{% for tool in tools %}{{ tool.function | tojson }}
{% endfor %}{% endif %}
{%- for message in messages %}<|{{ message.role }}|>
{{ message.content or "" }}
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
  // Unknown, control and byte.
  "tokenizer.ggml.token_type": list(TYPE.i32, TOKENS.map((_, id) => u32(id === 0 ? 2 : id < 3 ? 3 : 6))),
  "tokenizer.chat_template": [u32(TYPE.text), text(TEMPLATE)],
};

/** How much the model likes a token, whatever came before: letters, and whatever brings a reply to an end. */
function liking(id: number): number {
  if (TOKENS[id] === "</s>") return 8;
  const character = id < 3 ? "" : String.fromCharCode(id - 3);
  return /["\]}]/.test(character) ? 8 : /[a-z]/.test(character) ? 8 : /[!-~]/.test(character) ? 3 : 0;
}

function tinyModel(): Buffer {
  const filled = (value: number, ...shape: number[]) => ({
    shape,
    values: Array<number>(shape.reduce((a, b) => a * b)).fill(value),
  });
  const layer = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"];
  const tensors = {
    token_embd: filled(1, WIDTH, TOKENS.length),
    output_norm: filled(1, WIDTH),
    output: {
      shape: [WIDTH, TOKENS.length],
      values: TOKENS.flatMap((_, id) => filled(liking(id) / WIDTH, WIDTH).values),
    },
    "blk.0.attn_norm": filled(1, WIDTH),
    "blk.0.ffn_norm": filled(1, WIDTH),
    ...Object.fromEntries(layer.map((name) => [`blk.0.${name}`, filled(0, WIDTH, WIDTH)])),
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
