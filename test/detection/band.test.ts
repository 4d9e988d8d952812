import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { backtestBand } from "../../src/detection/backtest.ts";
import { type BandSettings, judgeBand, learnBand, rebaseBand, startBand } from "../../src/detection/band.ts";
import { loadHolidays } from "../../src/detection/holidays.ts";
import type { Measurement } from "../../src/series/point.ts";
import { bucketStart } from "../../src/time/buckets.ts";
import { DAY, HOUR, MINUTE, WEEK } from "../../src/time/duration.ts";
import { buckets, chance, instant, type Place, START } from "./series.ts";

const DAILY: BandSettings = {
  zone: "UTC",
  spacingMs: DAY,
  quantity: "count",
  sensitivity: "medium",
  direction: "both",
};
const HOURLY = { spacingMs: HOUR };
const NEW_YORK = "America/New_York";
const holidays = await loadHolidays("US");

/** Any verdict's fields, for tests that know which kind they will get. */
type Judged = Record<"expected" | "low" | "high" | "remainingMs" | "steadySince", number> &
  Record<"status" | "basis", string>;

const judged = (samples: Measurement[], settings: Partial<BandSettings> = {}): (Measurement & Judged)[] =>
  backtestBand(samples, { ...DAILY, ...settings }) as unknown as (Measurement & Judged)[];

/** The verdict on one more point, which follows the others. */
function next(samples: Measurement[], value: number, settings: Partial<BandSettings> = {}) {
  const last = samples.at(-1) as Measurement;
  return judged([...samples, { ...last, at: last.at + (settings.spacingMs ?? DAY), value }], settings).at(-1) as Judged;
}

/** The days with an anomaly. */
function flagged(samples: Measurement[], settings: Partial<BandSettings> = {}) {
  const anomalies = judged(samples, settings).filter(({ status }) => status === "anomaly");
  return [...new Set(anomalies.map(({ at }) => Math.floor((at - instant(0, 0, settings.zone) + HOUR / 2) / DAY)))];
}

const range = (from: number, until: number) => Array.from({ length: until - from }, (_, index) => from + index);
const weekly = ({ weekday }: Place) => (weekday < 5 ? 1000 : 50);
const dayShape = ({ hour }: Place) => 200 + 4000 * Math.sin((Math.PI * hour) / 24) ** 2;

describe("cases that broke other tools", () => {
  test.each(range(0, 7))(
    "a jump of a quarter after nine flat days is judged from earlier days only (from weekday %i)",
    (shift) => {
      const samples = [100, 102, 98, 101, 99, 100, 103, 97, 100].map((value, day) => ({
        at: instant(day + shift),
        value,
      }));
      const verdict = next(samples, 125);
      expect(verdict.status).toBe("anomaly");
      expect(Math.abs(verdict.expected - 100)).toBeLessThan(5);
    },
  );

  test("a day without rows fails", () => {
    expect(
      next(
        buckets(20, () => 500),
        0,
      ),
    ).toMatchObject({ status: "anomaly", expected: 500 });
  });

  test("a constant series passes itself and fails its half", () => {
    const samples = buckets(30, () => 240);
    expect(next(samples, 240)).toMatchObject({ status: "ok", expected: 240 });
    expect(next(samples, 120).status).toBe("anomaly");
  });

  test.each([
    [0, 0.01, 30],
    [100, 99.99, 70],
  ])("after a flat %d per cent, one row in 10,000 passes and 3,000 fail", (usual, blip, fault) => {
    const samples = buckets(30, () => usual).map((sample) => ({ ...sample, rows: 10_000 }));
    expect(next(samples, blip, { quantity: "percent" }).status).toBe("ok");
    expect(next(samples, fault, { quantity: "percent" }).status).toBe("anomaly");
  });

  test("50 passes on a Saturday and fails on a Tuesday", () => {
    expect(flagged(buckets(47, weekly))).toEqual([]);
    expect(next(buckets(47, weekly), 50)).toMatchObject({ status: "ok", basis: "Saturdays" });
    expect(next(buckets(43, weekly), 50)).toMatchObject({ status: "anomaly", basis: "Tuesdays", expected: 1000 });
  });

  test("a peak on each 1st passes, the same on the 12th fails, and so does a 1st without it", () => {
    const upTo = (date: string) => buckets((Date.parse(date) - START) / DAY, ({ date }) => (date === 1 ? 5000 : 100));
    expect(next(upTo("2025-08-01"), 5000)).toMatchObject({ status: "ok", basis: "First days of the month" });
    expect(next(upTo("2025-08-12"), 5000).status).toBe("anomaly");
    expect(next(upTo("2025-08-01"), 100).status).toBe("anomaly");
  });
});

