import { describe, expect, test } from "vitest";
import { ENGINES, every, iso, ms } from "../support/world.ts";
import { dayAt, days, freshness, instant, near, rows, statusesOf, volume, watching } from "./support.ts";

const repeat = (value, length) => Array.from({ length }, () => value);
const weeks = (count) => Array.from({ length: 7 * count }, (_, day) => (day % 7 < 5 ? 200 + (day % 3) : 10));

describe.each(ENGINES)("the first run, on %s", (engine) => {
  test.each([
    ["a 25% jump", [100, 102, 98, 101, 99, 100, 103, 97, 100, 125], "anomaly"],
    ["a day without rows, whose load may be on its way", [...repeat(500, 14), 0], "pending"],
    ["a constant that stays", repeat(240, 31), "ok"],
    ["a constant that halves", [...repeat(240, 30), 120], "anomaly"],
    ["a quiet Saturday", [...weeks(6), 200, 201, 202, 200, 201, 10], "ok"],
    ["a Tuesday as quiet as a Saturday", [...weeks(6), 200, 10], "anomaly"],
    ["a healthy day after an outage in the history", [...near(100, 30), 0, 0, 0, ...near(100, 3)], "ok"],
    ["an outage that began before the monitor did", [...near(100, 30), ...repeat(0, 40)], "anomaly"],
    ["a level that changed a month before", [...near(100, 30), ...near(200, 30)], "ok"],
  ])("judges %s from the table's history", async (_, counts, status) => {
    const { warehouse, run } = await watching(volume(), { engine });
    await warehouse.insert(days(counts));
    const point = { at: dayAt(counts.length - 1), value: counts.at(-1), status, expected: expect.any(Number) };
    expect(await run(dayAt(counts.length))).toMatchObject({ status, points: [point] });
  });

  test("passes a monthly peak on the 1st, and flags one on the 12th", async () => {
    const { warehouse, run } = await watching(volume(), { engine });
    const isPeak = (at) => /-01T|2027-01-12T/.test(iso(at));
    await warehouse.insert(rows("1d", "2026-07-01", "2027-01-13", (at) => (isPeak(at) ? 1500 : 30)));
    expect([
      (await run("2027-01-02")).status,
      (await run("2027-01-12")).status,
      (await run("2027-01-13")).status,
    ]).toEqual(["ok", "ok", "anomaly"]);
  });

  test("passes one null after a history of none, and flags 30%", async () => {
    const { warehouse, run } = await watching(volume({ type: "completeness", columns: ["email"] }), { engine });
    const nullsOn = (at) => (at >= instant(dayAt(15)) ? 300 : at >= instant(dayAt(14)) ? 1 : 0);
    await warehouse.insert(days(repeat(1000, 16)).map((at, n) => ({ at, email: n % 1000 < nullsOn(at) ? null : "a" })));
    expect(await statusesOf(run, 14, 16)).toEqual(["ok", "anomaly"]);
  });

  test("knows when writes arrive: nothing at weekends or at 07:00, and an incident soon after 10:00", async () => {
    const { warehouse, run } = await watching(freshness({ timezone: "Europe/Berlin" }), { engine });
    const weekdays = every("1d", "2026-11-02", "2027-01-09").filter((at) => new Date(at).getUTCDay() % 6);
    await warehouse.insert(weekdays.map((at, n) => at + ms("7h") + ((n * 37) % 120) * 60_000));
    for (const at of ["2027-01-09T12:00Z", "2027-01-10T20:00Z", "2027-01-11T06:00Z"])
      expect((await run(at)).status).toBe("ok");
    const [late] = (await run("2027-01-11T11:00Z")).points;
    expect(late).toMatchObject({
      status: "anomaly",
      time_since_last_write: late.value,
      write_expected: expect.stringContaining("2027-01-11T0"),
    });
    expect(late.probability).toBeLessThan(0.5);
    expect(late.detail).toMatch(
      /by \d\d:\d\d \(Europe\/Berlin\); the last was .* ago. Chance that it is still on schedule: .*%/,
    );
  });

  test("does not pass a table that stopped 40 days ago, nor does a monitor that watched it stop", async () => {
    const { world, warehouse, run, hook } = await watching(freshness(), { engine });
    await warehouse.insert(every("1d", dayAt(0), dayAt(30)).map((at) => at + ms("3h")));
    for (const day of [30, 31, 32, 40, 55]) await run(dayAt(day));
    expect(hook.types()).toEqual(["incident.opened"]);
    await world.configure({ monitors: [freshness(), freshness({ name: "new" })] });
    const stale = { status: "anomaly", incident: { state: "open" } };
    expect(await world.run(dayAt(70))).toMatchObject([stale, stale]);
  });
});

test("an anomaly is explained by its peers, in the monitor's zone", async () => {
  const { warehouse, run } = await watching(volume({ bucket: "1h", timezone: "America/New_York" }));
  const busy = (at) => new Date(at).getUTCHours() === 14;
  await warehouse.insert(rows("1h", "2026-12-08", "2027-01-12T14:00Z", (at) => (busy(at) ? 100 : 5)));
  await warehouse.insert(rows("1h", "2027-01-12T14:00Z", "2027-01-12T15:00Z", 5));
  expect((await run("2027-01-12T15:00Z")).points[0].detail).toMatch(
    /^Tuesdays 09:00–10:00 \(America\/New_York\) usually have \d+–\d+ rows; this one had 5 \(−95%\)\.$/,
  );
});

