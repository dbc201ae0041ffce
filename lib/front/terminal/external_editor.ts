/** The user's own editor. */

import { basename } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { preparedStatePath } from "../../bridge/state_folder.ts";
import type { Project } from "../../project/project.ts";
import { onFile, readSource } from "../../project/reading.ts";
import { ownVariable } from "./output.ts";

/** These take `+12` for a line. Another might take it for a file. */
const GOES_TO_LINE = /^(?:n?vim?|nano|pico|emacs(?:client)?|micro|kak|hx|joe|mg)$/;

/** What a shell exits with when it cannot find a program. */
const NOT_FOUND = 127;

/** Nothing else may be reading the terminal. `path` is absolute. */
export async function editFile(path: string, line: number): Promise<void> {
  if (Deno.permissions.querySync({ name: "run" }).state !== "granted") {
    throw new Failure("command", "Cannot start an editor: symbi was started without --allow-run");
  }
  const editor = ownVariable("VISUAL") ?? ownVariable("EDITOR") ?? "vi";
  const place = GOES_TO_LINE.test(basename(editor.split(" ")[0])) ? [`+${line}`] : [];
  // The variable may hold arguments, so the shell reads it, as it does for git. The path stays an argument.
  const command = new Deno.Command("/bin/sh", { args: ["-c", `${editor} "$@"`, "sh", ...place, path] });
  // Out of raw mode, a Ctrl-C that is meant for the editor would end the session too.
  const ignore = () => {};
  Deno.addSignalListener("SIGINT", ignore);
  Deno.stdin.setRaw(false);
  try {
    const { code } = await onFile("start", editor, () => command.spawn()).status;
    if (code === 0) return;
    if (code === NOT_FOUND) throw new Failure("command", `Cannot find the editor ${cite(editor)}`, "Set EDITOR to one");
    throw new Failure("command", `The editor ${cite(editor)} ended with status ${code}, so nothing was run`);
  } finally {
    Deno.stdin.setRaw(true);
    Deno.removeSignalListener("SIGINT", ignore);
  }
}

/** The file is in `.symbiont/`, where no script or tool can reach it. */
export async function editText(project: Project, text: string): Promise<string> {
  const name = `edit-${crypto.randomUUID().slice(0, 8)}.symbi`;
  const path = onFile("write", `.symbiont/${name}`, () => {
    const path = preparedStatePath(project, name);
    Deno.writeTextFileSync(path, text && `${text}\n`, { createNew: true, mode: 0o600 });
    return path;
  });
  try {
    await editFile(path, 1);
    return readSource(path, name).text.replaceAll("\r\n", "\n");
  } finally {
    await Deno.remove(path).catch(() => {});
  }
}
