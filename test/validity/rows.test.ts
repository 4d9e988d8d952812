// Which rows are shown for each kind of finding, on each real engine.
import { describe, expect, test } from "vitest";
import { rowFindings } from "../../src/incidents/failing-rows.ts";
import { readFailingRows } from "../../src/runs/failing-rows.ts";
import { incidentsOf } from "../../src/store/incidents.ts";
import { liveMonitors } from "../../src/store/monitors.ts";
import { daily, engineNamed, REAL_ENGINES, shop } from "../monitors/support.ts";
import { asker } from "../sources/support.ts";
import { tablewatch } from "../support/cli.ts";

/** By "column statistic", what Show rows finds. `pasted` counts the rows of its query to paste. */
async function shownIn(world) {
  const app = await world.open();
  const shown = {} as any;
  for (const monitor of await liveMonitors(app.store.db)) {
    const [incident] = await incidentsOf(app.store.db, monitor.id, 1);
    for (const { lead } of incident ? rowFindings({ incident, monitor }) : []) {
      const [found] = await readFailingRows(app, monitor, lead);
      const pasted = await app.sources
        .get("warehouse")
        .scalar({ kind: "scalar", query: found.sql, countsRows: true }, asker);
      const ids = found.rows.map(([id]) => id);
      shown[[lead.column, lead.statistic, lead.group].filter(Boolean).join(" ")] = { ...found, ids, pasted };
    }
  }
  return shown;
}

const idsOf = (shown) => Object.fromEntries(Object.entries<any>(shown).map(([name, { ids }]) => [name, ids.join()]));
const at = (minute) => Date.parse("2027-01-11T20:00Z") + minute * 60_000;
const timed = { type: "validity", time_column: "created_at" };

const CHECKS = [
  { column: "country", in: ["DE", "FR"] },
  { column: "EMAIL", not_null: true },
  { column: "email", matches: "^[^@]+@[a-z]+[.]com$" },
  { column: "amount", min: 0, max: 100 },
  { name: "key", unique: ["id"] },
  { name: "customer", column: "country", references: "countries.code" },
  { name: "cheap", holds: "amount < 50 OR email = 'country'", where: "country = 'FR'" },
  { name: "orphans", query: "SELECT id, email AS address FROM orders WHERE id = 903;" },
];

