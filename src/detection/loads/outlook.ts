import { DAY, formatDuration, HOUR, MINUTE, WEEK } from "../../time/duration.ts";
import { toWall } from "../../time/zone.ts";
import { judgeSilence } from "../arrival.ts";
import type { ArrivalSettings, Due } from "../arrival/types.ts";
import { MONDAY, SATURDAY, SUNDAY, weekdayOf } from "../calendar.ts";
import { median, rank } from "../numbers.ts";
import { landedAt, lookGapOf, PROMPT_MS, waitOf, type Arrivals, type Load } from "./record.ts";

/** What should be in a table by now. */
export interface Outlook {
  /**
   * `prompt`: its rows land as they happen. `on_time` and `late`: it is loaded in batches, on a known schedule.
   * `unknown`: too few loads have been seen. `stopped`: the same, but no schedule has so long a silence.
   */
  state: "prompt" | "on_time" | "late" | "unknown" | "stopped";
  /** Rows dated before this are overdue, if they are missing. */
  dueUntil: number;
  /** Rows dated before this have had their load. */
  landedUntil: number;
  /** Rows that wait land somewhere between two looks, so they may have waited this much longer than any look saw. */
  unseenWaitMs?: number;
  /** For batches: the next load. */
  next?: Due;
  /** When time alone will next change the outlook, if that is known. */
  changesAt?: number;
}

/** A monthly load can come a week into the next month. */
const LONGEST_SCHEDULE_MS = 38 * DAY;
/** A load that takes a while is over once it has been quiet for this long. */
export const SETTLED_AFTER_MS = 5 * MINUTE;
/** Before a week has been seen, this many loads over two days are a schedule. */
const EARLY = { loads: 3, spanMs: 2 * DAY - HOUR, graceMs: 65 * MINUTE };
/** Jobs that rest do so on these, which for one that loads the day before include Monday. */
const REST_WEEKDAYS = [SATURDAY, SUNDAY, MONDAY];
/** Runs start a little late, and never by the same amount. */
const SAME_GAP_SHARE = 0.9;
/** Looks that are further apart than this say little of when a load came. */
export const COARSE_LOOKS_MS = 4 * HOUR;
const LOADS_TO_TELL_AN_OUTAGE = 6;
/** Writes that are this close together are steps of one load. */
const STEPS_WITHIN_MS = 4 * HOUR;
/** Where loads are cut is known to within this share of a load. */
const CUT_TOLERANCE = 1 / 8;

/** One slow load among prompt ones was an outage, unless it waited out a weekend. A second makes a habit. */
function usualWaitMs(loads: readonly Load[]): number {
  const [longest, second] = loads.toSorted((a, b) => waitOf(b) - waitOf(a));
  if (!longest) return 0;
  const spannedWeekend = waitOf(longest) > DAY && weekdayOf(Math.floor(longest.at / DAY)) === MONDAY;
  return waitOf(second && loads.length >= LOADS_TO_TELL_AN_OUTAGE && !spannedWeekend ? second : longest);
}

/** `isStamp` says that the column looks like a load stamp, which holds until loads have been seen. */
export function keepsPace({ loads }: Arrivals, isStamp = false): boolean {
  return loads.length ? usualWaitMs(loads) <= PROMPT_MS : isStamp;
}

/** Whether a table has gone without a load for longer than any schedule would. */
export function isDormant({ loadedAt = Infinity }: Arrivals, now: number): boolean {
  return now - loadedAt > LONGEST_SCHEDULE_MS;
}

/** A load that held a day's rows is no monthly one, so the wait is shorter once any has been seen. */
function hasStopped(arrivals: Arrivals, now: number): boolean {
  const { loads, loadedAt = now } = arrivals;
  const heldMs = Math.max(...loads.map((load) => landedAt(load) - load.from));
  return isDormant(arrivals, now) || (loads.length > 0 && now - loadedAt > 2 * heldMs + WEEK);
}

