import { DAY, MINUTE } from "../../time/duration.ts";
import { learnWrite, startArrival, type ArrivalModel } from "../arrival.ts";
import { median } from "../numbers.ts";

/* A table has two clocks: row time says when things happened, and arrival says when the rows landed. */

/** Rows that landed after `after`, and by `at`. Their row times run from `from` to `reach`. */
export interface Load {
  after: number;
  at: number;
  from: number;
  reach: number;
  rows: number;
  /** When exactly, where a load stamp tells. */
  stampAt?: number;
}

/** When a table was seen to get rows, and how far one of its time columns then reached. Plain JSON. */
export interface Arrivals {
  lookedAt: number;
  reach?: number;
  /** When the latest load came, or before one has been seen, the soonest that it can have. */
  loadedAt?: number;
  /** The latest loads, and earlier ones whose rows had waited long. Oldest first. */
  loads: Load[];
  /** When every load came, for the arrival model. */
  times: ArrivalModel;
}

const LOADS_KEPT = { latest: 24, inAll: 48 };
/** Long enough to hold two weekends. */
const SLOW_LOAD_KEPT_MS = 15 * DAY;
/** Rows that land within this keep pace with the clock, as hourly batches do. */
export const PROMPT_MS = 90 * MINUTE;
/** A load is dated a little before the look that saw it, so that the same look tomorrow can find it late. */
const BACKDATED = { shareOfGap: 1 / 4, mostMs: 75 * MINUTE };

export function startArrivals(lookedAt: number, reach?: number): Arrivals {
  return { lookedAt, reach, loadedAt: reach, loads: [], times: startArrival() };
}

/** How old the load's first row was when a look last failed to find it. */
export function waitOf({ after, from }: Load): number {
  return Math.max(0, after - from);
}

export const landedAt = ({ at, stampAt }: Load): number => stampAt ?? at;

/** The time between looks, where that is all that is known of when loads came. */
export const lookGapOf = (loads: readonly Load[]): number => median(loads.map(({ at, after }) => at - after));

/** Changes the record. Loads come oldest first. */
export function noteLoad(arrivals: Arrivals, load: Load): void {
  const { after, at, reach } = load;
  learnWrite(
    arrivals.times,
    load.stampAt ?? Math.max(reach, at - Math.min((at - after) * BACKDATED.shareOfGap, BACKDATED.mostMs)),
  );
  const all = [...arrivals.loads, load];
  const isKept = (one: Load, index: number): boolean =>
    all.length - index <= LOADS_KEPT.latest || (waitOf(one) > PROMPT_MS && at - one.at < SLOW_LOAD_KEPT_MS);
  arrivals.loads = all.filter(isKept).slice(-LOADS_KEPT.inAll);
  Object.assign(arrivals, { reach, loadedAt: landedAt(load) });
}

/** The record without what a look at `now` could not have known: for a run as at a past time, or a clock put back. */
export function asOf<Known extends Arrivals>(arrivals: Known, now: number): Known | undefined {
  if (arrivals.lookedAt <= now) return arrivals;
  const loads = arrivals.loads.filter(({ at }) => at <= now);
  const last = loads.at(-1);
  if (!last) return undefined;
  const past = { ...arrivals, ...startArrivals(last.at) };
  for (const load of loads) noteLoad(past, load);
  return past;
}
