/** The way to a PostgreSQL server. The pool of connections is pg-boss's, so a job can be part of any transaction. */

import { PgBoss } from "pg-boss";
import { Failure, messageOf } from "../../../base/diagnostic.ts";
import { DiskFault } from "../../disk_fault.ts";
import { DATABASE_URL } from "../../environment.ts";

export const SCHEMA = "symbi";
export const QUEUE_SCHEMA = "symbi_queue";

/** A network that has gone silent says nothing of it. */
const QUERY_TIMEOUT_MS = 60_000;

/** The driver takes these for `verify-full`, and prints a warning that it does. */
const VERIFIED_MODES = ["prefer", "require", "verify-ca"];

export function addressIn(text: string): URL {
  const url = URL.parse(text);
  if (!url || !/^postgres(?:ql)?:$/.test(url.protocol)) {
    const hint = "Write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, with %23 for a # in the password, and so on";
    throw new Failure("config", `${DATABASE_URL} is not the URL of a PostgreSQL database`, hint);
  }
  const { searchParams: settings } = url;
  if (VERIFIED_MODES.includes(settings.get("sslmode")!) && !settings.has("uselibpqcompat")) {
    settings.set("sslmode", "verify-full");
  }
  return url;
}

/** It does nothing unasked: no cron, no register of machines, no telemetry. */
export function bossAt(url: URL): PgBoss {
  const ofDriver = { keepAlive: true, query_timeout: QUERY_TIMEOUT_MS };
  const boss = new PgBoss({
    ...ofDriver,
    connectionString: url.href,
    application_name: "symbi",
    schema: QUEUE_SCHEMA,
    schedule: false,
    registerInstance: false,
    openTelemetry: { enabled: false },
    supervise: false,
    monitorIntervalSeconds: 1,
    monitorVacuum: false,
    reindex: false,
  });
  // These are about idle connections, which it replaces. Whoever needs the database hears from their own query.
  return boss.on("error", () => {});
}

/** It names the database without the user or the password. */
export function unusable({ host, pathname }: URL, thrown: unknown, hint = hintFor(thrown)): Failure {
  if (thrown instanceof Failure) return thrown;
  const reason = messageOf(thrown instanceof AggregateError ? thrown.errors[0] : thrown);
  const fault = new DiskFault("store", `Cannot use the database ${host}${pathname}: ${reason}`, hint);
  return Object.assign(fault, { cause: thrown });
}

function hintFor(thrown: unknown): string | undefined {
  const code = codeOf(thrown);
  if (code === "3D000") return "Make it with createdb. symbi makes its own tables";
  if (code === "42501") return "Its user must own the database, or have the right to create schemas in it";
  return /^(?:28|ECONNREFUSED|ENOTFOUND)/.test(code) ? `Its address is in ${DATABASE_URL}` : undefined;
}

/** PostgreSQL's, or the system's. */
export function codeOf(thrown: unknown): string {
  return String((thrown as { code?: unknown } | undefined)?.code);
}
