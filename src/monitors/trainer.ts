import type { Sample } from "../detection/band.ts";
import type { Limits, Verdict } from "../detection/limits.ts";
import { overridesFor } from "../series/training-overrides.ts";
import type { Series, StoredPoint } from "../series/series.ts";
import { bucketStart } from "../time/buckets.ts";
import { covers } from "../time/ranges.ts";
import type { Check } from "./monitor-type.ts";

export function isSample(point: StoredPoint): point is StoredPoint & Sample {
  return point.value !== null;
}

export interface Trainer {
  isExpected(at: number): boolean;
  rebase(model: unknown, point: StoredPoint): void;
  /** Gives whether the point is inconclusive. */
  learn(model: unknown, point: Sample, verdict: Verdict, isJudged: boolean): boolean;
}

/** How a series' model takes in each point: what it leaves out, and where it starts from a new level. */
export function trainerOf(check: Check, series: Series, limits: Limits): Trainer {
  const { memory, scope, timing } = check;
  const overrides = overridesFor(check.overrides, series.key);
  if (!limits.isFixed && scope.kind !== "backtest") memory.watchedSince ??= check.window?.judge.at ?? check.now;
  const watchedSince = Math.max(memory.watchedSince ?? Infinity, overrides.retrainedAt);
  const historyFrom = (memory.watchedSince ?? 0) - (memory.rewritesPast ? 0 : timing.trainingMs);
  const trustedFrom = timing.scanning && historyFrom > 0 ? bucketStart(historyFrom, timing.scanning.grid) : -Infinity;
  return {
    isExpected: (at) => overrides.isOneOff(at) || covers(overrides.newNormals, at),
    rebase(model, point) {
      const accepted = overrides.newNormals.find(({ at }) => at === point.at);
      if (!accepted) return;
      const samples = series.points.filter(isSample).filter(({ at }) => covers([accepted], at));
      // An outage among the accepted points is no part of their level.
      const level = samples.filter(({ value }) => value !== 0);
      if (samples.length) limits.rebase(model, level.length ? level : samples);
    },
    learn(model, point, verdict, isJudged) {
      if (point.at < overrides.forgetBefore || overrides.isOneOff(point.at)) return false;
      if (!isJudged && point.at < trustedFrom) return false;
      return limits.learn(model, point, verdict, point.at < watchedSince) === true;
    },
  };
}
