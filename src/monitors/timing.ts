import { DAY, HOUR } from "../time/duration.ts";
import { nextSlot, ON_DEMAND, usualSpacingMs } from "../time/schedule.ts";
import type { BaseSpec } from "./keys.ts";
import type { Timing } from "./monitor-type.ts";
import { typeOf } from "./registry.ts";
import { durationMs } from "./values.ts";

/** A year and a bit of days shows each holiday once; finer buckets repeat weekly, and need less: 90 days and a week to learn. */
function defaultTrainingMs(bucketMs: number | undefined): number {
  if (bucketMs === undefined) return 180 * DAY;
  return bucketMs >= DAY ? 400 * DAY : bucketMs >= HOUR ? 98 * DAY : 28 * DAY;
}

const timings = new WeakMap<BaseSpec, Timing>();

/** A spec's time settings, with their defaults. */
export function timingOf(spec: BaseSpec): Timing {
  const known = timings.get(spec);
  if (known) return known;
  const type = typeOf(spec);
  const zone = spec.timezone ?? "UTC";
  const schedule = spec.schedule ?? type.defaultSchedule?.(spec) ?? "every 6 hours";
  const widthMs = type.hasBuckets?.(spec) ? (durationMs(spec.bucket) ?? DAY) : undefined;
  const scans = {
    offsetMs: durationMs(spec.offset) ?? 0,
    ignoreLast: spec.ignore_last_partition ?? false,
    recheckMs: durationMs(spec.recheck),
    continuous: spec.continuous_scan ?? true,
  };
  const scanning = widthMs === undefined ? undefined : { grid: { widthMs, zone }, ...scans };
  const spacingMs = widthMs ?? (schedule === ON_DEMAND ? DAY : usualSpacingMs(schedule));
  const trainingMs = durationMs(spec.training) ?? defaultTrainingMs(widthMs);
  const timing = { schedule, zone, scanning, spacingMs, trainingMs };
  timings.set(spec, timing);
  return timing;
}

/** The monitor's next run after an instant; null if it only runs when asked. Without buckets, `offset` delays it. */
export function nextRunAfter(spec: BaseSpec, after: number): number | null {
  const { schedule, zone, scanning } = timingOf(spec);
  if (schedule === ON_DEMAND) return null;
  const delayMs = scanning ? 0 : (durationMs(spec.offset) ?? 0);
  return nextSlot(schedule, zone, after - delayMs) + delayMs;
}
