import { median } from "simple-statistics";
import { DAY, WEEK } from "../time/duration.ts";

/* Whether a column's values come and go, as batches, releases and campaigns do, and how long one lasts. */

/** The times of a group's first and last rows. */
export interface Life {
  firstAt: number;
  lastAt: number;
}

/** A group that has lasted this long is steady, whatever the others do. It leaves room for monthly values. */
export const STEADY_MS = 45 * DAY;
/** The latest groups to end are the ones that count. */
export const ENDS_WEIGHED = 20;
const LEAST_TURNS = 3;
const ROOM = 1.5;
/** One that lasted this many times longer than the usual was of another kind. */
const OUTLIER = 3;

const distinct = (instants: readonly number[]): number => new Set(instants).size;

/**
 * The age below which a group's end is routine, if groups are seen to take each other's place. `stepMs` is the
 * precision of the times. An outage ends groups too, but none begins after them.
 */
export function routineAgeMs(lives: readonly Life[], stepMs: number): number | undefined {
  const ageOf = ({ firstAt, lastAt }: Life): number => lastAt - firstAt + stepMs;
  const starts = lives.map(({ firstAt }) => firstAt);
  const [firstStart, lastStart] = [Math.min(...starts), Math.max(...starts)];
  const replaced = lives
    .filter((life) => life.lastAt < lastStart && ageOf(life) < STEADY_MS)
    .sort((a, b) => b.lastAt - a.lastAt)
    .slice(0, ENDS_WEIGHED);
  if (!replaced.length || distinct(starts) <= LEAST_TURNS) return undefined;
  const usualMs = median(replaced.map(ageOf));
  // A young table has had no time for several turns.
  if (distinct(replaced.map(({ lastAt }) => lastAt)) < LEAST_TURNS && usualMs > WEEK) return undefined;
  const ageMs = Math.min(STEADY_MS, ROOM * Math.max(...replaced.map(ageOf).filter((ms) => ms <= OUTLIER * usualMs)));
  const stayers = lives.filter((life) => life.firstAt > firstStart + DAY && ageOf(life) >= ageMs);
  return stayers.length < replaced.length ? ageMs : undefined;
}
