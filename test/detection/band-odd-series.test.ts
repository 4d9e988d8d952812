import { describe, expect, test } from "vitest";
import { backtestBand } from "../../src/detection/backtest.ts";
import type { BandSettings } from "../../src/detection/band.ts";
import { DAY, HOUR } from "../../src/time/duration.ts";
import { buckets, chance, every, START } from "./series.ts";

const DAILY: BandSettings = {
  zone: "UTC",
  spacingMs: DAY,
  quantity: "count",
  sensitivity: "medium",
  direction: "both",
};
const SEEDS = every(1, 1, 9).map((seed) => seed * 7919);

const judged = (samples, settings = {}): any[] => backtestBand(samples, { ...DAILY, ...settings });
const anomalies = (samples, settings = {}) => judged(samples, settings).filter(({ status }) => status === "anomaly");
const flagged = (samples, settings = {}) => [
  ...new Set(anomalies(samples, settings).map(({ at }) => Math.floor((at - START) / DAY))),
];
const dayOf = (date) => (Date.parse(date) - START) / DAY;

describe("a table that is loaded now and then", () => {
  /** 500 rows on each 3rd from February, except as `changes` says. The series starts with its first row. */
  const monthly = (changes = {}, widthMs = DAY) =>
    buckets(
      330,
      ({ at, date, hour }) =>
        hour === 0 ? (changes[new Date(at).toISOString().slice(0, 10)] ?? (date === 3 ? 500 : 0)) : 0,
      widthMs,
    ).filter(({ at }) => at >= Date.parse("2025-02-03"));

  test.each([DAY, HOUR])("is quiet from its first load, in buckets of %i ms", (spacingMs) => {
    expect(flagged(monthly({}, spacingMs), { spacingMs })).toEqual([]);
  });

  test.each([3, 7, 10, 14, 45])("is quiet with a load every %i days", (gap) => {
    const { about } = chance(gap);
    expect(flagged(buckets(400, ({ day }) => (day % gap ? 0 : about(500, 0.05))))).toEqual([]);
  });

  test.each(["2025-03-03", "2025-04-03", "2025-05-03", "2025-08-03"])(
    "has a small or double load on %s flagged",
    (date) => {
      for (const rows of [150, 1000]) expect(flagged(monthly({ [date]: rows }))).toEqual([dayOf(date)]);
    },
  );

  test.each(["01", "02", "04", "05"])("may load on day %s instead of the 3rd", (date) => {
    for (const month of ["03", "04", "07", "09"])
      expect(flagged(monthly({ [`2025-${month}-03`]: 0, [`2025-${month}-${date}`]: 500 }))).toEqual([]);
  });

  test("has a missing load flagged within three days, and until the next one", () => {
    expect(flagged(monthly({ "2025-08-03": 0 }))).toEqual(every(1, dayOf("2025-08-05"), dayOf("2025-09-03")));
  });

  test("has a weekly load flagged while it is missing, and not again when it comes", () => {
    const samples = buckets(100, ({ day }) => (day === 72 || (day % 7 === 0 && day !== 70) ? 500 : 0));
    expect(flagged(samples)).toEqual([70, 71]);
  });

  test("is not one whose rare rows are failures", () => {
    const spikes = [20, 41, 110];
    expect(flagged(buckets(300, ({ day }) => (spikes.includes(day) ? 500 : 0)))).toEqual(spikes);
  });
});

test("an hourly batch in buckets of 15 minutes is quiet, and a missed one is flagged", () => {
  const samples = buckets(30, ({ day, hour }) => (hour % 1 === 0 && (day !== 29 || hour !== 9) ? 500 : 0), HOUR / 4);
  expect(anomalies(samples, { spacingMs: HOUR / 4 }).map(({ at }) => (at - START) / HOUR)).toEqual([29 * 24 + 9]);
});

