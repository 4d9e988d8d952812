// A key is honoured, or its monitor says that it has no effect.
import { expect, test } from "vitest";
import { idleKeys } from "../../src/monitors/idle-keys.ts";
import { parseSpec } from "../../src/monitors/spec.ts";
import { apply } from "../definitions/support.ts";
import { shop } from "./support.ts";

const timed = { time_column: "t" };
test.each([
  ["direction", { type: "volume", threshold: { min: 1 }, direction: "up" }, { direction: "down" }],
  ["direction", { type: "table_stats", metrics: "delay", direction: "up" }, { metrics: null }],
  ["ignore_last_partition", { type: "volume", ignore_last_partition: true }, timed],
  ["continuous_scan", { type: "completeness", columns: "a", continuous_scan: false }, timed],
  ["recheck", { type: "sql", query: "SELECT 1", recheck: "2d" }, { query: "SELECT :window_end" }],
  ["training", { type: "volume", training: "30d" }, timed],
  ["training", { type: "volume", ...timed, training: "30d", threshold: { min: 1 } }, { group_by: "g" }],
  ["loading", { type: "volume", loading: "static" }, timed],
  ["offset", { type: "volume", schedule: "on_demand", offset: "1h" }, timed],
  ["sensitivity", { type: "freshness", ...timed, max_staleness: "1h", sensitivity: "high" }, { max_staleness: null }],
  ["holidays", { type: "schema", holidays: "US" }, { type: "volume" }],
  [
    "max_staleness",
    { type: "freshness", ...timed, schedule: "on_demand", lookback: "1h", max_staleness: "2h" },
    { lookback: null },
  ],
  ["delay_model", { type: "table_stats", delay_model: "DAILY", max_staleness: "1h" }, { max_staleness: null }],
])("%s is named where it has no effect: %j", (key, keys, cure) => {
  const idle = (more) => idleKeys(parseSpec({ name: "m", table: "t", ...keys, ...more }).value as any, {});
  expect([idle({}), idle(cure)]).toEqual([[expect.stringMatching(`^${key} has no effect: `)], []]);
});

test("such a key loads, with a warning and a note; one from defaults has neither", async () => {
  const { world, run } = await shop([]);
  const monitor = { name: "v", type: "volume", table: "orders", threshold: { min: 1 }, direction: "up" };
  await world.configure({ monitors: [monitor], defaults: { sensitivity: "high" } });
  const problem = "direction has no effect: threshold.min is always checked.";
  expect((await apply(world)).warnings).toEqual([`In "v", ${problem}`]);
  expect((await run()).notes).toEqual([problem]);
});

test("a limit of table stats is checked though metrics leaves it out, and is an error where it cannot be", async () => {
  const stats = { type: "table_stats", table: "keyed" };
  const { sql, runAll } = await shop([
    { ...stats, metrics: "change_delay", threshold: { min: 2 } },
    { ...stats, max_staleness: "1h" },
  ]);
  await sql("CREATE TABLE keyed (id INTEGER PRIMARY KEY) WITHOUT ROWID; INSERT INTO keyed VALUES (1)");
  expect(await runAll()).toMatchObject([{ status: "anomaly" }, { error: expect.stringMatching(/gives no delay/) }]);
});

test("direction makes a limit on change one-sided", async () => {
  const spec = (direction) => ({
    type: "metric",
    aggregate: "sum",
    column: "amount",
    threshold: { change: "10%" },
    direction,
  });
  const { insert, runAll } = await shop(["up", "down", "both"].map(spec));
  const add = async (amount, hour) => {
    await insert([{ at: null, amount }]);
    return (await runAll(`2027-01-12T${hour}:00Z`)).map(({ status }) => status);
  };
  await add(100, 10);
  expect(await add(-50, 11)).toEqual(["ok", "anomaly", "anomaly"]);
  expect(await add(150, 12)).toEqual(["anomaly", "ok", "anomaly"]);
});
