// The types that read only the catalog: schema and table stats.
import { describe, expect, test, vi } from "vitest";
import { typeOf } from "../../src/monitors/registry.ts";
import { monitorsNamed } from "../../src/store/monitors.ts";
import { postgresUrl } from "../support/servers.ts";
import { every } from "../support/world.ts";
import { daily, engineNamed, shop, statusesOf } from "./support.ts";

const details = ({ points }) => points.flatMap(({ detail }) => detail ?? []);
const rows = (count) => daily("2027-01-11", "2027-01-12", count);

describe("schema", () => {
  const remake = (columns) => `DROP TABLE orders; CREATE TABLE orders (${columns})`;

  test("added, removed and retyped columns read as a diff, as far as each monitor watches them", async () => {
    const { sql, runAll } = await shop([
      { type: "schema" },
      { type: "schema", allow_new_columns: true },
      { type: "schema", columns: ["ID"] },
      { type: "schema", columns: ["kept"] },
    ]);
    await sql(remake("id INTEGER, email TEXT, kept TEXT"));
    await runAll();
    await sql(remake("kept TEXT, id TEXT, extra REAL"));
    const [retyped, removed] = ["~ id changed from INTEGER to TEXT.", "− email (TEXT) was removed."];
    for (const hour of [7, 8]) {
      expect((await runAll(`2027-01-12T0${hour}:00Z`)).map((result) => details(result).sort())).toEqual([
        ["+ extra (REAL) was added.", retyped, removed],
        [retyped, removed],
        [retyped],
        [],
      ]);
    }
  });

  test("an allowed new column is watched from then on", async () => {
    const { sql, run } = await shop({ type: "schema", allow_new_columns: "yes" });
    await run();
    await sql("ALTER TABLE orders ADD COLUMN extra TEXT");
    expect((await run("2027-01-12T07:00Z")).status).toBe("ok");
    await sql("ALTER TABLE orders DROP COLUMN extra");
    expect(details(await run("2027-01-12T08:00Z"))).toEqual(["− extra (TEXT) was removed."]);
  });

  test("giving the table what its definition requires resolves the incident", async () => {
    const { sql, run } = await shop({ type: "schema", types: { id: "int8", code: "varchar" } });
    await sql(remake("id TEXT"));
    expect(details(await run())).toEqual(["~ id is TEXT, and must be int8.", "− code is required, and missing."]);
    await sql(remake("id BIGINT, code VARCHAR(3)"));
    expect(await run("2027-01-12T07:00Z")).toMatchObject({ status: "ok", incident: { state: "resolved" } });
  });

  test("a change can be accepted, unless the definition requires what was lost", async () => {
    const { sql, runAll, world } = await shop([{ type: "schema" }, { type: "schema", columns: ["email"] }]);
    await runAll();
    await sql(remake("id INTEGER"));
    await runAll("2027-01-12T07:00Z");
    const accept = async (name) => {
      const [{ spec, state }] = await monitorsNamed(world.app.store.db, [name]);
      return typeOf(spec).accept?.(spec, state.progress.memory);
    };
    expect(await accept("monitor-0")).toMatchObject({ memory: { columns: { accepted: [{ name: "id" }], seen: [] } } });
    expect(await accept("monitor-1")).toEqual({ required: ["email"] });
  });
});

describe("table stats", () => {
  test("default metrics are judged as far as the engine has them, and the card says so", async () => {
    const spec = { type: "table_stats", table: "keyed", threshold: { min: 2 } };
    const { sql, runAll } = await shop([spec, { ...spec, metrics: ["row_count", "delay"] }]);
    await sql("CREATE TABLE keyed (id INTEGER PRIMARY KEY) WITHOUT ROWID; INSERT INTO keyed VALUES (1)");
    expect(await runAll()).toMatchObject([
      {
        points: [{ column: "row_count", status: "anomaly" }],
        notes: [expect.stringMatching(/no delay.*only row_count/)],
      },
      { error: expect.stringMatching(/no delay.*Leave it out of metrics/) },
    ]);
  });

  test("a table that never changes is shown as static, and stays quiet", async () => {
    const { insert, run, world } = await shop({ type: "table_stats", schedule: "daily" });
    await insert(rows(5));
    let last;
    for (const at of every("1d", "2027-01-12", "2027-02-05")) last = await run(at);
    expect([last.status, ...details(last)]).toEqual(["ok", expect.stringMatching(/^Static/)]);
    expect(world.hook.types()).toEqual([]);
  });

  test("a weekday load is quiet on its first weekends, and missed on a weekday", async () => {
    const { insert, run, world } = await shop({ type: "table_stats", metrics: "delay", schedule: "every 12 hours" });
    await insert(rows(1));
    for (const at of every("12h", "2027-01-11", "2027-02-16")) {
      const date = new Date(at);
      if (date.getUTCHours() === 12 && date.getUTCDay() % 6 !== 0) await insert(rows(1));
      await run(at);
    }
    expect(world.hook.types()).toEqual([]);
    expect((await run("2027-02-18T00:00Z")).status).toBe("anomaly");
  });

  test("DAILY expects a weekend to be like any other day", async () => {
    const spec = { type: "table_stats", metrics: "delay", delay_model: "daily", schedule: "daily" };
    const { insert, run } = await shop(spec);
    for (const at of every("1d", "2027-01-11", "2027-01-30")) {
      await insert(rows(1));
      await run(at);
    }
    expect((await run("2027-01-31T23:00Z")).status).toBe("anomaly");
  });
});

