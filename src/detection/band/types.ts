import type { Holidays } from "../holidays.ts";
import type { Direction, Sensitivity } from "../settings.ts";

export interface BandSettings {
  zone: string;
  /** The bucket width, or the usual time between runs when there are no buckets. */
  spacingMs: number;
  /** Rows in a bucket, rows in the whole table, a share from 0 to 100, or anything else. */
  quantity: "count" | "total" | "percent" | "number";
  sensitivity: Sensitivity;
  direction: Direction;
  holidays?: Holidays;
  /**
   * From this instant people see the alerts, so a new level stays flagged until one of them accepts it. Before it, and
   * without it, nobody can be asked: a level that lasts two weeks is taken as normal, unless it is an outage.
   */
  watchedSince?: number;
}

export type BandVerdict =
  | { status: "learning"; remainingMs: number }
  | {
      status: "ok" | "anomaly";
      expected: number;
      low?: number;
      high?: number;
      /** The peers that it was compared with, as the subject of "… usually have 4,100–5,300 rows". */
      basis: string;
      /** The flagged points since then form a lasting, steady, non-zero level. */
      steadySince?: number;
    };

/** What is normal for one measurement, on both sides, whichever of them the monitor watches. */
export interface Band {
  expected: number;
  low: number;
  high: number;
  basis: string;
  /** How far the value is from the usual level, on the model's scale. Absent when it says nothing of the level. */
  shift?: number;
}

export function isOutside(
  value: number,
  { low = -Infinity, high = Infinity }: { low?: number; high?: number },
): boolean {
  return value < low || value > high;
}

/** How much each sensitivity stretches a band. */
export const STRETCH: Record<Sensitivity, number> = { low: 1.5, medium: 1, high: 0.65 };

/** However wild a series, its band ends within this log ratio of its own bad days. */
export const FURTHEST = Math.log(4);
