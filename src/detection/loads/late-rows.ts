import { DAY, MINUTE } from "../../time/duration.ts";

/** What rechecks have shown of rows that come after their bucket's own load. Plain JSON. */
export interface LateRows {
  watchedSince: number;
  /** Each time that buckets grew: the age of the oldest, and the least share of its rows that one had. */
  fills: Fill[];
}

export interface Fill {
  at: number;
  ageMs: number;
  share: number;
}

/** Buckets younger than `ageMs` may have as little as `share` of their rows. */
export type Allowance = Omit<Fill, "at">;

/** A backfill that comes later than this is a repair, and teaches nothing. */
export const LATEST_FILL_MS = 3 * DAY;
const GRACE_MS = 65 * MINUTE;
/** Until a monitor has seen buckets settle, a fifth of the rows that its band asks for may be on their way. */
const AT_FIRST = { forMs: 4 * DAY, ageMs: 2 * DAY, share: 0.8 };
const NONE: Allowance = { ageMs: 0, share: 1 };

export function isYoung({ watchedSince }: LateRows, now: number): boolean {
  return now - watchedSince < AT_FIRST.forMs;
}

const periodOf = (bucketMs: number): number => Math.max(DAY, bucketMs);

/** Fills of the same day are one, so that a single backfill cannot look like a habit. */
export function noteFill(late: LateRows, fill: Fill, bucketMs: number): LateRows {
  if (fill.ageMs > Math.max(LATEST_FILL_MS, bucketMs)) return late;
  const fills = late.fills.filter(({ at }) => fill.at - at < 7 * periodOf(bucketMs));
  const same = fill.at - (fills.at(-1)?.at ?? -Infinity) < 0.9 * periodOf(bucketMs) ? fills.pop() : undefined;
  const { at, ageMs, share } = same ?? fill;
  return { ...late, fills: [...fills, { at, ageMs: Math.max(ageMs, fill.ageMs), share: Math.min(share, fill.share) }] };
}

/** One late fill is an incident, and two in a week are a habit. A young monitor has no prompt days to weigh one against. */
export function allowancesOf(late: LateRows, now: number, bucketMs: number): Allowance[] {
  const fills = late.fills.filter(({ at }) => now - at < 7 * periodOf(bucketMs));
  const young = isYoung(late, now);
  const nth = young && fills.length < 2 ? 0 : 1;
  const ageMs = fills.map((fill) => fill.ageMs).sort((a, b) => b - a)[nth];
  const share = fills.map((fill) => fill.share).sort((a, b) => a - b)[nth] ?? 1;
  return [ageMs === undefined ? NONE : { ageMs: ageMs + GRACE_MS, share }, young ? AT_FIRST : NONE];
}
