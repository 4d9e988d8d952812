import type { ArrivalVerdict } from "../detection/arrival/types.ts";
import type { Point } from "../series/point.ts";
import { formatDuration, SECOND } from "../time/duration.ts";
import { withZone } from "../time/instants.ts";

export function silencePoint(now: number, lastWriteAt: number, verdict: ArrivalVerdict, zone: string): Point {
  const point = { at: now, value: (now - lastWriteAt) / SECOND };
  if (verdict.status === "learning") {
    const detail = `Last write ${formatDuration(now - lastWriteAt)} ago. Still learning when writes arrive: about ${formatDuration(verdict.remainingMs)} more history is needed.`;
    return { ...point, status: "learning", silence: { lastWriteAt }, detail };
  }
  const { status, probability, expectedAt, lateAt, basis } = verdict;
  const chance = probability < 0.01 ? "under 1%" : `${Math.floor(probability * 100)}%`;
  const detail = `${withZone(basis, zone)}; the last was ${formatDuration(now - lastWriteAt)} ago. Chance that it is still on schedule: ${chance}.`;
  return {
    ...point,
    status,
    high: (lateAt - lastWriteAt) / SECOND,
    silence: { lastWriteAt, expectedAt, probability },
    detail: status === "ok" ? undefined : detail,
  };
}

export function staticPoint(now: number, lastWriteAt: number): Point {
  const detail = "The table is set to be static, so no write is expected.";
  return { at: now, value: (now - lastWriteAt) / SECOND, status: "ok", silence: { lastWriteAt }, detail };
}
