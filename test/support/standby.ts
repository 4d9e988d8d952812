import { execFile } from "node:child_process";
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";
import { needed, queryPostgres } from "./servers.ts";

const VERSIONS = "/usr/lib/postgresql";
export const postgresBin = needed(
  "PostgreSQL's programs",
  (existsSync(VERSIONS) ? readdirSync(VERSIONS) : [])
    .map((version) => join(VERSIONS, version, "bin"))
    .findLast((folder) => existsSync(join(folder, "initdb"))),
);

// PostgreSQL refuses to run as root.
function run(program, ...args) {
  const [file, ...rest] = [
    ...(process.getuid?.() === 0 ? ["runuser", "-u", "postgres", "--"] : []),
    join(postgresBin, program),
  ];
  return promisify(execFile)(file, [...rest, ...args], { cwd: "/" });
}

async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(undefined)));
  const { port } = server.address() as any;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A primary and its standby, for one test. `run` writes to the primary and waits for the standby; `url` is the standby's. */
export async function createStandby() {
  const folder = mkdtempSync(join(tmpdir(), "tablewatch-"));
  chmodSync(folder, 0o777);
  const started: string[] = [];
  onTestFinished(async () => {
    for (const data of started.reverse()) await run("pg_ctl", "-D", data, "-m", "immediate", "stop");
    rmSync(folder, { recursive: true, force: true });
  });
  async function start(data) {
    const port = await freePort();
    const options = `-p ${port} -k '' -c listen_addresses=127.0.0.1 -c fsync=off -c autovacuum=off`;
    await run("pg_ctl", "-w", "-D", data, "-l", `${data}.log`, "-o", options, "start");
    started.push(data);
    return `postgres://postgres@127.0.0.1:${port}/postgres`;
  }
  await run("initdb", "-A", "trust", "-U", "postgres", "--no-sync", "-D", join(folder, "primary"));
  const primary = await start(join(folder, "primary"));
  await run("pg_basebackup", "-d", primary, "-D", join(folder, "standby"), "-R", "--no-sync", "-c", "fast");
  const url = await start(join(folder, "standby"));
  return {
    url,
    drop() {},
    async run(sql) {
      await queryPostgres(primary, sql);
      const [{ sent }] = await queryPostgres(primary, "SELECT pg_current_wal_lsn() AS sent");
      const replayed = () => queryPostgres(url, "SELECT pg_last_wal_replay_lsn() >= $1 AS done", [sent]);
      await expect.poll(replayed, { timeout: 20_000 }).toEqual([{ done: true }]);
    },
  };
}
