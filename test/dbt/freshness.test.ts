import { describe, expect, test } from "vitest";
import { parseSpec } from "../../src/monitors/spec.ts";
import { apply, createTables, monitorsOf, namesOf } from "../definitions/support.ts";
import { createSlackDriver } from "../support/slack-driver.ts";
import { createWorld, ENGINES } from "../support/world.ts";
import { source, writeManifest } from "./support.ts";

const hours = (count) => ({ count, period: "hour" });
const LIMITS = { warn_after: hours(25), error_after: hours(48) };
const timed = (freshness, name = "orders") => source(name, { loaded_at_field: "created_at", freshness });

async function worldWith(engine, nodes, { keys = {}, chat = undefined as any, more = [] as object[] } = {}) {
  const rules = [{ name: "r", match: { type: "dbt_source" }, monitors: [{ type: "freshness", ...keys }, ...more] }];
  const world = await createWorld({ warehouse: engine, chat, config: { rules } });
  writeManifest(world, nodes);
  return world;
}

describe.each(ENGINES)("on %s", (engine) => {
  test("a filter that leaves no rows is stale, and so is an empty table, until a row comes", async () => {
    const world = await worldWith(engine, [
      timed({ ...LIMITS, filter: "created_at >= '2027-01-09'" }),
      timed(LIMITS, "vacant"),
    ]);
    await createTables(world, "vacant");
    await world.warehouse.insert(["2027-01-02T00:00Z"]);
    const stale = (detail) => ({ status: "anomaly", points: [{ detail }], incident: { state: "open" } });
    expect(await world.run()).toMatchObject([
      stale("Expected a write within 2d; no row passes the filter."),
      stale("Expected a write within 2d; the table has no rows."),
    ]);
    for (const table of ["orders", "vacant"]) await world.warehouse.insert(["2027-01-12T00:30Z"], table);
    expect((await world.run("2027-01-12T01:00Z")).map(({ incident }) => incident.state)).toEqual([
      "resolved",
      "resolved",
    ]);
  });

  test("loaded_at_query gives the last write, and one that cannot be rendered is named", async () => {
    const query = (loaded_at_query) => ({ freshness: { ...LIMITS, filter: "1 = 0" }, config: { loaded_at_query } });
    const world = await worldWith(engine, [
      source("a", query("select max(created_at) from {{ this }} where country = 'FR' -- the slowest")),
      source("b", query("select max(created_at) from {{ source('raw', 'a') }}")),
      source("orders", query("select {{ var('x') }}")),
    ]);
    await createTables(world, "a", "b");
    await world.warehouse.insert([{ at: "2027-01-09T00:00Z", country: "FR" }, "2027-01-11T23:00Z"], "a");
    expect(await world.run()).toMatchObject([
      { status: "anomaly", points: [{ value: 72 * 3600, high: 48 * 3600 }] },
      { status: "ok", points: [{ value: 3600 }] },
    ]);
    expect((await apply(world)).warnings).toEqual([
      expect.stringMatching(/freshness of \w+.orders, for its loaded_at_query. It has Jinja/),
    ]);
  });
});

test("without loaded_at_field, metadata tells of writes, and a view is counted", async () => {
  const world = await worldWith("sqlite", [
    source("orders", { freshness: LIMITS }),
    source("seen", { freshness: LIMITS }),
  ]);
  await world.warehouse.sql("CREATE VIEW seen AS SELECT * FROM orders");
  await world.warehouse.insert(["2027-01-01T00:00Z"]);
  const statuses = async (at) => (await world.run(at)).map(({ status }) => status);
  expect(await statuses("2027-01-12T00:00Z")).toEqual(["learning", "learning"]);
  await world.warehouse.insert(["2027-01-01T00:00Z"]);
  expect(await statuses("2027-01-12T06:00Z")).toEqual(["ok", "ok"]);
  expect(await statuses("2027-01-14T07:00Z")).toEqual(["anomaly", "anomaly"]);
  const { spec, state } = (await monitorsOf(world))["r/orders/freshness"];
  expect(spec.metadata).toBe(true);
  expect(Object.keys(state.progress.memory.writes)).toContain("delay");
});

test("a source with no freshness settings is learning, also on a second run", async () => {
  const world = await worldWith("sqlite", [source("orders")]);
  await world.warehouse.insert(["2027-01-01T00:00Z"]);
  await world.run("2027-01-12T00:00Z");
  expect(await world.run("2027-01-12T00:05Z")).toMatchObject([{ status: "learning", incident: null }]);
});

test("freshness: null gets no freshness monitor, and keeps the rule's others", async () => {
  const world = await worldWith("sqlite", [timed(null)], { more: [{ type: "schema" }] });
  expect((await apply(world)).warnings).toEqual([expect.stringMatching(/freshness: null for main.orders/)]);
  expect(await namesOf(world)).toEqual(["r/orders/schema"]);
});

test("warn_after opens a low-severity incident, which error_after raises", async () => {
  const chat = await createSlackDriver();
  const world = await worldWith("sqlite", [timed(LIMITS)], { chat, keys: { severity: "high" } });
  await world.warehouse.insert(["2027-01-10T10:00Z"]);
  await world.start();
  expect(chat.messages()).toMatchObject([
    { text: expect.stringMatching(/Low[^]*within 1d 1h; the last was 1d 14h ago/) },
  ]);
  await world.advance("11h");
  const [message, ...others] = chat.messages();
  expect(message.text).toMatch(/High[^]*within 2d; the last was 2d 1h ago/);
  expect([message.replies.at(-1).text, others]).toEqual([expect.stringMatching(/Still failing/), []]);
});

test("warn_after alone stays low, and a rule's own limit replaces both of dbt's", async () => {
  const warned = await worldWith("sqlite", [timed({ warn_after: hours(1) })]);
  await warned.warehouse.insert(["2026-01-01T00:00Z"]);
  expect(await warned.run()).toMatchObject([{ points: [{ status: "anomaly", severity: "low" }] }]);

  const tuned = await worldWith("sqlite", [timed(LIMITS)], { keys: { max_staleness: "2h" } });
  expect((await apply(tuned)).problems).toEqual([]);
  expect((await monitorsOf(tuned))["r/orders/freshness"].spec).not.toHaveProperty("warn_after");
});

test.each([
  [{ max_staleness: "2h", warn_after: "2h" }, "warn_after"],
  [{ time_column: "t", query: "SELECT 1" }, "query"],
  [{ metadata: true, where: "a" }, "where"],
])("%j is refused at %s", (keys, key) => {
  expect(parseSpec({ type: "freshness", name: "a", table: "a", ...keys }).problems).toMatchObject([{ path: [key] }]);
});
