import { inspect } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { DAY } from "../../src/time/duration.ts";
import { postgresUrl, queryPostgres } from "../support/servers.ts";
import { asker, createPostgres, failureOf, newName, open, ROWS, scalar, tableOf, timeOf, valuesOf } from "./support.ts";

describe.skipIf(!postgresUrl)("PostgreSQL", () => {
  let warehouse;
  const planOf = async (sql) => (await warehouse.run(`EXPLAIN ${sql}`)).map((row) => row["QUERY PLAN"]).join("\n");

  beforeAll(async () => {
    warehouse = await createPostgres();
    const partitions = [1, 2, 3, 4, 5, 6, 7, 8].map(
      (day) =>
        `CREATE TABLE parted_${day} PARTITION OF parted FOR VALUES FROM ('2027-01-0${day}') TO ('2027-01-0${day + 1}');`,
    );
    await warehouse.run(`
      CREATE TABLE big AS SELECT timestamptz '2026-01-01Z' + i * interval '1 hour' AS happened, 1767225600 + i * 3600 AS epoch_s
        FROM generate_series(0, 9999) i;
      CREATE INDEX ON big (happened); CREATE INDEX ON big (epoch_s); ANALYZE big;
      CREATE TABLE parted (day date, happened timestamptz) PARTITION BY RANGE (day); ${partitions.join("")}
      INSERT INTO parted SELECT (at AT TIME ZONE 'UTC')::date, at FROM generate_series(timestamptz '2027-01-01Z', '2027-01-08Z', '1 hour') at;
      CREATE DOMAIN moment AS timestamp(3);
      CREATE TABLE cased ("qty" int, "QTY" int, happened moment, times timestamptz[]); INSERT INTO cased VALUES (NULL, 1, 'infinity');
      CREATE TABLE "Twin" (a int); CREATE TABLE "TWIN" (a int); CREATE SCHEMA raw; CREATE TABLE raw.hidden (a int); CREATE TABLE raw.big (a int);
      CREATE FUNCTION tidy() RETURNS int LANGUAGE sql AS 'DELETE FROM cased RETURNING 1';
      CREATE FUNCTION complain() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE insufficient_privilege USING MESSAGE = 'no row-secret'; END $$`);
  });
  afterAll(() => warehouse.drop());

  test("names resolve as the server would resolve them, and an ambiguous one does not", async () => {
    const tables = await open(warehouse.url).describe([
      "big",
      "hidden",
      "twin",
      "Twin",
      'public."TWIN"',
      `${new URL(warehouse.url).pathname.slice(1)}.raw.big`,
    ]);
    expect([...tables.values()].map(({ name }) => name)).toEqual([
      "public.big",
      "public.Twin",
      "public.TWIN",
      "raw.big",
    ]);
  });

  test("columns keep their spelling, a domain has its base's kind, and infinity is a far date", async () => {
    const source = open(warehouse.url);
    const table = await tableOf(source, "cased");
    expect(table.columns.map(({ kind }) => kind)).toEqual(["number", "number", "timestamp", "other"]);
    const aggregates = [
      { fn: "count", column: "qty" },
      { fn: "count", column: "QTY" },
      { fn: "latest", time: timeOf(table, "happened") },
    ];
    expect(await valuesOf(source, { table, aggregates })).toEqual([[0, 1, Date.parse("9999-12-31")]]);
  });

  test.each(["happened", "epoch_s"])("an index on %s answers the latest time and a window", async (column) => {
    const source = open(warehouse.url);
    const table = await tableOf(source, "big");
    const time = timeOf(table, column, "Asia/Tokyo");
    const at = Date.parse("2026-06-01T15:00:00Z");
    const latest = await source.toSql({
      kind: "aggregate",
      table,
      window: { time, until: at },
      aggregates: [{ fn: "latest", time }],
    });
    expect(await planOf(latest)).toMatch(/Limit.*\n.*Index Only Scan Backward/);
    const day = await source.toSql({
      kind: "aggregate",
      table,
      window: { time, at, until: at + DAY },
      aggregates: [ROWS],
    });
    expect(await planOf(day)).toContain("Index Cond");
  });

  test("partitions prune when the time is in another column", async () => {
    const source = open(warehouse.url);
    const table = await tableOf(source, "parted");
    expect(table.partitionColumn).toBe("day");
    const at = Date.parse("2027-01-03T15:00:00Z");
    const window = { time: timeOf(table, "happened", "Asia/Tokyo"), at, until: at + DAY, partition: table.columns[0] };
    const request = { kind: "aggregate" as const, table, window, aggregates: [ROWS] };
    expect(await valuesOf(source, request)).toEqual([[24]]);
    expect((await planOf(await source.toSql(request))).match(/(?<=on parted_)\d/g)).toEqual(["3", "4", "5"]);
    await expect
      .poll(async () => (await source.stats([table], asker)).get(table.name)?.rowCount, { timeout: 15_000 })
      .toBe(169);
  });

  test("writes move the counter, DDL and upkeep do not, and a recreated table has a new generation", async () => {
    await warehouse.run("CREATE TABLE counted AS SELECT generate_series(1, 5) AS a");
    const source = open(warehouse.url);
    const table = await tableOf(source, "counted");
    const stats = async () => ({ ...(await source.stats([table], asker)).get(table.name), commits: undefined });
    const settled = () => expect.poll(stats, { timeout: 15_000 });
    await settled().toMatchObject({ rowCount: 5, writeCounter: 5 });
    const first = await stats();
    for (const sql of ["ALTER TABLE counted ADD b int", "VACUUM FULL counted", "ANALYZE counted"])
      await warehouse.run(sql);
    expect(await stats()).toEqual(first);
    await warehouse.run("UPDATE counted SET b = 1 WHERE a = 1");
    await settled().toEqual({ ...first, writeCounter: 6 });
    await warehouse.run("SELECT pg_stat_reset_single_table_counters('counted'::regclass)");
    await settled().toEqual({ ...first, writeCounter: 0 });
    await warehouse.run("TRUNCATE counted");
    await settled().toMatchObject({ rowCount: 0 });
    await warehouse.run("DROP TABLE counted; CREATE TABLE counted (a int)");
    expect((await stats()).generation).not.toBe(first.generation);
  });

  test.each(["ANALYZE loaded", "CREATE INDEX ON loaded (a)"])(
    "a load that ends in %s is counted once",
    async (last) => {
      await warehouse.run(
        `DROP TABLE IF EXISTS loaded; BEGIN; CREATE TABLE loaded AS SELECT generate_series(1, 30) AS a; COMMIT; ${last}`,
      );
      const source = open(warehouse.url);
      const table = await tableOf(source, "loaded");
      await expect
        .poll(async () => (await source.stats([table], asker)).get(table.name), { timeout: 15_000 })
        .toMatchObject({ rowCount: 30, writeCounter: 30 });
    },
  );

  test("a function that writes is stopped by the read-only transaction", async () => {
    const source = open(warehouse.url);
    expect((await failureOf(scalar(source, "SELECT tidy()"))).code).toBe("unsafe_sql");
    expect(await scalar(source, "SELECT count(*) FROM cased")).toBe(1);
  });

  test.each(["SELECT complain()", "SELECT max(('row-secre' || chr(115 + \"QTY\"))::regclass::int) FROM cased"])(
    "a row's value stays out of the error of %s",
    async (query) => expect(inspect(await failureOf(scalar(open(warehouse.url), query)))).not.toContain("row-secret"),
  );

  test("a reading account is told from a writing one, and its password stays out of errors", async () => {
    const url = Object.assign(new URL(warehouse.url), { username: newName(), password: "planted" });
    await warehouse.run(`CREATE ROLE ${url.username} LOGIN PASSWORD 'planted'; GRANT SELECT ON big TO ${url.username}`);
    onTestFinished(() => warehouse.run(`DROP OWNED BY ${url.username}; DROP ROLE ${url.username}`));
    expect([await open(url.href).canWrite(), await open(warehouse.url).canWrite()]).toEqual([false, true]);
    expect(await failureOf(scalar(open(url.href), "SELECT count(*) FROM cased"))).toMatchObject({
      code: "permission_denied",
      message: expect.stringMatching(/cased.*Grant/),
    });
    // The server repeats a database's name, and here that is the password.
    const error = await failureOf(open(new URL("planted", url).href).listTables());
    expect(error.code).toBe("login_refused");
    expect(inspect(error)).not.toContain("planted");
  });

  test("the server sees the monitor's name, and a query that times out is gone from it", async () => {
    const slow = failureOf(
      open(warehouse.url, { timeoutMs: 1500 }).scalar(
        { kind: "scalar", query: "SELECT count(*) FROM big a, big b, big c" },
        { tag: "Größe */ 1" },
      ),
    );
    const running = () =>
      warehouse.run(
        `SELECT DISTINCT application_name FROM pg_stat_activity
          WHERE datname = current_database() AND state = 'active' AND query LIKE '/* tablewatch: Größe __ 1 */%'`,
      );
    await expect.poll(running, { timeout: 10_000 }).toEqual([{ application_name: "tablewatch" }]);
    expect((await slow).code).toBe("timeout");
    expect(await running()).toEqual([]);
  });

  test("a connection that the server ended while idle is replaced", async () => {
    const source = open(`${warehouse.url}?application_name=ended`);
    await source.listTables();
    await queryPostgres(
      postgresUrl,
      "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'ended' AND datname = $1",
      [new URL(warehouse.url).pathname.slice(1)],
    );
    expect(await scalar(source, "SELECT 1")).toBe(1);
  });

  test("a server without TLS is refused when TLS is asked for", async () => {
    expect(await failureOf(open(`${warehouse.url}?sslmode=verify-full`).listTables())).toMatchObject({
      code: "unreachable",
      message: expect.stringContaining("sslmode=disable"),
    });
  });
});
