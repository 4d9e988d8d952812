import { DAY, formatDuration, HOUR, MINUTE, WEEK } from "../../time/duration.ts";
import { fromWall, offsetAt, toWall } from "../../time/zone.ts";
import { clockTime, isWeekend, weekdayOf, WEEKDAYS } from "../calendar.ts";
import { clamp, median, rank } from "../numbers.ts";
import { graceFor, indexAfter, lateAfter, lateMiddle, longestPause, peersAt, UTC_CLOCK } from "./history.ts";
import type { Clock, History } from "./history.ts";
import { dayOf, dayStart, mayRest, writesOnWeekday } from "./rest-days.ts";
import type { Due } from "./types.ts";

/** The next write on the table's timetable, and when its like came on earlier days, moved to that day. */
interface Appointment {
  at: number;
  gapMs: number;
  arrivals: number[];
  /** Whether the table keeps it often enough for a miss to be news. */
  kept: boolean;
}

const LONG_PAUSE_MS = 4 * HOUR;
const KEPT_SHARE = 0.74;
const DAYS_COMPARED = 24;

/** The longest pause that began within six hours of an instant, if it was a long one. */
function pauseNear(history: History, at: number): { offset: number; length: number } | undefined {
  const { start, length } = longestPause(history, at - 6 * HOUR, at + 6 * HOUR);
  return length >= LONG_PAUSE_MS ? { offset: start - at, length } : undefined;
}

/** The end of the load that the last write belongs to. Today's may have come early, or been shorter than usual. */
function endOfLoad(history: History, clock: Clock): number {
  const { lastAt, recentGaps } = history;
  const halfGapOn = lastAt + rank(recentGaps, 0.25) / 2;
  const peers = peersAt(history, lastAt, clock);
  const pausesOf = (some: typeof peers): { offset: number; length: number }[] =>
    some.flatMap(({ backMs }) => pauseNear(history, clock(lastAt, -backMs)) ?? []);
  const pauses = pausesOf(peers);
  if (pauses.length === 0 || pauses.length < 0.6 * peers.length) return halfGapOn;
  // Other days that end at about the same time show better how much that time varies.
  const usualOffset = median(pauses.map(({ offset }) => offset));
  const otherDays = pausesOf(peersAt(history, lastAt, clock, DAY, 16));
  pauses.push(...otherDays.filter(({ offset }) => Math.abs(offset - usualOffset) < 3 * HOUR));
  if (pauses.length < Math.min(3, peers.length + 1)) return halfGapOn;
  const offsets = pauses.map(({ offset }) => offset);
  const [early, late] = [rank(offsets, 0.15), rank(offsets, 0.85)];
  const habitual = median(pauses.map(({ length }) => length)) >= 2.5 * (late - early);
  const near = early - (late - early) <= 30 * MINUTE;
  return habitual && near ? Math.max(halfGapOn, lastAt + late + (late - early) / 2 + 15 * MINUTE) : halfGapOn;
}

/** The first write after the same time of day on earlier days, latest first, each moved to the day in question. */
function dailyArrivals(
  history: History,
  from: number,
  clock: Clock,
  isAlike: (daysBack: number) => boolean,
): Map<number, number> {
  const { writes } = history;
  const arrivals = new Map<number, number>();
  for (let days = 1; arrivals.size < DAYS_COMPARED && from - days * DAY >= (writes[0] ?? 0) - DAY / 2; days++) {
    if (!isAlike(days)) continue;
    const index = indexAfter(history, clock(from, -days * DAY));
    const write = writes[index];
    if (write === undefined) continue;
    const inOutage =
      write - (writes[index - 1] ?? write) >
      (history.usualGap < 2 * HOUR ? 3.5 * DAY : Math.max(8 * DAY, 2 * history.usualGap));
    if (!inOutage) arrivals.set(days, clock(write, days * DAY));
  }
  return arrivals;
}

