import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { backtestCsv } from "../../src/cli/backtest-csv.ts";
import { backtest } from "../../src/runs/backtest.ts";
import { pointJson } from "../../src/series/point-json.ts";
import { liveMonitors } from "../../src/store/monitors.ts";
import { tablewatch } from "../support/cli.ts";
import { ENGINES, every, iso, ms } from "../support/world.ts";
import { dayAt, days, freshness, instant, near, rows, volume, watching, watchingInChat, wobble } from "./support.ts";

const asJson = (points) => JSON.parse(JSON.stringify(points.map(pointJson)));
const from = (points, [{ at }]) => points.filter((point) => point.at >= at);

/** Runs at each instant, with a restart now and then, and gives each point as it was first reported. */
async function live({ world, run }, instants) {
  const points = new Map();
  for (const [index, at] of instants.entries()) {
    if (index % 16 === 15) await world.stop();
    for (const point of (await run(at)).points) {
      const key = `${point.at} ${point.group}`;
      if (!points.has(key)) points.set(key, point);
    }
  }
  expect(await world.app.store.db.seriesChunk.count(), "sealed chunks").toBeGreaterThan(1);
  expect([...points.values()].map(({ status }) => status)).toEqual(expect.arrayContaining(["ok", "anomaly"]));
  return [...points.values()];
}

async function replayed({ app }) {
  const [monitor] = await liveMonitors(app.store.db);
  return asJson((await backtest(app, monitor.spec, monitor)).points);
}

async function fromCsv({ folder }, lines, options) {
  writeFileSync(join(folder, "series.csv"), lines.join("\n"));
  return asJson(await backtestCsv({ csv: join(folder, "series.csv"), ...options }));
}

describe.each(ENGINES)("on %s, backtest and live runs agree point by point", (engine) => {
  test("on hourly counts through a clock change, a spike and an outage; and so does the CSV", async () => {
    const keys = { bucket: "1h", timezone: "America/New_York", holidays: "US" };
    const watched = await watching(volume({ ...keys, offset: "0" }), { engine });
    const hours = every("1h", "2026-10-05T04:00Z", "2026-11-08T05:00Z");
    const counts = hours.map((_, n) =>
      n === 600 ? 150 : n > 700 && n < 712 ? 0 : Math.round(24 + 12 * Math.sin((n * Math.PI) / 12) + 3 * wobble(n)),
    );
    await watched.warehouse.insert(rows("1h", hours[0], hours.at(-1) + 1, (_, n) => counts[n]));
    const points = await live(watched, [...every("7h", "2026-10-26T04:00Z", "2026-11-08T05:00Z"), "2026-11-08T05:00Z"]);
    expect(from(await replayed(watched.world), points)).toEqual(points);
    const csv = ["timestamp,value", ...hours.map((at, n) => `${iso(at)},${counts[n]}`)];
    expect(from(await fromCsv(watched.world, csv, keys), points)).toEqual(points);
  });

  test("on daily groups, one of which moves to a level that nobody accepts", async () => {
    const watched = await watching(volume({ group_by: "country", training: "28d" }), { engine });
    const second = days([...near(60, 50), ...near(120, 40)]).map((at) => ({ at, country: "FR" }));
    await watched.warehouse.insert([...days(near(50, 90)), ...second]);
    const points = await live(watched, every("2d", dayAt(40), dayAt(91)));
    const byTime = (a, b) => `${a.at}${a.group}`.localeCompare(`${b.at}${b.group}`);
    expect(from(await replayed(watched.world), points).sort(byTime)).toEqual(points.sort(byTime));
  });

  test.each([
    ["a stream", "hourly", every("5m", dayAt(0), dayAt(24)), "1h"],
    [
      "uneven writes, checked at seven past",
      "7 * * * *",
      every("20m", dayAt(0), dayAt(24)).map((at, n) => at + Math.round(wobble(n) * 300) * 1000),
    ],
    [
      "a daily load",
      "every 2 hours",
      every("1d", dayAt(-40), dayAt(30)).map((at, n) => at + ms("8h") + (n % 7) * ms("9m")),
      "2h",
    ],
  ])("on the freshness of %s", async (_, schedule, all, step?) => {
    const watched = await watching(freshness({ schedule }), { engine });
    const writes = all.filter((at) => at < instant(dayAt(21)) + ms("5h") || at > instant(dayAt(21)) + ms("15h"));
    await watched.warehouse.insert(writes);
    const first = instant(dayAt(20)) + (step ? 0 : ms("7m"));
    const points = await live(watched, every(step ?? "1h", first, first + 60 * ms(step ?? "1h")));
    expect(from(await replayed(watched.world), points)).toEqual(points);
    if (!step) return;
    const csv = await fromCsv(watched.world, ["timestamp", ...writes.map(iso)], { type: "freshness", every: step });
    expect(from(csv, points).slice(0, points.length)).toEqual(points);
  });
});

