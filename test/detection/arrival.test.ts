import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  type ArrivalSettings,
  type ArrivalVerdict,
  judgeSilence,
  learnWrite,
  startArrival,
  WRITE_SLOT_MS,
} from "../../src/detection/arrival.ts";
import { backtestArrival } from "../../src/detection/backtest.ts";
import { loadHolidays } from "../../src/detection/holidays.ts";
import { DAY, HOUR, MINUTE } from "../../src/time/duration.ts";
import { chance, every, instant, type Place, START, writes } from "./series.ts";

const WEEKLY: ArrivalSettings = { zone: "UTC", sensitivity: "medium", pattern: "weekly", resolutionMs: 0 };
const NEW_YORK = "America/New_York";
const holidays = await loadHolidays("US");

function fitted(times: number[]) {
  const model = startArrival();
  for (const at of times) learnWrite(model, at);
  return model;
}

type Judged = Exclude<ArrivalVerdict, { status: "learning" }>;

const verdictAt = (times: number[], now: number, settings: Partial<ArrivalSettings> = {}) =>
  judgeSilence(fitted(times), now, { ...WEEKLY, ...settings }) as Judged;

/** The day of each write that ended a flagged silence. */
function lateWrites(times: number[], settings: Partial<ArrivalSettings> = {}) {
  const model = startArrival();
  return times.flatMap((at) => {
    const late = judgeSilence(model, at - 1, { ...WEEKLY, ...settings }).status === "anomaly";
    learnWrite(model, at);
    return late ? [Math.floor((at - START) / DAY)] : [];
  });
}

/** How many hours after each of some writes its absence would have been flagged. */
function delays(
  times: number[],
  picks: (at: number, index: number) => boolean,
  settings: Partial<ArrivalSettings> = {},
) {
  const model = startArrival();
  return times.flatMap((at, index) => {
    const verdict = picks(at, index) && judgeSilence(model, at, { ...WEEKLY, ...settings });
    learnWrite(model, at);
    return verdict ? [((verdict.status === "learning" ? Infinity : verdict.lateAt) - at) / HOUR] : [];
  });
}

test("30 daily loads and then silence is one anomaly, still standing on day 40 and a year on", () => {
  const loads = writes(30, () => [3]);
  const points = backtestArrival([...loads, instant(70, 3)], HOUR, WEEKLY).filter(
    ({ at }) => at > instant(29, 3) && at < instant(70, 3),
  );
  expect(points.map(({ status }) => status[0]).join("")).toMatch(/^o{25}a+$/);
  expect(verdictAt(loads, instant(400))).toMatchObject({ status: "anomaly", expectedAt: instant(30, 3) });
});