describe.each(REAL_ENGINES)("$name", (engine) => {
  describe.skipIf(!engine.isThere)("failing rows", () => {
    test.each([[undefined], ["created_at"]])("of each kind of check, with row time %s", async (time_column) => {
      const { insert, sql, run, world } = await shop({ type: "validity", time_column, checks: CHECKS }, { engine });
      await sql("CREATE TABLE countries (code VARCHAR(40))");
      await sql("INSERT INTO countries VALUES ('DE'), ('FR'), (NULL)");
      await insert(daily("2027-01-09", "2027-01-12", 10));
      await insert([
        { at: at(1), id: 901, country: "XX", email: null },
        { at: at(2), id: 902, country: "XX", amount: -1 },
        { at: at(3), id: 903, country: "FR", email: "nobody", amount: 100 },
        { at: at(4), id: 1, email: "again@example.com" },
      ]);
      await run();
      const shown = await shownIn(world);
      expect(idsOf(shown)).toEqual({
        "country in": "901,902",
        "EMAIL not_null": "901",
        "email matches": "903",
        "amount range": "902",
        "key unique": "1,1",
        "customer references": "901,902",
        "cheap holds": "903",
        "orphans query": "903",
      });
      for (const { ids, pasted, sql: query } of Object.values<any>(shown))
        expect([pasted, query.length < 450], query).toEqual([ids.length, true]);
      expect(shown["country in"].commonest.counts).toEqual([{ values: ["XX"], rows: 2 }]);
      expect(shown["cheap holds"].commonest.columns).toEqual(["amount", "email"]);
      expect(shown["key unique"]).toMatchObject({ originals: [0], total: 1 });
      expect(shown["orphans query"]).toMatchObject({ columns: ["id", "address"], rows: [["903", "nobody"]] });

      await sql("DELETE FROM orders WHERE id > 900 OR email = 'again@example.com'");
      expect(Object.values<any>(await shownIn(world)).map(({ total }) => total)).toEqual(Array(8).fill(0));
    });

    test("are those of the flagged bucket and group, at most 20, for other types too", async () => {
      const keys = { time_column: "created_at", group_by: "country" };
      const { insert, run, world } = await shop(
        [
          { ...keys, type: "completeness", columns: ["email"], placeholders: ["n/a"], threshold: { min: 90 } },
          { ...keys, type: "metric", aggregate: "duplicate_count", column: "id", threshold: { max: 0 } },
          { ...keys, type: "metric", aggregate: "max", column: "amount", threshold: { max: 0 } },
        ],
        { engine },
      );
      await insert([
        ...daily("2027-01-10", "2027-01-11", 5, { email: null, country: "FR" }),
        ...daily("2027-01-11", "2027-01-12", 30),
      ]);
      const emails = [null, " ", "N/A", "N/A"];
      await insert(
        daily("2027-01-11", "2027-01-12", 24).map((row, index) => ({
          ...row,
          country: "FR",
          email: emails[index % 4],
        })),
      );
      await insert([1, 6, 7].map((id) => ({ at: at(id), id, country: id === 7 ? "FR" : "DE" })));
      await run();
      const { "email FR": lacking, "id DE": repeated, ...others } = await shownIn(world);
      expect([lacking.rows.length, lacking.total, lacking.pasted, others]).toEqual([20, 24, 24, {}]);
      expect(lacking.commonest.counts[0]).toEqual({ values: ["N/A"], rows: 12 });
      expect([repeated.ids, repeated.total, repeated.pasted]).toEqual([["6", "6"], 1, 2]);
    });

    test("keep big numbers exact, and show bytes and long text", async () => {
      const checks = [{ name: "all", holds: "id < 0" }, { query: "SELECT id, price FROM odd" }];
      const { sql, run, world } = await shop({ type: "validity", table: "odd", checks }, { engine });
      const isPostgres = engine.name === "PostgreSQL";
      const [priceType, bytesType] = [
        engine.name === "SQLite" ? "TEXT" : "DECIMAL(38, 10)",
        isPostgres ? "bytea" : "BLOB",
      ];
      const bytes = { PostgreSQL: "'\\x00ff'", DuckDB: "unhex('00ff')" }[engine.name] ?? "x'00ff'";
      const exact = ["9223372036854775807", "12345678901234567890.0123456789"];
      await sql(`CREATE TABLE odd (id BIGINT, price ${priceType}, note TEXT, doc JSON, raw ${bytesType})`);
      await sql(`INSERT INTO odd VALUES (${exact[0]}, '${exact[1]}', '${"é".repeat(5000)}', '{"a": [1]}', ${bytes})`);
      await run();
      const shown = await shownIn(world);
      const raw = expect.stringMatching(/x00(.x)?ff$/i);
      expect(shown["all holds"].rows).toEqual([[...exact, `${"é".repeat(300)}…`, '{"a": [1]}', raw]]);
      expect(shown["query query"].rows).toEqual([exact]);
    });
  });
});

test("rows with no time, and older rows that have begun to fail, are found", async () => {
  const checks = [
    { column: "email", not_null: true },
    { name: "key", unique: ["id"] },
  ];
  const { insert, run, world } = await shop({ ...timed, checks });
  await insert(daily("2026-12-20", "2027-01-12", 2));
  await run();
  await insert([
    { at: null, id: 901, email: null },
    { at: "2026-12-21T00:00Z", id: 1 },
  ]);
  await run("2027-01-12T07:00Z");
  expect(idsOf(await shownIn(world))).toEqual({ "email not_null untimed": "901", "key unique older": "1,1" });
});

test("the query to paste is right for times that are written in several ways", async () => {
  const { sql, run, world } = await shop({ ...timed, checks: [{ column: "email", not_null: true }] });
  const times = ["2027-01-11 05:00:00", "2027-01-12T01:00:00+03:00", "2027-01-11T01:00:00+03:00"];
  await sql(`INSERT INTO orders (id, created_at) VALUES ${times.map((time, id) => `(${id}, '${time}')`).join()}`);
  await run();
  const { ids, sql: query } = (await shownIn(world))["email not_null"];
  const pasted = await world.app.sources.get("warehouse").rows({ kind: "rows", query, limit: 20 }, asker);
  expect([ids, pasted.rows.map(([id]) => id).sort()]).toEqual([
    ["0", "1"],
    ["0", "1"],
  ]);
});

