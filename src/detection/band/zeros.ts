import { DAY } from "../../time/duration.ts";
import { compact, rank, remember } from "../numbers.ts";
import { STRETCH, type BandSettings } from "./types.ts";

/** A run of empty buckets where rows were expected, or rows in a bucket that is usually empty. */
interface Lapse {
  at: number;
  /** How surprising it was: 1 is enough for an alert. */
  weight: number;
  /** The rows that were missing from its first bucket, or that came. */
  size: number;
}

export interface Zeros {
  /** The run of empty buckets in progress. */
  run?: Lapse;
  lapses: Lapse[];
}

/** How surprising one empty bucket is, given the log of the odds against it. */
export function zeroWeight(logOdds: number, { spacingMs, sensitivity }: BandSettings): number {
  const onceIn300Days = Math.log(300 * Math.max(1, DAY / spacingMs));
  return Math.min(1, logOdds / (onceIn300Days * STRETCH[sensitivity]));
}

/** The lapses of a table whose rows come and go as a habit. None, if it has only had the odd fault. */
function habit(zeros: Zeros, now: number, size = 0): Lapse[] {
  const at = zeros.run?.at ?? now;
  // Gaps in the small hours excuse none at noon.
  const lapses = zeros.lapses.filter((lapse) => 3 * lapse.size >= size);
  const within = (count: number, days: number): boolean => at - (lapses.at(-count)?.at ?? -Infinity) < days * DAY;
  return within(4, 28) || within(7, 90) ? lapses : [];
}

const usual = (lapses: Lapse[], key: "weight" | "size"): number =>
  rank(
    lapses.map((lapse) => lapse[key]),
    0.8,
  );

/** How many rows may turn up in a bucket that has always been empty. */
export const strayRows = (zeros: Zeros, at: number): number => usual(habit(zeros, at), "size");

/** Whether one more empty bucket, of that weight and usually of that size, would be an anomaly. */
export function isZeroAlarming(zeros: Zeros, { at, weight, size }: Lapse): boolean {
  if (weight === 0) return false;
  const total = (zeros.run?.weight ?? 0) + weight;
  if (total < 1) return false;
  const lapses = habit(zeros, at, size);
  return lapses.length === 0 || total >= 2 + 2 * usual(lapses, "weight");
}

export function learnZero(zeros: Zeros, lapse: Lapse): void {
  const { run } = zeros;
  if (run) zeros.run = { at: run.at, weight: run.weight + lapse.weight, size: run.size || lapse.size };
  else if (lapse.weight > 0) zeros.run = lapse;
}

/**
 * Rows have come, which ends any run of empty buckets. `stray` is how many, if none were expected. A run counts
 * as a lapse if it was surprising, or if more than a `handful` of rows were missing.
 */
export function learnRows(zeros: Zeros, at: number, stray: number, handful: number): void {
  const { run } = zeros;
  const lapse =
    run && run.size > 0 && (run.weight >= 0.5 || run.size > handful) ? run : stray && { at, weight: 0, size: stray };
  if (lapse)
    remember(zeros.lapses, { at: lapse.at, weight: compact(lapse.weight, 3), size: compact(lapse.size, 3) }, 12);
  delete zeros.run;
}
