import type { Allowance } from "../detection/loads/late-rows.ts";
import type { Measurement, Point } from "../series/point.ts";
import { DAY, WEEK } from "../time/duration.ts";
import { toIso } from "../time/instants.ts";
import type { Range } from "../time/ranges.ts";
import type { Loads } from "./loads.ts";
import type { Check, Unit } from "./monitor-type.ts";

/* When a bucket's verdict waits: for its load, for its late rows, or for a day that has rows. */

/** Gives the verdict that stands in for a point's own, if there is one. */
export type Hold = (
  point: Point,
  measurement: Measurement<number | null>,
) => Pick<Point, "status" | "detail"> | undefined;

export interface Waiting {
  /** Absent for a query with no row time, and for limits that do not wait. */
  loads?: Loads;
  /** Empty where limits or an offset were set, which mean exactly what they say. */
  allowances: Allowance[];
  /** The time column may have left history short of rows, which would make a full bucket look high. */
  doubtsHistory: boolean;
}

const pending = (detail: string): ReturnType<Hold> => ({ status: "pending", detail });

const AWAITED = "The load that completes this bucket has not landed yet, and is not late.";

function holdEmpty(loads: Loads | undefined, bucket: Range, isLearned: boolean): ReturnType<Hold> {
  if (!loads) return undefined;
  if (!loads.expectsRows(bucket)) return pending("It has no rows, as is usual at such times.");
  const mayWait = isLearned || loads.outlook.state !== "unknown";
  return mayWait && loads.stateOf(bucket) === "awaited" ? pending(AWAITED) : undefined;
}

/** More rows would make a count only larger, leave a percentage as it is, and move any other value either way. */
export function holdFor(check: Check, { loads, allowances, doubtsHistory }: Waiting, unit: Unit): Hold {
  const { now, timing } = check;
  const isLearned = allowances.length > 0;
  return ({ at, until = at, status, value, low = -Infinity }, { rows }) => {
    const bucket = { at, until };
    if (value === null) return holdEmpty(loads, bucket, isLearned);
    if (!isLearned || unit === "percent") return undefined;
    const state = loads?.stateOf(bucket) ?? "landed";
    const reach = loads?.record.reach ?? now;
    if (status !== "anomaly") {
      if (rows !== 0 || state === "landed") return undefined;
      // A model that has seen nothing but a dead table takes that for normal.
      const isDead = at - reach > Math.max(timing.trainingMs, WEEK) - DAY;
      if (state === "awaited") return isDead || loads?.expectsRows(bucket) ? pending(AWAITED) : undefined;
      return isDead ? { status: "empty", detail: `The table has had no rows since ${toIso(reach)}.` } : undefined;
    }
    if (state === "awaited" && (value < low || unit !== "count")) return pending(AWAITED);
    if (value >= low)
      return doubtsHistory
        ? pending("High, but updates may have thinned the history that it is compared with.")
        : undefined;
    const mayFill =
      state === "landed" && allowances.some(({ ageMs, share }) => now - until < ageMs && value >= low * share);
    return mayFill ? pending("Low, but no lower than rows that come late would explain.") : undefined;
  };
}
