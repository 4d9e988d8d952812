import { expect, test } from "vitest";
import { parseSpec } from "../../src/monitors/spec.ts";
import { every } from "../support/world.ts";
import { committedBy, dense, freshness, hoursInto, watching, withStamp } from "./support.ts";

async function statusesAt(run, day, hours) {
  const statuses = [];
  for (const hour of hours) statuses.push((await run(hoursInto(day, hour))).status);
  return statuses;
}

test("yesterday's rows are late from the deadline, in the monitor's zone, until they come", async () => {
  const { warehouse, run } = await watching(freshness({ deadline: "07:00", timezone: "Europe/Berlin" }));
  await warehouse.insert(every("15m", hoursInto(0, -2), hoursInto(28, -2)));
  expect(await statusesAt(run, 29, [4.9, 5])).toEqual(["ok", "anomaly"]);
  expect((await run(hoursInto(29, 6))).points[0].detail).toBe(
    "The rows of Mon 5 Oct were due by Tue 6 Oct 07:00 (Europe/Berlin). The newest row is from Sun 4 Oct 23:45.",
  );
  await warehouse.insert(every("15m", hoursInto(28, -2), hoursInto(29, -2)));
  expect(await run(hoursInto(29, 7))).toMatchObject({ status: "ok", incident: { state: "resolved" } });
});

test("the first hours of yesterday are not yesterday's rows", async () => {
  const { warehouse, run } = await watching(freshness({ deadline: "07:00" }));
  await warehouse.insert(every("15m", hoursInto(0, 0), hoursInto(28, 3)));
  expect(await statusesAt(run, 29, [6, 7])).toEqual(["ok", "anomaly"]);
});

test("on a load stamp it asks for today's load, and yesterday's late one does not count", async () => {
  const { warehouse, run } = await watching(freshness({ deadline: "07:00", time_column: "loaded_at" }));
  const insert = await withStamp(warehouse);
  for (let day = 1; day <= 15; day++) await insert([hoursInto(day - 1, 12)], hoursInto(day, day === 15 ? 9 : 3));
  expect(await statusesAt(run, 16, [6, 7])).toEqual(["ok", "anomaly"]);
});

test.each([
  ["07:00", {}, 33, "anomaly"],
  ["weekdays at 07:00", {}, 33, "ok"],
  ["07:00 on Weekdays", {}, 34, "ok"],
  ["weekdays at 07:00", {}, 35, "anomaly"],
])("%s with %j, on day %i after a last load on Friday, is %s", async (deadline, keys, day, status) => {
  const { warehouse, run } = await watching(freshness({ deadline, ...keys }));
  await warehouse.insert(dense(0, 32));
  expect((await run(hoursInto(day, 8))).status).toBe(status);
});

test("days that usually have no rows, and holidays, are not waited for", async () => {
  const { world, warehouse } = await watching(freshness());
  await world.configure({
    monitors: [freshness({ deadline: "07:00", holidays: "US" }), freshness({ name: "plain", deadline: "07:00" })],
  });
  // Day 80 is Thanksgiving.
  await warehouse.insert(dense(0, 80).filter((at) => new Date(at).getUTCDay() % 6));
  const statuses = async (day) => (await world.run(hoursInto(day, 8))).map(({ status }) => status);
  expect([await statuses(77), await statuses(81), await statuses(82)]).toEqual([
    ["ok", "ok"],
    ["ok", "anomaly"],
    ["anomaly", "anomaly"],
  ]);
});

test("the bot checks at the deadline's own minute", async () => {
  const { world, warehouse, hook } = await watching(freshness({ deadline: "7:20" }), { at: hoursInto(29, 6.5) });
  await warehouse.insert(dense(0, 28));
  await world.start();
  const runs = committedBy(world.app);
  await world.advance(hoursInto(29, 7.25));
  expect(runs).toEqual([]);
  await world.advance("5m");
  expect(hook.types()).toEqual(["incident.opened"]);
});

test.each([
  [{ deadline: "25:00" }, 'Write a time like "07:00"'],
  [{ deadline: 420 }, "in quotes"],
  [{ deadline: "07:00", time_column: undefined }, "needs a schedule, and a time column"],
])("%j is refused", (keys, message) => {
  expect(parseSpec(freshness(keys)).problems?.[0]?.message).toContain(message);
});
