// Counts that metadata gives, and what custom SQL makes of an emptied table.
import { expect, test } from "vitest";
import { mysqlUrl } from "../support/servers.ts";
import { daily, engineNamed, shop, statusesOf } from "./support.ts";

test.skipIf(!mysqlUrl)("on MySQL, a small table is counted and not estimated, but only after a write", async () => {
  const { sql, run, insert, statements } = await shop({ type: "table_stats" }, { engine: engineNamed("MySQL") });
  await sql("ALTER TABLE orders STATS_AUTO_RECALC = 0");
  await insert(daily("2027-01-01", "2027-01-11", 500));
  await sql("DELETE FROM orders WHERE id % 5 = 0; ANALYZE TABLE orders");
  await sql("UPDATE mysql.innodb_table_stats SET n_rows = 3000 WHERE database_name = database(); FLUSH TABLE orders");
  for (const [at, sent] of [
    ["06:00", 2],
    ["07:00", 1],
  ])
    expect([(await run(`2027-01-12T${at}Z`)).points[0].value, statements.length]).toEqual([4000, sent]);
});

test("custom SQL does not take an emptied table for a repaired one, unless it counts the whole table", async () => {
  const spec = (query, table = "orders") => ({ type: "sql", table, query, threshold: { max: 0 } });
  const { insert, sql, runAll } = await shop([
    spec("SELECT count(*) FROM orders WHERE email IS NULL"),
    spec("SELECT count(*) AS n FROM orders"),
    spec("SELECT 0", "ordres"),
  ]);
  const first = await runAll();
  expect([statusesOf(first), first[2].notes]).toEqual([
    ["ok", "ok", "ok"],
    [expect.stringMatching(/ordres does not exist/)],
  ]);
  await insert(daily("2027-01-11", "2027-01-12", 2, { email: null }));
  await runAll("2027-01-12T07:00Z");
  await sql("DELETE FROM orders");
  expect((await runAll("2027-01-12T08:00Z")).slice(0, 2)).toMatchObject([
    { status: "empty", incident: { state: "open" } },
    { status: "ok", incident: { state: "resolved" } },
  ]);
  await insert(daily("2027-01-11", "2027-01-12", 2));
  expect((await runAll("2027-01-12T09:00Z"))[0]).toMatchObject({ status: "ok", incident: { state: "resolved" } });
});
