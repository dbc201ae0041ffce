/** The world of `fixtures/crash/clerk.symbi`: a bank that counts what it is told to do, and a model. */

import { createHmac } from "node:crypto";
import { CHECKOUT } from "./process.ts";
import { type Heard, type Json, loopback, manifest, mockProvider, never, type Scripted } from "./provider.ts";

export const BANK_KEY = "figs-and-pears-4711";

const POLICY = `permit (principal, action, resource);
forbid (principal, action == Action::"tool_call::charge", resource)
when { context.calls.charge > 4 || context.sums.charge.amount > 100 };`;

/** `isHeeded` is asked as each request comes. One that is not heeded does nothing, and gets no answer. */
export async function mockBank(isHeeded: () => boolean | Promise<boolean>) {
  /** The memos of all the payments under each key. */
  const payments = new Map<string, string[]>();
  /** The idempotency keys that each account's charges came with. */
  const charges = new Map<string, Set<string>>();

  const provider = await mockProvider(async (heard) => await isHeeded() ? replyTo(heard) : never());
  const bank = await loopback(async (request) => {
    const { key, memo }: Json = request.method === "POST" ? await request.json() : {};
    if (!await isHeeded()) return never();
    const [, action, account] = new URL(request.url).pathname.split("/");
    if (action === "echo") return new Response(request.headers.get("authorization"));
    if (action === "look_up") return Response.json({ memo: payments.get(account)?.[0] ?? null });
    if (action === "charge") charges.getOrInsert(key, new Set()).add(request.headers.get("idempotency-key")!);
    else payments.getOrInsert(key, []).push(memo);
    return Response.json({ ok: true });
  });

  const argument = (name: string, type = "text") => `[args.${name}]\ntype = "${type}"\nrequired = true\n`;
  const post = (name: string, flags: string, parameter: string, type?: string) =>
    manifest(
      name,
      `${flags}\n${argument("key")}${argument(parameter, type)}[http]\nmethod = "POST"\nurl = "${bank.url}/${name}"
      body_template = '{"key": "{key}", "${parameter}": "{${parameter}}"}'`,
    );
  const files = {
    ...provider.files(`[http]\nport = 0\n[network]\nallow = ["127.0.0.1"]\n[secrets]\n"vault://bank/key" = "BANK_KEY"`),
    ...post("pay", "", "memo"),
    ...post("refund", "human_approval = true", "memo"),
    ...post("charge", "idempotent = true", "amount", "integer"),
    ...manifest(
      "look_up",
      `read_only = true\n${argument("key")}[http]\nmethod = "GET"\nurl = "${bank.url}/look_up/{key}"`,
    ),
    "agents/clerk.symbi": Deno.readTextFileSync(`${CHECKOUT}tests/fixtures/crash/clerk.symbi`),
    "policies/bank.cedar": POLICY,
    ".env": `BANK_KEY=${BANK_KEY}`,
    "bank.txt": bank.url,
    "out/empty.txt": "",
  };
  return {
    files,
    payments,
    charges,
    async [Symbol.asyncDispose]() {
      await Promise.all([provider, bank].map((server) => server[Symbol.asyncDispose]()));
    },
  };
}

/** `listing` is what the server printed as it started. Gives the status, if there was an answer. */
export async function deliver(listing: string, id: string): Promise<number | undefined> {
  const [address, body] = [/127\.0\.0\.1:\d+/.exec(listing)![0], JSON.stringify({ id })];
  const headers = { "X-Signature": createHmac("sha256", "a-long-test-key").update(body).digest("hex") };
  const response = await fetch(`http://${address}/orders`, { method: "POST", body, headers }).catch(() => undefined);
  await response?.body?.cancel();
  return response?.status;
}

function replyTo({ body: { messages } }: Heard): Scripted | Promise<Scripted> {
  const [kind, id] = messages.find(({ role }: Json) => role === "user").content.split(" ");
  if (kind === "hang") return never();
  if (kind === "nonce") return crypto.randomUUID();
  if (kind === "count") return String(messages.length);
  if (kind === "costly") return { text: "ok", tokens: 1000 };
  const turns: Scripted[] = [
    { calls: [["look_up", { key: "a" }], ["look_up", { key: "b" }], ["settle", { key: `${id}-loop`, memo: "m" }]] },
    { calls: [["bidder", { key: `${id}-bid` }], ["charge", { key: id, amount: 10 }]] },
    `Done after ${messages.length} messages`,
  ];
  return turns[messages.filter(({ role }: Json) => role === "assistant").length];
}