describe("learning", () => {
  test("lasts a week, and says how much is left", () => {
    const points = judged(buckets(8, weekly));
    expect(points.map(({ remainingMs }) => remainingMs / DAY).slice(0, 7)).toEqual([7, 6, 5, 4, 3, 2, 1]);
    expect(points[7]?.status).toBe("ok");
  });

  test("a first week of holidays takes one more week, and raises nothing", async () => {
    const christmas = buckets(40, weekly).map((sample) => ({ ...sample, at: sample.at + 50 * WEEK }));
    const points = judged(christmas, { holidays: await loadHolidays("DE") });
    expect(points.slice(14).map(({ status }) => status)).toEqual(Array(26).fill("ok"));
  });

  test.each([
    ["an outage in the first week", 1, 4, 0],
    ["an outage across the first two weeks", 3, 12, 0],
    ["a double load in the first week", 2, 3, 2],
    ["a lost feed in the second week", 8, 11, 0.4],
    ["a partial first day", 0, 1, 0.2],
  ])("%s does not poison the model", (_, from, until, factor) => {
    const { about } = chance();
    const samples = buckets(35, (place) =>
      about(weekly(place) * (place.day >= from && place.day < until ? factor : 1)),
    );
    expect(flagged(samples).filter((day) => day >= until)).toEqual([]);
    for (const day of range(28, 33)) {
      for (const value of [0, 500, 2000]) expect(next(samples.slice(0, day), value).status).toBe("anomaly");
    }
  });
});

describe("ordinary series raise nothing", () => {
  const { about, poisson, normal } = chance(2);
  const daily: [string, (place: Place) => number, Partial<BandSettings>?][] = [
    ["growth of 3% a day", ({ day }) => about(100 * 1.03 ** day)],
    ["straight growth with a weekly shape", (place) => about(weekly(place) * (1 + place.day / 10))],
    ["steady decline", ({ day }) => about(1e6 * 0.98 ** day)],
    ["empty weekends", ({ weekday }) => (weekday < 5 ? about(1000) : 0)],
    ["a weekly load", ({ weekday }) => (weekday === 2 ? about(1000) : 0)],
    ["a busy Monday", ({ weekday }) => about(weekday === 0 ? 500 : 100)],
    ["always empty", () => 0],
    ["a tiny average", () => about(1000) / 1e7, { quantity: "number" }],
    ["a number around zero", () => 100 * normal(), { quantity: "number" }],
    ["a falling negative number", ({ day }) => -500 - day + 10 * normal(), { quantity: "number" }],
    ["a share with a weekly shape", ({ weekday }) => (weekday < 5 ? 90 : 70) + normal() / 2, { quantity: "percent" }],
  ];
  test.each(daily)("%s", (_, valueAt, settings = {}) => {
    expect(flagged(buckets(200, valueAt), settings)).toEqual([]);
  });

  test.each([
    ["tiny", () => poisson(2)],
    ["sparse", () => poisson(0.3)],
    ["noisy", () => about(1000, 0.4)],
    ["empty on random days", () => (poisson(0.7) > 0 ? about(1000) : 0)],
  ])("a series that is %s alerts at most twice in a year, after its first month", (_, valueAt) => {
    expect(flagged(buckets(395, valueAt)).filter((day) => day >= 30).length).toBeLessThanOrEqual(2);
  });

  test.each([15 * MINUTE, HOUR, 2 * HOUR, 6 * HOUR])(
    "a day's rise and fall, in buckets of %i ms, across a clock change",
    (spacingMs) => {
      const totals = new Map<number, number>();
      for (const { at, value } of buckets(75, (place) => about(dayShape(place)), 15 * MINUTE, NEW_YORK)) {
        const start = bucketStart(at, { widthMs: spacingMs, zone: NEW_YORK });
        totals.set(start, (totals.get(start) ?? 0) + value);
      }
      const samples = [...totals].map(([at, value]) => ({ at, value }));
      expect(flagged(samples, { spacingMs, zone: NEW_YORK })).toEqual([]);
    },
  );

  test("a nightly batch that follows UTC, as the clocks change both ways", () => {
    const samples = buckets(350, ({ at }) => (at % DAY === 8 * HOUR ? about(1e5) : 0), HOUR, NEW_YORK);
    expect(flagged(samples, { ...HOURLY, zone: NEW_YORK })).toEqual([]);
  });

  test("a gap of two months in a growing series", () => {
    const samples = buckets(150, ({ day }) => about(1000 * 1.004 ** day));
    expect(flagged([...samples.slice(0, 60), ...samples.slice(120)])).toEqual([]);
  });
});

