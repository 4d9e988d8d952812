import { MISSING_TRAITS, NUMBER_TRAITS, TEXT_TRAITS, type Trait } from "../../queries/profile.ts";
import { median } from "../numbers.ts";
import { rowsOf, rowsSized, type Summary } from "./summary.ts";

/* What can be watched in a column. */

export type ShareStatistic = Trait | "repeats" | "gaps" | "one_value" | "new_values" | "mix" | "large" | "small";
export type LevelStatistic = "size" | "length" | "spread";
export type Statistic = ShareStatistic | LevelStatistic;

/** Some of a column's rows, out of those that could be among them. */
export interface ShareMeasure {
  statistic: ShareStatistic;
  count: (summary: Summary) => [rows: number, of: number];
  /** Fewer is no fault. */
  onlyRises?: boolean;
  /** It means nothing until the bucket is complete. */
  needsAllRows?: boolean;
  /** One big order can move it. */
  isBusiness?: boolean;
  /** The hash of the one value that it counts, if there is just one. */
  value?: string;
  leastDrift: number;
}

/** A logarithm that describes a column's sizes. */
export interface LevelMeasure {
  statistic: LevelStatistic;
  read: (summary: Summary) => number;
  /** The least variance of one row: the column's usual one, since a few rows may agree by chance. */
  variance: number;
  leastDrift: number;
}

export type Measure = ShareMeasure | LevelMeasure;

/**
 * Each measure's least drift, which sets the smallest change that is flagged however many rows there are. For a share
 * that is usually none, 0.003 makes that about 2% of the rows, 0.01 about 4%, and 0.05 about 15%.
 */
const DRIFT = {
  missing: 0.003,
  repeats: 0.001,
  gaps: 0.002,
  shape: 0.01,
  category: 0.003,
  commonValue: 0.01,
  /** A new value: in a closed list, in a list that has had others, and among many values. */
  unheardOf: 0.004,
  unfamiliar: 0.015,
  newlyCommon: 0.08,
  large: 0.02,
  /** Any quantity that passes through zero is tiny on the way. */
  small: 0.05,
  size: 0.01,
  length: 0.003,
  spread: 0.02,
  /** Of the column's own variance: the wider apart its values lie, the further their mix moves its middle. */
  ofVariance: 0.03,
};
/** A value has a measure of its own if this share of buckets list it. */
const REGULAR_SHARE = 0.5;
/** The share of earlier sizes, at each end, that does not count towards their usual range. */
const OUTLYING_SHARE = 0.01;
/** Fewer rows have no spread to speak of. */
const LEAST_FOR_SPREAD = 20;

/** A key repeats in no more than this share of its rows, and a counter skips no more than this share of its values. */
const KEY = { repeats: 0.02, gaps: 0.3, longestSpan: 1.5 };
/** A share this close to none or all is a rule that the column keeps. */
export const RULE_SHARE = 0.05;

function usualShare(past: readonly Summary[], count: ShareMeasure["count"]): number {
  return median(past.map(count).flatMap(([rows, of]) => (of > 1 ? rows / of : [])));
}

/** By hash, how many of the summaries list each value. */
export function sightings(past: readonly Summary[]): Map<string, number> {
  const seen = new Map<string, number>();
  for (const { values } of past) for (const [hash] of values) seen.set(hash, (seen.get(hash) ?? 0) + 1);
  return seen;
}

export function missingMeasures(): ShareMeasure[] {
  return MISSING_TRAITS.map((trait) => ({
    statistic: trait,
    count: ({ traits, rows }) => [traits[trait] ?? 0, rows],
    onlyRises: true,
    leastDrift: DRIFT.missing,
  }));
}

const repeatsIn: ShareMeasure["count"] = ({ filled, distinct }) => [filled - distinct, filled];
const gapsIn: ShareMeasure["count"] = ({ span = 0, distinct }) => [Math.max(0, span - distinct), span];

export function keyMeasures(now: Summary, past: readonly Summary[]): ShareMeasure[] {
  const isAmount = past.some(({ traits }) => traits.fraction);
  if (isAmount || !past.some(({ filled }) => filled > 1) || usualShare(past, repeatsIn) > KEY.repeats) return [];
  const repeats: ShareMeasure = { statistic: "repeats", count: repeatsIn, onlyRises: true, leastDrift: DRIFT.repeats };
  // Lost rows leave the span as it was. A sequence that jumps ahead has lost nothing.
  const longest = Math.max(...past.map(({ span }) => span ?? 0));
  const isCounter = (now.span ?? Infinity) <= KEY.longestSpan * longest && usualShare(past, gapsIn) <= KEY.gaps;
  if (!isCounter) return [repeats];
  return [repeats, { statistic: "gaps", count: gapsIn, onlyRises: true, needsAllRows: true, leastDrift: DRIFT.gaps }];
}

