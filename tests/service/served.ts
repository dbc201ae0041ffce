import { startSymbi, until } from "../support/process.ts";
import type { Json } from "../support/provider.ts";

export const TOKEN = "a-token-for-the-tests-0123456789";

/** `symbi serve` in a project, on a port of its own. */
export async function served(root: string, ...args: string[]) {
  const { child, output, ended } = startSymbi(root, ["serve", "--port", "0", ...args], { SYMBIONT_API_TOKEN: TOKEN });
  await until(() => output.stdout.includes("/api/v1") || child.exitCode !== null);
  const [origin] = /http:\/\/127\.0\.0\.1:\d+/.exec(output.stdout) ?? [];
  if (!origin) throw new Error(output.stderr);

  function send(method: string, path: string, body?: Json, token: string | null = TOKEN, headers = {}) {
    return fetch(`${origin}/api/v1${path}`, {
      method,
      headers: { ...token && { authorization: `Bearer ${token}` }, ...headers },
      body: body === undefined || typeof body === "string" ? body : JSON.stringify(body),
    });
  }
  const read = async (
    response: Promise<Response>,
  ): Promise<[number, Json]> => [(await response).status, await (await response).json()];
  function stop(signal: Deno.Signal = "SIGTERM") {
    // `child.kill` would report the signal in the place of the exit status.
    if (child.exitCode === null && child.signalCode === null) Deno.kill(child.pid!, signal);
    return ended;
  }
  return {
    origin,
    output,
    send,
    stop,
    get: (path: string, token?: string) => read(send("GET", path, undefined, token)),
    post: (path: string, body?: Json, token?: string, headers = {}) => read(send("POST", path, body, token, headers)),
    [Symbol.asyncDispose]: async () => void await stop("SIGKILL"),
  };
}
