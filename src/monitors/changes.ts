import { randomUUID } from "node:crypto";
import { dueFrom, isActive, type Monitor, type MonitorState } from "./monitor.ts";
import { measureOf, type Spec } from "./spec.ts";
import { nextRunAfter } from "./timing.ts";

/* Creating, editing and archiving monitors, the same from chat, files and rules. */

function unrun(spec: Spec): Omit<MonitorState, "version" | "nextRunAt"> {
  const progress = { measure: measureOf(spec), coverage: { judged: [] }, memory: {} };
  return { lastRunAt: null, status: null, statusSince: null, error: null, tableId: null, progress };
}

function dueNow(monitor: Monitor, now: number): Monitor {
  return { ...monitor, state: { ...monitor.state, nextRunAt: dueFrom(monitor, now) } };
}

export function newMonitor(spec: Spec, owner: string, createdBy: string | null, now: number): Monitor {
  const state = { version: 0, nextRunAt: null, ...unrun(spec) };
  return dueNow(
    { id: randomUUID(), spec, revision: 1, owner, createdBy, paused: false, mutes: {}, archivedAt: null, state },
    now,
  );
}

export function startsNewSeries(monitor: Monitor, spec: Spec): boolean {
  return measureOf(spec) !== monitor.state.progress.measure;
}

/** The record of what was judged is kept, unless something else is measured now. */
export function edited(monitor: Monitor, spec: Spec, now: number): Monitor {
  const next = { ...monitor, spec, revision: monitor.revision + 1 };
  if (startsNewSeries(monitor, spec))
    return dueNow({ ...next, mutes: {}, state: { ...monitor.state, ...unrun(spec) } }, now);
  const { nextRunAt, status } = monitor.state;
  if (!isActive(next) || nextRunAt === null || nextRunAt <= now || status === "error") return dueNow(next, now);
  return { ...next, state: { ...monitor.state, nextRunAt: nextRunAfter(spec, now) } };
}

export function withPause(monitor: Monitor, paused: boolean, now: number): Monitor {
  return dueNow({ ...monitor, paused }, now);
}

export function archived(monitor: Monitor, now: number): Monitor {
  return dueNow({ ...monitor, archivedAt: now }, now);
}