function appointmentAfter(history: History, from: number, previousAt: number, clock: Clock): Appointment | undefined {
  const { writes, usualGap } = history;
  const weekly = peersAt(history, from, clock).map(({ index, backMs }) => clock(writes[index] ?? 0, backMs));
  const at = lateMiddle(weekly);
  if (at === undefined) return undefined;
  // A few earlier weeks may have been hit by outages at just this time. The days between them can tell.
  const soonest = Math.min(...weekly);
  if (weekly.length === 2 && at - soonest > DAY / 2) {
    const earlier = appointmentAt(history, soonest, weekly, from, previousAt, clock);
    if (earlier.kept) return earlier;
  }
  const usual = appointmentAt(history, at, weekly, from, previousAt, clock);
  if (usual.kept || usualGap > 1.5 * HOUR) return usual;
  const prompt = appointmentAt(history, soonest, [soonest], from, previousAt, clock);
  return prompt.kept && prompt.gapMs < 2 * HOUR ? prompt : usual;
}

/** Four days running at one new time, after days at the old one, are a new timetable. */
function movedTo(daily: number[], oldAt: number): number[] | undefined {
  const sameDay = daily.filter((arrival) => Math.abs(arrival - oldAt) < DAY / 2);
  const [newest = oldAt] = sameDay;
  const run = sameDay.findIndex((arrival) => Math.abs(arrival - newest) > 40 * MINUTE);
  const before = sameDay.slice(run, run + 5).filter((arrival) => Math.abs(arrival - oldAt) <= 40 * MINUTE);
  return run >= 4 && before.length >= 4 && Math.abs(newest - oldAt) > HOUR ? sameDay.slice(0, run) : undefined;
}

function appointmentAt(
  history: History,
  at: number,
  weekly: number[],
  from: number,
  previousAt: number,
  clock: Clock,
): Appointment {
  const { settings, usualGap } = history;
  const gapMs = at - previousAt;
  const day = dayOf(at, history);
  const anyDay = settings.pattern === "daily" || (weekly.length < 4 && gapMs > DAY / 2);
  const byDaysBack = dailyArrivals(
    history,
    Math.max(from, at - DAY / 2),
    clock,
    (back) => anyDay || isWeekend(day - back) === isWeekend(day),
  );
  const daily = [...byDaysBack.values()];
  const moved = gapMs > DAY / 2 && movedTo(daily, at);
  if (moved) return { at: median(moved), gapMs, arrivals: moved, kept: true };

  const toleranceMs =
    clamp(Math.max(gapMs, usualGap) / 6, 30 * MINUTE, 5 * HOUR) + Math.min(settings.resolutionMs, 6 * HOUR);
  const isOnTime = (arrival = Infinity): boolean => Math.abs(arrival - at) <= toleranceMs;
  const [onWeekday, onLikeDays] = [weekly.filter(isOnTime), daily.filter(isOnTime)];
  const keptDaily =
    onLikeDays.length >= Math.max(3, daily.length * (anyDay || usualGap < HOUR ? 0.62 : KEPT_SHARE)) &&
    2 * onWeekday.length >= weekly.length;
  // One weekday can look punctual by chance. In a true weekly pattern, the other days repeat from week to week too.
  const weekBefore = [...byDaysBack].flatMap(
    ([back, arrival]) => (isOnTime(arrival) && byDaysBack.get(back + 7)) || [],
  );
  const repeats = weekBefore.filter(isOnTime).length >= 0.65 * weekBefore.length;
  const keptWeekly = repeats && onWeekday.length >= Math.max(3, weekly.length * KEPT_SHARE);

  // Other days lend their evidence, unless this weekday is later than they are, or far more punctual.
  const later = median(onWeekday) > rank(onLikeDays, 0.9) + graceFor(gapMs) / 2;
  const punctual =
    onWeekday.length >= 5 &&
    8 * (rank(onWeekday, 1) - rank(onWeekday, 0)) < rank(onLikeDays, 0.9) - rank(onLikeDays, 0.1);
  return {
    at,
    gapMs,
    arrivals: keptDaily && !later && !punctual ? onLikeDays : onWeekday,
    kept: keptDaily || keptWeekly,
  };
}

