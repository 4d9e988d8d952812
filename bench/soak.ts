// Runs the whole bot on a fast clock, and samples its memory and file descriptors (Linux, after a build):
//   node --expose-gc --import tsx bench/soak.ts [RUNS]
// The store is SQLite, or the empty one that TABLEWATCH_STORE_URL names.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { pino } from "pino";
import { dump } from "js-yaml";
import { startStandIn } from "../demo/slack/stand-in.ts";
import { openApp } from "../src/app.ts";
import { startBot } from "../src/bot.ts";
import { loadConfig } from "../src/config/load.ts";
import { HOUR } from "../src/time/duration.ts";

const RUNS = Number(process.argv[2] ?? 100_000);
const TABLES = 50;
const folder = mkdtempSync(join(tmpdir(), "tablewatch-soak-"));
const tables = Array.from({ length: TABLES }, (_, index) => `orders_${index}`);
const warehouse = new Database(join(folder, "warehouse.db"));
warehouse.pragma("journal_mode = WAL");
for (const table of tables)
  warehouse.exec(`CREATE TABLE ${table} (at timestamp, email text); CREATE INDEX ${table}_at ON ${table} (at)`);

let now = Date.parse("2027-01-04T00:00:00Z");
let hours = 0;
/** Every tenth hour one table gets no rows, which opens incidents that the next hour resolves. */
const loadAnHour = warehouse.transaction(() => {
  const skipped = ++hours % 10 ? undefined : tables[(hours / 10) % TABLES];
  const at = new Date(now + HOUR / 2).toISOString();
  for (const table of tables)
    if (table !== skipped) warehouse.exec(`INSERT INTO ${table} VALUES ('${at}', 'a'), ('${at}', 'b')`);
  now += HOUR;
});
loadAnHour();

let events = 0;
const receiver = createServer((request, response) => request.resume().on("end", () => response.end(void events++)));
await once(receiver.listen(0, "127.0.0.1"), "listening");
const slack = await startStandIn();
const buckets = { time_column: "at", bucket: "1h" };
const config = {
  sources: { warehouse: { url: "sqlite:warehouse.db" } },
  channels: {
    chat: { slack: slack.workspace.channels.alerts.id },
    hook: { webhook: `http://127.0.0.1:${(receiver.address() as { port: number }).port}/` },
  },
  defaults: { notify: ["chat", "hook"], schedule: "@hourly" },
  monitors: tables.flatMap((table) => [
    { name: `${table} fresh`, table, type: "freshness", time_column: "at", max_staleness: "1h" },
    { name: `${table} rows`, table, type: "volume", ...buckets, threshold: { min: 1 } },
    { name: `${table} learned`, table, type: "volume", ...buckets },
    { name: `${table} shape`, table, type: "schema" },
  ]),
};
const path = join(folder, "tablewatch.yml");
writeFileSync(path, dump(config, { noRefs: true }));
const env = { ...slack.env, PORT: "0", HOST: "127.0.0.1", TABLEWATCH_STORE_URL: process.env.TABLEWATCH_STORE_URL };
const app = await openApp(await loadConfig(path, env), pino({ level: "error" }), () => now);
let [runs, errors] = [0, 0];
app.events.on("committed", (results) => {
  runs += results.length;
  errors += results.filter(({ status }) => status === "error").length;
});
const bot = await startBot(app, env);

const samples: { runs: number; heapMb: number; rssMb: number; descriptors: number }[] = [];
const startedAt = performance.now();
while (samples.length < 10) {
  loadAnHour();
  bot.tick();
  await bot.idle();
  await (await fetch(`http://127.0.0.1:${bot.port}/metrics`)).text();
  if (runs < ((samples.length + 1) * RUNS) / 10) continue;
  // The stand-in lives in this process, and what it has been sent is not the bot's memory.
  slack.calls.length = 0;
  for (const file of slack.workspace.files.values()) file.bytes = undefined;
  assert.ok(globalThis.gc, "Start node with --expose-gc");
  globalThis.gc();
  const { heapUsed, rss } = process.memoryUsage();
  const [heapMb = 0, rssMb = 0] = [heapUsed, rss].map((bytes) => Math.round(bytes / 1e5) / 10);
  samples.push({ runs, heapMb, rssMb, descriptors: readdirSync("/proc/self/fd").length });
}
console.table(samples);
const seconds = Math.round((performance.now() - startedAt) / 1000);
console.log({ store: app.store.address.kind, seconds, errors, events, incidents: await app.store.db.incident.count() });
assert.equal(errors, 0);
await bot.stop();
await app.close();
await slack.stop();
receiver.close().closeAllConnections();
rmSync(folder, { recursive: true });
