/** A project whose agent `job` is run by real processes, with a model and a tool that the test answers for. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Database } from "../support/postgres.ts";
import { symbiArguments, symbiBeside, until } from "../support/process.ts";
import { type Files, scratchProject } from "../support/project.ts";
import {
  type Heard,
  type Json,
  loopback,
  manifest,
  mockProvider,
  never,
  PERMIT_ALL,
  type Scripted,
} from "../support/provider.ts";
import { storedIn } from "../support/stores.ts";

interface Setting {
  readonly database?: Database;
  /** The body of `agent job(x)`. */
  readonly body: string;
  /** More of its members, and more declarations. */
  readonly members?: string;
  readonly beside?: string;
  /** More of the `[tool]` table of `pay(what)`. */
  readonly tool?: string;
  readonly config?: string;
  readonly files?: Files;
  readonly model?: (heard: Heard) => Scripted | Promise<Scripted>;
}

export const agentFile = (body: string, members = "", beside = "") =>
  `${beside}\nagent job(x) {\n${members}\nwith {\n${body}\n}\n}`;

export async function stage({ database, body, members, beside, tool = "", config = "", files, model }: Setting) {
  /** A prompt or a payment that has one of these words gets no answer. */
  const stalls = new Set<string>();
  const isStalled = (text: string) => [...stalls].some((word) => text.includes(word));
  const provider = await mockProvider((heard) =>
    isStalled(heard.user) ? never() : model?.(heard) ?? `re ${heard.user}`
  );
  const payments: { what: string; key: string }[] = [];
  const statuses = new Map<string, number>();
  const bank = await loopback((request) => {
    const what = new URL(request.url).searchParams.get("what")!;
    payments.push({ what, key: request.headers.get("idempotency-key")! });
    return isStalled(what) ? never() : Response.json({ paid: what }, { status: statuses.get(what) ?? 200 });
  });
  const pay = (more: string) =>
    manifest(
      "pay",
      `${more}\n[args.what]\ntype = "text"\nrequired = true\n[http]\nmethod = "POST"\nurl = "${bank.url}/?what={what}"\n[output]\nformat = "json"`,
    );
  const project = scratchProject(storedIn(database, {
    ...PERMIT_ALL,
    ...provider.files(`retries = 0\n[network]\nallow = ["${bank.host}"]\n${config}`),
    ...pay(tool),
    "agents/job.symbi": agentFile(body, members, beside),
    ...files,
  }));
  const symbi = (...args: string[]) => symbiBeside(project.root, args, "", { USER: "kim" });
  const data = async (...args: string[]): Promise<Json> => JSON.parse((await symbi(...args, "--json")).stdout);

  /** Gives the function that sends it a signal, and waits for its end. */
  function start(...args: string[]) {
    const child = spawn(Deno.execPath(), symbiArguments(args), { cwd: project.root, stdio: "ignore" });
    const ended = once(child, "close");
    return async (signal: NodeJS.Signals = "SIGKILL") => (child.kill(signal), await ended);
  }

  const prompts = () => provider.heard.map(({ user }) => user);
  const paid = () => payments.map(({ what }) => what);
  const newest = async (): Promise<Json> => (await data("runs", "list"))[0];
  return {
    ...project,
    provider,
    payments,
    statuses,
    stalls,
    prompts,
    paid,
    symbi,
    data,
    start,
    newest,
    run: (input: Json = 1) => symbi("run", "job", "--input", JSON.stringify(input)),
    resume: async (...options: string[]) => await symbi("runs", "resume", (await newest()).id, ...options),
    setTool: (more: string) => Object.entries(pay(more)).forEach(([name, text]) => project.write(name, text)),
    /** Stops a run while it waits for the answer to a prompt or a payment, which from then on is given. */
    async killAt(word: string, signal?: NodeJS.Signals, args = ["run", "job", "--input", "1"]) {
      const count = () => [...prompts(), ...paid()].filter((text) => text.includes(word)).length;
      const before = count();
      stalls.add(word);
      const kill = start(...args);
      await until(() => count() > before);
      await kill(signal);
      database?.expireHolders();
      stalls.delete(word);
    },
    async [Symbol.asyncDispose]() {
      await Promise.all([provider[Symbol.asyncDispose](), bank[Symbol.asyncDispose]()]);
      project[Symbol.dispose]();
    },
  };
}

export const succeeded = (result: Json) => ({ status: 0, stdout: `${JSON.stringify(result)}\n`, stderr: "" });
