import { fillTimeMs, NO_FILLS, recordFill } from "../detection/fill-time.ts";
import type { Measurement, Point } from "../series/point.ts";
import { bucketEdges, bucketEnd, bucketsBack, bucketStart } from "../time/buckets.ts";
import { WEEK } from "../time/duration.ts";
import { clipRanges, covers, mergeRanges, uncovered, type Range } from "../time/ranges.ts";
import { horizon, MAX_BUCKETS_A_RUN, newestBucket, recheckFrom, type Scanning } from "../time/windows.ts";
import { isLow, judgeSeries, type MeasuredSeries } from "./judge-numbers.ts";
import type { BaseSpec } from "./keys.ts";
import type { Check, Outcome } from "./monitor-type.ts";
import { LOAD_TIME_NAME, noticeRewrites, trustedMeasurements } from "./rewrites.ts";
import type { BucketState } from "./state.ts";

/* What every monitor with buckets shares, however it measures them. */

export interface Bucket extends Range {
  purpose: NonNullable<Measurement["purpose"]>;
}

export interface BucketPlan {
  /** Runs of adjacent buckets, oldest first: one request each. */
  stretches: Bucket[][];
  judged: Range[];
  scanning: Scanning;
  /** How much history this run reads. */
  historyMs: number;
}

const MAX_STRETCHES = 4;
const MAX_HISTORY_BUCKETS = 4 * MAX_BUCKETS_A_RUN;

/** How far before its first bucket a monitor reads, once. */
export function historyMsOf(spec: BaseSpec, { timing }: Pick<Check, "timing">, trains = false): number {
  if (trains || !spec.threshold) return Math.min(timing.trainingMs, MAX_HISTORY_BUCKETS * timing.spacingMs);
  // Groups that have already stopped, and the baseline for a change, are only to be found in earlier buckets.
  const needsSome = spec.group_by !== undefined || spec.threshold?.change !== undefined;
  return needsSome ? Math.min(Math.max(WEEK, 4 * timing.spacingMs), 200 * timing.spacingMs, timing.trainingMs) : 0;
}

export function planBuckets(check: Check<BucketState>, scanning: Scanning, wantedHistoryMs: number): BucketPlan {
  const { scope, window, memory, now } = check;
  const { grid } = scanning;
  const asked = scope.kind === "ranges" ? scope.ranges : scope.kind === "backtest" ? [scope.range] : [];
  const aligned = asked.map(({ at, until }) => ({ at: bucketStart(at, grid), until: bucketEnd(until - 1, grid) }));
  const newest = newestBucket(scanning, now);
  const judged = window ? [window.judge] : clipRanges(mergeRanges(aligned), { at: -Infinity, until: newest.until });
  const recheck = window?.recheck ?? [];
  const untrained = wantedHistoryMs > (memory.trainedMs ?? 0) && scope.kind !== "backtest";
  const historyMs = untrained ? wantedHistoryMs : 0;
  const first = judged[0]?.at;
  // History is read once, so a look at the past also reads what the present will need.
  const historyEnds = first === undefined || !historyMs ? [] : window ? [first] : [first, newest.at];
  const history = historyEnds.map((until) => ({ at: bucketStart(until - historyMs, grid), until }));

  const wanted = mergeRanges([...judged, ...recheck, ...history]);
  const toBuckets = (range: Range): Bucket[] => {
    const edges = bucketEdges(range, grid);
    return edges.slice(1).map((until, index) => {
      const at = edges[index] ?? until;
      return { at, until, purpose: covers(judged, at) ? "judge" : covers(recheck, at) ? "recheck" : "history" };
    });
  };
  // Past a few scattered stretches, one scan over them all is cheaper. The buckets in between come free, as history.
  const span = { at: wanted[0]?.at ?? 0, until: wanted.at(-1)?.until ?? 0 };
  const stretches = (wanted.length > MAX_STRETCHES ? [span] : wanted).map(toBuckets);
  return { stretches, judged, scanning, historyMs };
}

/** Judges measured buckets, holds those that are still filling, and learns how long filling takes. */
export function judgeBuckets(
  spec: BaseSpec,
  check: Check<BucketState>,
  plan: BucketPlan,
  measured: MeasuredSeries[],
): Outcome {
  const { memory, now } = check;
  const { scanning } = plan;
  const learnsFillTime = !spec.threshold && spec.offset === undefined;
  const { grid } = scanning;
  const holdMs = learnsFillTime ? fillTimeMs(memory.fills ?? NO_FILLS, now, grid.widthMs) : 0;
  const end = horizon(scanning, now);
  const keepFrom = Math.min(
    recheckFrom(scanning, bucketsBack(end, 1, grid)),
    plan.judged[0]?.at ?? end,
    check.window?.recheck[0]?.at ?? end,
  );
  const judging = { holdMs, keepFrom: check.window ? keepFrom : recheckFrom(scanning, end) };
  const isYoung = now - (memory.rowsSince ?? now) < WEEK && measured.some(({ limits }) => !limits.isFixed);
  noticeRewrites(check, measured, isYoung || LOAD_TIME_NAME.test(spec.time_column ?? ""));
  const points = measured.flatMap((one) =>
    judgeSeries(check, { ...one, measurements: trustedMeasurements(check, one) }, judging),
  );

  const remeasured = plan.stretches.flat().filter(({ purpose }) => purpose !== "history");
  const untouched = (memory.pending ?? []).flatMap((range) => uncovered(range, mergeRanges(remeasured)));
  const pending = points.flatMap(({ at, until = at, status }) => (status === "pending" ? { at, until } : []));
  memory.pending = mergeRanges([...untouched, ...pending]);
  // A table that is still empty may get its history later, with its first load.
  const hasHistory = measured.some(({ measurements }) => measurements.some(({ purpose }) => purpose === "history"));
  if (!plan.historyMs || hasHistory || memory.rowsSince !== undefined)
    memory.trainedMs = Math.max(memory.trainedMs ?? 0, plan.historyMs);
  points.sort((a, b) => a.at - b.at);
  if (learnsFillTime) learnFillTime(check, points, scanning);
  return { points, judged: plan.judged };
}

function learnFillTime({ memory, now, standing }: Check<BucketState>, points: Point[], scanning: Scanning): void {
  const wasLow = new Set(standing.filter(isLow).map(({ at }) => at));
  // Points are oldest first.
  const filled = points.find(
    ({ status, was, at }) =>
      status === "ok" && (was === "pending" || was === "empty" || (was === "anomaly" && wasLow.has(at))),
  );
  let fills = memory.fills ?? NO_FILLS;
  const firstSights = points.filter(({ was }) => was === undefined);
  const isPrompt =
    firstSights.at(-1)?.until === horizon(scanning, now) && firstSights.every(({ status }) => status === "ok");
  if (filled) fills = recordFill(fills, now, filled.until ?? now, scanning.grid.widthMs);
  // A monitor created at noon finds yesterday complete, which says nothing of midnight.
  else if (memory.fills && isPrompt) fills = { ...fills, everPrompt: true };
  memory.fills = { ...fills, lookedAt: now };
}
