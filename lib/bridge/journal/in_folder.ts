/** Journals as files in `.symbiont/governed`. */

import { join } from "node:path";
import type { Project } from "../../project/project.ts";
import { withDraft, writeAll } from "../writing.ts";
import { addToChain, CHAIN_FILE } from "./chain.ts";
import { type Folder, openFolder, requirePrivate } from "./keys.ts";
import type { Archive, Pages } from "./signed.ts";

export function folderArchive(project: Project, earlier?: Folder): Archive & Folder {
  const opened = openFolder(project, earlier);
  const { folder, user, key } = opened;
  const syncListing = listingSyncer(folder);
  return {
    ...opened,
    pathOf: (name) => join(folder, name),
    create(name, first): Pages {
      requirePrivate(folder, "isDirectory", user);
      // The file gets its name only when it has its first line, so a kill leaves no empty journal.
      withDraft(folder, 0o600, (file, draft) => {
        writeAll(file, first);
        Deno.renameSync(draft, join(folder, name));
      });
      addToChain(folder, key, name);
      return filePages(join(folder, name), first.length, syncListing);
    },
  };
}

function filePages(path: string, length: number, syncListing: () => Promise<unknown>): Pages {
  const file = Deno.openSync(path, { append: true });
  let listingSynced: Promise<unknown> | undefined;
  return {
    write(line): void {
      writeAll(file, line);
      length += line.length;
    },
    async sync(): Promise<void> {
      const { size, nlink } = file.statSync();
      if (size !== length || nlink === 0) throw new Error("Something else has changed it");
      listingSynced ??= syncListing();
      const outcomes = await Promise.allSettled([file.syncData(), listingSynced]);
      const failed = outcomes.find((outcome) => outcome.status === "rejected");
      if (failed) throw failed.reason;
    },
    [Symbol.dispose]: () => file.close(),
  };
}

/** For the folder and the chain. Journals that begin in one turn, as those of parallel calls do, share the work. */
function listingSyncer(folder: string): () => Promise<unknown> {
  let next: Promise<unknown> | undefined;
  return () =>
    next ??= Promise.resolve().then(() => {
      next = undefined;
      return Promise.all([".", CHAIN_FILE].map((name) => sync(join(folder, name))));
    });
}

async function sync(path: string): Promise<void> {
  using file = Deno.openSync(path);
  await file.sync();
}
