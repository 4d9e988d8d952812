import { MISSING_TRAITS, NUMBER_TRAITS, TEXT_TRAITS, type Trait } from "../../queries/profile.ts";
import { median } from "../numbers.ts";
import { rowsOf, rowsSized, type Summary } from "./summary.ts";

/* What is watched in a column, which depends on what its history shows it to be. */

export type ShareStatistic = Trait | "repeats" | "gaps" | "one_value" | "new_values" | "mix" | "large" | "small";
export type LevelStatistic = "size" | "length" | "spread";
export type Statistic = ShareStatistic | LevelStatistic;

/** Some of a column's rows, out of those that could be among them. */
export interface ShareMeasure {
  statistic: ShareStatistic;
  count(summary: Summary): [rows: number, of: number];
  /** Fewer is no fault. */
  onlyRises?: boolean;
  /** It means nothing until the bucket is complete. */
  needsAllRows?: boolean;
  /** For a mix: the value's hash. */
  value?: string;
  leastDrift: number;
}

/** A logarithm that describes a column's sizes. */
export interface LevelMeasure {
  statistic: LevelStatistic;
  read(summary: Summary): number;
  leastDrift: number;
}

export type Measure = ShareMeasure | LevelMeasure;

export const DRIFT = {
  missing: 0.003,
  repeats: 0.001,
  gaps: 0.002,
  shape: 0.01,
  one: 0.01,
  fresh: 0.015,
  mix: 0.003,
  far: 0.02,
  size: 0.01,
  length: 0.003,
  spread: 0.02,
};
export const KNOBS = { regular: 0.5, farShare: 0.01, farMargin: 1 };

/** A key repeats in no more than this share of its rows, and a counter skips no more than this share of its values. */
const KEY = { repeats: 0.02, gaps: 0.3, longestSpan: 1.5 };

const repeatsIn = ({ filled, distinct }: Summary): [number, number] => [filled - distinct, filled];

export const MISSING: readonly ShareMeasure[] = MISSING_TRAITS.map((trait) => ({
  statistic: trait,
  count: ({ traits, rows }) => [traits[trait] ?? 0, rows],
  onlyRises: true,
  get leastDrift() {
    return DRIFT.missing;
  },
}));

export function keyMeasures(now: Summary, past: readonly Summary[]): ShareMeasure[] {
  const usually = (count: ShareMeasure["count"]): number =>
    median(past.map(count).flatMap(([rows, of]) => (of > 1 ? rows / of : [])));
  const isAmount = past.some(({ traits }) => traits.fraction);
  if (isAmount || !past.some(({ filled }) => filled > 1) || usually(repeatsIn) > KEY.repeats) return [];
  const repeats: ShareMeasure = { statistic: "repeats", count: repeatsIn, onlyRises: true, leastDrift: DRIFT.repeats };

  const gapsIn = ({ span = 0, distinct }: Summary): [number, number] => [Math.max(0, span - distinct), span];
  // Lost rows leave the span as it was. A sequence that jumps ahead has lost nothing.
  const longest = Math.max(...past.map(({ span }) => span ?? 0));
  const isCounter = (now.span ?? Infinity) <= KEY.longestSpan * longest && usually(gapsIn) <= KEY.gaps;
  if (!isCounter) return [repeats];
  return [repeats, { statistic: "gaps", count: gapsIn, onlyRises: true, needsAllRows: true, leastDrift: DRIFT.gaps }];
}

export function shapeMeasures({ isNumber }: Summary): ShareMeasure[] {
  return (isNumber ? NUMBER_TRAITS : [...TEXT_TRAITS, "not_number" as const]).map((trait) => ({
    statistic: trait,
    count: ({ traits, filled }) => [traits[trait] ?? 0, filled],
    leastDrift: DRIFT.shape,
  }));
}

/** By hash, how many of the summaries list each value. */
export function sightings(past: readonly Summary[]): Map<string, number> {
  const seen = new Map<string, number>();
  for (const { values } of past) for (const [hash] of values) seen.set(hash, (seen.get(hash) ?? 0) + 1);
  return seen;
}

export function valueMeasures(now: Summary, past: readonly Summary[]): ShareMeasure[] {
  const seen = sightings(past);
  const newIn = (summary: Summary): [number, number] => {
    // An earlier bucket's values count as new if no other bucket has them.
    const own = summary === now ? 0 : 1;
    const rows = summary.values.reduce((sum, [hash, count]) => sum + ((seen.get(hash) ?? 0) <= own ? count : 0), 0);
    return [rows, summary.filled];
  };
  const regular = [...seen].filter(([, times]) => times >= KNOBS.regular * past.length);
  return [
    {
      statistic: "one_value",
      count: ({ values, filled, unlisted }) => [values[0]?.[1] ?? unlisted, filled],
      onlyRises: true,
      leastDrift: DRIFT.one,
    },
    { statistic: "new_values", count: newIn, onlyRises: true, leastDrift: DRIFT.fresh },
    ...regular.map(([value]): ShareMeasure => ({
      statistic: "mix",
      value,
      count: (summary) => [rowsOf(summary, value) || summary.unlisted / 2, summary.filled],
      leastDrift: DRIFT.mix,
    })),
  ];
}

/** The doublings between which nearly all earlier sizes lay, and one more at each end. */
export function usualSizes(past: readonly Summary[]): [low: number, high: number] {
  const totals = new Map<number, number>();
  for (const { sizes } of past) for (const [size, rows] of sizes) totals.set(size, (totals.get(size) ?? 0) + rows);
  const ordered = [...totals].sort((a, b) => a[0] - b[0]);
  const tail = KNOBS.farShare * ordered.reduce((sum, [, rows]) => sum + rows, 0);
  const endOf = (list: typeof ordered): number => {
    let passed = 0;
    return list.find(([, rows]) => (passed += rows) > tail)?.[0] ?? 0;
  };
  return [endOf(ordered) - KNOBS.farMargin, endOf(ordered.toReversed()) + KNOBS.farMargin];
}

export function sizeMeasures({ isNumber }: Summary, past: readonly Summary[]): Measure[] {
  const [low, high] = usualSizes(past);
  const beyond = (statistic: ShareStatistic, passes: (doublings: number) => boolean): ShareMeasure => ({
    statistic,
    count: (summary) => [rowsSized(summary, passes), rowsSized(summary)],
    onlyRises: true,
    leastDrift: DRIFT.far,
  });
  const tails = [beyond("large", (size) => size > high), beyond("small", (size) => size < low)];
  if (!isNumber) return [{ statistic: "length", read: ({ mean }) => mean, leastDrift: DRIFT.length }, ...tails];
  return [
    { statistic: "size", read: ({ mean }) => mean, leastDrift: DRIFT.size },
    { statistic: "spread", read: ({ spread }) => spread, leastDrift: DRIFT.spread },
    ...tails,
  ];
}