test.each([
  [{ direction: "up" }, 50, "ok"],
  [{ direction: "up" }, 0, "anomaly"],
  [{ direction: "down" }, 200, "ok"],
  [{ direction: "down" }, 50, "anomaly"],
])("with %j, a day of %i after days of 100 is %s", async (keys, count, status) => {
  const { warehouse, run } = await watching(volume(keys));
  await warehouse.insert(days([...near(100, 30), count, 1]));
  expect((await run(dayAt(31))).status).toBe(status);
});

test("a public holiday may be as quiet as a weekend, where the monitor has holidays", async () => {
  const { world, warehouse } = await watching(volume());
  await world.configure({ monitors: [volume({ holidays: "US" }), volume({ name: "without" })] });
  await warehouse.insert(days([...weeks(11), 200, 200, 200, 10]));
  const thanksgiving = { at: "2026-11-26T00:00:00Z" };
  expect(await world.run(dayAt(81))).toMatchObject([
    { status: "ok", points: [thanksgiving] },
    { status: "anomaly", points: [thanksgiving] },
  ]);
});

describe("with too little history", () => {
  test("a monitor is learning, says for how much longer, and keeps its word", async () => {
    const { warehouse, run } = await watching(volume());
    await warehouse.insert(days(weeks(3)));
    expect(await run(dayAt(3))).toMatchObject({
      status: "learning",
      points: [{ detail: expect.stringContaining("about 5d more") }],
    });
    expect(await statusesOf(run, 3, 21)).toEqual([...repeat("learning", 4), ...repeat("ok", 14)]);
  });

  test("training: off learns only from runs", async () => {
    const { warehouse, run } = await watching(volume({ training: "off" }));
    await warehouse.insert(days([...near(1000, 10), ...near(100, 8), 30]));
    expect(await statusesOf(run, 10, 19)).toEqual([...repeat("learning", 7), "ok", "anomaly"]);
  });

  test("training: off learns write times only from runs", async () => {
    const { warehouse, run } = await watching(freshness({ training: "off" }));
    await warehouse.insert(every("1h", dayAt(0), dayAt(40)));
    expect(await statusesOf(run, 30, 41)).toEqual([
      ...repeat("learning", 7),
      "ok",
      "ok",
      expect.any(String),
      "anomaly",
    ]);
  });

  test("a table with too few writes to learn from is still flagged once even a monthly load is late", async () => {
    const { warehouse, run } = await watching(freshness());
    await warehouse.insert([instant(dayAt(0))]);
    expect(await run(dayAt(32))).toMatchObject({
      status: "learning",
      points: [{ detail: expect.stringContaining("32d ago") }],
    });
    expect((await run(dayAt(39))).status).toBe("anomaly");
  });

  test("a table that was empty at first is trained on the history that its first load brings", async () => {
    const { warehouse, run } = await watching(volume());
    for (const day of [30, 60]) expect((await run(dayAt(day))).status).toBe("empty");
    await warehouse.insert(days([...near(100, 60), 40]));
    expect((await run(dayAt(61))).points.at(-1)).toMatchObject({ value: 40, status: "anomaly" });
  });

  test("changing training changes the history that the model sees", async () => {
    const { warehouse, run, edit } = await watching(volume({ training: "3d" }));
    await warehouse.insert(days(near(100, 40)));
    const statuses = [];
    for (const training of ["3d", "30d", "off"]) {
      await edit({ training });
      statuses.push((await run(dayAt(40))).status);
    }
    expect(statuses).toEqual(["learning", "ok", "learning"]);
  });
});

describe("over weeks", () => {
  test.each([0, 45])("a drop to %i%% never becomes normal by lasting", async (level) => {
    const { warehouse, run, hook } = await watching(volume());
    await warehouse.insert(days([...near(100, 30), ...near(level, 36), 100]));
    expect(await statusesOf(run, 28, 67)).toEqual(["ok", "ok", ...repeat("anomaly", 36), "ok"]);
    expect(hook.types().filter((type) => type !== "incident.updated")).toEqual([
      "incident.opened",
      "incident.resolved",
    ]);
  });

  test("a stream's stalls do not teach it to wait longer", async () => {
    const { warehouse, run } = await watching(freshness());
    const stalls = [22, 25, 27, 30, 33].map((day) => instant(dayAt(day)) + ((day * 5) % 24) * ms("1h"));
    await warehouse.insert(
      every("10m", dayAt(0), dayAt(35)).filter((at) => !stalls.some((from) => at > from && at < from + ms("9h"))),
    );
    for (const from of stalls) {
      await run(from - ms("1h"));
      expect((await run(from)).status).toBe("ok");
      expect((await run(from + ms("3h"))).status).toBe("anomaly");
    }
  });

  test("steady growth is followed", async () => {
    const { warehouse, run } = await watching(volume());
    await warehouse.insert(days(near(100, 90).map((count, day) => Math.round(count * 1.015 ** day))));
    await run(dayAt(30));
    expect(await run(dayAt(90))).toMatchObject({ status: "ok", points: { length: 60 } });
  });

  test.each([
    ["a spike just before the first run", [...repeat(100, 8), 300, 100], "ok"],
    ["a drop that began just before it", [...repeat(100, 8), 30, 30], "anomaly"],
    ["a level that has held for days", [...repeat(100, 5), ...repeat(200, 5)], "ok"],
  ])("a change limit's baseline is not misled by %s", async (_, counts, status) => {
    const { warehouse, run } = await watching(volume({ threshold: { change: "20%" } }));
    await warehouse.insert(days(counts));
    expect((await run(dayAt(counts.length))).status).toBe(status);
  });
});
