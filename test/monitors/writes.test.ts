// What table stats take for a write.
import { describe, expect, test } from "vitest";
import { postgresUrl } from "../support/servers.ts";
import { createStandby, postgresBin } from "../support/standby.ts";
import { engineNamed, shop } from "./support.ts";

const STATS = { type: "table_stats", table: "t", max_staleness: "90m" };
const hour = (hours) => Date.parse("2027-01-12T00:00Z") + hours * 3_600_000;
const delayOf = ({ points, error }) => error ?? points.find(({ column }) => column === "delay");

/** A table that was last written at 01:00, and is stale at 03:00. */
async function stale(engine) {
  const made = await shop({ ...STATS, metrics: "delay" }, { engine });
  async function write(sql) {
    const failure = await Promise.resolve(made.sql(sql)).then(
      () => undefined,
      (error) => error,
    );
    // A backend hands in its counters as it exits.
    const writers =
      "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND application_name = ''";
    if (engine.name === "PostgreSQL") await expect.poll(() => made.sql(writers), { timeout: 20_000 }).toEqual([]);
    return failure;
  }
  await write("CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 0)");
  await made.run(hour(0));
  await write("INSERT INTO t VALUES (2, 0)");
  expect(delayOf(await made.run(hour(1)))).toMatchObject({ status: "ok" });
  expect(delayOf(await made.run(hour(3)))).toMatchObject({ status: "anomaly" });
  return { write, run: () => made.run(hour(4)) };
}

const DUPLICATE = "INSERT INTO t VALUES (3, 0), (4, 0), (1, 0)";

describe.each(["SQLite", "DuckDB"])("on %s", (name) => {
  test("an insert that fails is no write, and a delete is one", async () => {
    const { write, run } = await stale(engineNamed(name));
    expect(await write(DUPLICATE)).toBeDefined();
    expect(await run()).toMatchObject({ status: "anomaly", incident: { state: "open" } });
    await write("DELETE FROM t WHERE id = 1");
    expect(await run()).toMatchObject({ status: "ok", incident: { state: "resolved" } });
  });
});

describe.skipIf(!postgresUrl)("on PostgreSQL", () => {
  test.each([
    ["an insert that fails", DUPLICATE],
    ["an update that is rolled back", "BEGIN; UPDATE t SET v = 1; ROLLBACK"],
    ["a reload that is rolled back", "BEGIN; TRUNCATE t; INSERT INTO t VALUES (7, 0); ROLLBACK"],
    ["an insert that fails, and then upkeep", DUPLICATE, "VACUUM ANALYZE t"],
  ])("%s is no write", async (_, ...statements) => {
    const { write, run } = await stale(engineNamed("PostgreSQL"));
    for (const sql of statements) await write(sql);
    expect(await run()).toMatchObject({ status: "anomaly", incident: { state: "open" } });
  });

  test.each([
    ["an insert after one that failed", DUPLICATE, "INSERT INTO t VALUES (3, 0)"],
    ["an update", "UPDATE t SET v = 1"],
    ["an update and ANALYZE", "UPDATE t SET v = 1", "ANALYZE t"],
    ["an insert and ANALYZE", "INSERT INTO t VALUES (3, 0)", "ANALYZE t"],
    ["a reload of as many rows, and ANALYZE", "TRUNCATE t; INSERT INTO t VALUES (1, 1), (2, 1)", "ANALYZE t"],
  ])("%s is a write", async (_, ...statements) => {
    const { write, run } = await stale(engineNamed("PostgreSQL"));
    for (const sql of statements) await write(sql);
    expect(await run()).toMatchObject({ status: "ok", incident: { state: "resolved" } });
  });
});

test.skipIf(!postgresBin)(
  "on a standby, a small table is read, and a large one keeps no fixed limit green",
  async () => {
    const engine = { ...engineNamed("PostgreSQL"), create: createStandby };
    const limited = { ...STATS, threshold: { min: 5 } };
    const { sql, runAll } = await shop([limited, { ...limited, table: "big" }, { type: "table_stats", table: "big" }], {
      engine,
    });
    const small = async (at) => (await runAll(hour(at)))[0].points.map(({ value, status }) => [value, status]);
    await sql(`CREATE TABLE t AS SELECT generate_series(1, 10) AS v; CREATE TABLE big AS SELECT 1 AS v; ANALYZE;
    UPDATE pg_class SET reltuples = 5e7 WHERE relname = 'big'`);
    expect(await runAll(hour(0))).toMatchObject([
      { status: "learning" },
      { error: expect.stringMatching(/standby.*public\.big.*Use the primary/) },
      { notes: expect.arrayContaining([expect.stringMatching(/that of its last ANALYZE/)]) },
    ]);
    await sql("UPDATE t SET v = 0 WHERE v = 1");
    expect(await small(1)).toEqual([
      [10, "ok"],
      [0, "ok"],
    ]);
    await sql("VACUUM FULL t");
    expect(await small(3)).toEqual([
      [10, "ok"],
      [7200, "anomaly"],
    ]);
    await sql("DELETE FROM t");
    expect((await small(4))[0]).toEqual([0, "anomaly"]);
  },
  120_000,
);
