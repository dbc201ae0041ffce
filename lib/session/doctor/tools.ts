import { cite, counted } from "../../base/text.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { readServer } from "../../bridge/tools/mcp/server.ts";
import { templateWords } from "../../bridge/tools/template.ts";
import { readToolbox, type Tool } from "../../bridge/tools/toolbox.ts";
import type { Project } from "../../project/project.ts";
import { fault, type Outcome } from "./outcome.ts";

/** Symbi may not read outside the project, so a shell looks. It runs none of them, and they are never part of its code. */
const PRINT_MISSING =
  'for name; do found=$(command -v -- "$name") && { [ "${found#*/}" = "$found" ] || [ -x "$found" ]; } || printf "%s\\0" "$name"; done';

export async function examineTools(project: Project): Promise<Outcome> {
  const { tools, broken } = readToolbox(project);
  const users = new Map(
    tools.values().flatMap((tool) => programOf(tool, project).map((name) => [name, tool] as const)),
  );
  const missing = users.size > 0 ? await missingAmong([...users.keys()], project) : [];
  return {
    summary: counted(tools.size, "tool") + (broken.length > 0 ? `, and ${broken.length} broken` : ""),
    findings: [
      ...broken.map(({ file, fault: reason }) => fault("tool", `${file}: ${reason}`, `Edit ${file}, or remove it`)),
      ...missing.map((program) => {
        const { name, file } = users.get(program)!;
        return fault(
          "tool",
          `The tool ${cite(name)} runs ${cite(program)}, and there is no such program`,
          `Install it, or correct ${file}`,
        );
      }),
    ],
  };
}

/** None if it runs none, or if its arguments choose it. */
function programOf({ transport, manifest }: Tool, project: Project): string[] {
  if (transport === "mcp") return [readServer(project, manifest.mcp!.server)?.command ?? []].flat();
  return transport === "command"
    ? templateWords(manifest).slice(0, 1).flatMap(({ text }) => text.includes("{") ? [] : text)
    : [];
}

async function missingAmong(programs: readonly string[], project: Project): Promise<string[]> {
  const { stdout } = await new Deno.Command("/bin/sh", {
    args: ["-c", PRINT_MISSING, "sh", ...programs],
    cwd: project.root,
    clearEnv: true,
    env: { PATH: readEnvironment(project).get("PATH") ?? "/usr/bin:/bin" },
  }).output();
  return new TextDecoder().decode(stdout).split("\0").slice(0, -1);
}