describe("timetables", () => {
  const { uniform, events } = chance(5);
  const onWeekdays =
    (hours: () => number[]) =>
    ({ weekday }: Place) =>
      weekday < 5 ? hours() : [];
  const isFirstWorkday = ({ date, weekday }: Place) => (weekday < 5 && date === 1) || (weekday === 0 && date <= 3);
  // The limits include the days after a clock change, when a job gets the later of two clocks.
  const shapes: [name: string, days: number, hoursOn: (place: Place) => number[], withinHours: number][] = [
    ["a stream", 45, () => events(0.02, 0, 24), 1.25],
    ["an hourly job", 75, () => every(1).map((hour) => hour + uniform() / 10), 1],
    ["an hourly job in office hours", 75, onWeekdays(() => every(1, 8, 18)), 2.5],
    ["two loads each morning", 90, () => [6 + uniform() / 2, 9 + uniform() / 2], 2.5],
    ["a daily load", 120, () => [3 + uniform() / 10], 1.25],
    ["a weekday load", 120, onWeekdays(() => [9]), 1.25],
    ["a load that is later on Mondays", 120, ({ weekday }) => [weekday === 0 ? 13 : 9], 1.25],
    ["Monday, Wednesday and Friday", 120, ({ weekday }) => ([0, 2, 4].includes(weekday) ? [9] : []), 2],
    ["a weekly load", 200, ({ weekday }) => (weekday === 2 ? [9 + uniform() / 4] : []), 2.5],
    ["every third day", 120, ({ day }) => (day % 3 ? [] : [9]), 2],
    ["every fortnight", 300, ({ day }) => (day % 14 ? [] : [9]), 4],
    ["the 1st of the month", 700, ({ date }) => (date === 1 ? [6] : []), 4],
    [
      "the last day of the month",
      700,
      ({ wallDay }) => (new Date((wallDay + 1) * DAY).getUTCDate() === 1 ? [22] : []),
      4,
    ],
    ["the first working day", 700, (place) => (isFirstWorkday(place) ? [6] : []), 4],
  ];
  test.each(shapes)("%s raises nothing, and a missed write is soon flagged", (_, days, hoursOn, withinHours) => {
    const times = writes(days, hoursOn, NEW_YORK);
    expect(lateWrites(times, { zone: NEW_YORK })).toEqual([]);
    const step = Math.ceil(times.length / 200);
    const hours = delays(times, (_at, index) => index > times.length * 0.6 && index % step === 0, { zone: NEW_YORK });
    expect(Math.max(...hours)).toBeLessThan(withinHours);
  });

  test("a load that lands between 08:00 and 10:00 is fine at 07:00 and 10:00, and late by 11:00", () => {
    const times = writes(
      63,
      onWeekdays(() => [8 + 2 * uniform()]),
    );
    expect(lateWrites(times)).toEqual([]);
    const [early, edge, late] = [7, 10, 11].map((hour) => verdictAt(times, instant(63, hour)));
    expect([early?.status, edge?.status, late?.status]).toEqual(["ok", "ok", "anomaly"]);
    expect(early?.probability).toBeGreaterThan(0.95);
    expect(late?.probability).toBeLessThan(0.5);
    expect(late?.basis).toMatch(/^Writes usually arrive on weekdays by (09:[345].|10:00)$/);
  });

  test("a load of many writes may start early or finish early", () => {
    const times = writes(90, () => [8 + 2 * uniform()].flatMap((start) => every(0.1, start, start + 0.5 + uniform())));
    expect(lateWrites(times)).toEqual([]);
    expect(verdictAt(times, instant(90, 12)).status).toBe("anomaly");
  });

  test.each(["UTC", NEW_YORK])(
    "a job that follows %s raises nothing at clock changes, and is still watched closely",
    (clock) => {
      const times = writes(365, () => [9], clock);
      expect(lateWrites(times, { zone: NEW_YORK })).toEqual([]);
      const hours = delays(times, (_, index) => index > 14, { zone: NEW_YORK });
      expect(Math.max(...hours)).toBeLessThan(2.25);
      expect(hours.filter((delay) => delay > 1.25).length).toBeLessThan(15);
    },
  );

  test("a table that rests on holidays raises nothing then; one that works through them is watched", () => {
    const resting = writes(365, ({ weekday, wallDay }) => (weekday < 5 && !holidays(wallDay) ? [9] : []));
    expect(lateWrites(resting, { holidays })).toEqual([]);
    expect(lateWrites(resting).length).toBeGreaterThan(8);
    expect(
      lateWrites(
        resting.map((at) => at + DAY),
        { holidays },
      ),
    ).toEqual([]);
    for (const working of [
      writes(179, () => [9]),
      writes(
        179,
        onWeekdays(() => [9]),
      ),
    ]) {
      expect(verdictAt(working, Date.UTC(2025, 6, 4, 11), { holidays }).status).toBe("anomaly");
    }
  });

  test.each([
    ["a later hour", ({ day }: Place) => [day < 70 ? 9 : 14], 8],
    ["an earlier hour", ({ day }: Place) => [day < 70 ? 14 : 9], 0],
    ["weekdays only", ({ day, weekday }: Place) => (day < 70 || weekday < 5 ? [9] : []), 4],
    ["a slower pace", ({ day }: Place) => (day < 70 ? every(1) : [9]), 7],
  ])("a job that moves to %s is relearned", (_, hoursOn, alerts) => {
    const times = writes(150, hoursOn);
    expect(lateWrites(times).length).toBeLessThanOrEqual(alerts);
    expect(delays(times, (_at, index) => index === times.length - 1)[0]).toBeLessThan(1.5);
  });
});

describe("past outages", () => {
  test.each([
    ["of 40 days", 30, 70],
    ["in the first week", 2, 6],
    ["in the second week", 8, 13],
  ])("one %s is not learned as normal", (_, from, until) => {
    for (const hours of [[3], every(0.25)]) {
      const times = writes(until + 16, ({ day }) => (day >= from && day < until ? [] : hours));
      expect(lateWrites(times).filter((day) => day !== until)).toEqual([]);
      const step = hours.length > 1 ? 17 : 1;
      expect(Math.max(...delays(times, (at, index) => at > instant(until + 9) && index % step === 0))).toBeLessThan(
        1.5,
      );
    }
  });

  test("the first write after a long outage is followed by the old timetable", () => {
    const times = writes(101, ({ day }) => (day >= 30 && day < 100 ? [] : [3]));
    expect(verdictAt(times, instant(101, 5)).status).toBe("anomaly");
  });
});

describe("irregular tables", () => {
  test.each([1, 8, 48])("writes at random, %i hours apart, stay quiet until the silence is extreme", (hours) => {
    const times = chance(hours)
      .events(hours * HOUR, START, instant(Math.min(700, 90 * hours)))
      .map(Math.round);
    expect(lateWrites(times).length).toBeLessThanOrEqual(2);
    expect(verdictAt(times, (times.at(-1) ?? 0) + 25 * hours * HOUR)).toMatchObject({
      status: "anomaly",
      basis: expect.stringMatching(hours > 1 ? /irregular/ : /about/),
    });
  });
});

