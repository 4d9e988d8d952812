import { clamp } from "../numbers.ts";
import { measuresFor } from "./choose.ts";
import { forecast, shareDistance, type Forecast, type PastReading, type Reading, type Scale } from "./forecast.ts";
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
  /** It is still filling. */
  isPartial: boolean;
  /** A usual bucket's rows, as a multiple of this one's. */
  usualRows: number;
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

/** No fewer rows than this make a finding. */
const FEWEST_ROWS = 4;
/** Rows beyond the usual number may be one big order, up to this share of a bucket. */
const MOST_SURPLUS = 0.5;
/** What happens in more than this share of buckets is a part of the business. */
const HAPPENS = 0.1;
/** Business moves a share far, but seldom to exactly none or all. */
const TOTAL_WEIGHT = 1.3;
/** Within this many standard deviations of the last bucket, and of its weekday's last, no forecast is needed. */
const PLAINLY_USUAL = 1.5;
const HALVINGS = 20;

type Read = (summary: Summary) => Reading | undefined;

function shareReading(measure: ShareMeasure, summary: Summary): Reading | undefined {
  const [rows, of] = measure.count(summary);
  return of ? { value: rows / of, noise: 1 / of } : undefined;
}

/** The value of a measure in any bucket, for charts. */
export function valueIn(measure: Measure, summary: Summary): number | undefined {
  if ("count" in measure) return shareReading(measure, summary)?.value;
  return rowsSized(summary) ? measure.read(summary) : undefined;
}

function readAll(past: readonly Seen[], read: Read): PastReading[] {
  const readings: PastReading[] = [];
  for (const { summary, phase, accepted } of past) {
    const reading = read(summary);
    if (reading) readings.push({ value: reading.value, noise: reading.noise, phase, accepted });
  }
  return readings;
}

function isPlainlyUsual(
  { value, noise }: Reading,
  phase: number,
  past: readonly Seen[],
  read: Read,
  scale: Scale,
): boolean {
  return [past.at(-1), past.findLast((one) => one.phase === phase)].every((one) => {
    const earlier = one && read(one.summary);
    return earlier && scale.distance(value, earlier.value) ** 2 <= PLAINLY_USUAL ** 2 * (noise + scale.leastDrift);
  });
}

function scoreOf({ expected, former }: Forecast, away: (level: number) => number): number {
  return Math.min(away(expected), former === undefined ? Infinity : away(former));
}

/** The share that lies at a distance from the expected one, on the side of `end`. */
function shareAt(distance: number, expected: number, end: 0 | 1): number {
  let [near, far] = [expected, end as number];
  for (let step = 0; step < HALVINGS; step++) {
    const middle = (near + far) / 2;
    if (Math.abs(shareDistance(middle, expected)) < distance) near = middle;
    else far = middle;
  }
  return near;
}

function testShare(measure: ShareMeasure, subject: Subject, past: readonly Seen[]): Test | undefined {
  const { summary, phase, isPartial, usualRows } = subject;
  const [rows, of] = measure.count(summary);
  if (!of || (isPartial && measure.needsAllRows)) return undefined;
  const value = rows / of;
  const read: Read = (one) => shareReading(measure, one);
  const scale = { distance: shareDistance, leastDrift: measure.leastDrift };
  if ((!rows && measure.onlyRises) || isPlainlyUsual({ value, noise: 1 / of }, phase, past, read, scale))
    return { measure, value, expected: value, score: 0, valueAt: () => value };
  const readings = readAll(past, read);
  const due = forecast(readings, phase, scale);
  if (!due) return undefined;

  // Part of a day differs from a whole one, and a big order from other rows. So the rows that are still to come are
  // added, or those beyond the usual number are taken away, in the way that brings the share nearest to its usual.
  const happens = readings.filter((one) => one.value > 0 && one.value < 1).length > HAPPENS * readings.length;
  const whole = of * clamp(usualRows, measure.isBusiness && happens ? 1 - MOST_SURPLUS : 1, isPartial ? Infinity : 1);
  const [least, most] = [rows + Math.min(0, whole - of), rows + Math.max(0, whole - of)];
  const isTotal = whole <= of && (rows === 0 || rows === of);
  const deviation = due.deviation(1 / Math.max(whole, of)) / (isTotal ? TOTAL_WEIGHT : 1);
  const score = scoreOf(due, (level) => {
    const best = clamp(level, least / whole, most / whole);
    const isTrifle = Math.abs(best - level) * whole < FEWEST_ROWS || (measure.onlyRises && best < level);
    return isTrifle ? 0 : Math.abs(shareDistance(best, level)) / deviation;
  });
  const { expected } = due;
  return {
    measure,
    value,
    expected,
    score,
    valueAt: (at) => shareAt(at * deviation, expected, value > expected ? 1 : 0),
  };
}

function testLevel(measure: LevelMeasure, subject: Subject, past: readonly Seen[]): Test | undefined {
  const read: Read = (one) => {
    const rows = rowsSized(one);
    return rows ? { value: measure.read(one), noise: Math.max(measure.variance, one.spread ** 2) / rows } : undefined;
  };
  const reading = subject.isPartial ? undefined : read(subject.summary);
  const scale = { distance: (value: number, level: number) => value - level, leastDrift: measure.leastDrift };
  const due = reading && forecast(readAll(past, read), subject.phase, scale);
  if (!due) return undefined;
  const { value, noise } = reading;
  const deviation = due.deviation(noise);
  const score = scoreOf(due, (level) => Math.abs(value - level) / deviation);
  const { expected } = due;
  return { measure, value, expected, score, valueAt: (at) => expected + Math.sign(value - expected) * at * deviation };
}

/** `history` is oldest first. */
export function examine(subject: Subject, history: readonly Seen[]): Test[] {
  // A new column is NULL in the rows from before it.
  const start = history.findIndex((one) => one.summary.filled);
  const past = history.slice(Math.max(0, start));
  return measuresFor(subject, past).flatMap(
    (measure) => ("count" in measure ? testShare(measure, subject, past) : testLevel(measure, subject, past)) ?? [],
  );
}
