import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Database } from "../support/postgres.ts";

/** A network between symbi and a database, which a test can break. */
export async function relayTo(database: Database) {
  const target = new URL(database.url);
  const sockets = new Set<Socket>();
  /** The answer to the commit of the next transaction that has `losesCommitOf` is lost. */
  const faults = { isDown: false, losesCommitOf: undefined as string | undefined };
  const server = createServer((near) => {
    if (faults.isDown) return void near.destroy();
    const far = connect(Number(target.port), target.hostname);
    let [isMarked, isDeaf] = [false, false];
    near.on("data", (bytes) => {
      if (faults.losesCommitOf && bytes.includes(faults.losesCommitOf)) {
        [isMarked, faults.losesCommitOf] = [true, undefined];
      }
      isDeaf = isMarked && bytes.includes("COMMIT\0");
      far.write(bytes);
    });
    far.on("data", (bytes) => isDeaf ? far.destroy() : near.write(bytes));
    for (const [socket, other] of [[near, far], [far, near]]) {
      sockets.add(socket.setNoDelay());
      socket.on("error", () => {}).on("close", () => (sockets.delete(socket), other.destroy()));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const cut = () => (faults.isDown = true, sockets.forEach((socket) => socket.destroy()));
  return {
    database: { ...database, dotenv: database.dotenv.replace(`:${target.port}/`, `:${port}/`) },
    faults,
    cut,
    [Symbol.asyncDispose]: async () => void (cut(), await once(server.close(), "close")),
  };
}