test("a routine run neither reads nor rewrites sealed chunks", async () => {
  const { world, warehouse } = await watching(volume());
  await world.configure({ monitors: [volume({ bucket: "1h" }), freshness()] });
  await warehouse.insert(rows("1h", dayAt(0), dayAt(24), (_, hour) => (hour > 500 && hour < 540 ? 0 : 8)));
  await world.run(dayAt(20));
  const { seriesChunk } = world.app.store.db;
  // Unpacking these would fail, and rewriting them would show.
  const unreadable = Uint8Array.of(1, 2, 3);
  const sealed = (await seriesChunk.findMany()).map((chunk) => ({ ...chunk, points: unreadable }));
  await seriesChunk.updateMany({ data: { points: unreadable } });
  const statuses = new Set();
  for (const at of every("2h", dayAt(20), dayAt(24)))
    for (const { status } of await world.run(at)) statuses.add(status);
  expect(statuses).toEqual(new Set(["ok", "anomaly"]));
  const after = await seriesChunk.findMany();
  expect(sealed.length).toBeGreaterThan(1);
  expect(after.length).toBeGreaterThan(sealed.length);
  expect(after).toEqual(expect.arrayContaining(sealed));
});

// Two plain faults, and a dip that only high sensitivity flags.
const FAULTS = { 60: 0, 61: 0, 90: 400, 110: 168 };
const history = days(near(200, 130).map((count, day) => FAULTS[day] ?? count));

test("the command replays a monitor, stores nothing and exits 0", async () => {
  const { world, warehouse, hook } = await watching(volume());
  const today = Math.floor(Date.now() / ms("1d")) * ms("1d");
  await warehouse.insert(history.map((at) => at - instant(dayAt(130)) + today));
  const { code, json } = await tablewatch(world.folder, ["backtest", "v", "--json"]);
  expect(code).toBe(0);
  expect(
    json()
      .points.slice(0, 130)
      .flatMap(({ status }, day) => (status === "anomaly" ? day : [])),
  ).toEqual([60, 61, 90]);
  expect((await tablewatch(world.folder, ["backtest", "v"])).stdout).toMatch(
    /had 400[^]*Would have alerted \d times in the last 12\d days/,
  );
  expect([await liveMonitors((await world.open()).store.db), hook.events]).toEqual([[], []]);
});

test("the form's backtest step redraws when sensitivity changes, and saves what it showed", async () => {
  const { world, warehouse, editor, command } = await watchingInChat(volume({ enabled: false }), { at: dayAt(130) });
  await warehouse.insert(history);
  await world.start();
  const form = await editor.openForm("create");
  await form.fill("Type", "Volume");
  await form.fill("Table", `${warehouse.schema}.orders`);
  await form.submit("Backtest");
  expect(form.text).toMatch(/Would have alerted 2 times in the last 90 days/);
  const [medium] = form.images;
  await form.fill("Sensitivity", "high");
  expect(form.text).toMatch(/Would have alerted 3 times/);
  expect(form.images[0].png.equals(medium.png)).toBe(false);
  await form.submit();
  await world.settle();

  const answer = await command("backtest orders-volume");
  expect([answer.text, answer.images.length]).toEqual([
    expect.stringMatching(/Would have alerted 3 times in the last 90 days/),
    1,
  ]);
});

test("a backtest says when the table holds no history, or a rewritten one", async () => {
  const { world, warehouse, command } = await watchingInChat(volume(), { at: dayAt(30) });
  await world.configure({
    monitors: [volume({ time_column: undefined }), volume({ name: "moving", time_column: "updated_at" })],
  });
  await warehouse.insert(days(near(20, 30)));
  await warehouse.sql("ALTER TABLE orders RENAME created_at TO updated_at");
  await world.start();
  expect((await command("backtest v")).text).toMatch(/no row time/);
  expect((await command("backtest moving")).text).toMatch(/updated_at rewrites its own past/);
});
