import { describe, expect, test } from "vitest";
import { backtest } from "../../src/runs/backtest.ts";
import { stayOnLoopback } from "../sources/cloud/stand-in.ts";
import { createSlackDriver } from "../support/slack-driver.ts";
import { createWorld } from "../support/world.ts";
import { partitionedBigQuery } from "./bigquery.ts";
import { NOW } from "./support.ts";

stayOnLoopback();

const latestAt = Date.parse("2027-01-11T00:00Z");
const on = (url, monitors = []) => ({
  sources: { warehouse: { url } },
  monitors: monitors.map((spec, index) => ({ name: `monitor-${index}`, table: "shop.events", ...spec })),
});

describe("a table that requires a partition filter, on a stand-in for BigQuery", () => {
  test.each([{ time_column: "event_day" }, { time_column: "created_at", partition_column: "event_day" }])(
    "training, later runs, catch-up and backtests all carry a narrow range: %o",
    async (time) => {
      const { url, refused, takeRanges } = await partitionedBigQuery({ latestAt });
      const monitors = [{ type: "volume" }, { type: "freshness" }].map((spec) => ({
        ...spec,
        ...time,
        training: "30d",
      }));
      const world = await createWorld({ at: NOW, config: on(url, monitors) });
      const results = [...(await world.run()), ...(await world.run("2027-01-14T06:00Z"))];
      results.push(...(await world.run("2027-01-15T06:00Z", { catchUp: true })));
      for (const spec of world.app.config.monitors) await backtest(world.app, spec);
      expect([
        ...refused,
        ...results.flatMap(({ error, notes = [] }) => error ?? notes.filter((note) => /partition/.test(note))),
      ]).toEqual([]);
      const ranges = takeRanges();
      expect(ranges.length).toBeGreaterThan(6);
      expect(ranges.filter((day) => day < "2026-11-01")).toEqual([]);
    },
  );

  test("a monitor that does not limit the partitions works, and says what to set", async () => {
    let bytes = 1000;
    const { url } = await partitionedBigQuery({ latestAt, bytesOf: () => bytes });
    const monitors = [
      { type: "freshness", time_column: "created_at", max_staleness: "2d" },
      { type: "volume", threshold: { min: 1 } },
    ];
    const world = await createWorld({ at: NOW, config: on(url, monitors) });
    expect(await world.run()).toMatchObject([
      { status: "ok", notes: [expect.stringContaining("set partition_column: event_day")] },
      { status: "ok" },
    ]);
    bytes = 2 ** 40;
    expect((await world.run("2027-01-12T07:00Z"))[0].error).toMatch(/over its cap.*partition_column to "event_day"/);
  });

  test("the form estimates the bill and runs nothing costly unasked, and the card shows cost and SQL", async () => {
    const { url, refused, takeRanges } = await partitionedBigQuery({ latestAt, bytesOf: () => 2.5e9 });
    const chat = await createSlackDriver();
    const world = await createWorld({ at: NOW, chat, config: on(url) });
    await world.start();
    const { editor } = chat.people;
    const form = await editor.openForm("create shop.events");
    await form.fill("Type", "Volume");
    // An estimate that was too slow for one drawing is there for the next.
    await form.submit("More options");
    expect(form.text).toContain("would bill about 2.5 GB");
    expect(takeRanges()).toEqual([]);
    await form.submit();
    await world.settle();
    const [card] = chat.messages();
    expect(card.text).toMatch(/A recent run cost 3 statements, .* 30 MB billed/);
    expect((await editor.pressForDialog(card, "SQL")).text).toMatch(/count\(\*\)[^]*`event_day` >= DATE/);
    expect(refused).toEqual([]);
  });
});
