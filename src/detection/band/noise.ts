import { clamp, nearlyLargest, rank, remember, roughly } from "../numbers.ts";
import type { BandSettings } from "./types.ts";

/** Each recent day's worst gap on one side, the day in progress last, and the gap of a bad day among them. */
interface Extremes {
  days: number[];
  bad: number;
}

/** How far a series strays from what was expected of it, on ordinary points and on its worst days. */
export interface Noise {
  /** The latest misses, and the spread that most of them stay within. */
  misses: number[];
  spread: number;
  day: number;
  fall: Extremes;
  rise: Extremes;
  /** The last few misses against the spread: above 1 in a turbulent spell. */
  unrest: number;
  /** The variance seen over the variance of rows that come at random: 0 for a constant. */
  dispersion: number;
  /** Running means of each gap from the level times the swing before it, and of that swing's square. */
  carried: number;
  swung: number;
  points: number;
}

/** Six weeks of daily misses, or a week of hourly ones. */
const MISSES_KEPT = { days: 40, parts: 170 };
/** Seven in ten normal misses lie within one standard deviation, and their mean is a little less. */
const SPREAD_SHARE = 0.7;
const MEAN_MISS = 0.85;
/** A spread from n misses is widened by 1 + this / n, and a dispersion by twice as much. */
const DOUBT = 4;
/** Long enough to hold a few storms. */
const BAD_DAYS_KEPT = 45;
/** The share of days that are worse than a bad day. Falls get more, since faults are mostly falls. */
const WORSE_FALLS = 0.07;
const WORSE_RISES = 0.04;
/** Unrest is a mean of about the last four misses, and this share of a band's width follows it. */
const UNREST_RATE = 0.25;
const UNREST_SHARE = 0.4;
/** In standard deviations. No one point counts for more in a running mean. */
const LARGEST_MISS = 3;
/** How many points the running means of dispersion and of swing remember. */
const POINTS_REMEMBERED = 100;
/** The share of a swing that lasts to the next point: assumed at first, as if seen on so many points, and at most. */
const SWING_KEPT = { assumed: 0.6, points: 10, most: 0.9 };

export function startNoise(): Noise {
  const [fall, rise] = [
    { days: [], bad: 0 },
    { days: [], bad: 0 },
  ];
  return { misses: [], spread: 0, day: 0, fall, rise, unrest: 1, dispersion: 0, carried: 0, swung: 0, points: 0 };
}

/** The usual miss, widened while it rests on few points. */
export const spreadOf = ({ spread, misses }: Noise): number => spread * (1 + DOUBT / (misses.length + 1));

export const turbulence = ({ unrest }: Noise): number => 1 + UNREST_SHARE * (unrest - 1);

/** The dispersion that chance alone can explain. More than that shows in the spread. */
export const dispersionOf = ({ dispersion, points }: Noise): number =>
  Math.min(1, dispersion * (1 + (2 * DOUBT) / (points + 1)));

/** Weather and growth last from one point to the next, and the luck of a few rows does not. */
export function swingKept({ carried, swung, points, dispersion }: Noise, { quantity }: BandSettings): number {
  const seen = swung > 0 ? clamp(carried / swung, 0, SWING_KEPT.most) : SWING_KEPT.assumed;
  const beyondChance = quantity === "number" ? 1 : clamp(dispersion - 1, 0, 1);
  return beyondChance * (seen + ((SWING_KEPT.assumed - seen) * SWING_KEPT.points) / (SWING_KEPT.points + points));
}

export function learnMiss(noise: Noise, miss: number, parts: number): void {
  remember(noise.misses, roughly(Math.abs(miss)), parts === 1 ? MISSES_KEPT.days : MISSES_KEPT.parts);
}

export function refreshSpread(noise: Noise): void {
  noise.spread = rank(noise.misses, SPREAD_SHARE);
}

export function learnUnrest(noise: Noise, miss: number): void {
  const spread = spreadOf(noise);
  if (spread > 0)
    noise.unrest += UNREST_RATE * (Math.min(LARGEST_MISS, Math.abs(miss) / spread) / MEAN_MISS - noise.unrest);
}

/** `variance` is what chance alone would give. */
export function learnDispersion(noise: Noise, error: number, variance: number): void {
  noise.points = Math.min(noise.points + 1, POINTS_REMEMBERED);
  if (variance > 0)
    noise.dispersion += (Math.min(LARGEST_MISS ** 2, error ** 2 / variance) - noise.dispersion) / noise.points;
}

export function learnSwing(noise: Noise, swing: number, gap: number): void {
  noise.carried += (swing * gap - noise.carried) / POINTS_REMEMBERED;
  noise.swung += (swing * swing - noise.swung) / POINTS_REMEMBERED;
}

function closeDay(extremes: Extremes, worse: number): void {
  const { days } = extremes;
  extremes.bad = nearlyLargest(days, worse);
  remember(days, 0, BAD_DAYS_KEPT);
}

/** Notes a gap towards its day's worst. */
export function learnExtreme(noise: Noise, day: number, gap: number): void {
  if (day !== noise.day) {
    noise.day = day;
    closeDay(noise.fall, WORSE_FALLS);
    closeDay(noise.rise, WORSE_RISES);
    refreshSpread(noise);
  }
  const { days } = gap < 0 ? noise.fall : noise.rise;
  days.push(Math.max(days.pop() ?? 0, roughly(Math.abs(gap))));
}
