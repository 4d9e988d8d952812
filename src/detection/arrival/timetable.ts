import { DAY, HOUR, MINUTE, WEEK } from "../../time/duration.ts";
import { fromWall, offsetAt, toWall } from "../../time/zone.ts";
import { clockTime, DAYS_A_WEEK, isWeekend, weekdayOf, WEEKDAYS } from "../calendar.ts";
import { clamp, median, nearlyLargest, rank } from "../numbers.ts";
import { dayStartMs, hasWrites, mayRest, weekOf, type Clock, type Day, type Week } from "./days.ts";
import { describeGap, endsOutage, graceFor, indexAfter, lateAfter, type History } from "./history.ts";
import type { Due } from "./types.ts";

/** What happened on an earlier day, as a time of day or a length of time. */
type Sample = [day: number, ms: number];

/** The next write on a timetable, and when its like came on earlier days. */
interface Appointment {
  week: Week;
  expectedAt: number;
  lateAt: number;
  arrivals: number[];
}

/** A timetable is kept on this share of its days, and this share of those is near the usual time. */
const KEPT_SHARE = 0.74;
const NEAR_SHARE = 0.6;
/** Near is within this share of the gap before a write, and within these bounds. */
const NEAR = { share: 1 / 6, leastMs: 30 * MINUTE, mostMs: 5 * HOUR };
/** Enough days to show a tail of late writes, and few enough to follow a job that drifts. */
const DAYS_COMPARED = { least: 3, most: 24 };
/** A job that ran at a new time on most of so many days has moved. */
const LATEST_DAYS = 5;
/** A write this share of the short gaps after the last one is the next, and not the same one a little later. */
const SHORT_GAPS = 0.25;
/**
 * Pauses that began this near to the time of day are what a busy table may do again. It gets `room` times what all but
 * a `share` of days added to the usual gap.
 */
const PAUSES = { nearMs: 2 * HOUR, share: 0.08, room: 3, busyGapMs: 3 * HOUR };
/** A clock change matters for as long as it lies among the days that are compared, or before the next write. */
const CLOCK_CHANGE = { backMs: 9 * WEEK, aheadMs: 2 * WEEK };
/** A clock is ruled out once the writes scatter this many times as much by it as by the other. */
const WRONG_CLOCK = 1.5;
/** The time in "usually by 09:40" is one that this share of writes keep. */
const TOLD = { share: 0.9, stepMs: 5 * MINUTE };

const valuesOf = (samples: Sample[]): number[] => samples.map(([, ms]) => ms);

/** The days to compare a day with: working days that had writes, and of those its own kind if there are enough. */
function peersOf({ days, works }: Week, day: number): Day[] {
  const worked = days.filter((each) => each.day < day && hasWrites(each) && works[weekdayOf(each.day)]);
  const alike = worked.filter((each) => isWeekend(each.day) === isWeekend(day));
  return (alike.length >= DAYS_COMPARED.most / 2 ? alike : worked).slice(0, DAYS_COMPARED.most);
}

/** The usual value and the latest plausible one. Both are later if this weekday, or the last few days, mostly were. */
function boundsOf(samples: Sample[], day: number, graceMs: number): { usual: number; latest: number } {
  const all = valuesOf(samples);
  const groups = [valuesOf(samples.filter(([each]) => (day - each) % DAYS_A_WEEK === 0)), all.slice(0, LATEST_DAYS)];
  const bounds = { usual: median(all), latest: lateAfter(all, graceMs) };
  for (const group of groups) {
    const usual = group.toSorted((a, b) => a - b)[(group.length - 1) >> 1] ?? -Infinity;
    if (usual + graceMs / 2 <= bounds.latest) continue;
    bounds.latest = usual + Math.max(graceMs, bounds.latest - bounds.usual);
    bounds.usual = usual;
  }
  return bounds;
}

/** Whether today's writes may be over: by the time of day, or by how long they have gone on. */
function mayBeOver({ writes, lastAt }: History, { clock }: Week, today: Day, peers: Day[], skipMs: number): boolean {
  const timeOf = (index: number, day: number): number => clock.toWall(writes[index] ?? 0) - day * DAY;
  const end = ({ day, until }: Day): number => timeOf(until - 1, day);
  const length = ({ from, until }: Day): number => (writes[until - 1] ?? lastAt) - (writes[from] ?? lastAt);
  // The least plausible value is the latest of the values counted backwards.
  const isReached = (measure: typeof end, days: Day[]): boolean => {
    const backwards = days.map((peer): Sample => [peer.day, -measure(peer)]);
    return -measure(today) <= boundsOf(backwards, today.day, skipMs).latest;
  };
  // History may begin in the middle of a day.
  return (
    isReached(end, peers) ||
    isReached(
      length,
      peers.filter(({ from }) => from > 0),
    )
  );
}

/** A stream has thousands of gaps a month, so its rare pauses matter more than its next write on other days. */
function extraPauseMs(history: History, { clock }: Week, peers: Day[], timeMs: number): number {
  const { writes, usualGap } = history;
  if (usualGap > PAUSES.busyGapMs) return 0;
  const pauses = peers.map(({ day, until }) => {
    const at = clock.fromWall(day * DAY + timeMs);
    let longest = 0;
    for (let index = indexAfter(history, at - PAUSES.nearMs); index < until - 1; index++) {
      if ((writes[index] ?? 0) > at + PAUSES.nearMs) break;
      longest = Math.max(longest, (writes[index + 1] ?? 0) - (writes[index] ?? 0));
    }
    return longest;
  });
  return PAUSES.room * (nearlyLargest(pauses, PAUSES.share) - usualGap);
}

