import { sumSimple as sum } from "simple-statistics";
import { median } from "../detection/numbers.ts";
import type { Quantity } from "../monitors/monitor-type.ts";
import { bucketEnd, bucketStart, type Grid } from "../time/buckets.ts";
import { DAY, HOUR, WEEK } from "../time/duration.ts";
import type { Range } from "../time/ranges.ts";
import { fromWall, toWall } from "../time/zone.ts";

/* Which values of a column account for a change. */

type Value = string | null;

/** One value's rows in one bucket, and their count, sum, number of NULLs or whatever else is measured. */
export interface Cell {
  rows: number;
  amount: number;
}

export interface Breakdown {
  column: string;
  now: ReadonlyMap<Value, Cell>;
  earlier: readonly ReadonlyMap<Value, Cell>[];
}

type Comparison = Quantity["comparison"];

export interface Suspect {
  value: Value;
  now: number;
  /** Absent for a rate of a value that is new. */
  usual?: number;
}

export interface Explanation {
  column: string;
  suspects: Suspect[];
  /** Their part of the whole change, at most 1. */
  share: number;
  direction: "up" | "down";
}

const MOST_SUSPECTS = 3;
const ENOUGH_SHARE = 0.75;
/** Row for row, the suspects must have changed this many times as much as the rest. */
const CONTRAST = 3;

function rateOf(cells: readonly Cell[]): number | undefined {
  const rows = sum(cells.map((cell) => cell.rows));
  return rows ? sum(cells.map(({ amount }) => amount)) / rows : undefined;
}

function changesOf({ now, earlier }: Breakdown, comparison: Comparison): (Suspect & Cell)[] {
  const none = { rows: 0, amount: 0 };
  const usualRate = rateOf(earlier.flatMap((cells) => [...cells.values()])) ?? 0;
  return [...new Set([now, ...earlier].flatMap((cells) => [...cells.keys()]))].map((value) => {
    const [cell, before] = [now.get(value) ?? none, earlier.map((cells) => cells.get(value) ?? none)];
    if (comparison === "rate") {
      const usual = rateOf(before);
      const amount = cell.amount - cell.rows * (usual ?? usualRate);
      return { value, now: rateOf([cell]) ?? 0, usual, rows: cell.rows, amount };
    }
    const usual = median(before.map(({ amount }) => amount));
    const rows = Math.max(cell.rows, median(before.map((one) => one.rows)));
    return { value, now: cell.amount, usual, rows, amount: cell.amount - usual };
  });
}

/** Nothing when the change is spread over the values in about their usual proportions: a big value is not a cause. */
export function explainColumn(breakdown: Breakdown, comparison: Comparison): Explanation | undefined {
  const changes = changesOf(breakdown, comparison);
  const total = sum(changes.map(({ amount }) => amount));
  const allRows = sum(changes.map(({ rows }) => rows));
  if (!total) return undefined;
  changes.sort((a, b) => (b.amount - a.amount) / total);
  for (let count = 1; count <= MOST_SUSPECTS; count++) {
    const chosen = changes.slice(0, count);
    const share = sum(chosen.map(({ amount }) => amount)) / total;
    const rows = sum(chosen.map((one) => one.rows));
    const standsOut = rows < allRows && share / rows >= (CONTRAST * (1 - share)) / (allRows - rows);
    if (share < ENOUGH_SHARE || !standsOut) continue;
    const suspects = chosen.map(({ value, now, usual }) => ({ value, now, usual }));
    return { column: breakdown.column, suspects, share: Math.min(share, 1), direction: total < 0 ? "down" : "up" };
  }
  return undefined;
}

/** The simplest first. */
export function explain(breakdowns: readonly Breakdown[], comparison: Comparison): Explanation[] {
  return breakdowns
    .flatMap((breakdown) => explainColumn(breakdown, comparison) ?? [])
    .sort((a, b) => a.suspects.length - b.suspects.length || b.share - a.share);
}

const NAMEABLE = { mostValues: 20, leastShare: 0.05, leastRows: 50 };

/** The values that a channel may see, from the rows of each in some buckets. Any other could single a person out. */
export function commonValues(buckets: readonly ReadonlyMap<Value, { rows: number }>[]): Set<Value> {
  const all = new Set(buckets.flatMap((cells) => [...cells.keys()].filter((value) => value !== null)));
  const common = buckets.flatMap((cells) => {
    const least = Math.max(NAMEABLE.leastRows, NAMEABLE.leastShare * sum([...cells.values()].map(({ rows }) => rows)));
    return [...cells].flatMap(([value, { rows }]) => (rows >= least ? [value] : []));
  });
  return new Set(all.size <= NAMEABLE.mostValues ? common : []);
}

export interface Writer {
  value: Value;
  rows: number;
  firstAt: number;
  lastAt: number;
}

/** The values that fell silent well before the table's last row, for their own pace. The longest silent first. */
export function stoppedEarly(writers: readonly Writer[]): Writer[] {
  const latest = Math.max(...writers.map(({ lastAt }) => lastAt));
  return writers
    .filter(
      ({ rows, firstAt, lastAt }) => rows >= 5 && latest - lastAt > Math.max(HOUR, (10 * (lastAt - firstAt)) / rows),
    )
    .sort((a, b) => a.lastAt - b.lastAt);
}

const COMPARED = 3;

/** Buckets to compare one with, best first: the same time in earlier weeks, on earlier days, or just before. */
export function comparableBuckets(bucket: Range, grid: Grid, unusable: readonly Range[]): Range[][] {
  const steps = new Set([WEEK, DAY, grid.widthMs].filter((step) => step % grid.widthMs === 0));
  const nearest = (at: number): Range => ({ at: bucketStart(at, grid), until: bucketEnd(at, grid) });
  const middle = (bucket.at + bucket.until) / 2;
  // Days and weeks are counted on the clock, so that a clock change does not shift the hour.
  const before = (ms: number, step: number): number =>
    step < DAY ? middle - ms : fromWall(toWall(middle, grid.zone) - ms, grid.zone);
  const isUsable = ({ at, until }: Range): boolean => !unusable.some((bad) => bad.at < until && at < bad.until);
  return [...steps].map((step) => {
    const buckets: Range[] = [];
    for (let back = 1; buckets.length < COMPARED; back++) {
      const candidate = nearest(before(back * step, step));
      if (isUsable(candidate)) buckets.push(candidate);
    }
    return buckets;
  });
}
