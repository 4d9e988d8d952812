import { mean, sum } from "simple-statistics";
import { DAY, HOUR, MINUTE } from "../../time/duration.ts";
import { fromWall, toWall } from "../../time/zone.ts";
import { isWorkday, modulo, monthStart, nearestWorkday } from "../calendar.ts";
import { median, rank } from "../numbers.ts";
import { countWrites, gapsOf, lateAfter, lateMiddle, longestPause, peersAt, UTC_CLOCK } from "./history.ts";
import type { History } from "./history.ts";
import { dayOf, mayRest } from "./rest-days.ts";
import { describeGap } from "./timetable.ts";
import type { Due } from "./types.ts";

/** For a load at about the same point of each month, counted from its start or from its end. */
export function dueMonthly({ writes, lastAt, settings: { zone, holidays } }: History): Due | undefined {
  if (lastAt - (writes[0] ?? 0) < writes.length * HOUR * 6) return undefined;
  const loads = writes.filter((at, index) => at - (writes[index - 1] ?? -Infinity) > 20 * DAY).slice(-12);
  const gap = lateMiddle(gapsOf(loads, 12).map((each) => -each)) ?? 0;
  const lastLoad = loads.at(-1) ?? 0;
  if (loads.length < 3 || -gap < 27 * DAY || -gap > 36 * DAY || lastAt - lastLoad > 10 * DAY) return undefined;

  const walls = loads.map((at) => toWall(at, zone));
  const anchors = [
    (first: number) => first,
    (first: number) => nearestWorkday(first, 1, holidays),
    (first: number) => nearestWorkday(first - 1, -1, holidays),
  ];
  // A load belongs to the turn of the month before it, or to one that comes within so many days.
  const [best] = anchors
    .flatMap((anchor) =>
      [0, 15, 27].map((daysAhead) => {
        const offsets = walls.map((wall) => wall - anchor(monthStart(Math.floor(wall / DAY) + daysAhead)) * DAY);
        return { anchor, offsets, spread: rank(offsets, 0.85) - rank(offsets, 0.15) };
      }),
    )
    .sort((a, b) => a.spread - b.spread);
  if (!best || best.spread > 7 * DAY) return undefined;

  const { anchor, offsets } = best;
  const usual = lateMiddle(offsets) ?? 0;
  const earliest = toWall(lastLoad, zone) + 15 * DAY;
  const origins = [-1, 0, 1, 2].map((months) => anchor(monthStart(Math.floor(earliest / DAY), months)) * DAY);
  const origin = origins.find((start) => start + usual > earliest) ?? earliest;
  const expected = origin + usual;
  const day = Math.floor(expected / DAY);
  const workdaysOnly = walls.every((wall) => isWorkday(Math.floor(wall / DAY), holidays));
  const postponed = workdaysOnly ? nearestWorkday(day, 1, holidays) * DAY + modulo(expected, DAY) : expected;
  const late = Math.max(origin + lateAfter(offsets, 30 * DAY), lateAfter([postponed], 30 * DAY));
  return {
    expectedAt: fromWall(expected, zone),
    lateAt: fromWall(late, zone),
    basis: "Writes usually arrive once a month",
  };
}

/** For a job that runs at a fixed interval, whatever the calendar. */
export function dueByInterval({ lastAt, recentGaps }: History, latest = 24): Due | undefined {
  const gaps = recentGaps.slice(-latest);
  const usual = median(gaps);
  const tolerance = usual * (gaps.length < 6 ? 0.06 + 0.03 * (gaps.length - 2) : 0.2);
  const alike = gaps.filter((gap) => Math.abs(gap - usual) <= tolerance);
  if (alike.length < Math.max(usual > 2.5 * DAY ? 2 : 4, gaps.length * 0.74)) return undefined;
  // In the first weeks, a gap that is longer but no missed run is the weekend of a timetable not yet learned.
  if (gaps.length < 8 && gaps.some((gap) => gap > usual + tolerance && gap < 1.8 * usual)) return undefined;
  return {
    expectedAt: lastAt + usual,
    lateAt: lastAt + lateAfter(alike, usual),
    basis: `Writes usually arrive about every ${describeGap(usual)}`,
  };
}

