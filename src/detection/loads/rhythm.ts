import { sum } from "simple-statistics";
import { groupBy } from "../../lists.ts";
import { DAY, HOUR, MINUTE, WEEK } from "../../time/duration.ts";
import type { Range } from "../../time/ranges.ts";
import { toWall } from "../../time/zone.ts";
import { modulo, weekdayOf, WEEKDAYS } from "../calendar.ts";
import type { Holidays } from "../holidays.ts";
import { median, rank } from "../numbers.ts";

/* What a time column's own values say: when in the week it has rows, and whether it is a load stamp. */

/** The rows of one hour that has any. */
export interface Slot {
  rows: number;
  firstAt: number;
  lastAt: number;
}

/** Plain JSON. A week's hours run from Monday 00:00, in the monitor's zone. */
export interface Rhythm {
  /** A digit for each hour of the week: its rows, against the busiest hour's. */
  weights: string;
  /** "1" for each hour, and each day, that had rows in most weeks. */
  busyHours: string;
  busyDays: string;
  /** How long most days take from their first row to their last, and the time between days that have rows. */
  daySpanMs: number;
  dayGapMs: number;
  /** The rows of a usual day that has any, and when the latest such day's first row is dated. */
  rowsADay: number;
  lastDayAt: number;
}

const WEEK_HOURS = WEEK / HOUR;
const DIGITS = 36;
/** A day's rows that are this close together came in one batch. */
export const BATCH_SPAN_MS = 2 * HOUR;
const QUIET = { mostRows: 10, shareOfUsualRate: 0.15 };
const MOST_DAYS = 0.8;
const STAMP = { rowsABatch: 10, days: 3, leastJitterMs: MINUTE, rareGapMs: 6 * DAY };

const hourOf = (at: number, zone: string): number => Math.floor(toWall(at, zone) / HOUR);
const hourOfWeek = (hour: number): number => weekdayOf(Math.floor(hour / 24)) * 24 + modulo(hour, 24);

function daysOf(slots: readonly Slot[], zone: string): Slot[] {
  return [...groupBy(slots, ({ firstAt }) => String(Math.floor(hourOf(firstAt, zone) / 24))).values()].map((own) => ({
    rows: sum(own.map(({ rows }) => rows)),
    firstAt: own[0]?.firstAt ?? 0,
    lastAt: own.at(-1)?.lastAt ?? 0,
  }));
}

const spansOf = (days: readonly Slot[]): number[] => days.map(({ firstAt, lastAt }) => lastAt - firstAt);
const gapsOf = (days: readonly Slot[]): number[] =>
  days.slice(1).map(({ firstAt }, index) => firstAt - (days[index]?.firstAt ?? firstAt));

/** For each of a week's places: whether most of its turns had rows. One that has not come round yet counts as busy. */
function busyMarks(filled: readonly number[], placeOf: (turn: number) => number, places: number): string {
  const balance = Array<number>(places).fill(0.5);
  const [first = 0, last = -1] = [filled[0], filled.at(-1)];
  const withRows = new Set(filled);
  for (let turn = first; turn <= last; turn++)
    balance[placeOf(turn)] = Math.trunc(balance[placeOf(turn)] ?? 0) + (withRows.has(turn) ? 1 : -1);
  return balance.map((votes) => Number(votes > 0)).join("");
}

/** Slots come oldest first. */
export function rhythmOf(slots: readonly Slot[], zone: string): Rhythm {
  const hours = slots.map(({ firstAt }) => hourOf(firstAt, zone));
  const totals = Array<number>(WEEK_HOURS).fill(0);
  hours.map(hourOfWeek).forEach((place, index) => (totals[place] = (totals[place] ?? 0) + (slots[index]?.rows ?? 0)));
  const most = Math.max(1, ...totals);
  const days = daysOf(slots, zone);
  return {
    weights: totals.map((rows) => Math.round(((DIGITS - 1) * rows) / most).toString(DIGITS)).join(""),
    busyHours: busyMarks(hours, hourOfWeek, WEEK_HOURS),
    busyDays: busyMarks(
      hours.map((hour) => Math.floor(hour / 24)),
      weekdayOf,
      7,
    ),
    daySpanMs: rank(spansOf(days), MOST_DAYS),
    dayGapMs: median(gapsOf(days)),
    rowsADay: median(days.map(({ rows }) => rows)),
    lastDayAt: days.at(-1)?.firstAt ?? 0,
  };
}

