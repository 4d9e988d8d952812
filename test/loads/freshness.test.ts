import { describe, expect, test } from "vitest";
import { backtest } from "../../src/runs/backtest.ts";
import { ENGINES, every, ms } from "../support/world.ts";
import { dense, freshness, hoursInto, play, timesOf, watching, withStamp } from "./support.ts";

const HOURS = [0.5, 2.5, 3.5, 4.5, 5.5, 12, 20];

describe.each(ENGINES)("on %s", (engine) => {
  test("a table loaded each night is quiet from its first night, and late when its load is", async () => {
    const { warehouse, run, hook } = await watching(freshness(), { engine });
    await warehouse.insert(dense(0, 27));
    const load = (day) => day === 38 || warehouse.insert(dense(day === 39 ? day - 2 : day - 1, day));
    const results = await play(run, { from: 28, until: 40, hours: HOURS, load });
    expect(timesOf(results, "anomaly")).toEqual(["38 04", "38 05", "38 12", "38 20", "39 00", "39 02"]);
    expect(timesOf(results, "learning").at(-1)).toBe("30 02");
    expect(results["37 12"].loads).toBe("Loaded daily at about 03:15 (UTC), with the day before.");
    expect(results["38 04"].points[0].detail).toMatch(/^A load is 1h 15m late\. .* by 03:15 \(UTC\)/);
    expect(hook.types()).toEqual(["incident.opened", "incident.resolved"]);
  });

  test("a load stamp gives the schedule at once, also to a monitor on row time", async () => {
    const { world, warehouse } = await watching(freshness(), { engine });
    await world.configure({ monitors: [freshness(), freshness({ name: "stamp", time_column: "landed" })] });
    const insert = await withStamp(warehouse, "landed");
    for (let day = 1; day <= 24; day++)
      await insert(dense(day - 1, day), hoursInto(day, 3) + ((day * 7) % 20) * ms("1m"));
    const statuses = async (at) => (await world.run(at)).map(({ status }) => status);
    expect(await statuses(hoursInto(25, 2))).toEqual(["ok", "ok"]);
    expect(await statuses(hoursInto(25, 5))).toEqual(["anomaly", "anomaly"]);
  });
});

test("a load that fails in the first week is late too, but a weekend that has not been seen is not", async () => {
  const { warehouse, run } = await watching(freshness());
  await warehouse.insert(dense(0, 25));
  let loadedUntil = 25;
  const load = async (day) => {
    if (day % 7 < 5 && day !== 31) await warehouse.insert(dense(loadedUntil, (loadedUntil = day)));
  };
  const results = await play(run, { from: 28, until: 43, hours: [2.5, 3.5, 5.5], load });
  expect(timesOf(results, "anomaly")).toEqual(["31 05", "32 02"]);
  expect(results["42 05"].loads).toMatch(/^Loaded on weekdays at about 03:15/);
});

test("a night whose day had no rows needs no load", async () => {
  const { warehouse, run } = await watching(freshness({ holidays: "US" }));
  const workdays = (from, until) =>
    dense(from, until).filter(
      (at) => new Date(at).getUTCDay() % 6 && !new Date(at).toISOString().startsWith("2026-11-26"),
    );
  await warehouse.insert(workdays(0, 69));
  const load = (day) => warehouse.insert(workdays(day - 1, day));
  const results = await play(run, { from: 70, until: 86, hours: [2.5, 3.5, 8, 20], load });
  expect(timesOf(results, "anomaly")).toEqual([]);
  expect(results["81 20"].status).toBe("ok");
});

test("hourly batches are a stream once a run has seen one land, and a stall is an incident", async () => {
  const { warehouse, run } = await watching(freshness());
  await warehouse.insert(dense(0, 28));
  const statuses = [];
  for (let hour = 0; hour < 8; hour++) {
    if (hour >= 1 && hour <= 4) await warehouse.insert(every("15m", hoursInto(28, hour - 1), hoursInto(28, hour)));
    statuses.push((await run(hoursInto(28, hour + 0.5))).status);
  }
  expect(statuses).toEqual(["ok", "ok", "ok", "ok", "ok", "ok", "anomaly", "anomaly"]);
});

test("with no load seen, only a silence too long for any schedule is an incident", async () => {
  const { warehouse, run } = await watching(freshness());
  await warehouse.insert(dense(0, 28));
  expect(await run(hoursInto(60, 0))).toMatchObject({
    status: "learning",
    points: [{ detail: expect.stringContaining("when this table is loaded") }],
  });
  expect((await run(hoursInto(67, 0))).status).toBe("anomaly");
});

