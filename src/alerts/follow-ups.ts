import { type News } from "../incidents/incident.ts";
import { severityRank } from "../series/severity.ts";
import { isLive, isSnoozed, isWaiting, type Alert, type Told } from "./alert.ts";
import { FLAPPING } from "./causes.ts";

/* When an alert that people know of is brought up again. */

/** `raised`: it has become more severe, or concerns more people. `woke`: it has outlasted a snooze. */
export type FollowUp = News | "raised" | "woke" | "reminder";

export const isFlapping = ({ flaps }: Alert): boolean => flaps >= FLAPPING.quietAfter;

/** Digests wait, maintenance defers, and a check failure is told once. */
function isChased(alert: Alert, now: number): boolean {
  return (
    alert.kind === "incident" && isWaiting(alert, now) && !alert.maintenanceUntil && alert.cause?.kind !== "digest"
  );
}

export function remindAt(alert: Alert, told: Told | undefined, now: number): number {
  // A flap that lasts is no flap, and has to be heard whatever its severity.
  const afterMs = alert.route.remindAfterMs ?? (isFlapping(alert) ? FLAPPING.remindAfterMs : Infinity);
  return told && !told.reminded && isChased(alert, now) ? told.raisedAt + afterMs : Infinity;
}

export function escalateAt(alert: Alert, told: Told | undefined, now: number): number {
  const { escalateTo, escalateAfterMs } = alert.route;
  return told && escalateTo.length && isChased(alert, now) ? told.raisedAt + escalateAfterMs : Infinity;
}

function followUpOf(alert: Alert, told: Told, now: number, isReminding: boolean): FollowUp | undefined {
  const { route } = alert;
  if (severityRank(route) < severityRank(told) || route.mentions.some((one) => !told.mentions.includes(one)))
    return "raised";
  if (alert.kind === "failure") return undefined;
  if (alert.snoozeEnds.some((end) => told.raisedAt < end && end <= now)) return "woke";
  if (alert.news && alert.newsCount > told.newsCount) return alert.news;
  return isReminding && remindAt(alert, told, now) < Infinity ? "reminder" : undefined;
}

/**
 * What to say of an alert now, and what it has been told of after that. `isReminding`: a reminder of its cause is due,
 * and speaks for all who wait.
 */
export function followUp(alert: Alert, now: number, isReminding: boolean): { told?: Told; say?: FollowUp } {
  const { state, cause, flaps, route, told: before } = alert;
  const current = {
    severity: route.severity,
    mentions: route.mentions,
    newsCount: alert.kind === "incident" ? alert.newsCount : 0,
  };
  const raised = { raisedAt: now, reminded: false };
  if (!before)
    return isLive(alert) && !alert.maintenanceUntil ? { told: { cause, state, flaps, ...current, ...raised } } : {};
  // The clock may have gone back.
  const told = { ...before, cause, state, raisedAt: Math.min(before.raisedAt, now) };
  if (!isLive(alert) || alert.maintenanceUntil || isSnoozed(alert, now)) return { told };
  const say = followUpOf(alert, told, now, isReminding);
  const clock = say === "raised" || say === "woke" ? raised : { reminded: told.reminded || say === "reminder" };
  return { say, told: { ...told, ...current, ...clock } };
}
