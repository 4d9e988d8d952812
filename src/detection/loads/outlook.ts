import { DAY, formatDuration, HOUR, MINUTE } from "../../time/duration.ts";
import { toWall } from "../../time/zone.ts";
import { judgeSilence } from "../arrival.ts";
import type { ArrivalSettings, Due } from "../arrival/types.ts";
import { MONDAY, SATURDAY, SUNDAY, weekdayOf } from "../calendar.ts";
import { median, rank } from "../numbers.ts";
import { PROMPT_MS, waitOf, type Arrivals, type Load } from "./record.ts";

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
}

/** A monthly load can come a week into the next month. */
export const LONGEST_SCHEDULE_MS = 38 * DAY;
/** Before a week has been seen, this many loads over two days are a schedule. */
const EARLY = { loads: 3, spanMs: 2 * DAY - HOUR, graceMs: 65 * MINUTE };
/** Jobs that rest do so on these, which for one that loads the day before include Monday. */
const REST_WEEKDAYS = [SATURDAY, SUNDAY, MONDAY];
/** Runs start a little late, and never by the same amount. */
const SAME_GAP_SHARE = 0.9;

/** One slow load among prompt ones was an outage; a second makes a habit. */
function usualWaitMs(loads: readonly Load[]): number {
  const waits = loads.map(waitOf).sort((a, b) => b - a);
  return waits[waits.length > 2 ? 1 : 0] ?? 0;
}

/** `isStamp` says that the column looks like a load stamp, which holds until loads have been seen. */
export function keepsPace({ loads }: Arrivals, isStamp = false): boolean {
  return loads.length ? usualWaitMs(loads) <= PROMPT_MS : isStamp;
}

function earlyDue({ loads }: Arrivals, { zone, holidays }: ArrivalSettings): Due | undefined {
  const times = loads.map(({ at }) => at);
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
  const isCoarse = loads.every(({ at, after }) => at - after > 4 * EARLY.graceMs);
  const lateAt = expectedAt + (isCoarse ? -5 * MINUTE : EARLY.graceMs);
  return {
    expectedAt,
    lateAt,
    basis: `Writes have so far come at most ${formatDuration(Math.round(gapMs / HOUR) * HOUR)} apart`,
  };
}

function promptOutlook({ loads, reach = -Infinity }: Arrivals, now: number, isStamp: boolean): Outlook {
  const last = loads.at(-1);
  const lookGapMs = median(loads.map(({ at, after }) => at - after));
  // Rare looks do not show how soon rows land, so rows get as long as those did.
  const isEarlyLook = last && lookGapMs > DAY / 2 && now - last.at < SAME_GAP_SHARE * lookGapMs;
  const dueUntil = (isEarlyLook ? last.at : now) - usualWaitMs(loads);
  return {
    state: "prompt",
    dueUntil,
    landedUntil: reach,
    unseenWaitMs: isStamp || usualWaitMs(loads) < MINUTE ? 0 : Math.min(lookGapMs, HOUR) / 2,
  };
}

export function outlookOf(arrivals: Arrivals, now: number, settings: ArrivalSettings, isStamp = false): Outlook {
  if (keepsPace(arrivals, isStamp)) return promptOutlook(arrivals, now, isStamp);
  const { loads, times, reach = -Infinity } = arrivals;
  const verdict = judgeSilence(times, now, settings);
  const next = verdict.status === "learning" ? earlyDue(arrivals, settings) : verdict;
  if (!next) {
    const hasStopped = now - reach > LONGEST_SCHEDULE_MS;
    return { state: hasStopped ? "stopped" : "unknown", dueUntil: hasStopped ? now : reach, landedUntil: reach };
  }
  // A load's newest row is as near to it as its source is busy, so the nearer ones show where loads are cut.
  const lagMs = rank(
    loads.map((load) => load.at - load.reach),
    0.25,
  );
  const landedUntil = Math.max(reach, (loads.at(-1)?.at ?? 0) - lagMs);
  if (now >= next.lateAt) return { state: "late", dueUntil: Math.max(reach, now - lagMs), landedUntil, next };
  // Loads that come on time can still fall ever further behind.
  const longestMs = Math.max(...loads.slice(0, loads.length / 2 + 1).map(({ at, from }) => at - from));
  return {
    state: "on_time",
    dueUntil: Math.max(reach, Math.min(now, loads.at(-1)?.at ?? now) - 2 * longestMs - DAY),
    landedUntil,
    next,
  };
}
