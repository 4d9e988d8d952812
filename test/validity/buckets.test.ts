// Validity with a row time: which rows a run reads, and what it still notices outside them.
import { expect, test } from "vitest";
import { backtest } from "../../src/runs/backtest.ts";
import { daily, shop } from "../monitors/support.ts";

const EMAIL = { column: "email", not_null: true };
const KEY = { column: "id", unique: true };

async function watched(checks, keys = {}) {
  const opened = await shop({ type: "validity", time_column: "created_at", checks, ...keys });
  await opened.insert(daily("2026-12-01", "2027-01-12", 10));
  return opened;
}

const flagged = ({ points }) =>
  points
    .filter(({ status }) => status === "anomaly")
    .map(({ at, until, value }) => [until ? at.slice(5, 10) : "now", value]);

test("a bad row is reported before its day ends, and good rows of the next day do not end that at once", async () => {
  const { insert, run } = await watched([EMAIL]);
  await insert([{ at: "2027-01-12T03:00Z", email: null }]);
  const first = await run();
  expect([flagged(first), first.points.at(-1).detail]).toEqual([[["01-12", 1]], "1 of 1 row so far has no `email`."]);

  await insert([{ at: "2027-01-13T00:01Z" }]);
  expect((await run("2027-01-13T00:05Z")).incident.state).toBe("open");
  expect((await run("2027-01-13T06:00Z")).incident.state).toBe("open");
  expect((await run("2027-01-14T00:05Z")).incident.state).toBe("resolved");
});

test("a few early rows do not break a tolerated share, but a flood does", async () => {
  const { insert, run } = await watched([{ ...EMAIL, tolerate: "5%" }]);
  const early = (count, email) => Array.from({ length: count }, () => ({ at: "2027-01-12T03:00Z", email }));
  await insert([...early(1, null), ...early(4, "a")]);
  expect((await run()).status).toBe("ok");
  await insert(early(10, null));
  expect(flagged(await run("2027-01-12T07:00Z"))).toEqual([["01-12", 11]]);
});

test("an offset leaves the newest rows alone", async () => {
  const { insert, run } = await watched([EMAIL], { offset: "1h" });
  await insert([{ at: "2027-01-12T03:00Z", email: null }]);
  expect((await run()).status).toBe("ok");
});

test("old rows are not read again, but rows with no time are checked", async () => {
  const { insert, sql, run } = await watched([EMAIL, { column: "created_at", not_null: true }]);
  await insert([{ at: "2026-12-05T03:00Z", email: null }, { at: null }]);
  const result = await run();
  expect([flagged(result), result.points.at(-1).detail]).toEqual([
    [["now", 1]],
    "1 of 1 row with no row time, or one in the future, has no `created_at`.",
  ]);
  await sql("DELETE FROM orders WHERE created_at IS NULL");
  expect(await run("2027-01-12T07:00Z")).toMatchObject({ status: "ok", incident: { state: "resolved" } });
});

test("a load that is ten days late is still checked whole", async () => {
  const { insert, run } = await watched([EMAIL]);
  await run();
  for (const day of [13, 16, 19]) expect((await run(`2027-01-${day}T06:00Z`)).status).not.toBe("ok");
  await insert([...daily("2027-01-12", "2027-01-22", 10), { at: "2027-01-11T23:00Z", email: null }]);
  await insert([{ at: "2027-01-13T03:00Z", email: null }]);
  expect(flagged(await run("2027-01-22T06:00Z"))).toEqual([
    ["01-11", 1],
    ["01-13", 1],
  ]);
});

test("a row that is dated far in the future is checked now", async () => {
  const { insert, run } = await watched([{ column: "created_at", max: "2028-01-01" }]);
  await insert([{ at: "2207-01-03T00:00Z" }]);
  expect(flagged(await run())).toEqual([["now", 1]]);
});

test("a run as at an earlier time does not take the rows since for future ones", async () => {
  const { insert, run } = await watched([EMAIL, KEY]);
  await insert([{ at: "2027-01-11T20:00Z", id: 1, email: null }]);
  expect((await run(undefined, { at: Date.parse("2027-01-05T06:00Z") })).status).toBe("ok");
});

