import { DAY } from "../../time/duration.ts";
import { compact, rank, remember } from "../numbers.ts";
import type { Scale } from "./scale.ts";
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

/** A run of empty buckets is an anomaly if chance would bring one less often than once in so many days. */
const DAYS_BETWEEN_FLUKES = 1000;
/** So many lapses in so long are a habit, and fewer are faults. A habit excuses twice what most of its lapses were. */
const HABIT = { lapses: 4, days: 40, kept: 12, share: 0.8 };
/** Rows that are few enough to go missing by chance, in pads of the scale. */
const HANDFUL = 5;

/** How surprising one empty bucket is, given the log of the odds against it. */
export function zeroWeight(logOdds: number, { spacingMs, sensitivity }: BandSettings): number {
  return Math.min(1, logOdds / (Math.log(DAYS_BETWEEN_FLUKES * Math.max(1, DAY / spacingMs)) * STRETCH[sensitivity]));
}

/** What most lapses stay within, for a table whose rows come and go as a habit. */
function habitual({ run, lapses }: Zeros, now: number, key: "weight" | "size"): number | undefined {
  if ((run?.at ?? now) - (lapses.at(-HABIT.lapses)?.at ?? -Infinity) >= HABIT.days * DAY) return undefined;
  return rank(
    lapses.map((lapse) => lapse[key]),
    HABIT.share,
  );
}

/** How many rows may turn up in a bucket that has always been empty. */
export const strayRows = (zeros: Zeros, at: number): number => habitual(zeros, at, "size") ?? 0;

/** Whether one more empty bucket, of that weight, would be an anomaly. */
export function isZeroAlarming(zeros: Zeros, at: number, weight: number): boolean {
  const total = (zeros.run?.weight ?? 0) + weight;
  if (weight === 0 || total < 1) return false;
  const usual = habitual(zeros, at, "weight");
  return usual === undefined || total >= 1 + 2 * usual;
}

export function learnZero(zeros: Zeros, lapse: Lapse): void {
  const { run } = zeros;
  if (run) zeros.run = { at: run.at, weight: run.weight + lapse.weight, size: run.size || lapse.size };
  else if (lapse.weight > 0) zeros.run = lapse;
}

/**
 * Rows have come, which ends any run of empty buckets. `stray` is how many, if none were expected. A run counts
 * as a lapse if it was half way to an alert, or if more than a handful of rows were missing.
 */
export function learnRows(zeros: Zeros, at: number, stray: number, { pad }: Scale): void {
  const { run } = zeros;
  const counts = run && run.size > 0 && (run.weight >= 1 / 2 || run.size > HANDFUL * pad);
  const lapse = counts ? run : stray && { at, weight: 0, size: stray };
  if (lapse)
    remember(zeros.lapses, { at: lapse.at, weight: compact(lapse.weight), size: compact(lapse.size) }, HABIT.kept);
  delete zeros.run;
}