describe.skipIf(!postgresUrl)("on PostgreSQL", () => {
  const engine = engineNamed("PostgreSQL");
  const spec = { type: "table_stats", metrics: ["row_count", "delay"], max_staleness: "90m", threshold: { min: 5 } };
  const valuesOf = ({ points, error }) => error ?? points.map(({ value }) => value);

  async function watched() {
    const made = await shop(spec, { engine });
    /** A backend hands in its counters as it exits. */
    async function load(count, counter) {
      await made.insert(rows(count));
      const read = async () =>
        (await made.sql("SELECT pg_stat_get_tuples_inserted('orders'::regclass)::int AS n"))[0].n;
      await vi.waitFor(async () => expect(await read()).toBe(counter), { timeout: 20_000 });
    }
    await load(5, 5);
    await made.run("2027-01-12T09:00Z");
    await load(5, 10);
    expect(valuesOf(await made.run("2027-01-12T10:00Z"))).toEqual([10, 0]);
    return { ...made, load };
  }

  test("a counter reset is not a write, and loses no rows", async () => {
    const { sql, run, load, statements, world } = await watched();
    await sql("SELECT pg_stat_reset()");
    expect(valuesOf(await run("2027-01-12T11:00Z"))).toEqual([10, 3600]);
    await load(2, 2);
    expect(valuesOf(await run("2027-01-12T11:10Z"))).toEqual([12, 0]);
    expect(statements).toHaveLength(1);
    await sql("ANALYZE orders");
    expect(valuesOf(await run("2027-01-12T11:20Z"))).toEqual([12, 600]);
    expect(world.hook.types()).not.toContain("incident.opened");
    await sql("TRUNCATE orders");
    expect(details(await run("2027-01-12T11:30Z"))).toEqual(["The table had rows and now has none."]);
  });

  test("a table that is truncated and loaded at once has only its new rows", async () => {
    const { sql, run } = await watched();
    const refill = async (count, counter) => {
      // Two transactions in quick succession, as from psql, after which PostgreSQL still counts the old rows.
      await sql(`BEGIN; TRUNCATE orders; COMMIT; INSERT INTO orders (id) SELECT generate_series(1, ${count})`);
      const read = async () => (await sql("SELECT pg_stat_get_tuples_inserted('orders'::regclass)::int AS n"))[0].n;
      await vi.waitFor(async () => expect(await read()).toBe(counter), { timeout: 20_000 });
    };
    await refill(10, 20);
    expect(valuesOf(await run("2027-01-12T11:00Z"))[0]).toBe(10);
    expect(valuesOf(await run("2027-01-12T11:10Z"))[0]).toBe(10);
    await refill(6, 26);
    expect(valuesOf(await run("2027-01-12T11:20Z"))[0]).toBe(6);
    await sql("ANALYZE orders");
    expect(valuesOf(await run("2027-01-12T11:30Z"))[0]).toBe(6);
  });

  test("a recreated table keeps its series, and its card says that the age of its data is unchecked", async () => {
    const { sql, run, load, createOrders, watch } = await watched();
    await watch([{ ...spec, threshold: { change: "100%" } }]);
    await sql("DROP TABLE orders");
    await createOrders();
    await load(40, 40);
    expect(await run("2027-01-12T11:00Z")).toMatchObject({
      points: [
        { value: 40, expected: 10, status: "anomaly" },
        { column: "delay", value: 0 },
      ],
      notes: [expect.stringMatching(/age of its data is unchecked/)],
    });
  });

  test("one statement gives the stats of every table", async () => {
    const tables = ["a", "b", "c"];
    const { sql, runAll, statements } = await shop(
      tables.map((table) => ({ type: "table_stats", table })),
      { engine },
    );
    for (const table of tables) await sql(`CREATE TABLE ${table} (id int)`);
    expect(statusesOf(await runAll())).toEqual(Array(3).fill("empty"));
    expect(statements).toHaveLength(1);
  });

  test("columns that differ only in letter case are measured apart", async () => {
    const completeness = { type: "completeness", table: "cased", columns: ['"qty"', "QTY"], threshold: { min: 95 } };
    const { sql, run } = await shop(completeness, { engine });
    await sql('CREATE TABLE cased ("qty" int, "QTY" int); INSERT INTO cased VALUES (NULL, 1)');
    expect((await run()).points).toMatchObject([
      { column: "qty", value: 0 },
      { column: "QTY", value: 100 },
    ]);
  });
});