describe("faults", () => {
  test("an hourly drop is explained by its own hour and weekday", () => {
    const { about } = chance();
    const samples = buckets(37, (place) => about(dayShape(place)), HOUR).slice(0, 36 * 24 + 9);
    const verdict = next(samples, 212, HOURLY);
    expect(verdict).toMatchObject({ status: "anomaly", basis: "Tuesdays 09:00–10:00" });
    expect(verdict.low).toBeGreaterThan(2000);
    expect(verdict.high).toBeLessThan(5000);
  });

  test.each([0, 3])("an outage that leaves %i rows is never learned, and its end is no anomaly", (rows) => {
    const samples = buckets(460, (place) => (place.day >= 40 && place.day < 440 ? rows : weekly(place)));
    expect(flagged(samples)).toEqual(range(40, 440));
  });

  test.each(["low", "medium", "high"] as const)(
    "a zero where rows always come is flagged at %s sensitivity",
    (sensitivity) => {
      const { about } = chance();
      for (const samples of [buckets(60, () => about(1000, 0.9)), buckets(60, () => 3)]) {
        for (const direction of ["up", "down", "both"] as const)
          expect(next(samples, 0, { sensitivity, direction }).status).toBe("anomaly");
      }
      expect(
        next(
          buckets(179, () => 500),
          0,
          { sensitivity, holidays },
        ).status,
      ).toBe("anomaly");
    },
  );

  test("a sparse table's silence is flagged once it is too long to be chance", () => {
    const { poisson } = chance();
    expect(
      flagged(
        buckets(45, ({ day }) => (day < 42 ? poisson(0.6) : 0), HOUR),
        HOURLY,
      ),
    ).toEqual(expect.arrayContaining([43, 44]));
  });

  test("a missed nightly batch is flagged a few days after a clock change", () => {
    const samples = buckets(70, ({ day, hour }) => (hour === 3 && day !== 66 ? 1e5 : 0), HOUR, NEW_YORK);
    expect(flagged(samples, { ...HOURLY, zone: NEW_YORK })).toEqual([66]);
  });

  test("past faults do not dull the band", () => {
    const { about } = chance();
    const faults = new Map([
      [15, 0],
      [22, 0.5],
      [30, 2],
      [37, 0.4],
      [44, 0],
      [51, 0.5],
      [58, 0.65],
      [65, 0],
    ]);
    expect(flagged(buckets(70, ({ day }) => about(1000 * (faults.get(day) ?? 1))))).toEqual([...faults.keys()]);
  });

  test("direction watches one side, and higher sensitivity narrows the band", () => {
    const samples = buckets(30, () => 1000);
    const statuses = (settings: Partial<BandSettings>) =>
      [500, 2000].map((value) => next(samples, value, settings).status);
    expect(statuses({ direction: "up" })).toEqual(["ok", "anomaly"]);
    expect(statuses({ direction: "down" })).toEqual(["anomaly", "ok"]);
    expect(next(samples, 1000, { direction: "down" })).not.toHaveProperty("high");
    const at = (value: number) =>
      (["low", "medium", "high"] as const).map((sensitivity) => next(samples, value, { sensitivity }).status);
    expect(at(820)).toEqual(["ok", "ok", "anomaly"]);
    expect(at(740)).toEqual(["ok", "anomaly", "anomaly"]);
  });

  test("a share of few rows gets the room that chance needs", () => {
    const samples = buckets(30, () => 95).map((sample) => ({ ...sample, rows: 10_000 }));
    const on = (rows: number) =>
      judged([...samples, { at: instant(30), value: 80, rows }], { quantity: "percent" }).at(-1)?.status;
    expect([on(5), on(10_000)]).toEqual(["ok", "anomaly"]);
  });
});

