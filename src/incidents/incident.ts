import { SEVERITIES, type Severity } from "../monitors/keys.ts";
import type { Monitor } from "../monitors/monitor.ts";
import { seriesKey, type Point } from "../series/point.ts";

export type IncidentState = "open" | "acknowledged" | "resolved";

export interface Anomaly extends Point {
  /** `passed`: later points were healthy, but this bucket itself never was. */
  state: "standing" | "passed" | "repaired";
}

export type Resolution =
  /** Its own points were measured again, and are healthy. */
  | "repaired"
  /** Later points are healthy, and some of its own never were. */
  | "recovered"
  | "by_hand"
  | "expected"
  /** Its monitor was deleted, or now measures something else. */
  | "closed";

export interface Incident {
  id: string;
  monitorId: string;
  state: IncidentState;
  openedAt: number;
  /** Who acknowledged it, or was assigned. */
  owner: string | null;
  ownerName: string | null;
  snoozedUntil: number | null;
  resolvedAt: number | null;
  resolvedBy: string | null;
  resolution: Resolution | null;
  note: string | null;
  /** It has already notified again for getting worse. */
  worsened: boolean;
  /** It has already offered "New normal". */
  offeredNewNormal: boolean;
  /** The summary, or the upstream incident, whose message speaks for it. */
  summaryId: string | null;
  upstreamId: string | null;
  anomalies: Anomaly[];
}

/** An incident with its monitor. */
export interface IncidentWithMonitor {
  incident: Incident;
  monitor: Monitor;
}

/** As much of a case as it takes to count, rank and route it. */
export interface Brief {
  incident: Pick<Incident, "id" | "state" | "openedAt" | "owner" | "snoozedUntil">;
  monitor: Pick<Monitor, "spec">;
}

/** The `summaryId` of incidents that opened during maintenance, which no message speaks for yet. */
export const IN_MAINTENANCE = "maintenance";

export const digestId = (dueAt: number): string => `digest-${dueAt}`;
export const isDigest = (summaryId: string): boolean => summaryId.startsWith("digest-");

export function severityOf({ severity }: Monitor["spec"]): Severity {
  return severity ?? "medium";
}

/** The place in `SEVERITIES` of the most severe; past the end if there are none. */
export function severityRank(items: readonly Pick<Brief, "monitor">[]): number {
  const rankOf = ({ monitor }: Pick<Brief, "monitor">): number => SEVERITIES.indexOf(severityOf(monitor.spec));
  return items.reduce<number>((worst, item) => Math.min(worst, rankOf(item)), SEVERITIES.length);
}

export function worstSeverity(items: readonly Pick<Brief, "monitor">[]): Severity {
  return SEVERITIES[severityRank(items)] ?? "low";
}

export function isUnresolved({ incident }: Brief): boolean {
  return incident.state !== "resolved";
}

/** Nobody has acknowledged or snoozed it. */
export function isWaiting({ incident }: Brief, now: number): boolean {
  return incident.state === "open" && !isSnoozed(incident, now);
}

/** Those that wait for someone, then the most severe, then the newest. */
export function byUrgency(briefs: readonly Brief[], now: number): Brief[] {
  const rank = (one: Brief): number => (isWaiting(one, now) ? 0 : SEVERITIES.length) + severityRank([one]);
  return briefs.toSorted(
    (a, b) =>
      rank(a) - rank(b) || b.incident.openedAt - a.incident.openedAt || (a.incident.id < b.incident.id ? -1 : 1),
  );
}

export function unrepaired({ anomalies }: Pick<Incident, "anomalies">): Anomaly[] {
  return anomalies.filter(({ state }) => state !== "repaired");
}

export function isSnoozed({ snoozedUntil }: Pick<Incident, "snoozedUntil">, now: number): boolean {
  return snoozedUntil !== null && snoozedUntil > now;
}

/** When it went wrong, which for a bucket or a late write is before any run saw it. */
export function startedAt({ anomalies, openedAt }: Incident): number {
  return anomalies.reduce((first, { at, silence }) => Math.min(first, silence?.expectedAt ?? at), openedAt);
}

export function leadAnomaly({ anomalies }: Incident): Anomaly | undefined {
  return worstOf(anomalies.filter(({ state }) => state === "standing")) ?? worstOf(anomalies);
}

/** The latest anomaly of the group or column that was the last to start failing. */
export function newestSeries({ anomalies }: Incident): Anomaly | undefined {
  return [...new Map(anomalies.map((anomaly) => [seriesKey(anomaly), anomaly])).values()].at(-1);
}

/** How far outside its bounds a point is, as a share of the bound. */
export function excess({ value, low, high }: Point): number {
  if (value === null) return 1;
  const bound = low !== undefined && value < low ? low : high !== undefined && value > high ? high : value;
  return Math.abs(value - bound) / (Math.abs(bound) || 1);
}

export function worstOf<Item extends Point>(points: readonly Item[]): Item | undefined {
  return points.reduce<Item | undefined>(
    (worst, point) => (worst && excess(worst) >= excess(point) ? worst : point),
    undefined,
  );
}
