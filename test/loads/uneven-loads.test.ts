// Healthy tables whose loads are not one clean insert.
import { expect, test } from "vitest";
import { every, iso, ms } from "../support/world.ts";
import { dayAt, dense, freshness, hoursInto, play, timesOf, volume, watching, withStamp } from "./support.ts";

/** Runs every monitor at these hours, and gives what the webhook heard. `change(day, hour)` comes before each run. */
async function heard(watched, monitors, [from, until], hours, change) {
  await watched.world.configure({ monitors });
  for (let day = from; day < until; day++)
    for (const hour of hours) {
      await change(day, hour);
      await watched.world.run(hoursInto(day, hour));
    }
  return watched.hook.events.map(({ type, data }) => `${type} ${data.monitor}`);
}

const hourly = volume({ name: "hourly", bucket: "1h" });

test("a load that comes late reaches no further than midnight, so the next night is no incident", async () => {
  const watched = await watching(volume());
  await watched.warehouse.insert(dense(0, 27));
  const load = (day, hour) => hour === (day === 36 ? 18 : 4) && watched.warehouse.insert(dense(day - 1, day));
  expect((await heard(watched, [volume(), hourly], [28, 39], [0, 4, 6, 18], load)).sort()).toEqual([
    "incident.opened hourly",
    "incident.opened v",
    "incident.resolved hourly",
    "incident.resolved v",
  ]);
});

test("a load that takes three hours is not judged halfway", async () => {
  const watched = await watching(volume());
  await watched.warehouse.insert(dense(0, 27));
  const load = (day, hour) =>
    hour && watched.warehouse.insert(dense(day - 1, day).slice((hour - 4) * 32, (hour - 3) * 32));
  expect(await heard(watched, [volume(), freshness()], [28, 37], [0, 4, 5, 6], load)).toEqual([]);
});

test("a stamp times the loads that a daily run finds long after", async () => {
  const watched = await watching(volume());
  const insert = await withStamp(watched.warehouse);
  for (let day = 1; day < 27; day++) await insert(dense(day - 1, day), hoursInto(day, 3));
  const load = (day) => day === 34 || insert(dense(day - 2, day - 1), hoursInto(day - 1, 3));
  expect(await heard(watched, [volume(), freshness()], [28, 34], [0], load)).toEqual([]);
  expect((await watched.world.run(dayAt(34))).map(({ status }) => status)).toEqual(["anomaly", "anomaly"]);
});

test("a stamped load in two steps is judged after the second", async () => {
  const watched = await watching(volume());
  const insert = await withStamp(watched.warehouse);
  const step = (day, hour) => insert(Array(50).fill(0), hoursInto(day, hour));
  for (let day = 0; day < 14; day++) for (const hour of [3, 4.5]) await step(day, hour);
  const load = (day, hour) => step(day, hour === 4 ? 3 : 4.5);
  expect(await heard(watched, [volume({ time_column: "loaded_at" })], [14, 17], [4, 5], load)).toEqual([]);
});

test("a row that is dated ahead is no load when the clock passes it", async () => {
  const watched = await watching(volume());
  await watched.warehouse.insert(dense(0, 28));
  const load = (day, hour) =>
    hour === 4 && watched.warehouse.insert([...dense(day === 28 ? day : day - 1, day), hoursInto(day, 20)]);
  expect(await heard(watched, [volume(), freshness()], [28, 37], [4, 12, 21, 23.99, 24], load)).toEqual([]);
});

test("rows that trickle in for two days are waited for", async () => {
  const watched = await watching(volume());
  const landsAt = (at, index) => at + (index % 10 < 3 ? ms("24h") + (index % 24) * ms("1h") : 0);
  const all = every("10m", dayAt(0), dayAt(37)).map((at, index) => ({ at, lands: landsAt(at, index) }));
  let since = -Infinity;
  const load = (day, hour) => {
    const [from, until] = [since, (since = hoursInto(day, hour))];
    return watched.warehouse.insert(all.filter(({ lands }) => from < lands && lands <= until));
  };
  expect(
    await heard(
      watched,
      [volume()],
      [28, 37],
      every("2h", 0, ms("1d")).map((at) => at / ms("1h")),
      load,
    ),
  ).toEqual([]);
});