test("a new row that repeats an old key fails in its own bucket, and stands until it is repaired", async () => {
  const { insert, sql, run, world } = await watched([KEY]);
  await insert([{ at: "2027-01-11T20:00Z", id: 1, country: "FR" }]);
  expect(flagged(await run())).toEqual([["01-11", 1]]);
  for (let day = 12; day < 20; day++) {
    await insert(daily(`2027-01-${day}`, `2027-01-${day + 1}`, 10));
    expect(flagged(await run(`2027-01-${day + 1}T06:00Z`))).toEqual([["01-11", 1]]);
  }
  await sql("DELETE FROM orders WHERE country = 'FR'");
  await run("2027-01-20T07:00Z");
  expect(world.hook.types()).toEqual(["incident.opened", "incident.resolved"]);
});

test("repeats from before the monitor are an incident too", async () => {
  const { insert, run } = await watched([KEY]);
  await insert([{ at: "2026-12-03T13:00Z", id: 1 }]);
  expect(flagged(await run())).toEqual([["now", 1]]);
});

test("an old batch that is loaded again is an incident", async () => {
  const { sql, run } = await watched([KEY]);
  expect((await run()).status).toBe("ok");
  await sql("INSERT INTO orders SELECT id, created_at, 'FR', email, amount FROM orders WHERE id BETWEEN 11 AND 20");
  const again = await run("2027-01-12T07:00Z");
  expect([flagged(again), again.points.at(-1).detail]).toEqual([
    [["now", 10]],
    "10 rows outside the newest buckets repeat another row's `id`.",
  ]);
  expect(flagged(await run("2027-01-12T08:00Z", { catchUp: true }))).toContainEqual(["now", 10]);
  await sql("DELETE FROM orders WHERE country = 'FR'");
  expect(await run("2027-01-12T09:00Z")).toMatchObject({ status: "ok", incident: { state: "resolved" } });
});

test("a deleted parent is noticed, though only old rows point to it", async () => {
  const { insert, sql, run } = await watched([{ column: "country", references: "countries.code" }]);
  await sql("CREATE TABLE countries (code TEXT); INSERT INTO countries VALUES ('DE'), ('FR')");
  await insert([{ at: "2026-12-03T13:00Z", country: "FR" }]);
  expect((await run()).status).toBe("ok");
  await sql("DELETE FROM countries WHERE code = 'FR'");
  expect(flagged(await run("2027-01-12T07:00Z"))).toEqual([["now", 1]]);
});

test("each group is judged apart, and one whose bad rows are deleted is repaired", async () => {
  const { insert, sql, run } = await watched([EMAIL], { group_by: "country" });
  await insert([{ at: "2027-01-11T20:00Z", country: "FR", email: null }]);
  expect((await run()).points.map(({ group, status }) => [group, status]).sort()).toEqual([
    ["DE", "ok"],
    ["FR", "anomaly"],
  ]);
  await sql("DELETE FROM orders WHERE country = 'FR'");
  expect((await run("2027-01-12T07:00Z")).incident.state).toBe("resolved");
});

test("a check that was broken for a while gets the buckets that it missed", async () => {
  const { insert, sql, run } = await watched([EMAIL, { column: "note", not_null: true }]);
  expect((await run()).status).toBe("error");
  await insert(daily("2027-01-12", "2027-01-20", 10));
  await run("2027-01-20T06:00Z");
  await sql("ALTER TABLE orders ADD COLUMN note TEXT DEFAULT 'a'; UPDATE orders SET note = NULL WHERE id = 421");
  expect(await run("2027-01-20T07:00Z").then((result) => [flagged(result), result.gaps])).toEqual([[["01-12", 1]], []]);
});

test("a backtest shows each bucket that failed, and says what it leaves out", async () => {
  const checks = [EMAIL, KEY, { name: "odd", query: "SELECT 1" }];
  const { insert, world } = await watched(checks);
  await insert([
    { at: "2026-12-05T03:00Z", email: null },
    { at: "2026-12-20T03:00Z", id: 1 },
  ]);
  const app = await world.open();
  const { points, notes } = await backtest(app, app.config.monitors[0]);
  const failed = points.filter(({ status }) => status === "anomaly");
  expect(failed.map(({ at, column }) => [new Date(at).toISOString().slice(5, 10), column])).toEqual([
    ["12-05", "email"],
    ["12-20", "id"],
  ]);
  expect([points.length, notes]).toEqual([2 * 42, ["A query has no history, so this leaves out odd."]]);
});
