import { DAY, formatDuration, HOUR, MINUTE } from "../../time/duration.ts";
import { clamp, median, rank } from "../numbers.ts";
import type { ArrivalSettings } from "./types.ts";

/** The writes so far, oldest first, and what their latest gaps are like. */
export interface History {
  writes: readonly number[];
  lastAt: number;
  recentGaps: number[];
  usualGap: number;
  settings: ArrivalSettings;
}

/** Only the last write in each slot of this width counts. */
export const WRITE_SLOT_MS = 15 * MINUTE;

/** Enough gaps for a steady median, and few enough to follow a change of pace. */
const RECENT_GAPS = 48;
/** No job is late by less. A daily one gets just over an hour, since hourly runs may notice it one run later. */
const GRACE = { leastMs: 45 * MINUTE, dailyMs: 65 * MINUTE, mostMs: 6 * HOUR };
/** The shares of arrivals that bound their bulk. One beyond the bulk by `widths` of it, and the grace, was late. */
const BULK = { from: 0.15, to: 0.6, widths: 4 };
/** A write may come after all the others, by this share of their range and by `few` ranges over their number. */
const BEYOND = { share: 0.1, few: 2 };
/** From Friday evening to Tuesday morning. */
const LONG_WEEKEND_MS = 3.5 * DAY;
/** Gaps are told to the nearest step, and a step is used from so many of its own on. */
const TOLD = { steps: [DAY, HOUR], from: 3, finestMs: 5 * MINUTE };

export function gapsOf(writes: readonly number[], limit: number): number[] {
  const gaps: number[] = [];
  for (let index = Math.max(1, writes.length - limit); index < writes.length; index++) {
    gaps.push((writes[index] ?? 0) - (writes[index - 1] ?? 0));
  }
  return gaps;
}

export function historyOf(writes: readonly number[], settings: ArrivalSettings): History {
  const recentGaps = gapsOf(writes, RECENT_GAPS);
  return { writes, lastAt: writes.at(-1) ?? 0, recentGaps, usualGap: median(recentGaps), settings };
}

/** The index of the first write after an instant. */
export function indexAfter({ writes }: History, at: number): number {
  let [low, high] = [0, writes.length];
  while (low < high) {
    const half = (low + high) >> 1;
    if ((writes[half] ?? 0) <= at) low = half + 1;
    else high = half;
  }
  return low;
}

/** Whether the silence before a write was longer than a long weekend, and than two usual gaps. */
export const endsOutage = ({ writes, usualGap }: History, index: number): boolean =>
  (writes[index] ?? 0) - (writes[index - 1] ?? Infinity) > Math.max(LONG_WEEKEND_MS, 2 * usualGap);

/** The later of the two middle values, which errs towards patience. */
export const lateMiddle = (values: number[]): number | undefined =>
  values.toSorted((a, b) => a - b)[values.length >> 1];

export const graceFor = (gapMs: number): number =>
  clamp(GRACE.dailyMs * Math.cbrt(gapMs / DAY), GRACE.leastMs, GRACE.mostMs);

/** When a write is late, given when its like came. Those that were late themselves set no precedent. */
export function lateAfter(arrivals: number[], graceMs: number): number {
  const [from, to] = [rank(arrivals, BULK.from), rank(arrivals, BULK.to)];
  const onTime = arrivals.filter((at) => at <= to + BULK.widths * (to - from) + graceMs);
  const last = Math.max(...onTime);
  const beyond = (last - from) * (BEYOND.share + BEYOND.few / onTime.length);
  return Math.max(median(onTime) + graceMs, last + beyond + WRITE_SLOT_MS);
}

export function describeGap(gapMs: number): string {
  const step = TOLD.steps.find((each) => gapMs >= TOLD.from * each) ?? TOLD.finestMs;
  const rounded = Math.round(gapMs / step) * step;
  return rounded <= WRITE_SLOT_MS ? `${formatDuration(WRITE_SLOT_MS)} or less` : formatDuration(rounded);
}
