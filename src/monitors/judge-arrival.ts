import type { ArrivalSettings, ArrivalVerdict } from "../detection/arrival/types.ts";
import { keepsPace, outlookOf, type Outlook } from "../detection/loads/outlook.ts";
import { noteLoad, startArrivals, type Arrivals } from "../detection/loads/record.ts";
import type { Point } from "../series/point.ts";
import { formatDuration, HOUR, SECOND } from "../time/duration.ts";
import { withZone } from "../time/instants.ts";
import { silencePoint } from "./silence-point.ts";

/* Learned freshness: rows are missing only if their load should have landed, and would have had some. */

/** A group, or a filter's rows, may be loaded by a job of their own. Until that is known they get a night for it. */
const OWN_LOAD_ALLOWANCE_MS = 27 * HOUR;
const OWN_LOADS_KEPT = 10;

/** A group's or a filter's own record, after a run that found these new row times, oldest first. */
export function ownArrivals(
  before: Arrivals | undefined,
  added: readonly number[],
  lastAt: number,
  now: number,
): Arrivals {
  if (before?.reach === undefined || lastAt < before.reach) return startArrivals(now, lastAt);
  const { reach, lookedAt } = before;
  const arrivals = { ...before, lookedAt: now };
  if (lastAt === reach) return arrivals;
  noteLoad(arrivals, {
    after: lookedAt,
    at: now,
    from: added.find((at) => at > reach) ?? lastAt,
    reach: lastAt,
    rows: 0,
  });
  arrivals.loads = arrivals.loads.slice(-OWN_LOADS_KEPT);
  // Rows that keep pace are judged by their own times, and a hundred groups' records must stay small.
  if (keepsPace(arrivals)) arrivals.times = { ...arrivals.times, gaps: arrivals.times.gaps.slice(-OWN_LOADS_KEPT) };
  return arrivals;
}

/** The outlook of some of a table's rows: their own, once it is known, and until then the table's with an allowance. */
export function ownOutlook(
  own: Arrivals,
  table: Outlook,
  isStamp: boolean | undefined,
  now: number,
  settings: ArrivalSettings,
): Outlook {
  const found = outlookOf(own, now, settings, isStamp);
  if (found.state !== "unknown") return found;
  const allowanceMs = Math.max(OWN_LOAD_ALLOWANCE_MS, ...own.loads.map(({ at, from }) => at - from + HOUR));
  return { ...found, dueUntil: table.dueUntil - allowanceMs };
}

/** `judgeAt` gives the verdict of the row times alone, as if every row up to an instant had been loaded. */
export function judgeArrival(
  now: number,
  lastWriteAt: number,
  { state, next, unseenWaitMs = 0, ...outlook }: Outlook,
  settings: ArrivalSettings,
  judgeAt: (at: number, settings: ArrivalSettings) => ArrivalVerdict,
): Point {
  const dueUntil = outlook.dueUntil - unseenWaitMs;
  // Once loads have been seen, a date's rows need no allowance for when they may come.
  const verdict = judgeAt(
    Math.max(dueUntil, lastWriteAt),
    state === "unknown" || state === "stopped" ? settings : { ...settings, resolutionMs: 0 },
  );
  const point = (own: ArrivalVerdict): Point => silencePoint(now, lastWriteAt, own, settings.zone);
  if (verdict.status === "learning") return point(verdict);
  if (state === "unknown" && verdict.status === "ok") {
    const byClock = judgeAt(now, settings);
    if (byClock.status !== "anomaly") return point(byClock);
    const detail = `The newest row is ${formatDuration(now - lastWriteAt)} old. Still learning when this table is loaded, so that is not known to be late.`;
    return { at: now, value: (now - lastWriteAt) / SECOND, status: "learning", silence: { lastWriteAt }, detail };
  }
  const waitMs = now - dueUntil;
  if (!next) return point({ ...verdict, expectedAt: verdict.expectedAt + waitMs, lateAt: verdict.lateAt + waitMs });
  const lateAt = state === "late" ? Math.max(next.lateAt, verdict.lateAt + waitMs) : next.lateAt;
  const judged = point({ ...verdict, ...next, lateAt });
  if (judged.status === "ok") return judged;
  const age = formatDuration(now - lastWriteAt);
  const detail =
    state === "late"
      ? `A load is ${now - next.expectedAt < HOUR ? "" : `${formatDuration(now - next.expectedAt)} `}late. ${withZone(next.basis, settings.zone)}, and the newest row is ${age} old.`
      : `Loads are on time but have fallen behind: the newest row is ${age} old.`;
  return { ...judged, detail };
}