describe("no limit lies far from all the data", () => {
  test.each([1, 0.2, 5])("with %d rows an hour at random", (rate) => {
    for (const seed of SEEDS) {
      const { poisson } = chance(seed);
      const samples = buckets(56, () => poisson(rate), HOUR);
      const points = judged([...samples, { at: START + 56 * DAY, value: 1000 }], { spacingMs: HOUR });
      expect(points.at(-1).status).toBe("anomaly");
      expect(Math.max(...points.map(({ high = 0 }) => high))).toBeLessThan(30 + 15 * rate);
      expect(flagged(samples, { spacingMs: HOUR }).length).toBeLessThanOrEqual(2);
    }
  });

  test.each([7, 8, 14, 30])("when a maximum from 120 to 480 is 18,000 after %i days", (days) => {
    for (let first = 0; first < 7; first++) {
      const samples = buckets(days + 7, ({ day }) => (day < days ? 120 + 60 * ((day + first) % 7) : 18_000));
      const week = judged(samples, { quantity: "number" }).slice(days);
      expect(week.map(({ status }) => status)).toEqual(Array(7).fill("anomaly"));
      expect(Math.max(...week.map(({ high }) => high))).toBeLessThan(2500);
    }
  });

  test.each(every(1, 0, 7))("after one odd point on day %i of learning", (odd) => {
    for (const quantity of ["count", "number"]) {
      for (const value of [2, 18_000]) {
        const { about } = chance(odd + 1);
        const samples = buckets(40, ({ day }) => (day === odd ? value : about(300)));
        expect(flagged(samples, { quantity })).toEqual([]);
        for (const { low, high } of judged(samples, { quantity }).slice(7)) {
          expect(low).toBeGreaterThan(100);
          expect(high).toBeLessThan(900);
        }
      }
    }
  });
});

describe("evidence adds up", () => {
  const SHARE = { quantity: "percent", direction: "down", watchedSince: START };

  test.each([10, 20, 100, 10_000])("when a fifth to three tenths of %i rows a day are NULL, and then half", (rows) => {
    for (const seed of SEEDS) {
      const { uniform } = chance(seed);
      const samples = buckets(44, ({ day }) =>
        day < 30 ? 100 - (100 * Math.round(rows * (0.2 + uniform() / 10))) / rows : 50,
      );
      const points = judged(
        samples.map((sample) => ({ ...sample, rows })),
        SHARE,
      );
      const first = points.findIndex(({ status }) => status === "anomaly");
      expect(first).toBeGreaterThanOrEqual(30);
      expect(first).toBeLessThanOrEqual(rows < 100 ? 34 : 30);
      expect(points.slice(first).filter(({ status }) => status !== "anomaly")).toEqual([]);
    }
  });

  /** Twelve rows an hour for four weeks, and 37 hours in which they are spoiled. Gives the hours flagged, from then. */
  function spoiled(valueOf, settings) {
    const from = START + 28 * DAY;
    const samples = buckets(32, ({ at }) => valueOf(at >= from && at < from + 37 * HOUR), HOUR);
    const hourly = { spacingMs: HOUR, watchedSince: START, ...settings };
    return anomalies(
      samples.map((sample) => ({ ...sample, rows: 12 })),
      hourly,
    ).map(({ at }) => (at - from) / HOUR);
  }
  const twelve = (draw) => every(1, 0, 12).reduce((sum) => sum + draw(), 0);

  function expectCaught(hours, within) {
    const during = hours.filter((hour) => hour >= 0 && hour < 37);
    expect(during[0]).toBeLessThan(within);
    expect(during.length).toBeGreaterThan(0.75 * (37 - within));
    expect(hours.length - during.length).toBeLessThanOrEqual(2);
  }

  test.each([0.9, 0.7, 0.5])("when a column that is filled in %d of twelve rows an hour is NULL", (share) => {
    for (const seed of SEEDS) {
      const { uniform } = chance(seed);
      expectCaught(
        spoiled((bad) => (bad ? 0 : (100 * twelve(() => Number(uniform() < share))) / 12), SHARE),
        5,
      );
    }
  });

  test.each([0.5, 1, 1.5])("when an average of twelve amounts that vary by %d is ten times the usual", (noise) => {
    for (const seed of SEEDS) {
      const { about } = chance(seed);
      expectCaught(
        spoiled((bad) => ((bad ? 10 : 1) * twelve(() => about(5000, noise))) / 12, { quantity: "number" }),
        4,
      );
    }
  });

  test("when twelve rows an hour become four", () => {
    for (const seed of SEEDS) {
      const { poisson } = chance(seed);
      expectCaught(
        spoiled((bad) => poisson(bad ? 4 : 12), {}),
        10,
      );
    }
  });
});

describe("a lasting level", () => {
  test("is not over when one of its points lies just inside the band", () => {
    const points = judged(buckets(47, ({ day }) => (day < 42 ? 1000 : ([700, 700, 700, 800][day - 42] ?? 1000))));
    expect(points.slice(44).map(({ status, inconclusive }) => [status, inconclusive])).toEqual([
      ["anomaly", undefined],
      ["ok", true],
      ["ok", undefined],
    ]);
  });

  test("settles in history where there used to be no rows", () => {
    expect(flagged(buckets(90, ({ day }) => (day < 42 ? 0 : 800)))).toEqual(every(1, 42, 57));
  });
});
