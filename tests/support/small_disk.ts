/** A shell in which a project's `.symbiont` is a file system of 16 MB, which can really be filled. Needs bubblewrap. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { symbiArguments } from "./process.ts";

export function smallDisk(root: string) {
  const mount = ["--size", String(16 * 2 ** 20), "--perms", "0700", "--tmpfs", join(root, ".symbiont")];
  const options = ["--die-with-parent", "--unshare-pid", "--dev-bind", "/", "/", "--proc", "/proc", ...mount];
  const shell = spawn("bwrap", [...options, "sh"], { cwd: root, stdio: ["pipe", "pipe", "inherit"] });
  const closed = once(shell, "close");
  const statuses = new Map<string, (status: number) => void>();
  createInterface(shell.stdout).on("line", (line) => statuses.get(line.split(" ")[0])!(Number(line.split(" ")[1])));

  /** Commands run side by side, and their output goes to the project's own disk. */
  function start(...words: string[]) {
    const [name, { promise, resolve }] = [`command${statuses.size}`, Promise.withResolvers<number>()];
    statuses.set(name, resolve);
    for (const stream of ["out", "err"]) Deno.writeTextFileSync(join(root, `${name}.${stream}`), "");
    const command = words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
    shell.stdin.write(`{ ${command} >${name}.out 2>${name}.err; echo ${name} $?; } &\n`);
    const read = (stream: string) => Deno.readTextFileSync(join(root, `${name}.${stream}`));
    const output = () => ({ stdout: read("out"), stderr: read("err") });
    return { output, ended: promise.then((status) => ({ status, ...output() })) };
  }

  return {
    symbi: (...args: string[]) => start(Deno.execPath(), ...symbiArguments(args)),
    fill: () => start("cp", "/dev/zero", ".symbiont/filler").ended,
    makeRoom: () => start("rm", ".symbiont/filler").ended,
    async [Symbol.asyncDispose]() {
      shell.stdin.end();
      await closed;
    },
  };
}