/** Nothing while a day passes on which the job may rest, for all that is known. */
function earlyDue({ loads }: Arrivals, now: number, { zone, holidays }: ArrivalSettings): Due | undefined {
  const times = loads.map(landedAt);
  const lastAt = times.at(-1) ?? 0;
  if (times.length < EARLY.loads || lastAt - (times[0] ?? 0) < EARLY.spanMs) return undefined;
  const gapMs = Math.max(...times.slice(1).map((at, index) => at - (times[index] ?? at)));
  const dayOf = (at: number): number => Math.floor(toWall(at, zone) / DAY);
  const loadedOn = new Set(times.map((at) => weekdayOf(dayOf(at))));
  const mayRest = (day: number): boolean =>
    (REST_WEEKDAYS.includes(weekdayOf(day)) && !loadedOn.has(weekdayOf(day))) ||
    Boolean(holidays?.(day) ?? holidays?.(day - 1));
  let expectedAt = lastAt + gapMs;
  while (mayRest(dayOf(expectedAt))) expectedAt += DAY;
  // Where looks are far apart, the one that has always found the load is the one to miss it.
  const isCoarse = loads.every(({ at, after, stampAt }) => stampAt === undefined && at - after > COARSE_LOOKS_MS);
  const graceMs = isCoarse ? -SETTLED_AFTER_MS : EARLY.graceMs;
  if (now >= lastAt + gapMs + graceMs && now < expectedAt + graceMs) return undefined;
  const basis = `Loads have so far come at most ${formatDuration(Math.round(gapMs / HOUR) * HOUR)} apart`;
  return { expectedAt, lateAt: expectedAt + graceMs, basis };
}

function promptOutlook({ loads, reach = -Infinity }: Arrivals, now: number, isStamp: boolean): Outlook {
  const last = loads.at(-1);
  const [lookGapMs, waitMs] = [lookGapOf(loads), usualWaitMs(loads)];
  // Rare looks do not show how soon rows land, so rows get as long as those did.
  const isEarlyLook = last && lookGapMs > DAY / 2 && now - last.at < SAME_GAP_SHARE * lookGapMs;
  const unseenWaitMs = isStamp || waitMs < MINUTE ? 0 : Math.min(lookGapMs, HOUR) / 2;
  return { state: "prompt", dueUntil: (isEarlyLook ? last.at : now) - waitMs, landedUntil: reach, unseenWaitMs };
}

/** Loads are cut in row time, as at midnight, and one that comes late reaches no further for that. */
function batchOutlook({ loads, reach = -Infinity }: Arrivals, now: number, next: Due): Outlook {
  const [before, last] = [loads.at(-2), loads.at(-1)];
  // A load's newest row is as near to it as its source is busy, so the nearer ones show how far behind loads are cut.
  const lagMs = rank(
    loads.map((load) => landedAt(load) - load.reach),
    0.25,
  );
  const stepMs = median(loads.slice(1).map((load, index) => load.reach - (loads[index]?.reach ?? 0))) || DAY;
  const settledAt = (last ? landedAt(last) : 0) + SETTLED_AFTER_MS;
  // A load that is over should have reached as far as its like do.
  const reachedUntil = before && last ? Math.min(landedAt(last) - lagMs, before.reach + stepMs) : reach;
  const comesInSteps = loads.slice(1).some((load, index) => landedAt(load) - (loads[index]?.at ?? 0) < STEPS_WITHIN_MS);
  const isSettling = comesInSteps && now < settledAt && reachedUntil > reach + CUT_TOLERANCE * stepMs;
  const known = { landedUntil: isSettling ? reach : Math.max(reach, reachedUntil), next };
  if (now >= next.lateAt) {
    const missed = Math.floor((now - lagMs - known.landedUntil) / stepMs + CUT_TOLERANCE);
    const cutAt = missed > 0 ? Math.min(known.landedUntil + missed * stepMs, now - lagMs) : now - lagMs;
    return { ...known, state: "late", dueUntil: Math.max(reach, cutAt) };
  }
  // Loads that come on time can still fall ever further behind.
  const longestMs = Math.max(...loads.slice(0, loads.length / 2 + 1).map((load) => landedAt(load) - load.from));
  const dueUntil = Math.max(reach, settledAt - 2 * longestMs - DAY);
  return { ...known, state: "on_time", dueUntil, changesAt: isSettling ? settledAt : next.lateAt };
}

export function outlookOf(arrivals: Arrivals, now: number, settings: ArrivalSettings, isStamp = false): Outlook {
  if (keepsPace(arrivals, isStamp)) return promptOutlook(arrivals, now, isStamp);
  const { times, reach = -Infinity } = arrivals;
  const verdict = judgeSilence(times, now, settings);
  const next = verdict.status === "learning" ? earlyDue(arrivals, now, settings) : verdict;
  if (next) return batchOutlook(arrivals, now, next);
  return hasStopped(arrivals, now)
    ? { state: "stopped", dueUntil: now, landedUntil: reach }
    : { state: "unknown", dueUntil: reach, landedUntil: reach };
}
