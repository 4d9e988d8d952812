// What a comparison with PostgreSQL moves and takes: a healthy run beside its own statements, and finding 10 missing rows.
// Usage: npx tsx bench/reconcile.ts [ROWS [ENGINE…]]
import { createHash } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { openApp } from "../src/app.ts";
import { loadConfig } from "../src/config/load.ts";
import { reconcile } from "../src/definitions/reconcile.ts";
import { runRequested } from "../src/runs/on-request.ts";
import { liveMonitors } from "../src/store/monitors.ts";
import { findEngine } from "../src/sources/engines.ts";
import { createDuckdb, createMysql, createPostgres, createSqlite } from "../test/sources/support.ts";
import { medians, printTable, timed } from "./speed/support.ts";

const [size = "5000000", ...asked] = process.argv.slice(2);
const ROWS = Number(size);
const NOW = Date.parse("2027-01-12T06:00Z");
const LOST = Array.from({ length: 10 }, (_, index) => Math.floor(((index + 0.37) * ROWS) / 10));
const TIME = "'2027-01-11 12:00:00'";

/* Each fills `orders` with one day's rows. The text key is 32 hexadecimal digits, which PostgreSQL holds as a UUID. */
const ENGINES = {
  PostgreSQL: [
    createPostgres,
    `SELECT i AS id, md5(i::text)::uuid AS code, TIMESTAMP ${TIME} AS created_at, (i % 10000 / 100.0)::numeric(12, 2) AS amount FROM generate_series(1::bigint, ${ROWS}) AS i`,
  ],
  MariaDB: [
    createMysql,
    `SELECT seq AS id, md5(seq) AS code, TIMESTAMP ${TIME} AS created_at, CAST(seq % 10000 / 100 AS DECIMAL(12, 2)) AS amount FROM seq_1_to_${ROWS}`,
  ],
  DuckDB: [
    createDuckdb,
    `SELECT i AS id, md5(i::text) AS code, TIMESTAMP ${TIME} AS created_at, (i % 10000 / 100)::decimal(12, 2) AS amount FROM range(1, ${ROWS + 1}) AS t(i)`,
  ],
  SQLite: [createSqlite],
} as const;

async function create(name) {
  const [make, select] = ENGINES[name];
  const database = await make();
  if (select) await database.run(`CREATE TABLE orders AS ${select}`);
  else {
    const { default: Database } = await import("better-sqlite3");
    const file = new Database(database.file);
    file.function("md5", (text) => createHash("md5").update(String(text)).digest("hex"));
    file
      .exec(
        `CREATE TABLE orders (id INTEGER, code TEXT, created_at TIMESTAMP, amount DECIMAL(12, 2));
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${ROWS})
      INSERT INTO orders SELECT i, md5(i), ${TIME}, i % 10000 / 100.0 FROM n`,
      )
      .close();
  }
  if (name === "PostgreSQL") await database.run("VACUUM ANALYZE orders");
  return database;
}

async function measure(name, original) {
  const copy = await create(name);
  const folder = mkdtempSync(join(tmpdir(), "tablewatch-bench-"));
  const common = { type: "reconcile", source: "copy", table: "orders", time_column: "created_at", sums: ["amount"] };
  const against = { source: "original", table: "orders" };
  const monitors = ["id", "code"].map((key) => ({ name: key, ...common, against, key }));
  const sources = { copy: { url: copy.url, timeout: "10m" }, original: { url: original.url, timeout: "10m" } };
  writeFileSync(join(folder, "tablewatch.yml"), JSON.stringify({ sources, monitors }));
  const app = await openApp(await loadConfig(join(folder, "tablewatch.yml"), {}), pino({ level: "silent" }), () => NOW);
  const engines = {};
  try {
    await reconcile(app, { archive: false });
    for (const [source, { url }] of Object.entries(sources)) {
      const settings = { name: source, url, folder, timezone: "UTC", timeoutMs: 600_000, concurrency: 1 };
      engines[source] = await (await findEngine(url)?.load())?.createEngine(settings);
    }
    let sent: { source: string; sql: string }[] = [];
    app.events.on("spent", (source, { sql }) => sql && sent.push({ source, sql }));
    let values = 0;
    for (const source of Object.keys(sources).map((side): any => app.sources.get(side)))
      for (const method of ["compare", "aggregate"]) {
        const send = source[method];
        source[method] = async (request, asker) => {
          let columns = 0;
          const onSpend = (spend) => {
            columns = spend.sql?.match(/ AS tw_\d/g)?.length ?? 0;
            asker.onSpend(spend);
          };
          const answer = await send(request, { ...asker, onSpend });
          values += answer.length * columns;
          return answer;
        };
      }
    const run = async (key) => {
      [sent, values] = [[], 0];
      const monitor = (await liveMonitors(app.store.db)).filter(({ spec }) => spec.name === key);
      return (await runRequested(app, monitor, {}))[0];
    };
    /** The last run's statements, straight through the drivers, the two sides at once. */
    const replay = () =>
      Promise.all(
        Object.keys(sources).map(async (side) => {
          for (const { sql } of sent.filter(({ source }) => source === side))
            await engines[side].driver.run({ sql, maxRows: 1e6, watch() {} });
        }),
      );
    const results: any[] = [];
    for (const key of ["id", "code"]) {
      if (key === "id" && (await run(key))?.status !== "ok") throw new Error("The tables should match");
      const times =
        ROWS > 100_000
          ? { healthy: await timed(() => run(key)), bare: await timed(replay) }
          : await medians(15, { healthy: () => timed(() => run(key)), bare: () => timed(replay) });
      results.push({ copy: name, key, "healthy run, ms": times.healthy, "its bare SQL, ms": times.bare });
    }
    await copy.run(`DELETE FROM orders WHERE id IN (${LOST.join()})`);
    for (const result of results) {
      result["with 10 missing, ms"] = await timed(
        async () => (result.found = (await run(result.key))?.points[1]?.value),
      );
      Object.assign(result, { statements: sent.length, "values moved": String(values) });
    }
    return results;
  } finally {
    for (const { driver } of Object.values<any>(engines)) await driver.close();
    await app.close();
    await copy.drop();
    rmSync(folder, { recursive: true });
  }
}

const original = await create("PostgreSQL");
try {
  const rows: any[] = [];
  for (const name of asked.length ? asked : ["MariaDB", "DuckDB", "SQLite"])
    rows.push(...(await measure(name, original)));
  printTable(`Reconcile against PostgreSQL, ${ROWS} rows`, rows);
} finally {
  await original.drop();
}