describe.each(["SQLite", "PostgreSQL"].map(engineNamed).filter(({ isThere }) => isThere))(
  "hiding on $name",
  (engine) => {
    test("a hidden column is not read, under any name", async () => {
      const queries = {
        renamed: "SELECT id, email AS note FROM orders",
        nested: "WITH mine AS (SELECT * FROM (SELECT 1 AS one) AS a, orders) SELECT upper(email) AS loud FROM mine",
        elsewhere: "WITH mine AS (SELECT * FROM countries) SELECT code FROM mine",
      };
      const checks = [
        { column: "email", in: ["a"] },
        { name: "key", unique: ["email", "country"] },
        { name: "both", holds: "email = country" },
        ...Object.entries(queries).map(([name, query]) => ({ name, query })),
      ];
      const { insert, sql, run, world } = await shop(
        { ...timed, checks },
        { engine, source: { hide: ["orders.email"] } },
      );
      await sql("CREATE TABLE countries (code VARCHAR(40)); INSERT INTO countries VALUES ('FR')");
      await insert(daily("2027-01-11", "2027-01-12", 2, { email: "planted" }));
      await run();
      const shown = await shownIn(world);
      expect(JSON.stringify(shown)).not.toMatch(/planted/i);
      expect(idsOf(shown)).toEqual({
        ...{ "email in": "1,2", "key unique": "1,2", "both holds": "1,2" },
        ...{ "renamed query": "", "nested query": "", "elsewhere query": "FR" },
      });
      expect(shown["email in"]).toMatchObject({ hidden: ["email"], sql: expect.stringMatching(/^SELECT "id", /) });
      expect(shown["renamed query"]).toMatchObject({ total: 2, withheld: expect.stringContaining("orders.email") });
    });
  },
);

describe("tablewatch rows", () => {
  const checks = [
    { column: "country", in: ["DE"], severity: "high" },
    { column: "email", not_null: true },
    { column: "email", matches: "@" },
  ];
  const hostile = "\u001b[2J\u009b1m\u202e\n";

  async function failing(source = {}) {
    const { insert, run, sql, world } = await shop({ ...timed, name: "valid", checks }, { source });
    await insert([
      { at: at(1), country: hostile, email: null },
      { at: at(2), country: hostile, email: "" },
    ]);
    await run();
    return { sql, world, rows: (...args) => tablewatch(world.folder, ["rows", ...args]) };
  }

  test("shows the worst check, names the others, and steers no terminal", async () => {
    const { rows, sql, world } = await failing();
    const [text, json] = [await rows("valid"), await rows("valid", "--json")];
    expect(text.stdout).toContain(String.raw`"\u001b[2J\u009b1m\u202e\n"  2`);
    expect(text.stdout).toMatch(/Also failing: email:\w+(,| and) email:\w+\./);
    expect(text.stdout + json.stdout).not.toMatch(/[^\P{Cc}\n]|\p{Cf}/u);
    expect(json.json()).toMatchObject({ check: "country", repaired: false, results: [{ total: 2 }] });
    expect(json.json().results[0].rows[0].slice(0, 2)).toEqual(["1", hostile]);
    expect((await rows("valid", "email:matches", "--json")).json().results[0].rows).toMatchObject([{ 0: "2", 1: "" }]);
    expect(await rows("valid", "amount")).toMatchObject({ code: 2, stderr: expect.stringContaining("It has country") });
    const looks = await world.app.store.db.activity.findMany({ where: { actor: { startsWith: "cli:" } } });
    expect(looks).toHaveLength(3);

    await sql("UPDATE orders SET country = 'DE'");
    expect((await rows("valid")).stdout).toContain("No rows fail now.");
  });

  test.each([{ hide: true }, { show_rows: false }])("is refused with %j", async (source) => {
    const { rows } = await failing(source);
    expect(await rows("valid")).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("to nobody") });
  });
});
