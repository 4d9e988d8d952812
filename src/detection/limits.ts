import type { Measurement } from "../series/point.ts";
import { judgeBand, learnBand, rebaseBand, startBand, type BandModel, type BandSettings } from "./band.ts";
import { median } from "./numbers.ts";

export type Verdict =
  | { status: "learning"; remainingMs: number }
  | {
      status: "ok" | "anomaly";
      low?: number;
      high?: number;
      expected?: number;
      /** What a learned band compared the point with. */
      basis?: string;
      steadySince?: number;
      /** The bounds are for the value divided by this. */
      scale?: number;
    };

/** Limits as a fold over a series: each point is judged from the model, and then the model learns it. */
export interface Limits<Model = unknown> {
  /** They need no model, and learn nothing. */
  isFixed?: true;
  start(): Model;
  judge(model: Model, measurement: Measurement): Verdict;
  /**
   * A level that people were told of stays flagged until one of them accepts it; in history nobody can be asked.
   * Gives true if the measurement is within its limits, and yet does not show that a flagged level is over.
   */
  learn(model: Model, measurement: Measurement, verdict: Verdict, isHistory: boolean): boolean | void;
  /** Makes the level of these measurements normal. */
  rebase(model: Model, measurements: readonly Measurement[]): void;
}

function within(value: number, low: number | undefined, high: number | undefined): "ok" | "anomaly" {
  return value >= (low ?? -Infinity) && value <= (high ?? Infinity) ? "ok" : "anomaly";
}

export function fixedLimits(low: number | undefined, high: number | undefined): Limits<null> {
  return {
    isFixed: true,
    start: () => null,
    judge: (_, { value }) => ({ status: within(value, low, high), low, high }),
    learn: () => undefined,
    rebase: () => undefined,
  };
}

interface Baseline {
  healthy?: number;
  /** How many more flagged points of history it outlasts. */
  support: number;
}

const MOST_SUPPORT = 2;

/** Compares with the last healthy point, so a drop that lasts stays flagged. */
export function changeLimits(percent: number, spacingMs: number): Limits<Baseline> {
  return {
    start: () => ({ support: 0 }),
    judge({ healthy }, { value }) {
      if (healthy === undefined) return { status: "learning", remainingMs: spacingMs };
      const margin = (Math.abs(healthy) * percent) / 100;
      const [low, high] = [healthy - margin, healthy + margin];
      return { status: within(value, low, high), low, high, expected: healthy };
    },
    learn(model, { value }, verdict, isHistory) {
      // Nothing is within any percentage of zero, so an empty bucket is no baseline.
      if (value === 0) return;
      if (verdict.status === "ok") model.support = Math.min(MOST_SUPPORT, model.support + 1);
      if (verdict.status !== "anomaly" || (isHistory && !model.support)) model.healthy = value;
      else if (isHistory) model.support--;
    },
    rebase(model, measurements) {
      model.healthy = measurements.at(-1)?.value ?? model.healthy;
    },
  };
}

export function learnedLimits(settings: BandSettings): Limits<BandModel> {
  const watched = { ...settings, watchedSince: -Infinity };
  return {
    start: startBand,
    judge: (model, measurement) => judgeBand(model, measurement, settings),
    learn: (model, measurement, verdict, isHistory) =>
      learnBand(model, measurement, verdict as ReturnType<typeof judgeBand>, isHistory ? settings : watched),
    rebase: (model, measurements) => rebaseBand(model, measurements, settings),
  };
}

const USUAL_LEVEL_POINTS = { least: 3, most: 28 };

/** Applies `inner` to each value divided by the median of recent healthy ones. */
export function normalisedLimits(inner: Limits, spacingMs: number): Limits<{ recent: number[]; inner: unknown }> {
  const scaleOf = (recent: number[]): number => (recent.length < USUAL_LEVEL_POINTS.least ? 0 : median(recent));
  return {
    start: () => ({ recent: [], inner: inner.start() }),
    judge(model, measurement) {
      const missing = USUAL_LEVEL_POINTS.least - model.recent.length;
      const scale = scaleOf(model.recent);
      if (scale === 0) return { status: "learning", remainingMs: Math.max(missing, 1) * spacingMs };
      const verdict = inner.judge(model.inner, { ...measurement, value: measurement.value / scale });
      return verdict.status === "learning" ? verdict : { ...verdict, scale };
    },
    learn(model, measurement, verdict, isHistory) {
      const scale = scaleOf(model.recent);
      if (scale !== 0)
        inner.learn(model.inner, { ...measurement, value: measurement.value / scale }, verdict, isHistory);
      if (verdict.status !== "anomaly")
        model.recent = [...model.recent, measurement.value].slice(-USUAL_LEVEL_POINTS.most);
    },
    rebase(model, measurements) {
      const level = median(measurements.map(({ value }) => value));
      model.recent = model.recent.map(() => level);
    },
  };
}