test("a table that is set to be static is not late", async () => {
  const { warehouse, run } = await watching(freshness({ loading: "static" }));
  await warehouse.insert(dense(0, 28));
  expect(await run(hoursInto(500, 0))).toMatchObject({
    status: "ok",
    loads: "It has had no new rows since 2026-10-04.",
  });
});

test("a group that is loaded at night is not late beside one that streams, until its own load is", async () => {
  const { warehouse, run } = await watching(freshness({ group_by: "country" }));
  const of = (country, times) => times.map((at) => ({ at, country }));
  await warehouse.insert([...of("DE", dense(0, 60)), ...of("FR", dense(0, 27))]);
  const load = (day) => day === 38 || warehouse.insert(of("FR", dense(day - 1, day)));
  const results = await play(run, { from: 28, until: 39, hours: [2.5, 3.5, 5.5, 20], load });
  expect(timesOf(results, "anomaly")).toEqual(["38 05", "38 20"]);
  expect(results["38 20"].points).toMatchObject([
    { group: "DE", status: "ok" },
    { group: "FR", status: "anomaly" },
  ]);
});

test("a table that is reloaded whole is late when a reload is", async () => {
  const { warehouse, run } = await watching(freshness());
  const load = async (day) => {
    await warehouse.sql("DELETE FROM orders");
    await warehouse.insert(Array(20).fill(hoursInto(day, 3)));
  };
  const results = await play(run, { from: 0, until: 12, hours: [6], load });
  expect(timesOf(results, "anomaly")).toEqual([]);
  expect(results["11 06"]).toMatchObject({
    status: "ok",
    loads: expect.stringMatching(/daily.*Each load replaces every row/),
  });
  expect((await run(hoursInto(12, 6))).status).toBe("anomaly");
});

test("a backtest of row times says that it cannot show late loads, and does not flag rows that are on their way", async () => {
  const { world, warehouse } = await watching(freshness(), { at: hoursInto(28, 20) });
  await warehouse.insert(dense(0, 28));
  const app = await world.open();
  const { points, notes } = await backtest(app, app.config.monitors[0]);
  expect(points.filter(({ status }) => status === "anomaly")).toEqual([]);
  expect(notes).toEqual([expect.stringContaining("no late loads")]);
});

test("with no row time and a default schedule, the bot learns when the table changes", async () => {
  const { world, warehouse, hook } = await watching(freshness({ time_column: undefined }), { at: hoursInto(0, 1) });
  await warehouse.insert([0]);
  await world.start();
  for (let day = 0; day < 10; day++) {
    await world.advance(hoursInto(day, 2));
    if (day < 9) await warehouse.insert([0]);
    expect(hook.types()).toEqual([]);
    for (const hour of [3, 6]) await world.advance(hoursInto(day, hour));
  }
  expect(hook.types()).toEqual(["incident.opened"]);
});

test.skipIf(!ENGINES.includes("postgres"))(
  "with no row time, an update and a reload of the same size are writes",
  async () => {
    const { warehouse, run } = await watching(freshness({ time_column: undefined }), { engine: "postgres" });
    const write = (sql) => warehouse.sql(`${sql}; SELECT pg_stat_force_next_flush()`);
    await write("INSERT INTO orders (id) VALUES (1), (2)");
    const statuses = [(await run(hoursInto(0, 1))).status];
    for (const sql of [
      "UPDATE orders SET id = 3",
      "SELECT 1",
      "TRUNCATE orders; INSERT INTO orders (id) VALUES (1), (2)",
    ]) {
      await write(sql);
      statuses.push((await run(hoursInto(0, statuses.length + 1))).status);
    }
    expect(statuses).toEqual(["learning", "ok", "anomaly", "ok"]);
  },
);

test("times that are all noon name a day, and are no load stamp", async () => {
  const { warehouse, run } = await watching(freshness());
  const noon = (day) => Array(30).fill(hoursInto(day, 12));
  await warehouse.insert(Array.from({ length: 27 }, (_, day) => noon(day)).flat());
  const load = (day) => warehouse.insert(noon(day - 1));
  expect(timesOf(await play(run, { from: 28, until: 31, hours: [5, 20], load }), "anomaly")).toEqual([]);
});
