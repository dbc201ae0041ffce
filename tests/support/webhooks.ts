/** Senders of deliveries, which sign with each provider's own library where there is one, and a server for them. */

import { sign } from "@octokit/webhooks-methods";
import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";
import { symbiArguments, until } from "./process.ts";

export const SECRET = "whsec_dGhlIGtleSBvZiB0aGUgdGVzdHMsIGxvbmcgZW5vdWdo";

/** The table `[http]` is still open where `more` begins. */
export const configured = (more = "") => ({
  "symbiont.toml": `[http]\nport = 0\n${more}\n[secrets]\n"hooks/key" = "SYMBI_TEST_HOOK"`,
  ".env": `SYMBI_TEST_HOOK=${SECRET}`,
});

export const hook = (provider: string, more = "") =>
  `webhook ${provider} { path "/${provider}" provider ${provider} secret "vault://hooks/key" agent taker ${more} }\n`;

export const TAKER = 'agent taker(event: JSON) { with { print("took", event) } }';

export const hmac = (text: string | Uint8Array, secret = SECRET) =>
  createHmac("sha256", secret).update(text).digest("hex");
export const now = () => Math.floor(Date.now() / 1000);

type Fields = Record<string, string>;

export const SIGNERS: Record<
  string,
  (body: string, secret: string, time: number, id: string) => Fields | Promise<Fields>
> = {
  github: async (body, secret) => ({ "X-Hub-Signature-256": await sign(secret, body) }),
  stripe: async (payload, secret, timestamp) => ({
    "Stripe-Signature": `${await Stripe.webhooks.generateTestHeaderStringAsync({ payload, secret, timestamp })},v1=${
      "0".repeat(64)
    }`,
  }),
  slack: (body, secret, time) => ({
    "X-Slack-Signature": `v0=${hmac(`v0:${time}:${body}`, secret)}`,
    "X-Slack-Request-Timestamp": String(time),
  }),
  standard: (body, secret, time, id) => ({
    "webhook-id": id,
    "webhook-timestamp": String(time),
    "webhook-signature": `v1,${btoa("0".repeat(32))} v1a,AAAA ${
      new Webhook(secret).sign(id, new Date(time * 1000), body)
    }`,
  }),
  custom: (body, secret) => ({ "X-Signature": hmac(body, secret) }),
};

/** The path names the provider. Gives the status and the words of the answer. */
export async function post(
  url: string,
  body: string,
  { secret = SECRET, time = now(), signed = body, id = hmac(body), headers = {} as Fields } = {},
) {
  const signature = await SIGNERS[url.split("/").at(-1)!](signed, secret, time, id);
  const response = await fetch(url, { method: "POST", headers: { ...signature, ...headers }, body });
  const text = await response.text();
  return `${response.status} ${text.startsWith("{") ? Object.values(JSON.parse(text)).join(": ") : text}`.trim();
}

export const urlIn = (text: string) => /http:\/\/127\.0\.0\.1:\d+\S*/.exec(text)![0];

/** `symbi serve`, once it has started. It is killed afterwards. */
export async function serverIn(root: string) {
  const child = spawn(Deno.execPath(), symbiArguments(["serve"]), { cwd: root });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => output[name] += text);
  }
  const closed = once(child, "close").then(([status]) => status);
  await until(() => output.stdout || child.exitCode !== null);
  if (!output.stdout) throw new Error(await closed.then(() => output.stderr));
  return {
    child,
    output,
    closed,
    get url() {
      return urlIn(output.stdout);
    },
    signal: (name: Deno.Signal) => Deno.kill(child.pid!, name),
    logs: (pattern: RegExp) => until(() => pattern.test(output.stderr), () => `${pattern} in\n${output.stderr}`),
    /** What `TAKER` has printed. */
    taken: () => Array.from(output.stderr.matchAll(/^took (.*)/gm), ([, text]) => text),
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await closed;
    },
  };
}
