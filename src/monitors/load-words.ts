import { mode, sum } from "simple-statistics";
import { clockTime, modulo, weekdayOf, WEEKDAYS } from "../detection/calendar.ts";
import { keepsPace } from "../detection/loads/outlook.ts";
import type { Load } from "../detection/loads/record.ts";
import { BATCH_SPAN_MS } from "../detection/loads/rhythm.ts";
import { median } from "../detection/numbers.ts";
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

function daysText(walls: readonly number[], gapMs: number): string {
  const all = walls.map((wall) => weekdayOf(Math.floor(wall / DAY)));
  const weekdays = [...new Set(all)].sort();
  if (gapMs > 20 * DAY) return "monthly";
  if (gapMs > 10 * DAY) return `about every ${Math.round(gapMs / DAY)} days`;
  const hasSeenAWeek = (walls.at(-1) ?? 0) - (walls[0] ?? 0) > WEEK - DAY / 2;
  if (gapMs < 1.5 * DAY && (weekdays.length > 5 || !hasSeenAWeek)) return "daily";
  if (weekdays.join("") === "01234") return "on weekdays";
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
  const daysBack = Math.round(median(loads.map(({ at, reach }) => dayOf(at) - dayOf(reach))));
  if (!daysBack) return "";
  if (gapMs > 6 * DAY) return `, with the ${gapMs > 20 * DAY ? "month" : "days"} before`;
  return daysBack === 1 ? ", with the day before" : `, with the rows of ${daysBack} days before`;
}

function scheduleText(record: TableRecord, zone: string): string {
  const { times, loads, survey } = record;
  const gaps = times.gaps.slice(-GAPS_COMPARED).map((minutes) => minutes * MINUTE);
  const isPrompt = keepsPace(record, survey?.isStamp);
  const isBatches = !isPrompt || survey?.isStamp || (survey?.rhythm.daySpanMs ?? DAY) <= BATCH_SPAN_MS;
  if (!isBatches || (gaps.length >= 2 && median(gaps) < SAME_LOAD_MS))
    return isPrompt ? "Rows land as they happen." : "Loaded through the day, with pauses.";
  if (gaps.length < 2) return "Still learning when this table is loaded.";
  const gapMs = median(gaps);
  if (gapMs < 20 * HOUR) return `Loaded about every ${formatDuration(Math.round(gapMs / HOUR) * HOUR)}.`;
  let at = (times.lastAt ?? 0) - sum(gaps);
  const walls = [at, ...gaps.map((gap) => (at += gap))].map((one) => toWall(one, zone));
  return `Loaded ${daysText(walls, gapMs)} at about ${usualTime(walls)} (${zone})${contentsText(loads, gapMs, zone)}.`;
}

/** "Loaded daily at about 03:10 (UTC), with the day before." */
export function describeLoads(record: TableRecord, zone: string, set?: Loading): string | undefined {
  if (record.reach === undefined) return undefined;
  const loading = loadingOf(record, set);
  if (loading === "static") return `It has had no new rows since ${toIso(toWall(record.reach, zone)).slice(0, 10)}.`;
  return `${scheduleText(record, zone)} ${DOES[loading]}`.trim();
}
