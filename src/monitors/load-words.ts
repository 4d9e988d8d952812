import { mode, sum } from "simple-statistics";
import type { ArrivalModel } from "../detection/arrival.ts";
import { clockTime, modulo, SATURDAY, weekdayOf, WEEKDAYS } from "../detection/calendar.ts";
import { COARSE_LOOKS_MS, keepsPace } from "../detection/loads/outlook.ts";
import { landedAt, lookGapOf, type Load } from "../detection/loads/record.ts";
import { BATCH_SPAN_MS } from "../detection/loads/rhythm.ts";
import { median, rank } from "../detection/numbers.ts";
import { DAY, formatDuration, HOUR, MINUTE, WEEK } from "../time/duration.ts";
import { toIso } from "../time/instants.ts";
import { toWall } from "../time/zone.ts";
import { loadingOf, type Loading, type TableRecord } from "./table-record.ts";

/* What has been learned of a table's loads, in a sentence. */

const DOES: Record<Loading, string> = {
  append: "",
  full_refresh: "Each load replaces every row.",
  rolling_window: "Old rows are dropped as new ones come.",
  updated_in_place: "Its rows are updated in place.",
  static: "",
};

const GAPS_COMPARED = 30;
const ROUNDED_TO_MS = 5 * MINUTE;
/** Writes closer together than this are one load, or a stream. */
const SAME_LOAD_MS = 2 * HOUR;
const DAILY_FROM_MS = 20 * HOUR;
const STREAM_HOURS_A_WEEK = 35;

function daysText(walls: readonly number[], gapMs: number): string {
  const all = walls.map((wall) => weekdayOf(Math.floor(wall / DAY)));
  const weekdays = [...new Set(all)].sort();
  if (gapMs > 20 * DAY) return "monthly";
  if (gapMs > 10 * DAY) return `about every ${Math.round(gapMs / DAY)} days`;
  const hasSeenAWeek = (walls.at(-1) ?? 0) - (walls[0] ?? 0) > WEEK - DAY / 2;
  if (gapMs < 1.5 * DAY && (weekdays.length > 5 || !hasSeenAWeek)) return "daily";
  if (weekdays.join("") === "12345") return "from Tuesday to Saturday";
  if (weekdays.length > 3 && weekdays.every((weekday) => weekday < SATURDAY)) return "on weekdays";
  const usual = gapMs > 6 * DAY ? [mode(all)] : weekdays;
  return `on ${usual.map((weekday) => WEEKDAYS[weekday]).join(", ")}`;
}

/** The time that is nearest to all the others, around the clock. */
function usualTime(walls: readonly number[]): string {
  const [first = 0] = walls;
  const offset = median(walls.map((wall) => modulo(wall - first + DAY / 2, DAY) - DAY / 2));
  return clockTime(Math.round((first + offset) / ROUNDED_TO_MS) * ROUNDED_TO_MS);
}

function contentsText(loads: readonly Load[], gapMs: number, zone: string): string {
  const dayOf = (at: number): number => Math.floor(toWall(at, zone) / DAY);
  const daysBack = Math.round(median(loads.map((load) => dayOf(landedAt(load)) - dayOf(load.reach))));
  if (!daysBack) return "";
  if (gapMs > 6 * DAY) return `, with the ${gapMs > 20 * DAY ? "month" : "days"} before`;
  return daysBack === 1 ? ", with the day before" : `, with the rows of ${daysBack} days before`;
}

/** When each of the latest loads began. Writes that follow each other closely are one load. */
function loadTimes({ lastAt, gaps }: ArrivalModel): number[] {
  const recent = gaps.slice(-GAPS_COMPARED).map((minutes) => minutes * MINUTE);
  let at = (lastAt ?? 0) - sum(recent);
  const first = at;
  const starts = recent.flatMap((gap) => ((at += gap), gap < SAME_LOAD_MS ? [] : at));
  return lastAt === undefined ? [] : [first, ...starts];
}

function scheduleText(record: TableRecord, zone: string): string {
  const { times, loads, survey } = record;
  const isPrompt = keepsPace(record, survey?.isStamp);
  const hasManyHours = (survey?.rhythm.busyHours.replaceAll("0", "").length ?? 0) > STREAM_HOURS_A_WEEK;
  if (isPrompt && (survey?.rhythm.daySpanMs ?? 0) > BATCH_SPAN_MS && (hasManyHours || !survey?.isStamp))
    return "Rows land as they happen.";
  const recent = times.gaps.slice(-GAPS_COMPARED);
  if (recent.length === GAPS_COMPARED && rank(recent, 0.9) * MINUTE < SAME_LOAD_MS) return "Loaded through the day.";
  const starts = loadTimes(times);
  if (starts.length < 2 || (starts.length < 3 && !survey?.isStamp)) return "Still learning when this table is loaded.";
  const gapMs = median(starts.slice(1).map((at, index) => at - (starts[index] ?? at)));
  if (gapMs < DAILY_FROM_MS) return `Loaded about every ${formatDuration(Math.round(gapMs / HOUR) * HOUR)}.`;
  const timed = loads.filter(({ stampAt }) => stampAt === undefined);
  const isCoarse = timed.length > loads.length / 2 && lookGapOf(timed) > COARSE_LOOKS_MS;
  const walls = (isCoarse ? timed.map(({ at }) => at) : starts).map((at) => toWall(at, zone));
  const time = `${isCoarse ? "before" : "at about"} ${usualTime(walls)} (${zone})`;
  return `Loaded ${daysText(walls, gapMs)} ${time}${isCoarse || survey?.isStamp ? "" : contentsText(loads, gapMs, zone)}.`;
}

/** "Loaded daily at about 03:10 (UTC), with the day before." */
export function describeLoads(record: TableRecord, zone: string, set?: Loading): string | undefined {
  if (record.reach === undefined) return undefined;
  const loading = loadingOf(record, set);
  if (loading === "static") return `It has had no new rows since ${toIso(toWall(record.reach, zone)).slice(0, 10)}.`;
  return `${scheduleText(record, zone)} ${DOES[loading]}`.trim();
}
