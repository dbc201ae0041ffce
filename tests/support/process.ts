import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { reaching } from "../../scripts/shipping/executables.ts";

export const CHECKOUT = fileURLToPath(new URL("../../", import.meta.url));

// No test is to reach a database of the developer's.
for (const name of ["SYMBI_DATABASE_URL", "SYMBI_AUDIT_KEY"]) Deno.env.delete(name);

const PERMISSIONS = ["--allow-read=.", "--allow-write=.", "--allow-env", "--allow-net", "--allow-run"];

/** The test tasks build symbi as it is installed, and say here where it is. A bare `deno test` runs the source. */
const BUILT = Deno.env.get("SYMBI_BUILT");

/** Deno's arguments for running symbi as users do. */
export function symbiArguments(args: string[], permissions = PERMISSIONS) {
  const program = BUILT ? [...reaching(BUILT, permissions), `${BUILT}/cli.js`] : [...permissions, `${CHECKOUT}cli.ts`];
  return ["run", "--quiet", "--no-prompt", ...program, ...args];
}

export function symbi(cwd: string, args: string[], input = "", permissions = PERMISSIONS) {
  const options = { cwd, input, encoding: "utf8", maxBuffer: 2 ** 28 } as const;
  const { status, stdout, stderr } = spawnSync(Deno.execPath(), symbiArguments(args, permissions), options);
  return { status, stdout, stderr };
}

/**
 * Starts symbi, while this process goes on serving. It has only the variables that are given and those that Deno needs,
 * and can reach only 127.0.0.1. `wrapper` is a command that runs it.
 */
export function startSymbi(
  cwd: string,
  args: string[],
  variables: Record<string, string> = {},
  wrapper: string[] = [],
) {
  const needed = Object.entries(Deno.env.toObject()).filter(([name]) => /^(?:PATH|HOME|DENO_|XDG_|NPM_)/i.test(name));
  const permissions = PERMISSIONS.map((flag) => flag === "--allow-net" ? `${flag}=127.0.0.1` : flag);
  const env = { ...Object.fromEntries(needed), DENO_NO_UPDATE_CHECK: "1", ...variables };
  const [program, ...words] = [...wrapper, Deno.execPath(), ...symbiArguments(args, permissions)];
  const child = spawn(program, words, { cwd, env });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (piece) => output[name] += piece);
  }
  return { child, output, ended: once(child, "close").then(([status]) => ({ status, ...output })) };
}

/** As `symbi`, but started so. */
export function symbiBeside(cwd: string, args: string[], input = "", variables: Record<string, string> = {}) {
  const { child, ended } = startSymbi(cwd, args, variables);
  child.stdin.end(input);
  return ended;
}

/** Whether to skip the tests that need a program. In CI they run, and fail without it. */
export function lacks(program: string, versionSays: RegExp, flag = "--version") {
  if (Deno.env.get("CI")) return false;
  return !versionSays.test(spawnSync(program, [flag], { encoding: "utf8" }).stdout ?? "");
}

/**
 * Waits for something that another task or process will bring about. The deadline only keeps a failure from hanging.
 */
export async function until(condition: () => unknown, describe = () => String(condition)) {
  for (const deadline = Date.now() + 60_000; !await condition();) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting: ${describe()}`);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}

/** Runs a shell script in which `symbi` is a function. */
export function shell(cwd: string, script: string, wrapper: string[] = []) {
  const [program, ...args] = [
    ...wrapper,
    "sh",
    "-c",
    `symbi() { "$DENO" ${symbiArguments([]).map((word) => `'${word}'`).join(" ")} "$@"; }\n${script}`,
  ];
  return spawnSync(program, args, { cwd, encoding: "utf8", env: { ...Deno.env.toObject(), DENO: Deno.execPath() } });
}

export const NO_BUBBLEWRAP = !Deno.env.get("CI") &&
  spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]).status !== 0;

export const NO_PS = lacks("ps", /procps/);

/** By its command line, since a confined program knows its id only within the sandbox. A zombie has none. */
export function isAlive(mark: string) {
  return spawnSync("ps", ["-eww", "-o", "args="], { encoding: "utf8" }).stdout.includes(mark.trim());
}
