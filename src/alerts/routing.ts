import { durationMs } from "../monitors/values.ts";
import { severityOf, type Severity } from "../series/severity.ts";
import { MINUTE } from "../time/duration.ts";
import { findDestination } from "./destinations.ts";
import type { MaintenanceWindow } from "./maintenance.ts";

interface SeverityRouting {
  notify?: string[];
  mention?: string[];
  remind_after?: string;
  escalate_after?: string;
  escalate_to?: string[];
  digest?: string;
}

/** The part of a config that says who hears of what, and when. It holds no secret. */
export interface Routing {
  /** Each named channel's destination. */
  channels: Record<string, string>;
  bySeverity: Partial<Record<Severity, SeverityRouting>>;
  maintenance: MaintenanceWindow[];
  timezone: string;
}

/** Who hears of one monitor. */
export interface Route {
  severity: Severity;
  destinations: string[];
  mentions: string[];
  remindAfterMs?: number;
  escalateTo: string[];
  escalateAfterMs: number;
  /** The time of day at which people hear of its incidents, if they wait for a digest. */
  digest?: string;
}

const REMIND_AFTER_MS: Partial<Record<Severity, number>> = { critical: 15 * MINUTE, high: 30 * MINUTE };
const ESCALATE_AFTER_MS = 60 * MINUTE;

export function knowsChannels({ channels }: Routing, { notify = [] }: { notify?: string[] }): boolean {
  return notify.every((name) => findDestination(channels, name));
}

export function routeOf(routing: Routing, spec: { notify?: string[]; owners?: string[]; severity?: Severity }): Route {
  const severity = severityOf(spec);
  const own = routing.bySeverity[severity] ?? {};
  // A channel that has left the config file still gets its delivery, which then fails where people can see it.
  const resolve = (names: string[]): string[] => [
    ...new Set(names.map((name) => findDestination(routing.channels, name) ?? `missing:${name}`)),
  ];
  const remindAfterMs = (durationMs(own.remind_after) ?? REMIND_AFTER_MS[severity]) || undefined;
  return {
    severity,
    destinations: resolve([...(spec.notify ?? []), ...(own.notify ?? [])]),
    mentions: [...new Set([...(spec.owners ?? []), ...(own.mention ?? [])])],
    remindAfterMs,
    escalateTo: resolve(own.escalate_to ?? []),
    escalateAfterMs: durationMs(own.escalate_after) ?? (remindAfterMs ? 2 * remindAfterMs : ESCALATE_AFTER_MS),
    digest: own.digest,
  };
}