/** The longest few of the values, longest first. */
function longest(values: number[], count: number): number[] {
  const top: number[] = [];
  for (const value of values) {
    if (value <= (top[count - 1] ?? 0)) continue;
    top.push(value);
    top.sort((a, b) => b - a).splice(count);
  }
  return top;
}

/** A stream has thousands of gaps a month, so its rare pauses matter more than any few peers can show. */
export function streamPauseMs(history: History): number {
  const { writes, lastAt, usualGap, recentGaps } = history;
  const ragged = rank(recentGaps, 0.75) - rank(recentGaps, 0.25) > usualGap / 2;
  if (usualGap > (ragged ? 3 * HOUR : 1.5 * HOUR)) return 0;
  // The longest pause of each day, so that one bad day counts once.
  const [limit, pauses] = [Math.min(12 * usualGap, DAY / 2), new Map<number, number>()];
  for (let index = Math.max(1, writes.length - 700); index < writes.length; index++) {
    const gap = (writes[index] ?? 0) - (writes[index - 1] ?? 0);
    if (gap <= 1.3 * usualGap || gap > limit) continue;
    const day = Math.floor((writes[index] ?? 0) / DAY);
    pauses.set(day, Math.max(gap, pauses.get(day) ?? 0));
  }
  // Quiet hours have longer pauses of their own.
  const days = Math.min(28, Math.floor((lastAt - (writes[0] ?? 0)) / DAY));
  const atThisHour = Array.from({ length: days }, (_, day) => lastAt - (day + 1) * DAY).map(
    (at) => longestPause(history, at - 3 * HOUR, at + 2 * HOUR).length,
  );
  // A steady table ends its day on time, so its nights are no excuse in the afternoon.
  const longestCounted = ragged && usualGap > 30 * MINUTE ? DAY : 7 * HOUR;
  const counted = atThisHour.filter((pause) => pause < longestCounted);
  const quietMs = longest(counted, days < 14 ? 2 : 4).at(-1) ?? 0;
  return Math.max(
    1.6 * (longest([...pauses.values()], 3)[2] ?? 0),
    quietMs > 2 * usualGap ? Math.min(DAY, 1.6 * quietMs) : 0,
  );
}

const WRITES_MISSED = 11;

/** How many writes a silence must pass over to be unusual. More, for a table that writes in bursts. */
function writesToMiss(history: History): number {
  const { writes, period } = history;
  const gaps = gapsOf(writes, Infinity);
  const missed = longest(gaps, 10).map((gap) => {
    const start = writes[gaps.indexOf(gap)] ?? 0;
    const counts = [-2, -1, 1, 2].map((weeks) =>
      countWrites(history, start + weeks * period, start + gap + weeks * period),
    );
    return mean(counts);
  });
  return Math.ceil(Math.max(WRITES_MISSED, Math.min(6 * (rank(missed, 0.65) - 4), 12 * rank(missed, 0.1))));
}

/** For a table without a timetable: late once the same stretch of earlier weeks would have had many writes. */
export function dueIrregular(history: History): Due {
  const { writes, lastAt, usualGap } = history;
  const count = writesToMiss(history);
  const peers = peersAt(history, lastAt, UTC_CLOCK);
  const reached = (nth: number): number[] =>
    peers.flatMap(({ index, backMs }) => (index + nth < writes.length ? (writes[index + nth] ?? 0) + backMs : []));
  // Averaged without the longest gap, which may have been an outage.
  const gaps = gapsOf(writes, 200);
  const meanGap = (sum(gaps) - Math.max(...gaps)) / Math.max(1, gaps.length - 1);
  const enough = reached(count);
  let lateAt = (count * meanGap < history.period && lateMiddle(enough)) || lastAt + count * Math.max(meanGap, usualGap);
  if (gaps.length >= 10 && usualGap > DAY) lateAt = Math.min(lateAt, lastAt + 2 * Math.max(...gaps));
  for (let day = dayOf(lastAt, history), rests = 0; day <= dayOf(lateAt, history) && rests < 7; day++) {
    if (mayRest(history, day)) [lateAt, rests] = [lateAt + DAY, rests + 1];
  }
  const expectedAt = Math.min(lateMiddle(reached(0)) ?? lastAt + usualGap, (lastAt + lateAt) / 2);
  return { expectedAt, lateAt, basis: `Writes are irregular, and usually come about ${describeGap(usualGap)} apart` };
}
