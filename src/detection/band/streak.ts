import type { Measurement } from "../../series/point.ts";
import { DAY, HOUR } from "../../time/duration.ts";
import { compact, median, rank, remember } from "../numbers.ts";
import type { Band, BandSettings } from "./types.ts";

/** The points since the series left its band, while it has not come back. */
export interface Streak {
  since: number;
  /** When their level began: after the last empty bucket or change of side. */
  levelSince: number;
  /** The latest of their gaps from the usual level. */
  shifts: number[];
  /** Whether the last of them came where nothing was expected, so that an empty bucket is a return to normal. */
  stray: boolean;
}

/** When a new level is offered to people, and when it is taken where nobody can be asked. */
const OFFERED_AFTER_MS = 3 * DAY;
const ADOPTED_AFTER_MS = 14 * DAY;
/** The points that show a level. */
const LEVEL_POINTS = { least: 3, most: 12 };
/** A level is steady if its points, but for this share at either end, lie within this share of its size. */
const STEADY = { trimmed: 0.15, scatter: 0.6 };
/** Less than this share of the usual value is an outage, and never a level. */
const TRICKLE = 0.2;

/** The streak with one more point. */
export function extendStreak(streak: Streak | undefined, at: number, { shift, expected }: Band): Streak {
  const continues = streak && (streak.shifts.at(-1) ?? 0) * (shift ?? 0) > 0;
  const shifts = continues ? [...streak.shifts] : [];
  if (shift !== undefined) remember(shifts, compact(shift), LEVEL_POINTS.most);
  return { since: streak?.since ?? at, levelSince: continues ? streak.levelSince : at, shifts, stray: expected === 0 };
}

/** Whether a point that a wide band let through lies nearer to the streak's level than to the usual one. */
export function belongsTo({ shifts }: Streak, shift: number): boolean {
  return shifts.length >= 2 && Math.abs(shift - median(shifts)) < Math.abs(shift);
}

const hasLasted = ({ levelSince, shifts }: Streak, at: number, ms: number): boolean =>
  shifts.length >= LEVEL_POINTS.least && at - levelSince >= ms;

/** When the streak's level began, if it has lasted and is steady. */
export function steadySince(streak: Streak, at: number, { spacingMs }: BandSettings): number | undefined {
  const { shifts, levelSince } = streak;
  // The hour of slack is for a day that a clock change shortened.
  if (!hasLasted(streak, at + Math.min(spacingMs, DAY), OFFERED_AFTER_MS - HOUR)) return undefined;
  const scatter = rank(shifts, 1 - STEADY.trimmed) - rank(shifts, STEADY.trimmed);
  return scatter < Math.abs(median(shifts)) * STEADY.scatter ? levelSince : undefined;
}

/** Whether a level has lasted long enough to be taken as normal unasked. An outage never has. */
export function hasSettled(streak: Streak, { at, value }: Measurement, { expected }: Band): boolean {
  const outage = value === 0 || (value > 0 && value < TRICKLE * expected);
  return !outage && hasLasted(streak, at, ADOPTED_AFTER_MS);
}
