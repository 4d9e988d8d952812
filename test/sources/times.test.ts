import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { inlineTable } from "../../src/sources/conformance/case.ts";
import { DAY, HOUR, MINUTE } from "../../src/time/duration.ts";
import { fromWall } from "../../src/time/zone.ts";
import { asker, ENGINES, open, ROWS, timeOf } from "./support.ts";

// Each with a day near a clock change: at midnight in Santiago, and of half an hour on Lord Howe Island.
const ZONES: [string, string][] = [
  ["America/New_York", "2026-10-31"],
  ["Europe/Berlin", "2026-03-28"],
  ["America/Santiago", "2026-04-04"],
  ["America/Santiago", "2026-09-05"],
  ["Australia/Lord_Howe", "2026-04-03"],
];

describe.each(ENGINES.slice(0, 4))("$name", (engine) => {
  describe.skipIf(!engine.isThere)("on the real engine", () => {
    let warehouse;
    beforeAll(async () => void (warehouse = await engine.create()));
    afterAll(() => warehouse.drop());

    test.each(ZONES)("every row is in the bucket of its instant, for any edges, in %s around %s", async (zone, day) => {
      const source = open(warehouse.url, { timezone: zone });
      const start = Date.parse(day);
      const walls = Array.from({ length: 144 }, (_, index) => start + index * 30 * MINUTE - (index % 3));
      const runs = fc.array(
        fc.tuple(fc.constantFrom(15 * MINUTE, HOUR, 5 * HOUR, DAY), fc.integer({ min: 1, max: 40 })),
        { minLength: 1, maxLength: 3 },
      );
      const property = fc.asyncProperty(
        fc.constantFrom("timestamp", "date"),
        fc.nat(130),
        runs,
        async (kind, skip, widths) => {
          const stored = kind === "date" ? [0, 1, 2, 3].map((index) => start + index * DAY) : walls;
          const edges = [fromWall(start, zone) + skip * 15 * MINUTE];
          for (const [width, count] of widths)
            for (let index = 0; index < count; index++) edges.push(edges[edges.length - 1] + width);
          const table = inlineTable(
            "t",
            { happened: kind },
            stored.map((wall) => [wall]),
          );
          const window = { time: timeOf(table, "happened", zone), at: edges[0], until: edges.at(-1), edges };
          const rows = await source.aggregate({ kind: "aggregate", table, window, aggregates: [ROWS] }, asker);
          const expected = stored
            .map((wall) => edges.findIndex((edge) => edge > fromWall(wall, zone)) - 1)
            .filter((bucket) => bucket >= 0);
          expect(rows.flatMap(({ bucket, values }) => Array(values[0]).fill(bucket))).toEqual(expected);
        },
      );
      await fc.assert(property, { seed: 7, numRuns: 10 });
    });
  });
});

test("a year of daily buckets is a few runs, and the column stays bare in its range", async () => {
  const zone = "America/New_York";
  const edges = Array.from({ length: 366 }, (_, index) => fromWall(Date.parse("2026-01-01") + index * DAY, zone));
  const table = {
    ...inlineTable("orders", { created_at: "instant", load_day: "date" }, undefined),
    path: ["public", "orders"],
  };
  const window = {
    time: timeOf(table, "created_at", zone),
    at: edges[0],
    until: edges.at(-1),
    edges,
    partition: table.columns[1],
  };
  const sql = await open("postgres://localhost/unused").toSql({ kind: "aggregate", table, window, aggregates: [ROWS] });
  expect(sql.match(/WHEN/g)).toHaveLength(4);
  expect(sql).toContain(
    `WHERE "created_at" >= TIMESTAMPTZ '2026-01-01 05:00:00+00:00' AND "created_at" < TIMESTAMPTZ '2027-01-01 05:00:00+00:00' AND ("load_day" >= DATE '2025-12-31' AND "load_day" < DATE '2027-01-02' OR "load_day" IS NULL)`,
  );
});
