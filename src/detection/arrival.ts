import { sum } from "simple-statistics";
import { DAY, HOUR, MINUTE, WEEK } from "../time/duration.ts";
import { dueByInterval, dueIrregular, dueMonthly, streamPauseMs } from "./arrival/cadence.ts";
import { historyOf, type History } from "./arrival/history.ts";
import { describeGap, dueByTimetable } from "./arrival/timetable.ts";
import type { ArrivalSettings, ArrivalVerdict, Due } from "./arrival/types.ts";
import { rank } from "./numbers.ts";
import type { Sensitivity } from "./settings.ts";

export type { ArrivalSettings, ArrivalVerdict };

/** Plain JSON: the last write, and the minutes between the writes up to it. */
export interface ArrivalModel {
  lastAt?: number;
  gaps: number[];
}

/** Only the last write in each slot of this width counts. */
export const WRITE_SLOT_MS = 15 * MINUTE;

/** Five weeks of a stream, and over a year of anything that writes a few times a day. */
const GAPS_KEPT = 3400;
const SLOW_GAPS_KEPT = 400;

/** The odds, before any silence, that the next write will come. */
const PRIOR_ODDS: Record<Sensitivity, number> = { low: 10_000, medium: 100, high: 25 };

/** What follows from a model, kept beside it so that the model itself stays small. */
interface Derived {
  writes: number[];
  outlook?: { settings: ArrivalSettings; due?: Due; learningMs: number };
}

const derivedByModel = new WeakMap<ArrivalModel, Derived>();

const wholeMinute = (at: number): number => Math.floor(at / MINUTE) * MINUTE;
const slotOf = (at: number): number => Math.floor(at / WRITE_SLOT_MS);

export function startArrival(): ArrivalModel {
  return { gaps: [] };
}

/** Changes the model. Writes come oldest first, and one that is no later than the last is ignored. */
export function learnWrite(model: ArrivalModel, at: number): void {
  const { lastAt, gaps } = model;
  if (lastAt !== undefined && at <= lastAt) return;
  model.lastAt = at;
  if (lastAt === undefined) return;
  const minutes = (wholeMinute(at) - wholeMinute(lastAt)) / MINUTE;
  const writes = derivedByModel.get(model)?.writes;
  if (slotOf(at) === slotOf(lastAt)) {
    if (gaps.length > 0) gaps.push((gaps.pop() ?? 0) + minutes);
    writes?.pop();
  } else {
    // Trimmed in batches, and by the gaps already closed, so that it does not matter which writes of a slot were seen.
    const spanMs = gaps.length % 50 === 0 ? sum(gaps.slice(-SLOW_GAPS_KEPT)) * MINUTE : 0;
    if (gaps.length >= GAPS_KEPT || (gaps.length > SLOW_GAPS_KEPT && spanMs > 100 * DAY)) {
      gaps.splice(0, 50);
      writes?.splice(0, 50);
    }
    gaps.push(minutes);
  }
  writes?.push(wholeMinute(at));
  if (writes) derivedByModel.set(model, { writes });
}

function writesOf(lastAt: number, gaps: number[]): number[] {
  let at = wholeMinute(lastAt) - sum(gaps) * MINUTE;
  return [at, ...gaps.map((gap) => (at += gap * MINUTE))];
}

function dueAfter(history: History): Due | undefined {
  const { lastAt, recentGaps, usualGap } = history;
  const regular =
    dueMonthly(history) ??
    (usualGap > 8 * DAY ? undefined : dueByTimetable(history)) ??
    (usualGap > 2 * HOUR ? dueByInterval(history) : undefined);
  if (!regular) return recentGaps.length < 5 ? undefined : dueIrregular(history);
  // A table that has settled into a slower pace is not held to its old timetable.
  const lately = dueByInterval(history, 6);
  const slowed =
    lately && lately.expectedAt > regular.lateAt && lately.expectedAt - lastAt > 1.8 * rank(recentGaps, 0.4);
  if (slowed) return lately;
  const inFullFlow = regular.expectedAt - lastAt < 4 * HOUR;
  return inFullFlow ? { ...regular, lateAt: Math.max(regular.lateAt, lastAt + streamPauseMs(history)) } : regular;
}

function outlookOf(writes: number[], settings: ArrivalSettings): NonNullable<Derived["outlook"]> {
  const history = historyOf(writes, settings);
  const { lastAt, recentGaps, usualGap } = history;
  const spanMs = lastAt - (writes[0] ?? 0);
  const spanLeftMs = (settings.pattern === "weekly" ? WEEK : 3 * DAY) - HOUR - spanMs;
  const due = spanLeftMs <= 0 ? dueAfter(history) : undefined;
  if (due) return { settings, due, learningMs: 0 };
  const gapsLeft = (recentGaps.length < 2 ? 2 : 5) - recentGaps.length;
  const learningMs = Math.max(spanLeftMs + HOUR, gapsLeft * usualGap);
  const hasPace = spanMs >= 2 * DAY - HOUR && recentGaps.length >= 2;
  if (!hasPace && !settings.expectsWrites) return { settings, learningMs };
  // A table that stops before its pattern is known is still flagged, once no weekend or monthly load can explain it.
  const lateAt = lastAt + Math.max((hasPace ? 5 : 35) * DAY, 6 * Math.max(...recentGaps));
  const guess = hasPace
    ? { expectedAt: lastAt + usualGap, basis: `Writes used to arrive about every ${describeGap(usualGap)}` }
    : {
        expectedAt: lastAt + 31 * DAY,
        basis: "Too few writes are known to learn from, but even a monthly load is late",
      };
  return { settings, learningMs, due: { ...guess, lateAt } };
}

const sameCalendar = (a: ArrivalSettings, b: ArrivalSettings): boolean =>
  a.zone === b.zone && a.pattern === b.pattern && a.holidays === b.holidays && a.resolutionMs === b.resolutionMs;

/** Judges the silence since the last write. Repeated calls between two writes are cheap. */
export function judgeSilence(model: ArrivalModel, now: number, settings: ArrivalSettings): ArrivalVerdict {
  const { lastAt, gaps } = model;
  if (lastAt === undefined) return { status: "learning", remainingMs: WEEK };
  let derived = derivedByModel.get(model);
  if (!derived) derivedByModel.set(model, (derived = { writes: writesOf(lastAt, gaps) }));
  if (!derived.outlook || !sameCalendar(derived.outlook.settings, settings))
    derived.outlook = outlookOf(derived.writes, { ...settings });
  const { due, learningMs } = derived.outlook;
  const learning = { status: "learning", remainingMs: Math.max(HOUR, learningMs - (now - lastAt)) } as const;
  if (!due) return learning;

  // A date stands for its whole day, and that day's rows may be loaded the next morning.
  const blurMs = settings.resolutionMs * 1.5;
  // Every such stretch of delay makes it e times less likely that a working job would still be silent.
  const decayMs = Math.max(MINUTE, due.lateAt - due.expectedAt) / Math.log(PRIOR_ODDS.medium);
  const expectedAt = Math.round(due.expectedAt);
  const lateAt = Math.round(expectedAt + blurMs + decayMs * Math.log(PRIOR_ODDS[settings.sensitivity]));
  const probability = 1 / (1 + Math.exp((Math.max(now, expectedAt + blurMs) - lateAt) / decayMs));
  if (probability >= 0.5 && learningMs > 0) return learning;
  return { status: probability < 0.5 ? "anomaly" : "ok", probability, expectedAt, lateAt, basis: due.basis };
}
