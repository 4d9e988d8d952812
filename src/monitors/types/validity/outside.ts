import { sum } from "simple-statistics";
import type { Outside } from "../../../queries/window.ts";
import { seriesKey, type Group, type Point } from "../../../series/point.ts";
import { bucketEnd } from "../../../time/buckets.ts";
import type { Range } from "../../../time/ranges.ts";
import type { Check } from "../../monitor-type.ts";
import { plural } from "../../words.ts";
import type { Count, Counted } from "./count.ts";
import { groupsOf, lookUp, standingOf, type Named } from "./judge.ts";
import { verdictOf } from "./tolerance.ts";
import { verdictWords, type Subject } from "./wording.ts";

/* Failing rows that are in none of the buckets that a run reads. They give a point only while there are some. */

/** Added to the `statistic` of the check's own series. */
export const OUTSIDE_SUFFIXES = { untimed: " untimed", older: " older" };

export const UNTIMED = "with no row time, or one in the future";

/** Rows that are dated up to the end of the bucket that has begun wait for their turn. */
export function outsideOf({ now, clockAt = now, timing }: Pick<Check, "now" | "clockAt" | "timing">): Outside {
  return { futureAt: timing.scanning && bucketEnd(Math.max(now, clockAt), timing.scanning.grid) };
}

export interface OlderState {
  /** By key test: the failing rows that the last run knew of, in each of its buckets and outside them. */
  older?: Record<string, { until: number; rows: number; buckets: Record<number, number>; isFlagged?: true }>;
}

function pointIfAny(check: Check, { entry, name }: Named, group: Group, subject: Subject, rows: number): Point[] {
  const verdict = verdictOf(entry, { value: subject.failing, rows });
  const wasFailing = standingOf(check, name).some((anomaly) => anomaly.group === group);
  if (verdict.status === "ok" && !wasFailing) return [];
  return [{ at: check.now, group, ...name, value: subject.failing, ...verdict, detail: verdictWords(entry, subject) }];
}

function suffixed({ entry, name }: Named, suffix: string): Named {
  return { entry, name: { ...name, statistic: name.statistic + suffix } };
}

export function judgeUntimed(check: Check, own: Named, { checked, failing }: Counted): Point[] {
  const named = suffixed(own, OUTSIDE_SUFFIXES.untimed);
  const [rowsIn, failingIn] = [lookUp(checked), lookUp(failing)];
  return groupsOf(check, named.name, failing).flatMap((group) => {
    const subject = { failing: failingIn(group, undefined), rows: rowsIn(group, undefined), which: `${UNTIMED},` };
    return pointIfAny(check, named, group, subject, subject.rows);
  });
}

const totalOf = (counts: readonly Count[]): number => sum(counts.map(({ rows }) => rows));

/**
 * A batch that is loaded again repeats old keys, and a deleted parent orphans old rows. What was judged in its own
 * bucket, or was resolved by a person, is no news.
 */
export function judgeOlder(
  check: Check<OlderState>,
  own: Named,
  { checked, failing }: Counted,
  buckets: readonly Range[],
): { points: Point[]; notes: string[] } {
  const named = suffixed(own, OUTSIDE_SUFFIXES.older);
  const key = seriesKey(own.name);
  const known = check.memory.older?.[key];
  const until = (check.window ? buckets.at(-1)?.until : known?.until) ?? -Infinity;
  const starts = new Set(buckets.map(({ at }) => at));
  const older = totalOf(failing.filter(({ at }) => at === undefined || (at < until && !starts.has(at))));
  const isStanding = standingOf(check, named.name).length > 0;
  const left = Object.entries(known?.buckets ?? {}).flatMap(([at, rows]) => (starts.has(Number(at)) ? [] : rows));
  const accounted = known?.isFlagged && !isStanding ? older : Math.min(older, (known?.rows ?? 0) + sum(left));
  const subject = { failing: older - accounted, which: "outside the newest buckets" };
  const points = check.window || isStanding ? pointIfAny(check, named, undefined, subject, totalOf(checked)) : [];
  if (!check.window) return { points, notes: [] };

  const inBuckets: Record<number, number> = {};
  for (const { at, rows } of failing)
    if (at !== undefined && starts.has(at)) inBuckets[at] = (inBuckets[at] ?? 0) + rows;
  const isFlagged = points[0]?.status === "anomaly" || undefined;
  check.memory.older = { ...check.memory.older, [key]: { until, rows: accounted, buckets: inBuckets, isFlagged } };
  const note = `Check ${own.name.column} still fails for ${plural(accounted, "older row")}, which was tolerated or resolved by hand.`;
  return { points, notes: accounted ? [note] : [] };
}
