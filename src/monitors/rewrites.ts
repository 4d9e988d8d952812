import { seriesKey, type Measurement, type Point, type SeriesName } from "../series/point.ts";
import type { SeriesStatus } from "../series/series.ts";
import { DAY } from "../time/duration.ts";
import type { MeasuredSeries } from "./judge-numbers.ts";
import type { Check } from "./monitor-type.ts";
import type { BucketState } from "./state.ts";

/* Row times that move: `updated_at` on a mutable table, `loaded_at` on one that is reloaded whole. */

/** Rows lost once or twice are a fault. This often in a week, they are how the table works. */
const SHRINKS_TO_RECOGNISE = 3;
/** A table that only deletes the odd row keeps a history worth learning from. */
const TELLING_SHARE = 0.97;

export const LOAD_TIME_NAME = /load|ingest|sync|etl|refresh|snapshot/i;

function storedPoints({ series }: Check, name: SeriesName): Map<number, Point<SeriesStatus>> {
  return new Map(series.get(seriesKey(name))?.points.map((point) => [point.at, point]));
}

function hasShrunk({ purpose, rows }: Measurement<number | null>, rowsBefore = 0, toShare = 1): boolean {
  return purpose !== "history" && rows !== undefined && rows < toShare * rowsBefore;
}

/** The bucket that held the table's first row has none, and yet the table has rows. */
function lostFirstRow({ rowsSince = NaN }: BucketState, measured: readonly MeasuredSeries[]): boolean {
  const first = measured.flatMap(({ measurements }) =>
    measurements.filter(({ at, until = at, purpose }) => purpose !== "history" && at <= rowsSince && rowsSince < until),
  );
  return first.length > 0 && first.every(({ rows }) => rows === 0);
}

/** `mayBeReloaded` lets one sighting decide, where being wrong costs no alert or the column's name agrees. */
export function noticeRewrites(check: Check<BucketState>, measured: MeasuredSeries[], mayBeReloaded: boolean): void {
  const { memory, now, timing } = check;
  if (memory.rewritesPast || memory.emptied || !check.window) return;
  if (mayBeReloaded && lostFirstRow(memory, measured)) memory.rewritesPast = true;
  const shrank = measured.some(({ name, measurements }) => {
    const stored = storedPoints(check, name);
    return measurements.some((measurement) => hasShrunk(measurement, stored.get(measurement.at)?.rows, TELLING_SHARE));
  });
  if (!shrank) return;
  const recent = (memory.shrankAt ?? []).filter((at) => now - at < 7 * Math.max(DAY, timing.spacingMs));
  // One purge that several runs watch is one sighting.
  if (now - (recent.at(-1) ?? -Infinity) >= 0.9 * Math.max(DAY, timing.spacingMs)) recent.push(now);
  memory.shrankAt = recent;
  if (recent.length >= SHRINKS_TO_RECOGNISE) memory.rewritesPast = true;
}

/** The measurements that may replace stored points. Where rows move on, the fullest sight of a bucket stands. */
export function trustedMeasurements(check: Check<BucketState>, series: MeasuredSeries): Measurement<number | null>[] {
  const { name, limits, measurements } = series;
  const { rewritesPast, emptied } = check.memory;
  const stored = storedPoints(check, name);
  // When rows always move on before a run gets to them, a model would learn zero as normal.
  const neverSeesRows =
    !limits.isFixed &&
    (stored.size ? [...stored.values()].every(({ value }) => value === null) : lostFirstRow(check.memory, [series]));
  return measurements.flatMap((measurement) => {
    const before = stored.get(measurement.at);
    // A bucket that a run has judged changes only by being judged again.
    if (measurement.purpose === "history") return before && before.status !== "history" ? [] : measurement;
    if (!rewritesPast || emptied) return measurement;
    if (before && hasShrunk(measurement, before.rows))
      return { ...measurement, value: before.value, rows: before.rows };
    return neverSeesRows && measurement.rows === 0 ? { ...measurement, value: null } : measurement;
  });
}
