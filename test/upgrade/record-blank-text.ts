// Records the store for blank-text.test.ts: npx tsx test/upgrade/record-blank-text.ts BUILT_CHECKOUT
import assert from "node:assert";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import Database from "better-sqlite3";
import { monitors, runTimes, tables } from "./blank-text.ts";
import { dumpSqlite } from "./dump.ts";
import { fixtureFile } from "./fixture.ts";

assert(process.argv[2], "Give the folder of a checkout of 0.1.0, after npm ci.");
const main = resolve(process.argv[2], "dist/main.js");
const folder = mkdtempSync(join(tmpdir(), "tablewatch-"));
try {
  new Database(join(folder, "warehouse.db")).exec(tables).close();
  const config = {
    sources: { warehouse: { url: "sqlite:warehouse.db" } },
    monitors,
  };
  writeFileSync(join(folder, "tablewatch.yml"), JSON.stringify(config));
  for (const at of runTimes) {
    const { status, stderr } = spawnSync(process.execPath, [main, "run", "--at", new Date(at).toISOString()], {
      cwd: folder,
      env: {},
    });
    assert(status === 0 || status === 1, stderr.toString());
  }
  const store = join(folder, ".tablewatch/store.db");
  // The log of runs would be most of the file.
  new Database(store).exec('DELETE FROM "Run"').close();
  writeFileSync(fixtureFile("0.1.0", "blank-text.sql"), dumpSqlite(store));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