/** The first appointment that the table reliably keeps, passing over holidays and days that it often skips. */
function nextKept(history: History, clock: Clock): Appointment | undefined {
  let [from, previousAt] = [endOfLoad(history, clock), history.lastAt];
  for (let skips = 0; skips < 3;) {
    const next = appointmentAfter(history, from, previousAt, clock);
    if (!next) return undefined;
    const day = dayOf(next.at, history);
    const rests = mayRest(history, day);
    if (next.kept && !rests) return next;
    if (!rests && next.gapMs < DAY / 2) return undefined;
    skips += rests ? 0.25 : 1;
    from = rests ? Math.max(next.at, dayStart(day + 1, history) - 1) : next.at + Math.max(history.usualGap, DAY) / 2;
    previousAt = next.at;
  }
  return undefined;
}

function describe(history: History, { at, arrivals }: Appointment): string {
  const { usualGap, lastAt, settings } = history;
  if (at - lastAt < Math.min(DAY / 2, Math.max(HOUR, 2 * usualGap)))
    return `Writes usually arrive about every ${describeGap(usualGap)}`;
  const active = WEEKDAYS.map((_, weekday) => (writesOnWeekday(history, weekday) ? 1 : 0)).join("");
  const weekday = weekdayOf(dayOf(at, history));
  const days = { "1111111": "every day", "1111100": "on weekdays" }[active] ?? `on ${WEEKDAYS[weekday]}`;
  if (settings.resolutionMs >= DAY) return `Writes usually arrive ${days}`;
  const by = Math.ceil(rank(arrivals, 0.9) / (5 * MINUTE)) * 5 * MINUTE;
  return `Writes usually ${usualGap < 2 * HOUR ? "start" : "arrive"} ${days} by ${clockTime(toWall(by, settings.zone))}`;
}

/** Writes are seen only once in 15 minutes, so a shorter gap cannot be told. */
export function describeGap(gapMs: number): string {
  const step = gapMs < 3 * HOUR ? 5 * MINUTE : gapMs < 3 * DAY ? HOUR : DAY;
  return gapMs < 17.5 * MINUTE ? "15m or less" : formatDuration(Math.round(gapMs / step) * step);
}

const scatterOf = ({ arrivals }: Appointment): number => {
  const usual = median(arrivals);
  return arrivals.reduce((sum, arrival) => sum + Math.min(HOUR, Math.abs(arrival - usual)), 0) / arrivals.length;
};

/** When the next write is due, if the table keeps a daily or weekly timetable, by UTC or by the zone's clocks. */
export function dueByTimetable(history: History): Due | undefined {
  const { lastAt, settings } = history;
  const { zone } = settings;
  const localClock: Clock = (at, byMs) => fromWall(toWall(at, zone) + byMs, zone);
  const clocksChanged = offsetAt(lastAt - 9 * WEEK, zone) !== offsetAt(lastAt + 2 * WEEK, zone);
  const kept = (clocksChanged ? [UTC_CLOCK, localClock] : [UTC_CLOCK]).flatMap(
    (clock) => nextKept(history, clock) ?? [],
  );
  // Until the writes since a clock change show which clock the job follows, it gets the later of the two.
  const tightest = Math.min(...kept.map(scatterOf));
  const [chosen] = kept
    .filter((each) => scatterOf(each) <= 1.5 * tightest + MINUTE / 2)
    .map((each) => ({
      ...each,
      lateAt: lateAfter(each.arrivals, Math.min(each.gapMs, Math.max(DAY, history.usualGap))),
    }))
    .sort((a, b) => b.lateAt - a.lateAt);
  return chosen && { expectedAt: median(chosen.arrivals), lateAt: chosen.lateAt, basis: describe(history, chosen) };
}
