import type { Totals } from "../../../queries/compare.ts";
import { seriesKey, type Point } from "../../../series/point.ts";
import { foldSeries, putPoints, seriesIn } from "../../../series/series.ts";
import { groupBy } from "../../../lists.ts";
import type { Bucket } from "../../check-buckets.ts";
import type { Check, Outcome } from "../../monitor-type.ts";
import { reloadGrace, sawRows } from "../../rows.ts";
import type { BucketState } from "../../state.ts";
import { allowedRows } from "../validity/tolerance.ts";
import type { Seen } from "./changes.ts";
import type { Wait } from "./lag.ts";
import type { KeyGap } from "./narrow.ts";
import type { Both, Sides } from "./sides.ts";
import type { Spec } from "./spec.ts";
import { verdictsOf, type Verdict } from "./verdicts.ts";

/* What comparing by bucket and comparing whole tables share. */

export interface ReconcileState extends BucketState {
  /** Without row time: each side at the last run, and the original's rows when the copy was found behind it. */
  seen?: Both<Seen>;
  behind?: { at: number; rows: number };
  /** A digest of how the sides differ, and how many changes of the copy that difference has outlived. */
  difference?: { digest: string; outlived: number };
  /** By recent bucket: each side at the last run, and since when the copy has had a change of the original to get. */
  buckets?: Record<number, { seen: Both<Seen>; behindSince?: number }>;
  /** By bucket: since when it has differed and changed in every run. */
  changing?: Record<number, number>;
}

export interface Run {
  spec: Spec;
  check: Check<ReconcileState>;
  sides: Sides;
}

/** A bucket, or without `until` the whole table. */
export interface Compared extends Partial<Bucket> {
  at: number;
  totals: Both<Totals>;
  wait?: Wait;
  /** It is the rows that have no row time. */
  isUntimed?: true;
}

/** Ends the `statistic` of a point about the rows that have no row time. */
export const UNTIMED_SUFFIX = " untimed";

function untimed(verdict: Verdict): Verdict {
  const detail = `Among the rows with no row time: ${verdict.detail}`;
  return { ...verdict, statistic: verdict.statistic + UNTIMED_SUFFIX, detail };
}

export const CHANGING = "Rows were written while the tables were being compared.";

export const isWaiting = ({ wait }: Compared, now: number): boolean => wait !== undefined && now < wait.until;

export const hasRows = ({ totals }: Compared): boolean => totals.some(({ rows }) => rows);

export const noRowsIn = ([copy, original]: Sides, which = "to compare"): string =>
  `Neither ${copy.label} nor ${original.label} has any rows ${which}.`;

/** A side that has lost all its rows may be in the middle of a reload, so a scheduled run first looks again. */
export function reloadWait({ check }: Run, compared: readonly Compared[]): Outcome | undefined {
  const filled = [0, 1].filter((side) => compared.some(({ totals }) => totals[side]?.rows));
  if (filled.length === 2) sawRows(check, check.now);
  const isNews = filled.length === 1 && !check.standing.length && !compared.some(({ wait }) => wait);
  return isNews ? reloadGrace(check) : undefined;
}

/** Scans for the keys that differ are spared where the verdict waits whatever they would find. */
export function needsNarrowing({ spec, check, sides }: Run, compared: Compared): boolean {
  const [copy, original] = compared.totals;
  const isFar = Math.abs(copy.rows - original.rows) > allowedRows(spec.tolerate, original.rows);
  return sides[0].key.length > 0 && !(isFar && isWaiting(compared, check.now));
}

export function pointsOf({ spec, check, sides }: Run, compared: Compared, gap: KeyGap): Point[] {
  const { at, until, purpose, totals, wait, isUntimed } = compared;
  const flagged = new Set(check.standing.filter((one) => until === undefined || one.at === at).map(seriesKey));
  return verdictsOf(spec, sides, totals, gap).map((found) => {
    const verdict = isUntimed ? untimed(found) : found;
    const point = { at, until, ...verdict, rows: totals[1].rows, recheck: purpose === "recheck" };
    if (point.status !== "anomaly" || !wait) return point;
    const waits = isWaiting(compared, check.now);
    // What has been announced stays an anomaly, with today's figures, until it is healthy.
    if (waits && flagged.has(seriesKey(point))) return point;
    const detail = [point.detail, waits ? wait.reason : wait.overdue].filter(Boolean).join(" ");
    return { ...point, status: waits ? "pending" : "anomaly", detail };
  });
}

/** Puts points into their series, and gives them with the verdicts that they had before. */
export function record({ series, memory }: Check<ReconcileState>, points: readonly Point[], keepFrom: number): Point[] {
  // There is no history to read.
  memory.trainedMs = 0;
  const recorded = [...groupBy(points, seriesKey).values()].flatMap((own) => {
    const stored = seriesIn(series, own[0] ?? {});
    const before = new Map(stored.points.flatMap(({ at, status }) => (status === "history" ? [] : [[at, status]])));
    const judged = own.map((point) => ({ ...point, was: before.get(point.at) }));
    // Only a healthy verdict clears a flagged point, so that it is never announced a second time.
    const kept = judged.map((point) =>
      point.was === "anomaly" && point.status !== "ok" ? { ...point, status: point.was } : point,
    );
    putPoints(stored, kept);
    foldSeries(
      stored,
      () => null,
      keepFrom,
      () => undefined,
    );
    return judged.filter(({ recheck, status }, index) => !recheck || status === kept[index]?.status);
  });
  return recorded.sort((a, b) => a.at - b.at);
}
