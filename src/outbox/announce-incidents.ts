import * as notes from "../cards/thread-notes.ts";
import { isSnoozed, isUnresolved, type IncidentWithMonitor } from "../incidents/incident.ts";
import type { Escalation, Transition } from "../incidents/transitions.ts";
import type { Lineage } from "../runs/lineage.ts";
import { incidentsDownstreamOf, selfResolvedSince } from "../store/incidents.ts";
import { announceNew, FLAPPING } from "./announce-new.ts";
import { tellEach } from "./announce-news.ts";
import { updateSummaries } from "./announce-summaries.ts";
import { saveCases, subjectOf, withMonitors } from "./cases.ts";
import { incidentEvent } from "./events.ts";
import { outsideMaintenance } from "./follow-ups.ts";
import type { Transaction } from "./outgoing.ts";
import { mentionsOfAll } from "./routing.ts";

export type IncidentChange = IncidentWithMonitor & Pick<Transition, "event">;

const ESCALATIONS: readonly Escalation[] = ["new_series", "worse", "new_level"];

/** Brings every message that shows these stored incidents up to date. */
export async function updateCopies(
  transaction: Transaction,
  cases: readonly IncidentWithMonitor[],
  { acknowledged = false } = {},
): Promise<void> {
  const { outgoing } = transaction;
  for (const one of cases) {
    const { incident, monitor } = one;
    outgoing.update(subjectOf(one), { monitorId: monitor.id });
    if (incident.upstreamId) outgoing.update(`incident:${incident.upstreamId}`);
  }
  await updateSummaries(transaction, cases, acknowledged);
}

async function announceResolved(transaction: Transaction, resolved: readonly IncidentWithMonitor[]): Promise<void> {
  const { db, outgoing, at } = transaction;
  const monitorIds = resolved.map(({ monitor }) => monitor.id);
  const recoveries = await selfResolvedSince(db, monitorIds, at - FLAPPING.withinMs);
  for (const one of resolved) {
    const { incident, monitor } = one;
    const isFlapping = (recoveries.get(monitor.id)?.length ?? 0) > FLAPPING.quietAfter;
    outgoing.update(subjectOf(one), {
      reply: notes.resolvedNote(one),
      broadcast: !incident.resolvedBy && !isFlapping,
      event: incidentEvent("incident.resolved", monitor, incident, at, incident.resolvedBy ?? undefined),
      monitorId: monitor.id,
    });
  }
}

/** Those that are still failing once their upstream incident has resolved have a cause of their own. */
async function announceOrphans(transaction: Transaction, resolved: readonly IncidentWithMonitor[]): Promise<void> {
  const { db } = transaction;
  const ids = resolved.map(({ incident }) => incident.id);
  const orphans = (await withMonitors(db, await incidentsDownstreamOf(db, ids))).filter(isUnresolved);
  for (const { incident } of orphans) incident.upstreamId = null;
  await announceNew(transaction, orphans);
}

/** Stores what runs and people did to incidents, and queues what has to be said of it. */
export async function announceIncidents(
  transaction: Transaction,
  changes: readonly IncidentChange[],
  lineage?: Lineage,
): Promise<void> {
  const { db, config, at } = transaction;
  const having = (event: Transition["event"]): IncidentWithMonitor[] =>
    changes.filter((change) => change.event === event);
  const standing = changes.filter(({ event }) => event !== "opened");
  await saveCases(db, standing);
  await announceResolved(transaction, having("resolved"));
  for (const why of ESCALATIONS) {
    const awake = having(why).filter(({ incident }) => !isSnoozed(incident, at));
    const note = (cases: readonly IncidentWithMonitor[]) =>
      notes.escalationNote(cases, why, mentionsOfAll(config, cases));
    const loud = why === "new_level" ? {} : { broadcast: true, event: "incident.updated" as const };
    await tellEach(transaction, await outsideMaintenance(transaction, awake), { note, ...loud });
  }
  // Summaries end before new incidents join them, so that one which ends and starts again is heard in that order.
  await updateCopies(transaction, standing);
  await announceNew(transaction, having("opened"), lineage);
  await announceOrphans(transaction, having("resolved"));
}
