import type { Limits, Verdict } from "../detection/limits.ts";
import type { Measurement, Point } from "../series/point.ts";
import type { Series, SeriesStatus } from "../series/series.ts";
import { overridesFor } from "../series/training-overrides.ts";
import { bucketStart } from "../time/buckets.ts";
import { covers } from "../time/ranges.ts";
import type { Check } from "./monitor-type.ts";
import type { TrainingState } from "./state.ts";

export function hasValue(point: Point<SeriesStatus>): point is Point<SeriesStatus> & Measurement {
  return point.value !== null;
}

export interface Trainer {
  isExpected(at: number): boolean;
  rebase(model: unknown, at: number): void;
  /** Gives whether the point is inconclusive. */
  learn(model: unknown, point: Measurement, verdict: Verdict, isJudged: boolean): boolean;
}

/** How a series' model takes in each point: what it leaves out, and where it starts from a new level. */
export function trainerOf(check: Check<TrainingState>, series: Series, limits: Limits): Trainer {
  const { memory, scope, timing } = check;
  const overrides = overridesFor(check.overrides, series.key);
  if (!limits.isFixed && scope.kind !== "backtest") memory.watchedSince ??= check.window?.judge.at ?? check.now;
  const watchedSince = Math.max(memory.watchedSince ?? Infinity, overrides.retrainedAt);
  const historyFrom = (memory.watchedSince ?? 0) - (memory.rewritesPast ? 0 : timing.trainingMs);
  const trustedFrom = timing.scanning && historyFrom > 0 ? bucketStart(historyFrom, timing.scanning.grid) : -Infinity;
  return {
    isExpected: (at) => overrides.isOneOff(at) || covers(overrides.newNormals, at),
    rebase(model, from) {
      const accepted = overrides.newNormals.find(({ at }) => at === from);
      if (!accepted) return;
      const measurements = series.points.filter(hasValue).filter(({ at }) => covers([accepted], at));
      // An outage among the accepted points is no part of their level.
      const level = measurements.filter(({ value }) => value !== 0);
      if (measurements.length) limits.rebase(model, level.length ? level : measurements);
    },
    learn(model, point, verdict, isJudged) {
      if (point.at < overrides.forgetBefore || overrides.isOneOff(point.at)) return false;
      if (!isJudged && point.at < trustedFrom) return false;
      return limits.learn(model, point, verdict, point.at < watchedSince) === true;
    },
  };
}
