import { expect, test } from "vitest";
import { chance } from "../detection/series.ts";
import { every, ms } from "../support/world.ts";
import { dayAt, days, flagged, instant, rows, statusesOf, volume, watching } from "./support.ts";

const repeat = (value, length) => Array.from({ length }, () => value);
const nonNull = (keys = {}) => volume({ type: "completeness", columns: ["email"], ...keys });
const metric = (aggregate, keys = {}) => volume({ type: "metric", aggregate, column: "amount", ...keys });

test("a monthly load is quiet for six months, and flagged when it is small", async () => {
  const { warehouse, run, hook } = await watching(volume());
  const load = (day, count) => warehouse.insert(repeat(day + ms("6h"), count));
  for (const day of every("1d", "2026-03-03", "2026-09-03")) {
    const date = new Date(day).getUTCDate();
    if (date === 3) await load(day, 500);
    if (date % 3 === 0) expect(flagged(await run(day + ms("1d") + ms("7h")))).toEqual([]);
  }
  expect(hook.types()).not.toContain("incident.opened");
  await load(instant("2026-09-03"), 120);
  expect(flagged(await run("2026-09-04T07:00Z"))).toEqual(["2026-09-03T00:00:00Z"]);
});

test("a thousand rows in an hour are flagged after one an hour at random", async () => {
  const { warehouse, run } = await watching(volume({ bucket: "1h" }));
  const [from, until] = [instant(dayAt(0)), instant(dayAt(56))];
  const { uniform } = chance(11);
  await warehouse.insert(Array.from({ length: 1344 }, () => Math.floor(from + uniform() * (until - from))));
  await warehouse.insert(repeat(until + ms("59m"), 1000));
  const [point] = (await run(until + ms("1h"))).points;
  expect(point).toMatchObject({ value: 1000, status: "anomaly" });
  expect(point.high).toBeLessThan(20);
});

test("a maximum that leaps just after learning stays flagged, and opens no band", async () => {
  const { warehouse, run } = await watching(metric("max"));
  const amountOn = (day) => (day < 7 ? 120 + 60 * day : 18_000);
  await warehouse.insert(days(repeat(5, 14)).map((at, row) => ({ at, amount: amountOn(Math.floor(row / 5)) })));
  for (let day = 7; day < 14; day++) {
    const point = (await run(dayAt(day + 1))).points.at(-1);
    expect(point).toMatchObject({ value: 18_000, status: "anomaly" });
    expect(point.high).toBeLessThan(2500);
  }
});

test("half of a column NULL for a week is flagged, after a month of two or three in ten", async () => {
  const { warehouse, run, hook } = await watching(nonNull());
  const nullsOn = (day) => (day < 30 ? 4 + (day % 3) : 10);
  const emailOf = (row) => (row % 20 < nullsOn(Math.floor(row / 20)) ? null : "a");
  await warehouse.insert(days(repeat(20, 37)).map((at, row) => ({ at, email: emailOf(row) })));
  const statuses = await statusesOf(run, 29, 37);
  expect([statuses[0], ...statuses.slice(3)]).toEqual(["ok", ...repeat("anomaly", 5)]);
  expect(hook.types().filter((type) => type !== "incident.updated")).toEqual(["incident.opened"]);
});

test.each([
  ["a column is NULL", nonNull({ bucket: "1h" })],
  ["an average is ten times the usual", metric("avg", { bucket: "1h" })],
])("twelve rows an hour are enough to see that %s", async (_, monitor) => {
  const { warehouse, run, hook } = await watching(monitor);
  const { uniform, about } = chance(4242);
  const from = instant(dayAt(28));
  const rowAt = (at) => ({
    at,
    email: at < from && uniform() < 0.6 ? "a" : null,
    amount: about(at < from ? 50 : 500, 1),
  });
  await warehouse.insert(rows("1h", dayAt(0), from + ms("37h"), 12).map(rowAt));
  expect((await run(from)).status).toBe("ok");
  for (const hour of [4, 5, 6, 12, 24, 37]) expect((await run(from + hour * ms("1h"))).incident?.state).toBe("open");
  expect(hook.types().filter((type) => type !== "incident.updated")).toEqual(["incident.opened"]);
});
