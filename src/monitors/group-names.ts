/** A category's name may be shown and stored like a group's only within these limits. */
export const NAMEABLE = { mostValues: 20, leastShare: 0.05, leastRows: 50, longest: 100 };

/** Whether a value holds enough of a bucket's rows. */
export function isGroupName(rows: number, bucketRows: number): boolean {
  return rows >= Math.max(NAMEABLE.leastRows, NAMEABLE.leastShare * bucketRows);
}
