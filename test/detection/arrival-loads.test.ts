import { describe, expect, test } from "vitest";
import { type ArrivalSettings, judgeSilence, learnWrite, startArrival } from "../../src/detection/arrival.ts";
import { loadHolidays } from "../../src/detection/holidays.ts";
import { DAY, HOUR } from "../../src/time/duration.ts";
import { chance, every, instant, START, writes } from "./series.ts";

const WEEKLY: ArrivalSettings = { zone: "UTC", sensitivity: "medium", pattern: "weekly", resolutionMs: 0 };
const holidays = await loadHolidays("US");

/** For each write: its day, and how many hours later its absence would have been flagged. Negative if it was late. */
function waits(times, settings = {}) {
  const model = startArrival();
  return times.map((at) => {
    const verdict = judgeSilence(model, at, { ...WEEKLY, ...settings });
    learnWrite(model, at);
    return {
      day: Math.floor((at - START) / DAY),
      hours: verdict.status === "learning" ? Infinity : (verdict.lateAt - at) / HOUR,
    };
  });
}

const lateDays = (all) => all.filter(({ hours }) => hours < 0).map(({ day }) => day);
const slowDays = (all, from, within) =>
  all.filter(({ day, hours }) => day >= from && hours > within).map(({ day }) => day);

describe.each([0, HOUR])("loads that hourly runs noticed, timed to within %i ms", (resolutionMs) => {
  test.each([
    ["nightly", () => [3]],
    ["six-hourly", () => every(6, 1)],
    ["Monday to Friday", ({ weekday }) => (weekday < 5 ? [6] : [])],
    ["all but Sunday", ({ weekday }) => (weekday < 6 ? [4] : [])],
    ["Tuesday to Saturday", ({ weekday }) => (weekday > 0 && weekday < 6 ? [2] : [])],
  ])("%s: known after eight days, never falsely late, and at most about three hours slow", (_, hoursOn) => {
    for (let first = 0; first < 7; first++) {
      // A load that lands near the hour is seen by one run or the next.
      for (const [start, jitter] of [
        [0.1, 0.4],
        [-0.2, 0.4],
      ] as const) {
        const { uniform } = chance(7919 * (first + 1));
        const times = writes(36, (place) =>
          place.day < first ? [] : hoursOn(place).map((hour) => Math.ceil(hour + start + jitter * uniform())),
        );
        const all = waits(times, { resolutionMs });
        // The run before the one that noticed a load is the last that can miss it.
        expect(all.filter(({ hours }) => hours < -1)).toEqual([]);
        expect(slowDays(all, (all[0]?.day ?? 0) + 8, start > 0 ? 3 : 4)).toEqual([]);
      }
    }
  });
});

describe("months of load stamps", () => {
  test.each([
    ["weekly", 112, ({ weekday }) => weekday === 0, 3],
    ["monthly", 200, ({ date }) => date === 3, 4],
  ])("show a %s load", (_, days, isLoaded, within) => {
    for (let seed = 1; seed < 9; seed++) {
      const { uniform } = chance(7919 * seed);
      const all = waits(writes(days + 62, (place) => (isLoaded(place) ? [5 + 0.4 * uniform()] : [])));
      expect(lateDays(all)).toEqual([]);
      expect(slowDays(all, days, within)).toEqual([]);
    }
  });

  test("show a weekly load that has odd runs between its own", () => {
    const extra = [10, 33, 34, 61, 89, 101];
    const all = waits(writes(140, ({ day, weekday }) => (weekday === 2 ? [5] : extra.includes(day) ? [14] : [])));
    expect(lateDays(all)).toEqual([]);
    expect(
      slowDays(
        all.filter(({ day }) => day % 7 === 2),
        42,
        3,
      ),
    ).toEqual([]);
  });
});