test("a table whose rows name their month is not stale while that month goes by", async () => {
  const { warehouse, run } = await watching(freshness());
  const month = (index) => Array(20).fill(Date.UTC(2026, index));
  await warehouse.insert([2, 3, 4, 5, 6, 7].flatMap(month));
  const statuses = new Set();
  for (const at of every("3d", "2026-09-10", "2026-11-01")) {
    if (iso(at).startsWith("2026-10-04")) await warehouse.insert(month(8));
    statuses.add((await run(at)).status);
  }
  expect(statuses).not.toContain("anomaly");
  expect((await run("2026-11-15")).status).toBe("anomaly");
});

test("a snapshot that is dated today is judged when it lands", async () => {
  const { warehouse, run } = await watching(volume());
  const snapshot = (day, rows = 100) => Array(rows).fill(hoursInto(day, 0));
  await warehouse.insert(Array.from({ length: 20 }, (_, day) => snapshot(day)).flat());
  const load = (day) => warehouse.insert(snapshot(day, day === 24 ? 10 : 100));
  expect(timesOf(await play(run, { from: 20, until: 26, hours: [2.5, 7], load }), "anomaly")).toEqual([
    "24 07",
    "25 02",
  ]);
});

test("a filter that has no rows at weekends misses no deadline then, and is not empty", async () => {
  const watched = await watching(volume());
  const rows = (from, until) =>
    dense(from, until).map((at) => ({ at, country: new Date(at).getUTCDay() % 6 && at % ms("1h") ? "FR" : "DE" }));
  await watched.warehouse.insert(rows(0, 31));
  const where = "country = 'FR'";
  const monitors = [
    freshness({ where, deadline: "07:00" }),
    volume({ type: "completeness", columns: ["email"], where }),
  ];
  const load = (day) => day === 38 || watched.warehouse.insert(rows(day - 1, day));
  expect(await heard(watched, monitors, [32, 38], [8], load)).toEqual([]);
  expect((await watched.world.run(hoursInto(38, 8)))[0].status).toBe("anomaly");
});

test("the bot waits for a load that deletes its last days first, but not for ever", async () => {
  const { world, warehouse, hook } = await watching(volume(), { at: hoursInto(28, 1) });
  await warehouse.insert(dense(0, 28));
  await world.start();
  for (const refills of [true, false]) {
    await warehouse.remove(dayAt(26), dayAt(28));
    for (let look = 0; look < 14; look++) {
      if (refills && look === 5) await warehouse.insert(dense(26, 28));
      await world.advance("5m");
    }
    expect(hook.types()).toEqual(refills ? [] : ["incident.opened"]);
  }
});

test("a night load of one row is a load, and a stream whose one night row stays away is not late until morning", async () => {
  const busyDay = (day, nightRow = true) => [
    ...(nightRow ? [hoursInto(day, 1.5)] : []),
    ...every("3m", hoursInto(day, 6), hoursInto(day, 23)),
  ];
  const watched = await watching(freshness());
  await watched.warehouse.insert(Array.from({ length: 28 }, (_, day) => busyDay(day)).flat());
  const sixHourly = (day, hour) =>
    hour % 6 === 1 &&
    watched.warehouse.insert(
      [...busyDay(day - 1), ...busyDay(day)].filter(
        (at) => at >= hoursInto(day, hour - 7) && at < hoursInto(day, hour - 1) && at >= hoursInto(28, 0),
      ),
    );
  expect(await heard(watched, [freshness()], [28, 37], [1, 7, 9, 13, 19], sixHourly)).toEqual([]);

  const { warehouse, run } = await watching(freshness());
  await warehouse.insert(Array.from({ length: 28 }, (_, day) => busyDay(day)).flat());
  const statuses = [];
  for (const hour of [21, 22, 23, 28, 32]) statuses.push((await run(hoursInto(27, hour))).status);
  expect(statuses.slice(-2)).toEqual(["ok", "anomaly"]);
});
