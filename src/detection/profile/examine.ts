import { clamp, median } from "../numbers.ts";
import { forecast, shareDistance, type Forecast, type PastReading, type Reading } from "./forecast.ts";
import { keyMeasures, MISSING, shapeMeasures, sizeMeasures, valueMeasures } from "./measures.ts";
import type { LevelMeasure, Measure, ShareMeasure } from "./measures.ts";
import { rowsSized, type Summary } from "./summary.ts";

/* Judges one column of one bucket against the buckets that it has learned. */

export interface Seen extends Pick<PastReading, "phase" | "accepted"> {
  at: number;
  summary: Summary;
  /** A calendar month begins in or beside it. */
  isMonthTurn: boolean;
}

export interface Subject extends Seen {
  /** For a bucket that is still filling: how many times its rows so far it usually gets. */
  growth?: number;
}

export interface Test {
  measure: Measure;
  /** A share, or a logarithm. */
  value: number;
  expected: number;
  /** How far out it is, in standard deviations. */
  score: number;
  /** The value that would have a score, on this side of the expected one. */
  valueAt(score: number): number;
}

export const RULES = { fewestRows: 4, leastSeen: 5 };

function shareReading(measure: ShareMeasure, summary: Summary): Reading | undefined {
  const [rows, of] = measure.count(summary);
  return of ? { value: rows / of, noise: 1 / of } : undefined;
}

/** The value of a measure in any bucket, for charts. */
export function valueIn(measure: Measure, summary: Summary): number | undefined {
  if ("count" in measure) return shareReading(measure, summary)?.value;
  return rowsSized(summary) ? measure.read(summary) : undefined;
}

function readAll(past: readonly Seen[], read: (summary: Summary) => Reading | undefined): PastReading[] {
  const readings: PastReading[] = [];
  for (const { summary, phase, accepted } of past) {
    const reading = read(summary);
    if (reading) readings.push({ value: reading.value, noise: reading.noise, phase, accepted });
  }
  return readings;
}

function scoreOf({ expected, former }: Forecast, away: (level: number) => number): number {
  return Math.min(away(expected), former === undefined ? Infinity : away(former));
}

const HALVINGS = 20;

function testShare(
  measure: ShareMeasure,
  { summary, phase, growth }: Subject,
  past: readonly Seen[],
): Test | undefined {
  const [rows, of] = measure.count(summary);
  if (!of || (growth && measure.needsAllRows)) return undefined;
  const value = rows / of;
  const isSettled = !rows && measure.onlyRises;
  const readings = isSettled ? [] : readAll(past, (earlier) => shareReading(measure, earlier));
  const due = readings.some((one) => one.value !== value)
    ? forecast(readings, phase, { distance: shareDistance, leastDrift: measure.leastDrift })
    : undefined;
  if (!due) return { measure, value, expected: value, score: 0, valueAt: () => value };
  const whole = of * (growth ?? 1);
  const deviation = due.deviation(1 / whole);
  const score = scoreOf(due, (level) => {
    // Part of a day differs from a whole one, so the rows still to come are taken to be as favourable as they can be.
    const best = clamp(level, rows / whole, 1 - (of - rows) / whole);
    const isTrifle = Math.abs(best - level) * whole < RULES.fewestRows || (measure.onlyRises && best < level);
    return isTrifle ? 0 : Math.abs(shareDistance(best, level)) / deviation;
  });
  const valueAt = (wanted: number): number => {
    let [near, far] = [due.expected, value > due.expected ? 1 : 0];
    for (let step = 0; step < HALVINGS; step++) {
      const middle = (near + far) / 2;
      if (Math.abs(shareDistance(middle, due.expected)) < wanted * deviation) near = middle;
      else far = middle;
    }
    return near;
  };
  return { measure, value, expected: due.expected, score, valueAt };
}

function testLevel(
  measure: LevelMeasure,
  { summary, phase, growth }: Subject,
  past: readonly Seen[],
): Test | undefined {
  // A few rows say little of their own spread, so the column's usual one stands in for it.
  const usualSpread = median(past.map((one) => one.summary.spread));
  const read = (one: Summary): Reading | undefined => {
    const rows = rowsSized(one);
    return rows ? { value: measure.read(one), noise: usualSpread ** 2 / rows } : undefined;
  };
  const reading = growth ? undefined : read(summary);
  const scale = { distance: (value: number, level: number) => value - level, leastDrift: measure.leastDrift };
  const due = reading && forecast(readAll(past, read), phase, scale);
  if (!due) return undefined;
  const { value, noise } = reading;
  const deviation = due.deviation(noise);
  const score = scoreOf(due, (level) => Math.abs(value - level) / deviation);
  const valueAt = (wanted: number): number => due.expected + Math.sign(value - due.expected) * wanted * deviation;
  return { measure, value, expected: due.expected, score, valueAt };
}

/** A calendar column or a batch number has one value at a time, or two across a zone's midnight, and moves on. */
function movesOn(all: readonly Seen[]): boolean {
  const filled = all.filter(({ summary }) => summary.filled);
  const past = filled.slice(0, -1);
  const usual = median(past.map(({ summary }) => summary.distinct));
  if (usual > 2) return false;
  const top = ({ summary }: Seen): string | undefined => summary.values[0]?.[0];
  if (usual > 1) return new Set(past.map(top)).size > 2;
  const steps = filled.slice(1).filter((one, index) => top(one) !== top(filled[index] ?? one));
  const isSplit = ({ summary }: Seen): boolean => summary.distinct === 2;
  const now = filled.at(-1);
  const turns = [...steps, ...(now && isSplit(now) ? [now] : [])];
  return steps.filter((step) => step !== now).length > 1 || turns.some(({ isMonthTurn }) => isMonthTurn);
}

/** `history` is oldest first. */
export function examine(subject: Subject, history: readonly Seen[]): Test[] {
  const { summary } = subject;
  // A new column is NULL in the rows from before it.
  const start = history.findIndex((one) => one.summary.filled);
  const past = history.slice(Math.max(0, start));
  const summaries = past.flatMap((one) => (one.summary.filled ? one.summary : []));
  const measures: Measure[] = [...MISSING];
  if (summaries.length && !movesOn([...past, subject])) {
    measures.push(...keyMeasures(summary, summaries), ...shapeMeasures(summary));
    // Until then, a column with one value may be one that moves on.
    if (summaries.length >= RULES.leastSeen) measures.push(...valueMeasures(summary, summaries));
    if (summaries.length >= RULES.leastSeen || summaries.some(({ distinct }) => distinct > 2))
      measures.push(...sizeMeasures(summary, summaries));
  }
  return measures.flatMap(
    (measure) => ("count" in measure ? testShare(measure, subject, past) : testLevel(measure, subject, past)) ?? [],
  );
}
