import { quantile } from "simple-statistics";

/** Significant digits that a stored model keeps: of a measured value, and of a miss. */
const [VALUE_DIGITS, MISS_DIGITS] = [5, 2];

export const compact = (value: number): number => Number(value.toPrecision(VALUE_DIGITS));

export const roughly = (value: number): number => Number(value.toPrecision(MISS_DIGITS));

export const clamp = (value: number, low: number, high: number): number => Math.min(high, Math.max(low, value));

/** Adds to a list that keeps only its newest entries. */
export function remember<T>(list: T[], entry: T, limit: number): void {
  if (list.push(entry) > limit) list.shift();
}

/** The value that a share of the list lies below, or 0 for an empty list. */
export const rank = (values: number[], share: number): number => (values.length > 0 ? quantile(values, share) : 0);

export const median = (values: number[]): number => rank(values, 0.5);

/** The value that a share of the list lies above. Never the very largest, so that one odd value sets no precedent. */
export const nearlyLargest = (values: number[], share: number): number =>
  values.toSorted((a, b) => b - a)[Math.max(1, Math.round(share * values.length))] ?? 0;
