import { judgeSilence, learnWrite, startArrival, type ArrivalSettings } from "../detection/arrival.ts";
import type { Outlook } from "../detection/loads/outlook.ts";
import { seriesKey, type Point, type SeriesName } from "../series/point.ts";
import { foldSeries, putPoints, seriesIn, type Series } from "../series/series.ts";
import { overridesFor } from "../series/training-overrides.ts";
import { DAY, formatDuration, HOUR, MINUTE, SECOND } from "../time/duration.ts";
import { judgeArrival } from "./judge-arrival.ts";
import type { BaseSpec } from "./keys.ts";
import type { Check } from "./monitor-type.ts";
import { isDateColumn, type TimedRows } from "./rows.ts";
import { silencePoint } from "./silence-point.ts";
import type { WritesState } from "./state.ts";
import { durationMs } from "./values.ts";

/* Judging the time since a write, against a fixed limit or the table's own habits. */

/** Writers' clocks drift, and rows land while a run is on its way. */
export const CLOCK_SKEW_MS = 5 * MINUTE;

/** Marks the series that hold write times, which feed a model and are never drawn or judged themselves. */
const WRITES = "\u001fwrites";

export function isWritesSeries({ column }: SeriesName): boolean {
  return column?.endsWith(WRITES) ?? false;
}

/** Without writes later than the run: they would hide the real ones until the clock got there. */
export function writesOf(check: Check, { group, column }: SeriesName): Series {
  const series = seriesIn(check.series, { group, column: `${column ?? ""}${WRITES}` });
  series.points = series.points.filter(({ at }) => at <= check.now);
  return series;
}

export function arrivalSettings({ sensitivity = "medium" }: BaseSpec, { holidays, timing }: Check): ArrivalSettings {
  return { zone: timing.zone, sensitivity, pattern: "weekly", holidays, resolutionMs: 0 };
}

/** For writes that are read from row times. */
export function rowTimeSettings(spec: BaseSpec, check: Check, { time }: TimedRows): ArrivalSettings {
  return { ...arrivalSettings(spec, check), resolutionMs: isDateColumn(time) ? DAY : 0, expectsWrites: true };
}

/** The hooks that every type which judges silences shares. */
export const SILENCE_HOOKS = {
  /** Hourly, or twice within the limit if that is more often. */
  defaultSchedule(spec: { max_staleness?: string }): string {
    const halfMs = (durationMs(spec.max_staleness) ?? Infinity) / 2;
    if (halfMs >= HOUR) return "hourly";
    return `every ${[30, 20, 15, 12, 10, 6, 5, 4, 3, 2].find((minutes) => minutes * MINUTE <= halfMs) ?? 1} minutes`;
  },
  maxStaleness: (spec: { max_staleness?: string }): string | undefined => spec.max_staleness,
  forgetLatest: ({ writes, ...rest }: WritesState): WritesState => rest,
};

export function judgeFixedSilence(now: number, lastWriteAt: number, limitMs: number): Point {
  const late = now - lastWriteAt > limitMs;
  return {
    at: now,
    value: (now - lastWriteAt) / SECOND,
    high: limitMs / SECOND,
    status: late ? "anomaly" : "ok",
    silence: { lastWriteAt, expectedAt: lastWriteAt + limitMs },
    detail: late
      ? `Expected a write within ${formatDuration(limitMs)}; the last was ${formatDuration(now - lastWriteAt)} ago.`
      : undefined,
  };
}

/** Adds writes to their series, and judges the silence since the last. Row times come with their loads' `outlook`. */
export function learnAndJudgeSilence(
  check: Check,
  name: SeriesName,
  writes: { lastAt: number; added: readonly number[] },
  settings: ArrivalSettings,
  outlook?: Outlook,
): Point {
  const series = writesOf(check, name);
  const overrides = overridesFor(check.overrides, seriesKey(name));
  const since = Math.max(overrides.forgetBefore, ...overrides.newNormals.map(({ at }) => at));
  const known = series.points.at(-1)?.at ?? -Infinity;
  const added = writes.added.filter((at) => at > known || series.checkpoint === undefined);
  const points = added.map((at) => ({ at, value: null, status: "history" as const }));
  if (points.length) putPoints(series, points);
  const model = foldSeries(series, startArrival, check.now, (learning, { at }) => {
    // The last write always counts, or a table that never writes again would be learning for ever.
    if (at === writes.lastAt || (at >= since && at < writes.lastAt)) learnWrite(learning, at);
  });
  const judged = outlook
    ? judgeArrival(check.now, writes.lastAt, outlook, settings, (at, own) => judgeSilence(model, at, own))
    : silencePoint(check.now, writes.lastAt, judgeSilence(model, check.now, settings), settings.zone);
  if (judged.status !== "anomaly" || !overrides.isOneOff(check.now)) return judged;
  return { ...judged, status: "pending", detail: "This silence was marked as expected." };
}

const noModel = (): null => null;

/** Keeps a point for the monitor's chart. */
export function recordSilence(check: Check, name: SeriesName, judged: Point): Point {
  const series = seriesIn(check.series, name);
  const { at, value, high, status } = judged;
  const was = series.points.findLast((point) => point.at === at)?.status;
  putPoints(series, [{ at, value, high, status }]);
  foldSeries(series, noModel, at, noModel);
  return { ...judged, ...name, was: was === "history" ? undefined : was };
}
