/** Real PostgreSQL servers, each in a scratch folder and on a port of its own. */

import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";

const DEBIAN = "/usr/lib/postgresql";
const PROGRAMS = [
  ...Deno.env.get("PATH")!.split(delimiter),
  ...existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [],
].find((folder) => ["initdb", "pg_ctl", "psql"].every((name) => existsSync(join(folder, name))));

/** In CI the tests run, and fail without it. */
export const NO_POSTGRES = !Deno.env.get("CI") && PROGRAMS === undefined;

export const PASSWORD = "figs/and#pears-4711";
export const AUDIT_KEY = "5e".repeat(16) + "0123456789abcdef".repeat(2);

/** PostgreSQL refuses to run as root. */
const NOBODY = Deno.uid() === 0 ? { uid: 65534, gid: 65534 } : undefined;

export type Database = ReturnType<ReturnType<typeof startPostgres>["database"]>;

export function startPostgres() {
  const folder = Deno.makeTempDirSync();
  if (NOBODY) Deno.chownSync(folder, NOBODY.uid, NOBODY.gid);
  const [data, port] = [join(folder, "data"), freePort()];
  const env = { PGDATA: data, PGHOST: "127.0.0.1", PGPORT: String(port), PGUSER: "kim", PGPASSWORD: PASSWORD };
  const command = (name: string, ...args: string[]) =>
    new Deno.Command(join(PROGRAMS!, name), { args, env, clearEnv: true, cwd: folder, ...NOBODY });
  const printed = ({ success, stdout, stderr }: Deno.CommandOutput) => {
    if (!success) throw new Error(new TextDecoder().decode(stderr));
    return new TextDecoder().decode(stdout).trimEnd();
  };
  const run = (name: string, ...args: string[]) => printed(command(name, ...args).outputSync());
  const psql = (database: string, text: string) => run("psql", "-XAtq", "-d", database, "-c", text);
  const START = ["start", "-l", "log", "-o", "-c listen_addresses=127.0.0.1 -c unix_socket_directories="];

  Deno.writeTextFileSync(join(folder, "password"), PASSWORD);
  run("initdb", "-U", "kim", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--locale=C", "--no-sync");
  run("pg_ctl", ...START);
  let count = 0;
  return {
    port,
    /** As a crash would. */
    stop: async () => void printed(await command("pg_ctl", "stop", "-m", "immediate").output()),
    start: async () => void printed(await command("pg_ctl", ...START).output()),
    database(options = "") {
      const name = `test_${++count}`;
      psql("postgres", `CREATE DATABASE ${name} ${options}`);
      const url = `postgres://kim:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${name}`;
      return {
        url,
        dotenv: `SYMBI_DATABASE_URL=${url}\nSYMBI_AUDIT_KEY=${AUDIT_KEY}\n`,
        query: (text: string) => psql(name, text),
        /** The path and the text of each. */
        journals: (): string[][] =>
          JSON.parse(psql(
            name,
            `SELECT coalesce(json_agg(pair), '[]') FROM (
             SELECT ARRAY['symbi.journals/' || journal, string_agg(line, '' ORDER BY number)] AS pair
             FROM symbi.journals GROUP BY journal) AS pairs`,
          )),
        dump: () => run("pg_dump", name),
        /** Has pg-boss take every holder for dead, so that a test need not wait for their silence. */
        expireHolders() {
          if (psql(name, "SELECT to_regclass('symbi_queue.job')") === "") return;
          psql(
            name,
            `UPDATE symbi_queue.job SET started_on = now() - interval '1 year' WHERE state = 'active';
             UPDATE symbi_queue.queue SET monitor_claim_on = now() - interval '1h'`,
          );
        },
      };
    },
    [Symbol.dispose]() {
      command("pg_ctl", "stop", "-m", "immediate").outputSync();
      Deno.removeSync(folder, { recursive: true });
    },
  };
}

function freePort(): number {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

let shared: ReturnType<typeof startPostgres> | undefined;

/** An empty one, on a server that lasts until the tests of this file have ended. */
export function freshDatabase(options?: string): Database {
  if (!shared) {
    const server = shared = startPostgres();
    addEventListener("unload", () => server[Symbol.dispose]());
  }
  return shared.database(options);
}
