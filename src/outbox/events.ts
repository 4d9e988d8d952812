import type { Card } from "../blocks/card.ts";
import { incidentCard } from "../cards/incident.ts";
import type { EventType } from "../channels/channel.ts";
import { severityOf, type Incident } from "../incidents/incident.ts";
import type { Severity } from "../monitors/keys.ts";
import type { Monitor } from "../monitors/monitor.ts";
import { pointJson } from "../runs/result.ts";
import type { Event } from "./outgoing.ts";

/* What webhooks, mail and PagerDuty are told. */

const POINTS_IN_AN_EVENT = 200;

export function monitorEvent(type: EventType, { spec }: Monitor, at: number, card: Card, data: object): Event {
  const { name, source, table } = spec;
  const severity = severityOf(spec);
  const origin = table ? `${source} ${table}` : source;
  return {
    type,
    at,
    severity,
    origin,
    card,
    data: { monitor: name, source, table, severity, summary: card.summary, ...data },
  };
}

export function incidentEvent(type: EventType, monitor: Monitor, incident: Incident, at: number, by?: string): Event {
  const points = incident.anomalies
    .slice(-POINTS_IN_AN_EVENT)
    .map(({ state, ...point }) => ({ ...pointJson(point), repaired: state === "repaired" }));
  const { id, state, resolution } = incident;
  const data = { incident: { id, state, resolution: resolution ?? undefined }, points, by };
  return monitorEvent(type, monitor, at, incidentCard({ monitor, incident, now: at }), data);
}

/** An event about several monitors, or none. */
export function sourceEvent(type: EventType, origin: string, severity: Severity, at: number, card: Card): Event {
  return { type, at, severity, origin, card, data: { source: origin, severity, summary: card.summary } };
}