describe("the calendar", () => {
  test("a holiday may be like a weekend, but only with holidays set", () => {
    const samples = buckets(150, (place) => (holidays(place.wallDay) ? 50 : weekly(place)));
    expect(flagged(samples, { holidays })).toEqual([]);
    expect(flagged(samples)).toEqual([14, 42, 140]);
    expect(judged(samples, { holidays })[140]?.basis).toBe("Public holidays");
  });

  test("a table that is empty only on holidays alerts on two of them", () => {
    expect(
      flagged(
        buckets(365, ({ wallDay }) => (holidays(wallDay) ? 0 : 1000)),
        { holidays },
      ),
    ).toEqual([14, 42]);
  });

  const isLast = ({ wallDay }: Place) => new Date((wallDay + 1) * DAY).getUTCDate() === 1;
  test.each([
    ["the last day", isLast, 1],
    ["the 15th", ({ date }: Place) => date === 15, 2],
    [
      "the first working day",
      ({ date, weekday }: Place) => (weekday < 5 && date === 1) || (weekday === 0 && date <= 3),
      1,
    ],
  ])("a peak on %s of each month is learned", (_, isPeak, alerts) => {
    expect(flagged(buckets(365, (place) => weekly(place) + (isPeak(place) ? 9000 : 0)))).toHaveLength(alerts);
  });

  test("a table that stops writing on Saturdays alerts three times", () => {
    expect(flagged(buckets(120, ({ day, weekday }) => (day > 42 && weekday === 5 ? 0 : 1000)))).toEqual([47, 54, 61]);
  });
});

describe("a new level", () => {
  const shifted = (factor: number, days = 90) =>
    buckets(days, (place) => weekly(place) * (place.day < 42 ? 1 : factor));

  /** Folds the samples, accepting some of them as the new normal. */
  function accepting(samples: Measurement[], from: number, count: number, overrides: Partial<BandSettings> = {}) {
    const [model, settings] = [startBand(), { ...DAILY, watchedSince: START, ...overrides }];
    return samples.map((sample, index) => {
      if (index === from) rebaseBand(model, samples.slice(from, from + count), settings);
      const verdict = judgeBand(model, sample, settings);
      learnBand(model, sample, verdict, settings);
      return verdict.status;
    });
  }

  test("is offered on its third day, but an outage or an unsteady stretch is not", () => {
    expect(
      judged(shifted(2, 46))
        .slice(42)
        .map(({ steadySince }) => steadySince),
    ).toEqual([undefined, undefined, instant(42), instant(42)]);
    const unsteady = buckets(60, ({ day }) => (day < 42 ? 1000 : day % 2 ? 1500 : 20_000));
    for (const samples of [shifted(0), unsteady])
      expect(judged(samples).filter(({ steadySince }) => steadySince)).toEqual([]);
  });

  test("is offered for hourly buckets across empty nights", () => {
    const office = buckets(46, ({ day, hour }) => (hour >= 9 && hour < 17 ? (day < 42 ? 1000 : 500) : 0), HOUR);
    expect(judged(office, HOURLY)[45 * 24 + 12]?.steadySince).toBe(instant(42, 9));
  });

  test("waits for a person in live runs, and settles after two weeks in history", () => {
    expect(accepting(shifted(0.5), -1, 0).slice(42)).toEqual(Array(48).fill("anomaly"));
    expect(flagged(shifted(0.5))).toEqual(range(42, 57));
  });

  test.each([1, 4])(
    "accepted from %i points keeps the weekly shape, and the old level is then the anomaly",
    (count) => {
      const samples = [...shifted(3, 56), { at: instant(56), value: 1000 }];
      expect(accepting(samples, 42, count).slice(42)).toEqual([...Array(14).fill("ok"), "anomaly"]);
    },
  );

  test.each([
    ["rows in a table that had none", 0, 800, "count"],
    ["a number that turned negative", 50, -20, "number"],
    ["a lower share", 100, 80, "percent"],
    ["a purged table", 1e6, 2e5, "total"],
  ] as const)("can be %s", (_, before, after, quantity) => {
    const samples = buckets(60, ({ day }) => (day < 42 ? before : after));
    expect(judged(samples, { quantity })[42]?.status).toBe("anomaly");
    expect(accepting(samples, 42, 1, { quantity }).slice(42)).toEqual(Array(18).fill("ok"));
  });
});

