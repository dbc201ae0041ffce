/**
 * Command tools. Values go into words that have already been split, so each is never more or less than one argument.
 */

import { Failure } from "../../base/diagnostic.ts";
import { quote } from "../../base/text.ts";
import type { Project } from "../../project/project.ts";
import { decodeComplaint, decodeOr } from "../decoding.ts";
import { type Arguments, type Backend, itemsOf, PLACEHOLDER, type RawResult } from "./backend.ts";
import { refuseValueAsCode, refuseValueAsOption } from "./command_guard.ts";
import { evidenceRoot, makeEvidenceRoot } from "./evidence.ts";
import { readCapped, signalGroup, withProcess } from "./process.ts";
import type { Manifest } from "./schema.ts";
import { commandVariables } from "./secrets.ts";
import { templateFault, templateWords, type Word } from "./template.ts";

export function commandBackend(manifest: Manifest, project: Project): Backend {
  function soundWords(args?: Arguments): Word[] {
    const words = templateWords(manifest, args);
    if (words.some(({ text }) => text.includes("{_secret:"))) {
      throw templateFault("has a secret, which other users could see in a command line. Use [command.env]");
    }
    refuseValueAsCode(words);
    return words;
  }

  function commandLine(args: Arguments, scanId: string): string[] {
    const ours = new Map([["_scan_id", () => scanId], ["_output_file", () => "/dev/null"], [
      "_evidence_dir",
      () => evidenceRoot(project),
    ]]);
    return soundWords(args).flatMap(({ text, names, open, isUnbounded, list }, at, words) => {
      function fill(item?: string): string {
        const valueOf = (name: string) => name === list ? item! : args.get(name) ?? "";
        const filled = text.replace(
          PLACEHOLDER,
          (written, name) => names.includes(name) ? valueOf(name) : ours.get(name)?.() ?? written,
        );
        if (open || isUnbounded) refuseValueAsOption(words, at, filled);
        return filled;
      }
      if (list) return itemsOf(args.get(list)).map(fill);
      const filled = fill();
      const isOmitted = filled === "" && names.length > 0 && !names.some((name) => args.has(name));
      return isOmitted ? [] : filled;
    });
  }

  const { template, exec } = manifest.command!;
  if (template !== undefined && exec) throw templateFault("has both template and exec. Keep one of them");
  soundWords();
  const variablesIn = commandVariables(manifest);
  return (args, { environment, scanId, idempotencyKey, sandbox }) => {
    const argv = commandLine(args, scanId);
    const variables = { ...variablesIn(environment), SYMBI_IDEMPOTENCY_KEY: idempotencyKey };
    const summary = argv.map((word) => /^[\w./:=@%+,-]+$/.test(word) ? word : quote(word)).join(" ");

    async function collect(child: Deno.ChildProcess): Promise<RawResult> {
      // What the program has left running would keep its pipes open.
      const exit = child.status.finally(() => signalGroup(child));
      const [stdout, stderr, { code }] = await Promise.all([readCapped(child.stdout), readCapped(child.stderr), exit]);
      const { encoding } = manifest.output;
      const output = code === 0 ? decodeOr(stdout, encoding, refuseOutput) : decodeComplaint(stdout, encoding);
      const complaint = decodeComplaint(stderr, encoding);
      const inResults = { exit_code: code, ...complaint ? { stderr: complaint } : {} };
      const hint = code === 0 ? undefined : sandbox.failed();
      return {
        failed: code !== 0,
        output,
        fields: { ...hint && { hint }, command: summary, ...inResults },
        inResults,
      };
    }

    return {
      resolved: { argv },
      summary,
      run(signal): Promise<RawResult> {
        if (soundWords(args).some(({ text }) => text.includes("{_evidence_dir}"))) makeEvidenceRoot(project);
        return withProcess({ argv, project, sandbox, environment, variables, stdin: "null" }, signal, collect);
      },
    };
  };
}

function refuseOutput(cause: string): never {
  throw new Failure("tool", `The tool ran, but in its output, ${cause}. If it is text, set encoding under [output]`);
}
