/** Noticing that a project's code has been edited. It looks, since a watch on the root would hear the store's every write. */

import { resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import type { Project } from "../../project/project.ts";
import { orNone } from "../../project/reading.ts";
import { sourcesUnder } from "../../project/source_files.ts";
import { servedFiles } from "./programs.ts";

const LOOK_EVERY_MS = 300;

/** Yields once the files are other than they are now, and have stayed so for a moment. It ends at the signal. */
export function edits(project: Project, paths: readonly string[], signal: AbortSignal): AsyncIterable<void> {
  let served = stampOf(project, paths);
  return (async function* () {
    for (
      let before = served, took = 0;
      await pause(Math.max(LOOK_EVERY_MS, 10 * took), true, { signal }).catch(() => false);
    ) {
      const started = performance.now();
      const now = stampOf(project, paths);
      took = performance.now() - started;
      if (now === before && now !== served) {
        served = now;
        yield;
      }
      before = now;
    }
  })();
}

function stampOf(project: Project, paths: readonly string[]): string {
  const { root, imported } = project;
  const files = [...orNone(() => servedFiles(project, paths)), ...sourcesUnder(root, true), ...imported.all()];
  const stamps = Array.from(new Set(files.map((file) => resolve(root, file))), (path) => {
    const [info] = orNone(() => [Deno.statSync(path)]);
    return `${path} ${info?.size} ${info?.mtime?.getTime()} ${info?.ino}`;
  });
  return stamps.sort().join("\n");
}
