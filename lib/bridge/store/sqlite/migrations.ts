/** The store's format version is the number of these that it has had. One that has been released never changes. */

import { backfillListing } from "../sql/backfill.ts";
import type { Migration } from "../sql/database.ts";

const FIRST = `
  CREATE TABLE images (digest TEXT PRIMARY KEY, text TEXT NOT NULL) STRICT;

  CREATE TABLE runs (
    id TEXT NOT NULL UNIQUE, agent TEXT NOT NULL, kind TEXT NOT NULL, status TEXT NOT NULL,
    created INTEGER NOT NULL, updated INTEGER NOT NULL, due INTEGER, note TEXT, retries INTEGER NOT NULL DEFAULT 0,
    holder TEXT, image TEXT NOT NULL REFERENCES images
  ) STRICT;
  CREATE INDEX runs_due ON runs (due) WHERE due IS NOT NULL;
  CREATE INDEX runs_held ON runs (holder) WHERE holder IS NOT NULL;
  CREATE INDEX runs_by_status ON runs (status);
  CREATE INDEX runs_ended ON runs (updated) WHERE status IN ('completed', 'failed', 'cancelled');
  CREATE INDEX runs_by_image ON runs (image);

  -- These may be large, and a row is written whole whenever it changes.
  CREATE TABLE starts (run TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE, start TEXT NOT NULL) STRICT;
  CREATE TABLE endings (run TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE, result TEXT, error TEXT) STRICT;
  CREATE TABLE steps (
    id INTEGER PRIMARY KEY, run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE, entries TEXT NOT NULL
  ) STRICT;
  CREATE INDEX steps_by_run ON steps (run);

  -- A row outlives its run.
  CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, label TEXT, accepted INTEGER NOT NULL, run TEXT,
    created INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE approvals (
    id TEXT PRIMARY KEY, run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE, step TEXT NOT NULL,
    digest TEXT NOT NULL, agent TEXT NOT NULL, tool TEXT NOT NULL, arguments TEXT NOT NULL, question TEXT NOT NULL,
    created INTEGER NOT NULL, expires INTEGER NOT NULL, verdict TEXT, UNIQUE (run, step)
  ) STRICT;
  CREATE INDEX approvals_open ON approvals (created) WHERE verdict IS NULL;

  CREATE TABLE state (
    agent TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, version TEXT NOT NULL, PRIMARY KEY (agent, key)
  ) STRICT;
  CREATE TABLE applied (
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE, step TEXT NOT NULL, PRIMARY KEY (run, step)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE once (
    agent TEXT NOT NULL, key TEXT NOT NULL, run TEXT NOT NULL, step TEXT NOT NULL, holder TEXT NOT NULL,
    pinned INTEGER NOT NULL DEFAULT 0, failed INTEGER NOT NULL DEFAULT 0, value TEXT, awaits TEXT,
    PRIMARY KEY (agent, key)
  ) STRICT;
  CREATE INDEX once_open ON once (run) WHERE value IS NULL;
  CREATE TABLE awaited_keys (
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE, agent TEXT NOT NULL, key TEXT NOT NULL,
    PRIMARY KEY (run, agent, key)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX awaited_by_key ON awaited_keys (agent, key);

  CREATE TABLE threads (
    agent TEXT NOT NULL, key TEXT NOT NULL, turn TEXT, updated INTEGER NOT NULL, PRIMARY KEY (agent, key)
  ) STRICT;
  CREATE TABLE thread_parts (
    id INTEGER PRIMARY KEY, agent TEXT NOT NULL, key TEXT NOT NULL, run TEXT NOT NULL, step TEXT NOT NULL,
    part TEXT NOT NULL, UNIQUE (agent, key, run, step), FOREIGN KEY (agent, key) REFERENCES threads ON DELETE CASCADE
  ) STRICT;
`;

const SECOND = `
  ALTER TABLE runs ADD COLUMN caller TEXT;
  CREATE INDEX runs_by_caller ON runs (caller, status) WHERE caller IS NOT NULL;
  CREATE INDEX runs_by_agent ON runs (agent);

  CREATE TABLE events (
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE, number INTEGER NOT NULL, event TEXT NOT NULL,
    PRIMARY KEY (run, number)
  ) STRICT;

  CREATE TABLE schedules (
    name TEXT PRIMARY KEY, timing TEXT NOT NULL, since INTEGER NOT NULL, paused INTEGER NOT NULL DEFAULT 0, last_run TEXT
  ) STRICT;

  CREATE TABLE tokens (name TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, token TEXT NOT NULL) STRICT;
`;

const THIRD = `
  ALTER TABLE runs ADD COLUMN excerpt TEXT;
  ALTER TABLE runs ADD COLUMN tokens INTEGER;
  ALTER TABLE runs ADD COLUMN cost REAL;
  CREATE INDEX runs_by_time ON runs (created, agent, status, tokens, cost);
  CREATE TABLE words (run TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE, start TEXT NOT NULL, ending TEXT) STRICT;
`;

export const MIGRATIONS: readonly Migration[] = [{ schema: FIRST }, { schema: SECOND }, {
  schema: THIRD,
  fill: backfillListing,
}];
