import type { Settings } from "../config/config.ts";
import type { Brief, IncidentWithMonitor, Incident } from "../incidents/incident.ts";
import { incidentById, incidentsInSummary, saveIncidents } from "../store/incidents.ts";
import { monitorsById } from "../store/monitors.ts";
import type { Db } from "../store/store.ts";
import { splitSubject, type Subject } from "./job.ts";
import { destinationsOf } from "./routing.ts";

/* Incidents with their monitors, and which of them a message stands for. */

export const subjectOf = ({ incident }: Brief): Subject => `incident:${incident.id}`;

export async function withMonitors(db: Db, list: readonly Incident[]): Promise<IncidentWithMonitor[]> {
  const ids = list.map(({ monitorId }) => monitorId);
  const monitors = new Map((await monitorsById(db, ids)).map((monitor) => [monitor.id, monitor]));
  return list.flatMap((incident) => {
    const monitor = monitors.get(incident.monitorId);
    return monitor ? { incident, monitor } : [];
  });
}

export function saveCases(db: Db, cases: readonly IncidentWithMonitor[]): Promise<void> {
  return saveIncidents(
    db,
    cases.map(({ incident, monitor }) => ({ incident, source: monitor.spec.source })),
  );
}

export async function casesOf(db: Db, subject: Subject): Promise<IncidentWithMonitor[]> {
  const { kind, id } = splitSubject(subject);
  const found = kind === "summary" ? await incidentsInSummary(db, id) : [(await incidentById(db, id)) ?? []].flat();
  return withMonitors(db, found);
}

/** What a shared message shows at one destination. One that it was escalated to is no monitor's own, and sees all. */
export function shownAt<Item extends Pick<Brief, "monitor">>(
  settings: Settings,
  destination: string | undefined,
  items: readonly Item[],
): Item[] {
  const own = items.filter(({ monitor }) => destinationsOf(settings, monitor.spec).includes(destination ?? ""));
  return own.length ? own : [...items];
}