function hoursIn({ at, until }: Range, zone: string): number[] {
  const first = hourOf(at, zone);
  return Array.from({ length: hourOf(until - 1, zone) - first + 1 }, (_, index) => first + index);
}

/** Whether a bucket usually has rows. On a holiday none does. */
export function isBusy({ busyDays, busyHours }: Rhythm, bucket: Range, zone: string, holidays?: Holidays): boolean {
  const isWholeDays = bucket.until - bucket.at >= DAY - HOUR;
  return hoursIn(bucket, zone).some((hour) => {
    const day = Math.floor(hour / 24);
    return !holidays?.(day) && (isWholeDays ? busyDays[weekdayOf(day)] : busyHours[hourOfWeek(hour)]) === "1";
  });
}

/** The share of a bucket's usual rows that is dated after the hour of an instant. */
export function shareAfter({ weights }: Rhythm, bucket: Range, at: number, zone: string): number {
  const hours = hoursIn(bucket, zone);
  const weightAt = (place: number): number => parseInt(weights[place] ?? "0", DIGITS);
  const onAnyDay = (hour: number): number =>
    sum(WEEKDAYS.map((_, weekday) => weightAt(weekday * 24 + modulo(hour, 24))));
  // A weekday that has not been seen with rows is taken to be like the others.
  const weigh = hours.some((hour) => weightAt(hourOfWeek(hour)))
    ? (hour: number) => weightAt(hourOfWeek(hour))
    : onAnyDay;
  const all = sum(hours.map(weigh));
  return all ? sum(hours.filter((hour) => hour > hourOf(at, zone)).map(weigh)) / all : Number(at < bucket.until);
}

/** The rows that the whole hours between two instants usually have. */
export function rowsBetween(
  { weights, busyDays, rowsADay }: Rhythm,
  from: number,
  until: number,
  zone: string,
): number {
  const weightAt = (place: number): number => parseInt(weights[place] ?? "0", DIGITS);
  const perDay =
    sum([...weights].map((_, place) => weightAt(place))) / Math.max(1, busyDays.replaceAll("0", "").length);
  const hours = hoursIn({ at: from, until: Math.min(until, from + WEEK) + 1 }, zone).slice(1, -1);
  return perDay ? (rowsADay * sum(hours.map((hour) => weightAt(hourOfWeek(hour))))) / perDay : 0;
}

/** Whether a stream's silence falls in hours that have so few rows that none may come by chance. */
export function isQuietSpell(rhythm: Rhythm, from: number, until: number, zone: string): boolean {
  const [rows, wholeHours] = [rowsBetween(rhythm, from, until, zone), hourOf(until, zone) - hourOf(from, zone) - 1];
  const isSlack = rows < QUIET.shareOfUsualRate * wholeHours * (rhythm.rowsADay / 24);
  return rhythm.daySpanMs > DAY / 2 && until - from < DAY / 2 && rows < QUIET.mostRows && isSlack;
}

/**
 * Whether a column holds the times at which its rows were loaded. Times that are all midnight name a day, whatever the
 * column is called. Without a telling name so does noon, and each day's rows must be one batch. `possible`: the
 * batches are all at the same time, as a day's label in another zone would be, but the newest is as fresh as a stamp.
 */
export function stampEvidence(
  slots: readonly Slot[],
  zone: string,
  isNamedSo: boolean,
  now: number,
): "clear" | "possible" | "none" {
  const areAllAt = (timeMs: number): boolean =>
    slots.every(({ firstAt, lastAt }) => firstAt === lastAt && modulo(toWall(firstAt, zone), DAY) === timeMs);
  if (areAllAt(0)) return "none";
  if (isNamedSo) return "clear";
  if (areAllAt(DAY / 2)) return "none";
  const days = daysOf(slots, zone);
  const [spans, gaps] = [spansOf(days), gapsOf(days)];
  const jitterMs = median(gaps.map((gap) => Math.abs(gap - Math.round(gap / DAY) * DAY)));
  const isBulk = median(days.map(({ rows }) => rows)) >= STAMP.rowsABatch;
  if (rank(spans, MOST_DAYS) > BATCH_SPAN_MS || (!isBulk && jitterMs > BATCH_SPAN_MS)) return "none";
  if (isBulk && median(gaps) >= STAMP.rareGapMs) return "clear";
  if (days.length < STAMP.days) return "none";
  if (jitterMs > Math.max(STAMP.leastJitterMs, median(spans) / 4)) return "clear";
  return now - (days.at(-1)?.lastAt ?? now) <= median(gaps) + HOUR ? "possible" : "none";
}
