/** The store in PostgreSQL, for the processes of any number of machines. */

import { storeIn } from "../sql/tables.ts";
import type { SharedStore } from "../store.ts";
import { addressIn, bossAt, unusable } from "./connection.ts";
import { PostgresDatabase } from "./database.ts";
import { PostgresJournals } from "./journals.ts";
import { memoriesIn } from "./memories.ts";
import { FORMAT_VERSION, migrate } from "./migrations.ts";
import { createQueues, PostgresQueue } from "./queue.ts";

export async function openPostgres(address: string): Promise<SharedStore> {
  const url = addressIn(address);
  const boss = bossAt(url);
  const db = new PostgresDatabase(url, boss.getDb(), () => boss.stop());
  try {
    await boss.start();
    await prepare(db);
    await createQueues(boss);
  } catch (thrown) {
    await db.close();
    throw unusable(url, thrown);
  }
  const [queue, journals] = [new PostgresQueue(boss, db), new PostgresJournals(db)];
  const store = storeIn(db, queue);
  return { ...store, memories: memoriesIn(db, queue), journals, close: () => journals.close().finally(store.close) };
}

async function prepare(db: PostgresDatabase): Promise<void> {
  const { rows: [{ server_encoding: encoding }] } = await db.pool.executeSql("SHOW server_encoding");
  if (encoding !== "UTF8") {
    throw unusable(
      db.url,
      `its encoding is ${encoding}`,
      "Make one with: createdb --encoding UTF8 --template template0",
    );
  }
  const version = await db.write(migrate);
  if (version > FORMAT_VERSION) {
    const reason = `it has format version ${version}, and this symbi reads up to version ${FORMAT_VERSION}`;
    throw unusable(db.url, reason, "A newer symbi wrote it. Upgrade to use it");
  }
}
