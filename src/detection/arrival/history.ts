import { DAY, HOUR, MINUTE, WEEK } from "../../time/duration.ts";
import { clamp, rank } from "../numbers.ts";
import type { ArrivalSettings } from "./types.ts";

/** The writes so far, oldest first, and what their latest gaps are like. */
export interface History {
  writes: readonly number[];
  lastAt: number;
  recentGaps: number[];
  usualGap: number;
  /** The step back to a comparable moment: a week, or a day. */
  period: number;
  settings: ArrivalSettings;
}

/** Moves an instant by whole days, on the clock that a job follows. */
export type Clock = (at: number, byMs: number) => number;

export const UTC_CLOCK: Clock = (at, byMs) => at + byMs;

export function gapsOf(writes: readonly number[], limit: number): number[] {
  const gaps: number[] = [];
  for (let index = Math.max(1, writes.length - limit); index < writes.length; index++) {
    gaps.push((writes[index] ?? 0) - (writes[index - 1] ?? 0));
  }
  return gaps;
}

export function historyOf(writes: readonly number[], settings: ArrivalSettings): History {
  const recentGaps = gapsOf(writes, 48);
  const period = settings.pattern === "weekly" ? WEEK : DAY;
  return { writes, lastAt: writes.at(-1) ?? 0, recentGaps, usualGap: rank(recentGaps, 0.5), period, settings };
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

export const countWrites = (history: History, from: number, until: number): number =>
  indexAfter(history, until) - indexAfter(history, from);

/** The longest pause that began between two instants. */
export function longestPause(history: History, from: number, until: number): { start: number; length: number } {
  const { writes } = history;
  const longest = { start: from, length: 0 };
  for (let index = indexAfter(history, from); (writes[index] ?? Infinity) <= until; index++) {
    const start = writes[index] ?? 0;
    const length = (writes[index + 1] ?? 0) - start;
    if (length > longest.length) [longest.start, longest.length] = [start, length];
  }
  return longest;
}

/** A comparable moment in the past: how far back it lies, and the index of the write that followed it. */
interface Peer {
  backMs: number;
  index: number;
}

/** The same moment in earlier weeks, latest first. An outage counts once, however many of them it spans. */
export function peersAt(history: History, at: number, clock: Clock, period = history.period, count = 8): Peer[] {
  const { writes } = history;
  const peers: Peer[] = [];
  for (let backMs = period; peers.length < count && at - backMs >= (writes[0] ?? 0) - HOUR; backMs += period) {
    const index = indexAfter(history, clock(at, -backMs));
    if (index < writes.length && index !== peers.at(-1)?.index) peers.push({ backMs, index });
  }
  return peers;
}

/** The later of the two middle values, which errs towards patience. */
export const lateMiddle = (values: number[]): number | undefined =>
  values.toSorted((a, b) => a - b)[values.length >> 1];

/** No job is late by less than this: 45 minutes for a stream, about an hour for a daily load, two for a weekly one. */
export const graceFor = (gapMs: number): number => clamp(65 * MINUTE * Math.cbrt(gapMs / DAY), 45 * MINUTE, 6 * HOUR);

/** When a write is late, given when its like came: beyond nine in ten of them, by more if they trail off slowly. */
export function lateAfter(arrivals: number[], gapMs: number): number {
  const [early = 0, usual = 0, most = 0, nearlyAll = 0] = [0.1, 0.5, 0.7, 0.9].map((share) => rank(arrivals, share));
  const trail = clamp((nearlyAll - usual) / (usual - early + 5 * MINUTE), 1.2, 2.5);
  const forFewPeers = (3 * (nearlyAll - early)) / arrivals.length;
  return Math.max(usual + graceFor(gapMs), nearlyAll + Math.max(trail * (nearlyAll - most), forFewPeers) + 15 * MINUTE);
}