/** The first write of a day after a time of day, if the table keeps to one. */
function appointmentOn(history: History, week: Week, day: number, afterMs: number): Appointment | undefined {
  const { writes, lastAt, usualGap } = history;
  const { clock } = week;
  const peers = peersOf(week, day);
  const next = peers.map((peer) => ({ peer, index: indexAfter(history, clock.fromWall(peer.day * DAY + afterMs)) }));
  const samples = next
    .filter(({ peer, index }) => index < peer.until)
    .map(({ peer, index }): Sample => [peer.day, clock.toWall(writes[index] ?? 0) - peer.day * DAY]);
  const instant = (timeMs: number): number => clock.fromWall(day * DAY + timeMs);
  const arrivals = valuesOf(samples);
  const middle = median(arrivals);
  const gapMs = instant(middle) - lastAt;
  const graceMs = graceFor(Math.min(gapMs, Math.max(DAY, usualGap)));
  const nearMs = clamp(NEAR.share * Math.max(gapMs, usualGap), NEAR.leastMs, NEAR.mostMs);
  const { usual, latest } = boundsOf(samples, day, graceMs);
  const near = arrivals.filter((at) => Math.abs(at - middle) <= nearMs);
  // Few days can agree by chance, so more of them must.
  const days = next.filter(({ index }) => !endsOutage(history, index)).length;
  if (near.length < Math.max(DAYS_COMPARED.least, NEAR_SHARE * (days + Math.sqrt(days)))) return undefined;
  const pausedUntil = instant(usual) + extraPauseMs(history, week, peers, usual);
  return {
    week,
    expectedAt: instant(usual),
    lateAt: Math.max(instant(latest), pausedUntil),
    arrivals: arrivals.filter((at) => at <= latest).map(instant),
  };
}

/** The next write today, or else the first one of the next working day. */
function nextAppointment(history: History, clock: Clock): Appointment | undefined {
  const week = weekOf(history, clock);
  const [today] = week.days;
  if (!today || !(week.reliability >= KEPT_SHARE)) return undefined;
  const isWorked = (day: number): boolean => Boolean(week.works[weekdayOf(day)]) && !mayRest(history, week, day);
  const skipMs = Math.min(rank(history.recentGaps, SHORT_GAPS), DAY) / 2;
  if (isWorked(today.day) && !mayBeOver(history, week, today, peersOf(week, today.day), skipMs))
    return appointmentOn(history, week, today.day, clock.toWall(history.lastAt) - today.day * DAY + skipMs);
  let day = today.day + 1;
  while (!isWorked(day)) day++;
  return appointmentOn(history, week, day, -1);
}

function describe({ usualGap, lastAt, settings }: History, { week, expectedAt, arrivals }: Appointment): string {
  if (expectedAt - lastAt < Math.min(DAY / 2, Math.max(HOUR, 2 * usualGap)))
    return `Writes usually arrive about every ${describeGap(usualGap)}`;
  const day = Math.floor(toWall(expectedAt, settings.zone) / DAY);
  // The job's own day may start the evening before, or in the small hours.
  const lag = day - Math.floor(week.clock.toWall(expectedAt) / DAY);
  const worked = WEEKDAYS.map((_, weekday) => Number(week.works.at((weekday - lag) % DAYS_A_WEEK))).join("");
  const days = { "1111111": "every day", "1111100": "on weekdays" }[worked] ?? `on ${WEEKDAYS[weekdayOf(day)]}`;
  if (settings.resolutionMs >= DAY) return `Writes usually arrive ${days}`;
  const by = Math.ceil(Math.max(expectedAt, rank(arrivals, TOLD.share)) / TOLD.stepMs) * TOLD.stepMs;
  return `Writes usually ${usualGap < 2 * HOUR ? "start" : "arrive"} ${days} by ${clockTime(toWall(by, settings.zone))}`;
}

const scatterOf = ({ arrivals }: Appointment): number => {
  const usual = median(arrivals);
  return arrivals.reduce((sum, arrival) => sum + Math.min(HOUR, Math.abs(arrival - usual)), 0) / arrivals.length;
};

/** When the next write is due, if the table keeps a daily or weekly timetable, by UTC or by the zone's clocks. */
export function dueByTimetable(history: History): Due | undefined {
  const { lastAt, settings } = history;
  const { zone } = settings;
  const offsetMs = offsetAt(lastAt, zone);
  const startMs = dayStartMs(history, offsetMs);
  const clocks: Clock[] = [{ toWall: (at) => at + offsetMs - startMs, fromWall: (wall) => wall - offsetMs + startMs }];
  if (offsetAt(lastAt - CLOCK_CHANGE.backMs, zone) !== offsetAt(lastAt + CLOCK_CHANGE.aheadMs, zone))
    clocks.push({ toWall: (at) => toWall(at, zone) - startMs, fromWall: (wall) => fromWall(wall + startMs, zone) });
  const kept = clocks.flatMap((clock) => nextAppointment(history, clock) ?? []);
  // Until the writes since a clock change show which clock the job follows, it gets the later of the two.
  const tightest = Math.min(...kept.map(scatterOf));
  const [chosen] = kept
    .filter((each) => scatterOf(each) <= WRONG_CLOCK * tightest + MINUTE / 2)
    .sort((a, b) => b.lateAt - a.lateAt);
  return chosen && { expectedAt: chosen.expectedAt, lateAt: chosen.lateAt, basis: describe(history, chosen) };
}