/** Text with so few values that most buckets list them all. */
function isCategory(past: readonly Summary[]): boolean {
  return !past.at(-1)?.isNumber && past.filter(({ unlisted }) => unlisted).length < past.length / 5;
}

export function shapeMeasures({ isNumber }: Summary, past: readonly Summary[]): ShareMeasure[] {
  const traits = isNumber ? NUMBER_TRAITS : [...TEXT_TRAITS, "not_number" as const];
  const hasLetters = past.some(({ lettered }) => lettered);
  return traits.map((trait): ShareMeasure => {
    // Codes that are mostly digits would hide a change of case in the rest.
    const of = trait.endsWith("_case") && hasLetters ? "lettered" : "filled";
    const count: ShareMeasure["count"] = (summary) => [summary.traits[trait] ?? 0, summary[of]];
    return { statistic: trait, count, isBusiness: true, leastDrift: DRIFT.shape };
  });
}

export function valueMeasures(now: Summary, past: readonly Summary[]): ShareMeasure[] {
  const [seen, listsAll] = [sightings(past), isCategory(past)];
  // An earlier bucket's values count as new if no other bucket has them.
  const freshIn = (summary: Summary): Summary["values"] =>
    summary.values.filter(([hash]) => (seen.get(hash) ?? 0) <= (summary === now ? 0 : 1));
  const newIn: ShareMeasure["count"] = (summary) => {
    // Among many values, some are always common for the first time. Only one that takes over is news.
    const fresh = freshIn(summary).slice(0, listsAll ? undefined : 1);
    return [fresh.reduce((sum, [, rows]) => sum + rows, 0), summary.filled];
  };
  const [first, second] = freshIn(now);
  const ofList = [...seen.values()].includes(1) ? DRIFT.unfamiliar : DRIFT.unheardOf;
  const topIn: ShareMeasure["count"] = ({ values, filled, unlisted }) => [values[0]?.[1] ?? unlisted, filled];
  const regular = [...seen].filter(([, times]) => times >= REGULAR_SHARE * past.length);
  const rising = { onlyRises: true, isBusiness: true };
  return [
    { statistic: "one_value", count: topIn, ...rising, leastDrift: DRIFT.commonValue },
    {
      statistic: "new_values",
      count: newIn,
      ...rising,
      value: second ? undefined : first?.[0],
      leastDrift: listsAll ? ofList : DRIFT.newlyCommon,
    },
    ...regular.map(([value]): ShareMeasure => ({
      statistic: "mix",
      value,
      count: (summary) => [rowsOf(summary, value) || summary.unlisted / 2, summary.filled],
      isBusiness: true,
      leastDrift: listsAll ? DRIFT.category : DRIFT.commonValue,
    })),
  ];
}

/** The doublings between which nearly all earlier sizes lay, and one more at each end. */
export function usualSizes(past: readonly Summary[]): [low: number, high: number] {
  const totals = new Map<number, number>();
  for (const { sizes } of past) for (const [size, rows] of sizes) totals.set(size, (totals.get(size) ?? 0) + rows);
  const ordered = [...totals].sort((a, b) => a[0] - b[0]);
  const tail = OUTLYING_SHARE * ordered.reduce((sum, [, rows]) => sum + rows, 0);
  const endOf = (list: typeof ordered): number => {
    let passed = 0;
    return list.find(([, rows]) => (passed += rows) > tail)?.[0] ?? 0;
  };
  return [endOf(ordered) - 1, endOf(ordered.toReversed()) + 1];
}

export function sizeMeasures(now: Summary, past: readonly Summary[]): Measure[] {
  if (!past.some(({ sizes }) => sizes.length)) return [];
  const [low, high] = usualSizes(past);
  const beyond = (statistic: "large" | "small", passes: (doublings: number) => boolean): ShareMeasure => ({
    statistic,
    count: (summary) => [rowsSized(summary, passes), rowsSized(summary)],
    onlyRises: true,
    isBusiness: true,
    leastDrift: DRIFT[statistic],
  });
  const tails = [beyond("large", (size) => size > high), beyond("small", (size) => size < low)];
  const variance = median(past.map(({ spread }) => spread)) ** 2;
  const ofMix = DRIFT.ofVariance * variance;
  if (now.isNumber) {
    const size: Measure = { statistic: "size", read: ({ mean }) => mean, variance, leastDrift: DRIFT.size + ofMix };
    const spread: Measure = {
      ...size,
      statistic: "spread",
      read: (one) => one.spread,
      leastDrift: DRIFT.spread + ofMix,
    };
    return [size, ...(rowsSized(now) < LEAST_FOR_SPREAD ? [] : [spread]), ...tails];
  }
  // A category's length says no more than its mix does.
  if (isCategory(past)) return tails;
  return [{ statistic: "length", read: ({ mean }) => mean, variance, leastDrift: DRIFT.length + ofMix }, ...tails];
}
