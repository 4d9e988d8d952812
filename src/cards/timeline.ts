import { typeOf } from "../monitors/registry.ts";
import type { Spec } from "../monitors/spec.ts";
import { nextRunAfter, timingOf } from "../monitors/timing.ts";
import { durationMs } from "../monitors/values.ts";
import { plural } from "../monitors/words.ts";
import { formatDuration } from "../time/duration.ts";
import { formatLocal } from "../time/instants.ts";
import type { Range } from "../time/ranges.ts";
import { ON_DEMAND } from "../time/schedule.ts";
import { hasPlayedEnough, simulateRuns, type PlannedRun } from "../time/timeline.ts";
import type { Coverage } from "../time/windows.ts";
import { scheduleText } from "./wording.ts";

/** The coming runs in words and as a drawing, in the monitor's own zone, for the form and the command line alike. */
export interface TimelineText {
  schedule: string;
  runs: string[];
  /** One fixed-width line a run: what it judges, what it skips, and when it starts. */
  drawing: string[];
  worstCase?: string;
  warning?: string;
}

const DRAWING_WIDTH = 32;
export const DRAWING_KEY = "█ judged  ░ skipped  ▒ measured again  ▲ the run";

function draw(runs: readonly PlannedRun[]): string[] {
  const start = Math.min(...runs.map(({ judges, skips }) => (skips ?? judges).at));
  const spanMs = (runs.at(-1)?.runAt ?? start) - start;
  const column = (at: number): number => Math.round(((at - start) / spanMs) * DRAWING_WIDTH);
  return runs.map(({ runAt, judges, skips, newBuckets }) => {
    const cells = Array.from({ length: DRAWING_WIDTH + 1 }, () => "·");
    const paint = (mark: string, { at, until }: Range): void =>
      void cells.fill(mark, Math.max(0, Math.min(column(at), column(until) - 1)), Math.max(1, column(until)));
    if (skips) paint("░", skips);
    paint(newBuckets ? "█" : "▒", judges);
    cells[Math.max(1, column(runAt))] = "▲";
    return cells.join("");
  });
}

function withoutBuckets(spec: Spec, now: number, count: number): Omit<TimelineText, "schedule"> {
  const slots: number[] = [];
  for (let at = now; !hasPlayedEnough(slots.length, at - now);) slots.push((at = nextRunAfter(spec, at) ?? at));
  const longestMs = Math.max(...slots.slice(1).map((slot, index) => slot - (slots[index] ?? slot)));
  const limitMs = durationMs(typeOf(spec).maxStaleness?.(spec));
  const worstCase = limitMs
    ? `At worst, a stall is noticed ${formatDuration(limitMs + longestMs)} after the last write.`
    : `At worst, a fault is noticed after ${formatDuration(longestMs)}.`;
  return { runs: slots.slice(0, count).map((slot) => formatLocal(slot, timingOf(spec).zone)), drawing: [], worstCase };
}

export function timelineText(spec: Spec, coverage: Coverage, now: number, count: number): TimelineText {
  const { schedule, scanning, zone } = timingOf(spec);
  const words = scheduleText(spec);
  if (schedule === ON_DEMAND) return { schedule: words, runs: [], drawing: [] };
  if (!scanning) return { schedule: words, ...withoutBuckets(spec, now, count) };
  const timeline = simulateRuns(schedule, scanning, coverage, now);
  const range = ({ at, until }: Range): string => `${formatLocal(at, zone)} to ${formatLocal(until, zone)}`;
  // If the next runs only measure again, the first that judges a new bucket is shown after them.
  const firstJudging = timeline.runs.findIndex(({ newBuckets }) => newBuckets);
  const shown = timeline.runs.filter((_, index) => index < count || index === firstJudging);
  const [skipped] = timeline.skipped;
  return {
    schedule: words,
    runs: shown.map(({ runAt, judges, newBuckets }) => {
      const what = newBuckets
        ? `judges ${range(judges)} (${plural(newBuckets, "bucket")})`
        : `measures ${range(judges)} again`;
      return `${formatLocal(runAt, zone)} ${what}`;
    }),
    drawing: draw(shown),
    worstCase: `At worst, a fault ${skipped ? "in a judged bucket " : ""}is noticed ${formatDuration(timeline.worstDelayMs)} after it starts.`,
    warning:
      skipped &&
      `No run would judge ${range(skipped)}, and others like it. ${scanning.continuous ? "Run more often, or use wider buckets" : "Turn continuous scan on, or run once for each bucket"}.`,
  };
}
