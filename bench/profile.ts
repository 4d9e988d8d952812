// What a profile costs on PostgreSQL: a routine run beside its own statements in psql, first training, and its state.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { pino } from "pino";
import { openApp } from "../src/app.ts";
import { loadConfig } from "../src/config/load.ts";
import { reconcile } from "../src/definitions/reconcile.ts";
import { runRequested } from "../src/runs/on-request.ts";
import { liveMonitors } from "../src/store/monitors.ts";
import { createPostgresDatabase, postgresUrl, queryPostgres } from "../test/support/servers.ts";
import { medians, printTable, timed } from "./speed/support.ts";

const DAY = 86_400_000;
const END = Date.parse("2027-01-12T12:00Z");
const CASES = [
  { columns: 50, rows: 5_000_000, days: 365 },
  { columns: 300, rows: 100_000, days: 100 },
];
const KINDS = [
  "round((exp(random() * 5))::numeric, 2)",
  "floor(random() * 10)::int",
  "'kind ' || floor(random() * 6)",
  "'region ' || floor(random() * 20)",
  "CASE WHEN random() < 0.9 THEN 'u' || floor(random() * 1e6) END",
  "random() < 0.3",
];

async function measure({ columns, rows, days }) {
  const database = await createPostgresDatabase();
  const folder = mkdtempSync(join(tmpdir(), "tablewatch-bench-"));
  const cells = Array.from({ length: columns - 2 }, (_, index) => `${KINDS[index % KINDS.length]} AS c${index}`);
  const time = `to_timestamp(${END / 1000} - (${rows} - id) * ${(days * DAY) / 1000 / rows}::float8)`;
  // Training comes some days earlier, so that a routine run has buckets to recheck.
  let now = END - 4 * DAY;
  try {
    await queryPostgres(
      database.url,
      `CREATE UNLOGGED TABLE wide AS SELECT id, ${time} AS created_at, ${cells.join(", ")} FROM generate_series(1, ${rows}) id;
      CREATE INDEX ON wide (created_at); ANALYZE wide`,
    );
    const monitors = [{ name: "wide", type: "profile", table: "wide", time_column: "created_at" }];
    writeFileSync(join(folder, "tablewatch.yml"), JSON.stringify({ sources: { w: { url: database.url } }, monitors }));
    const app = await openApp(
      await loadConfig(join(folder, "tablewatch.yml"), {}),
      pino({ level: "error" }),
      () => now,
    );
    await reconcile(app, { archive: false });
    let statements: string[] = [];
    app.events.on("spent", (_, { sql }) => sql && statements.push(sql));
    const run = async () => {
      statements = [];
      const [result] = await runRequested(app, await liveMonitors(app.store.db), {});
      if (result?.status !== "ok") throw new Error(`The run was ${result?.status}: ${result?.error}`);
    };
    const training = await timed(run);
    const trainingStatements = statements.length;
    now = END;
    await run();
    const psql = join(execFileSync("pg_config", ["--bindir"]).toString().trim(), "psql");
    const times = await medians(5, {
      run: () => timed(run),
      psql: () =>
        timed(() =>
          execFileSync(psql, [database.url, "-qAtX", "-v", "ON_ERROR_STOP=1", "-o", "/dev/null"], {
            input: ["SET jit = off", ...statements].join(";\n"),
          }),
        ),
    });
    await app.close();
    const store = new Database(join(folder, ".tablewatch", "store.db"), { readonly: true });
    const stored = "SELECT sum(length(key) + length(tail) + coalesce(length(checkpoint), 0)) FROM Series";
    const bytes = Number(store.prepare(stored).pluck().get());
    store.close();
    return {
      ...{ columns, rows, statements: statements.length, "run, ms": times.run, "psql, ms": times.psql },
      ratio: (times.run ?? NaN) / (times.psql ?? NaN),
      ...{ "training, s": training / 1000, "its statements": trainingStatements, "state, KB": bytes / 1000 },
    };
  } finally {
    await database.drop();
    rmSync(folder, { recursive: true });
  }
}

if (!postgresUrl) throw new Error("Set TEST_POSTGRES_URL to a throwaway server.");
const results: Record<string, unknown>[] = [];
for (const each of CASES) results.push(await measure(each));
printTable("A profile on PostgreSQL", results);