describe("learning", () => {
  test("lasts a week for a daily load and two for a weekly one", () => {
    expect(judgeSilence(startArrival(), START, WEEKLY).status).toBe("learning");
    expect(
      verdictAt(
        writes(4, () => [3]),
        instant(3, 3),
      ),
    ).toEqual({ status: "learning", remainingMs: 4 * DAY });
    expect(
      verdictAt(
        writes(8, () => [3]),
        instant(8, 5),
      ).status,
    ).toBe("anomaly");
    expect(
      verdictAt(
        [0, 7, 14].map((day) => instant(day)),
        instant(21, 3),
      ).status,
    ).toBe("anomaly");
  });

  test.each([0, 1, 2, 3, 4])("the first weekends raise nothing (from weekday %i)", (first) => {
    for (const hours of [[9], every(1, 8, 18), every(0.25)]) {
      expect(lateWrites(writes(30, ({ day, weekday }) => (day >= first && weekday < 5 ? hours : [])))).toEqual([]);
    }
  });

  test("the daily pattern is ready in three days, and expects weekends too", () => {
    const times = writes(5, () => [9]);
    expect(verdictAt(times, instant(5, 11), { pattern: "daily" }).status).toBe("anomaly");
    expect(verdictAt(times, instant(5, 11)).status).toBe("learning");
  });

  test("a table that stops before it is learned is still flagged", () => {
    expect(
      verdictAt(
        writes(4, () => [3]),
        instant(12),
      ).status,
    ).toBe("anomaly");
  });
});

test("sensitivity moves the prior, and the rule stays at one half", () => {
  const times = writes(30, () => [3]);
  const verdicts = (["high", "medium", "low"] as const).map((sensitivity) =>
    verdictAt(times, instant(30, 4), { sensitivity }),
  );
  expect(verdicts.map(({ status }) => status)).toEqual(["anomaly", "ok", "ok"]);
  expect(verdicts[1]?.probability ?? NaN).toBeLessThan(verdicts[2]?.probability ?? NaN);
  expect(verdictAt(times, verdicts[1]?.lateAt ?? NaN)).toMatchObject({ status: "ok", probability: 0.5 });
  expect(verdictAt(times, (verdicts[1]?.lateAt ?? NaN) + 1).status).toBe("anomaly");
});

test("a date may be loaded the next morning, and a write may be noticed a run late", () => {
  const dates = writes(30, () => [0]);
  expect([6, 18].map((hour) => verdictAt(dates, instant(31, hour), { resolutionMs: DAY }).status)).toEqual([
    "ok",
    "anomaly",
  ]);
  const noticed = writes(60, ({ day }) => [day % 11 === 10 ? 12 : 6]);
  expect(lateWrites(noticed, { resolutionMs: 6 * HOUR })).toEqual([]);
});

describe("any writes", () => {
  const gaps = fc.array(
    fc.oneof(
      fc.integer({ min: 1, max: 20 * MINUTE }),
      fc.integer({ min: HOUR, max: 2 * DAY }),
      fc.constantFrom(DAY, 31 * DAY),
    ),
    { minLength: 1, maxLength: 120, size: "max" },
  );
  const timesOf = (steps: number[], at = START) => steps.map((step) => (at += step));
  const lastInSlot = (times: number[]) =>
    times.filter((at, index) => Math.floor(at / WRITE_SLOT_MS) !== Math.floor((times[index + 1] ?? 0) / WRITE_SLOT_MS));

  test("give the same model as the last write of each slot", () => {
    fc.assert(
      fc.property(gaps, (steps) => void expect(fitted(timesOf(steps))).toEqual(fitted(lastInSlot(timesOf(steps))))),
      { seed: 1 },
    );
    const stream = chance()
      .events(5 * MINUTE, START, instant(90))
      .map(Math.round);
    expect(fitted(stream)).toEqual(fitted(lastInSlot(stream)));
    expect(JSON.stringify(fitted(stream)).length).toBeLessThan(15_000);
  });

  test("get finite verdicts, the same from a stored model", () => {
    const property = fc.property(gaps, fc.constantFrom("weekly", "daily"), (steps, pattern) => {
      const [model, settings] = [startArrival(), { ...WEEKLY, zone: NEW_YORK, holidays, pattern }];
      for (const at of timesOf(steps)) {
        learnWrite(model, at);
        const verdict = judgeSilence(model, at, settings);
        expect(judgeSilence(JSON.parse(JSON.stringify(model)), at, settings)).toEqual(verdict);
        expect(JSON.stringify(verdict)).not.toMatch(/null|NaN|undefined|anomaly/);
      }
    });
    fc.assert(property, { seed: 2, numRuns: 40 });
  });
});

test("a backtest judges each clock multiple from the first write to the last", () => {
  const points = backtestArrival([instant(0, 0.1), instant(0, 0.5), instant(0, 1)], 15 * MINUTE, WEEKLY);
  expect(points.map(({ at, value }) => [(at - START) / MINUTE, value])).toEqual([
    [15, 540],
    [30, 0],
    [45, 900],
    [60, 0],
  ]);
});
