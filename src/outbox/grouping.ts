import { randomUUID } from "node:crypto";
import { isSnoozed, severityRank, type IncidentWithMonitor } from "../incidents/incident.ts";
import { groupBy } from "../lists.ts";
import type { Lineage } from "../runs/lineage.ts";
import * as incidents from "../store/incidents.ts";
import { MINUTE } from "../time/duration.ts";
import { saveCases, withMonitors } from "./cases.ts";
import type { Transaction } from "./outgoing.ts";

/* One message per cause: which incidents speak through another's message. */

const tableOf = ({ monitor }: IncidentWithMonitor): string => monitor.spec.table?.toLowerCase() ?? "";

/**
 * Points each new incident at the furthest upstream one that is unresolved, if that is at least as severe. Gives the
 * upstream incident of each that has one.
 */
export async function joinUpstream(
  { db, at }: Transaction,
  opened: readonly IncidentWithMonitor[],
  lineage: Lineage,
): Promise<Map<IncidentWithMonitor, IncidentWithMonitor>> {
  const joined = new Map<IncidentWithMonitor, IncidentWithMonitor>();
  if (!opened.some((one) => lineage(tableOf(one)).length)) return joined;
  const ownIds = new Set(opened.map(({ incident }) => incident.id));
  const others = (await incidents.unresolvedIncidents(db)).filter(({ id }) => !ownIds.has(id));
  const standing = (await withMonitors(db, others)).filter(
    ({ monitor }) => monitor.spec.source === opened[0]?.monitor.spec.source,
  );
  const byTable = groupBy([...standing, ...opened], tableOf);
  // One that is silent itself cannot speak for another.
  const speaks = ({ incident }: IncidentWithMonitor): boolean =>
    !incident.upstreamId && !incident.summaryId && !isSnoozed(incident, at);
  for (const one of opened) {
    const candidates = lineage(tableOf(one))
      .flatMap((table) => byTable.get(table) ?? [])
      .filter((other) => other !== one && speaks(other) && severityRank([other]) <= severityRank([one]));
    const failing = new Set(candidates.map(tableOf));
    const root = candidates.find((other) => !lineage(tableOf(other)).some((table) => failing.has(table)));
    if (!root) continue;
    one.incident.upstreamId = root.incident.id;
    joined.set(one, root);
  }
  return joined;
}

const STORM = { incidents: 5, withinMs: 30 * MINUTE };

/**
 * Puts new incidents of one source into its summary, if there is a storm or they make one. The storm's earlier
 * incidents keep their own messages, and are counted in the summary too.
 */
export async function joinStorm(
  { db, at }: Transaction,
  source: string,
  opened: readonly IncidentWithMonitor[],
): Promise<incidents.Summary | undefined> {
  const since = at - STORM.withinMs;
  const running = await incidents.runningStorm(db, source, since);
  const recent = running ? [] : await incidents.incidentsOpenedIn(db, source, { at: since, until: at + 1 });
  const ownIds = new Set(opened.map(({ incident }) => incident.id));
  const loose = recent.filter(
    ({ id, state, summaryId, upstreamId }) => !ownIds.has(id) && state !== "resolved" && !summaryId && !upstreamId,
  );
  if (!running && loose.length + opened.length <= STORM.incidents) return undefined;
  const summary = { ...(running ?? { id: randomUUID(), source, openedAt: at }), lastJoinedAt: at };
  const earlier = await withMonitors(db, loose);
  for (const { incident } of [...opened, ...earlier]) incident.summaryId = summary.id;
  await incidents.saveSummary(db, summary);
  await saveCases(db, earlier);
  return summary;
}
