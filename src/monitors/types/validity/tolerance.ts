import { fixedLimits, type Limits } from "../../../detection/limits.ts";
import type { Measurement, Point } from "../../../series/point.ts";
import type { Tolerance, ValidityCheck } from "./checks.ts";

/** Standard deviations by which the rows so far must be over a share, since a few early rows say little of a day. */
const SURE_SO_FAR = 3;

type Tally = Pick<Measurement, "value" | "rows">;

/** How many rows may fail. */
export function allowedRows(tolerance: Tolerance = 0, rows = 0, isFilling = false): number {
  if (typeof tolerance === "number") return tolerance;
  const share = parseFloat(tolerance) / 100;
  const doubt = isFilling && share ? SURE_SO_FAR * Math.sqrt(rows * share * (1 - share)) + 1 : 0;
  // A float's error must not take a row from 29% of 100.
  return Math.floor(rows * share + doubt + 1e-9);
}

export function verdictOf(
  check: ValidityCheck,
  { value, rows }: Tally,
  isFilling = false,
): Pick<Point<"ok" | "anomaly">, "status" | "high" | "severity"> {
  const tolerated = allowedRows(check.tolerate, rows, isFilling);
  const high = Math.min(tolerated, allowedRows(check.warn_above ?? check.tolerate, rows, isFilling));
  if (value <= high) return { status: "ok", high };
  return { status: "anomaly", high, severity: value > tolerated ? check.severity : "low" };
}

/** `fillingAt` is the start of the bucket that has not ended. */
export function toleranceLimits(check: ValidityCheck, fillingAt?: number): Limits<null> {
  return {
    ...fixedLimits(undefined, undefined),
    judge: (_, measurement) => verdictOf(check, measurement, measurement.at === fillingAt),
  };
}