describe("a whole table's row count", () => {
  const TOTAL = { ...HOURLY, quantity: "total" } as const;
  const { about, uniform } = chance(3);
  test.each([
    ["grows steadily", ({ day, hour }: Place) => 100 * (24 * day + hour)],
    ["grows in daily steps", ({ day, hour }: Place) => 1000 * (day + (hour > 3 ? 2 : 1))],
    ["never changes", () => 420],
    ["is reloaded at about the same size", () => about(1e5, 0.01)],
  ])("one that %s is followed, and a loss or a doubling is flagged", (_, valueAt) => {
    const samples = buckets(40, valueAt, HOUR).filter(({ at }) => at < instant(2) || uniform() < 0.6);
    const last = samples.at(-1) as Measurement;
    expect(flagged(samples, TOTAL)).toEqual([]);
    for (const factor of [0, 0.7, 2])
      expect(next(samples, last.value * factor, TOTAL)).toMatchObject({ status: "anomaly", basis: "Recent runs" });
  });

  test("an emptied table stays flagged, and one that is emptied every night is not", () => {
    expect(
      flagged(
        buckets(90, ({ day }) => (day < 10 ? 5000 : 0), HOUR),
        TOTAL,
      ),
    ).toEqual(range(10, 90));
    expect(
      flagged(
        buckets(30, ({ hour }) => 1000 * hour, HOUR),
        TOTAL,
      ).filter((day) => day > 3),
    ).toEqual([]);
  });
});

describe("any series", () => {
  const settingsOf = fc.record({
    zone: fc.constantFrom("UTC", NEW_YORK),
    spacingMs: fc.constantFrom(5 * HOUR, 12 * HOUR, DAY, WEEK),
    quantity: fc.constantFrom("count", "total", "percent", "number"),
    sensitivity: fc.constantFrom("low", "medium", "high"),
    direction: fc.constantFrom("up", "down", "both"),
    holidays: fc.constantFrom(holidays, undefined),
  });
  const runs = fc.array(
    fc.record({
      value: fc.oneof(fc.constant(0), fc.integer({ min: -100, max: 100 })),
      power: fc.integer({ min: -6, max: 12 }),
      length: fc.integer({ min: 1, max: 20 }),
      gap: fc.nat(3),
    }),
    { minLength: 5, maxLength: 25 },
  );

  test("gets finite, consistent verdicts, the same from a stored model, and judging changes nothing", () => {
    const property = fc.property(settingsOf, runs, (settings, stretches) => {
      let [at, stored] = [START, JSON.stringify(startBand())];
      const model = startBand();
      for (const { value: digits, power, length, gap } of stretches) {
        at += gap * settings.spacingMs;
        const rows = Math.round(Math.abs(digits) * 10 ** Math.max(0, power));
        const value = { number: digits * 10 ** power, percent: Math.abs(digits), count: rows, total: rows }[
          settings.quantity
        ];
        for (let step = 0; step < length; step++) {
          const [sample, restored] = [{ at: (at += settings.spacingMs), value }, JSON.parse(stored)];
          const verdict = judgeBand(model, sample, settings);
          expect(JSON.stringify(judgeBand(restored, sample, settings))).toBe(JSON.stringify(verdict));
          expect(JSON.stringify(restored)).toBe(stored);
          if (verdict.status === "learning") expect(verdict.remainingMs).toBeGreaterThan(0);
          else
            expect(
              verdict.expected >= (verdict.low ?? -Infinity) && verdict.expected <= (verdict.high ?? Infinity),
            ).toBe(true);
          learnBand(model, sample, verdict, settings);
          learnBand(restored, sample, verdict, settings);
          stored = JSON.stringify(restored);
          expect(stored + JSON.stringify(verdict)).not.toContain("null");
        }
      }
    });
    fc.assert(property, { seed: 4, numRuns: 60 });
  });

  test.each([
    [DAY, 3000],
    [HOUR, 15_000],
  ])("a year of %i ms buckets fits a model of %i bytes", (spacingMs, bytes) => {
    const [{ about }, model, settings] = [chance(), startBand(), { ...DAILY, spacingMs, holidays }];
    for (const sample of buckets(365, (place) => about(dayShape(place), 0.1), spacingMs))
      learnBand(model, sample, judgeBand(model, sample, settings), settings);
    expect(JSON.stringify(model).length).toBeLessThan(bytes);
  });
});