describe("a job with bad days", () => {
  test("keeps a weekday that it skipped a few times", () => {
    const skipped = [33, 34, 47, 48, 54, 69];
    const all = waits(writes(90, ({ day }) => (skipped.includes(day) ? [] : [7])));
    expect(slowDays(all, 14, 1.5)).toEqual([]);
  });

  test("is missed within two hours of its time, though one load in five is hours late", () => {
    const hourOn = (day) => (day % 5 === 4 ? 9 + (day % 7) : 7);
    const all = waits(writes(120, ({ day }) => [hourOn(day)]));
    expect(slowDays(all, 28, 2)).toEqual([]);
  });

  test("is watched on a holiday, and rests on the day after, if it loads the day before", () => {
    const times = writes(365, ({ weekday, wallDay }) =>
      weekday > 0 && weekday < 6 && !holidays(wallDay - 1) ? [1] : [],
    );
    const all = waits(times, { holidays });
    expect(lateDays(all)).toEqual([]);
    expect(slowDays(all, 14, 1.5)).toEqual([]);
  });
});

test("a stream with quiet nights and a closed day is quiet, and is missed within hours by day", () => {
  let late = 0;
  for (let seed = 1; seed < 5; seed++) {
    const { events, uniform } = chance(7919 * seed);
    const times = writes(70, ({ weekday }) => {
      const [opens, closes] = weekday === 6 ? [10, 16] : [7.5 + uniform(), weekday === 3 ? 20 : 17 + uniform()];
      return weekday === 5
        ? []
        : [
            ...events(0.6, opens, opens + 2),
            ...events(0.15, opens + 2, closes - 1),
            ...events(0.6, closes - 1, closes),
          ];
    });
    late += lateDays(waits(times)).length;
    const model = startArrival();
    for (const at of times.filter((at) => at < instant(64, 12))) learnWrite(model, at);
    expect(judgeSilence(model, instant(64, 15), WEEKLY).status).toBe("anomaly");
  }
  expect(late).toBeLessThanOrEqual(4);
});

describe("rarer habits", () => {
  const isOffice = ({ weekday, wallDay }) => weekday < 5 && !holidays(wallDay);

  test("a monthly load that a weekend puts off until Monday is not late", () => {
    const isLoaded = ({ date, weekday }) =>
      (date === 10 && weekday < 5) || (weekday === 0 && (date === 11 || date === 12));
    expect(lateDays(waits(writes(700, (place) => (isLoaded(place) ? [6] : []))))).toEqual([]);
  });

  test("a monthly load that becomes daily is not held to the month", () => {
    const all = waits(writes(220, ({ day, date }) => (date === 3 || day > 150 ? [6] : [])));
    expect(lateDays(all)).toEqual([]);
    expect(slowDays(all, 180, 1.5)).toEqual([]);
  });

  test("a fortnightly load is known after three", () => {
    expect(waits([0, 14, 28, 42].map((day) => instant(day, 9))).at(-1)?.hours).toBeLessThan(4);
  });

  test("a load about midnight is one load, whichever day it falls on", () => {
    const all = waits(writes(90, ({ day, weekday }) => (weekday < 5 ? [24 + Math.sin(day * day) / 3] : [])));
    expect(lateDays(all)).toEqual([]);
    expect(slowDays(all, 14, 2)).toEqual([]);
  });

  test("a weekday load keeps its week through an outage of months", () => {
    const all = waits(writes(150, ({ day, weekday }) => (weekday < 5 && (day < 42 || day >= 119) ? [3] : [])));
    expect(lateDays(all)).toEqual([119]);
    expect(slowDays(all, 120, 1.5)).toEqual([]);
  });

  test("writes at random in office hours may rest on holidays", () => {
    const { events } = chance(7919);
    const times = writes(365, (place) => (isOffice(place) ? events(0.9, 8, 18) : []));
    expect(lateDays(waits(times, { holidays })).length).toBeLessThanOrEqual(4);
  });

  test("bursts of writes on random days raise few alerts", () => {
    const { uniform } = chance(7919);
    const times = writes(365, () =>
      uniform() < 0.3 ? [20 * uniform()].flatMap((start) => every(0.25, start, start + 3)) : [],
    );
    expect(lateDays(waits(times)).filter((day) => day > 42).length).toBeLessThanOrEqual(4);
  });
});
