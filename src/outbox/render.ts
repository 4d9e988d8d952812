import type { App } from "../app.ts";
import type { Card } from "../blocks/card.ts";
import { catchUpCard } from "../cards/catch-up.ts";
import { incidentCard } from "../cards/incident.ts";
import { monitorCard } from "../cards/monitor.ts";
import { summaryCard, worstFirst } from "../cards/summary.ts";
import { troubleCard } from "../cards/trouble.ts";
import type { CatchUp } from "../incidents/catch-up.ts";
import { isUnresolved, leadAnomaly, type IncidentWithMonitor } from "../incidents/incident.ts";
import { storedChart } from "../runs/charting.ts";
import { findCatchUp } from "../store/documents.ts";
import { incidentsDownstreamOf, openIncidents, summaryById } from "../store/incidents.ts";
import { monitorById, monitorsInTrouble } from "../store/monitors.ts";
import { troubleById } from "../store/troubles.ts";
import { casesOf, shownAt, withMonitors } from "./cases.ts";
import { splitSubject, type Subject } from "./job.ts";
import { destinationsOf, mentionsOf } from "./routing.ts";

export interface Rendering {
  /** Where it will be shown: a summary lists only the monitors that report there. */
  destination?: string;
  withChart: boolean;
}

/** Subjects whose cards carry a chart. */
export function hasChart(subject: Subject): boolean {
  return /^(incident|monitor):/.test(subject);
}

/** A subject's card as the store has it now; undefined once the subject is gone. */
export async function renderSubject(
  app: App,
  subject: Subject,
  { destination, withChart }: Rendering,
): Promise<Card | undefined> {
  const { store, config } = app;
  const { db } = store;
  const { kind, id } = splitSubject(subject);
  const now = app.now();
  const mentions = (cases: readonly IncidentWithMonitor[]): string[] =>
    cases.filter(isUnresolved).flatMap(({ monitor }) => mentionsOf(config, monitor.spec));

  if (kind === "incident") {
    const [one] = await casesOf(db, subject);
    if (!one) return undefined;
    const downstream = await withMonitors(db, await incidentsDownstreamOf(db, [id]));
    const chart = withChart ? await storedChart(app, one.monitor, leadAnomaly(one.incident)) : undefined;
    return incidentCard({ ...one, now, chart, downstream, mentions: mentions([one, ...downstream]) });
  }
  if (kind === "summary") {
    const summary = await summaryById(db, id);
    const cases = shownAt(config, destination, await casesOf(db, subject));
    return summary && summaryCard({ summary, cases, mentions: mentions(worstFirst(cases)) });
  }
  if (kind === "trouble") {
    const trouble = await troubleById(db, id);
    const all = (await monitorsInTrouble(db, id)).map((monitor) => ({ monitor }));
    const monitors = shownAt(config, destination, all).map(({ monitor }) => monitor);
    const owners = monitors.flatMap(({ spec }) => mentionsOf(config, spec));
    return trouble && troubleCard(trouble, monitors, owners);
  }
  if (kind === "catchup") {
    const catchUp = await findCatchUp<CatchUp>(db, id);
    return catchUp && catchUpCard(catchUp);
  }
  const monitor = await monitorById(db, id);
  if (!monitor) return undefined;
  const incident = (await openIncidents(db, [id])).get(id);
  const chart = withChart ? await storedChart(app, monitor, incident && leadAnomaly(incident)) : undefined;
  return monitorCard({ monitor, incident, now, chart, destinations: destinationsOf(config, monitor.spec) });
}
