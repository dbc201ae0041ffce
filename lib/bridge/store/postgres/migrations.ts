/** The store's format version is the number of these that it has had. One that has been released never changes. */

import { backfillListing } from "../sql/backfill.ts";
import type { Migration, Query } from "../sql/database.ts";
import { SCHEMA } from "./connection.ts";
import { awaited, type PostgresSql } from "./database.ts";

// The tables are those of SQLite, column for column, and then those that only this store has. A key may be longer than
// an entry of an ordinary index can be, so keys have hash indexes.
const FIRST = `
  CREATE DOMAIN word AS text COLLATE "C";
  CREATE DOMAIN moment AS float8;

  CREATE TABLE images (digest word PRIMARY KEY, text text NOT NULL);

  CREATE TABLE runs (
    id word PRIMARY KEY, agent word NOT NULL, kind word NOT NULL, status word NOT NULL,
    created moment NOT NULL, updated moment NOT NULL, due moment, note text, retries integer NOT NULL DEFAULT 0,
    holder word, image word NOT NULL REFERENCES images, caller word,
    rowid bigint GENERATED ALWAYS AS IDENTITY UNIQUE, job uuid
  );
  CREATE INDEX runs_due ON runs (due) WHERE due IS NOT NULL;
  CREATE INDEX runs_held ON runs (holder) WHERE holder IS NOT NULL;
  CREATE INDEX runs_by_status ON runs (status, rowid);
  CREATE INDEX runs_ended ON runs (updated) WHERE status IN ('completed', 'failed', 'cancelled');
  CREATE INDEX runs_by_image ON runs (image);
  CREATE INDEX runs_by_caller ON runs (caller, status) WHERE caller IS NOT NULL;
  CREATE INDEX runs_by_agent ON runs (agent, rowid);

  CREATE TABLE starts (run word PRIMARY KEY REFERENCES runs ON DELETE CASCADE, start text NOT NULL);
  CREATE TABLE endings (run word PRIMARY KEY REFERENCES runs ON DELETE CASCADE, result text, error text);
  CREATE TABLE steps (
    id bigint GENERATED ALWAYS AS IDENTITY, run word REFERENCES runs ON DELETE CASCADE, entries text NOT NULL,
    PRIMARY KEY (run, id)
  );
  CREATE TABLE events (
    run word REFERENCES runs ON DELETE CASCADE, number bigint, event text NOT NULL, PRIMARY KEY (run, number)
  );

  CREATE TABLE deliveries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, key word NOT NULL UNIQUE, label word,
    accepted integer NOT NULL, run word, created moment NOT NULL
  );
  CREATE TABLE schedules (
    name word PRIMARY KEY, timing text NOT NULL, since moment NOT NULL, paused integer NOT NULL DEFAULT 0, last_run word
  );
  CREATE TABLE tokens (name word PRIMARY KEY, hash word NOT NULL UNIQUE, token text NOT NULL);

  CREATE TABLE approvals (
    id word PRIMARY KEY, run word NOT NULL REFERENCES runs ON DELETE CASCADE, step word NOT NULL,
    digest word NOT NULL, agent word NOT NULL, tool word NOT NULL, arguments text NOT NULL, question text NOT NULL,
    created moment NOT NULL, expires moment NOT NULL, verdict text, UNIQUE (run, step)
  );
  CREATE INDEX approvals_open ON approvals (created) WHERE verdict IS NULL;

  CREATE TABLE state (agent word NOT NULL, key word NOT NULL, value text NOT NULL, version word NOT NULL);
  CREATE INDEX state_by_key ON state USING hash (key);
  CREATE TABLE applied (run word REFERENCES runs ON DELETE CASCADE, step word, PRIMARY KEY (run, step));

  CREATE TABLE once (
    agent word NOT NULL, key word NOT NULL, run word NOT NULL, step word NOT NULL, holder word NOT NULL,
    pinned integer NOT NULL DEFAULT 0, failed integer NOT NULL DEFAULT 0, value text, awaits text
  );
  CREATE INDEX once_by_key ON once USING hash (key);
  CREATE INDEX once_open ON once (run) WHERE value IS NULL;
  CREATE TABLE awaited_keys (run word NOT NULL REFERENCES runs ON DELETE CASCADE, agent word NOT NULL, key word NOT NULL);
  CREATE INDEX awaited_by_run ON awaited_keys (run);
  CREATE INDEX awaited_by_key ON awaited_keys USING hash (key);

  CREATE TABLE threads (agent word NOT NULL, key word NOT NULL, turn word, updated moment NOT NULL);
  CREATE INDEX threads_by_key ON threads USING hash (key);
  CREATE TABLE thread_parts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, agent word NOT NULL, key word NOT NULL, run word NOT NULL,
    step word NOT NULL, part text NOT NULL
  );
  CREATE INDEX parts_by_key ON thread_parts USING hash (key);

  -- Each item has the size of its memory so far.
  CREATE TABLE memories (
    memory word, id bigint GENERATED ALWAYS AS IDENTITY, section word NOT NULL, item text NOT NULL,
    bytes bigint NOT NULL, PRIMARY KEY (memory, id)
  );

  CREATE TABLE signer (public_key word PRIMARY KEY);
  CREATE TABLE journals (journal word, number integer, line text NOT NULL, PRIMARY KEY (journal, number));
  CREATE TABLE chain (number bigint PRIMARY KEY, line text NOT NULL);
`;

const SECOND = `
  ALTER TABLE runs ADD COLUMN excerpt text, ADD COLUMN tokens float8, ADD COLUMN cost float8;
  CREATE INDEX runs_by_time ON runs (created);
  CREATE TABLE words (
    run word PRIMARY KEY REFERENCES runs ON DELETE CASCADE, start word NOT NULL, ending word, rowid bigint NOT NULL UNIQUE
  );
`;

const MIGRATIONS: readonly Migration[] = [{ schema: FIRST }, { schema: SECOND, fill: backfillListing }];

export const FORMAT_VERSION: number = MIGRATIONS.length;

/** Gives the version that it then has. Of several processes that start at once, one does it and the others wait. */
export function* migrate(sql: PostgresSql): Query<number> {
  yield* sql.lock("migration");
  const found = "SELECT 1 FROM pg_catalog.pg_tables WHERE schemaname = ? AND tablename = 'format'";
  if (!(yield* sql.get(found, SCHEMA))) {
    yield* awaited(sql.db.executeSql(`
      CREATE SCHEMA IF NOT EXISTS ${SCHEMA}; CREATE TABLE format (version integer NOT NULL); INSERT INTO format VALUES (0)`));
  }
  const { version } = (yield* sql.get<{ version: number }>("SELECT version FROM format"))!;
  if (version >= FORMAT_VERSION) return version;
  for (const { schema, fill } of MIGRATIONS.slice(version)) {
    yield* awaited(sql.db.executeSql(schema));
    if (fill) yield* fill(sql);
  }
  yield* sql.run("UPDATE format SET version = ?", FORMAT_VERSION);
  return FORMAT_VERSION;
}
