import { IN_MAINTENANCE, severityOf, type Brief, type IncidentWithMonitor } from "../incidents/incident.ts";
import { saveCases, subjectOf } from "./cases.ts";
import type { Subject } from "./job.ts";
import type { Transaction } from "./outgoing.ts";
import { followUpOf, maintenanceUntil } from "./routing.ts";

/** Sets the reminder and the escalation of a message, for each severity among these incidents. */
export function setFollowUps({ config, outgoing, at }: Transaction, subject: Subject, cases: readonly Brief[]): void {
  const severities = new Set(cases.map(({ monitor }) => severityOf(monitor.spec)));
  const followUps = [...severities].map((severity) => followUpOf(config, severity));
  const remindAfterMs = Math.min(...followUps.flatMap((followUp) => followUp.remindAfterMs ?? []));
  if (Number.isFinite(remindAfterMs)) outgoing.setTimer("remind", subject, at + remindAfterMs);
  for (const { escalateAfterMs } of followUps) {
    if (escalateAfterMs) outgoing.setTimer("escalate", subject, at + escalateAfterMs);
  }
}

/** Snoozes the announced incidents that are in maintenance until it ends, and gives those that may be spoken of. */
export async function outsideMaintenance<Item extends IncidentWithMonitor>(
  { db, config, outgoing, at }: Transaction,
  cases: readonly Item[],
): Promise<Item[]> {
  const [free, silenced]: [Item[], Item[]] = [[], []];
  for (const one of cases) {
    const { incident, monitor } = one;
    if (incident.summaryId === IN_MAINTENANCE) continue;
    const until = maintenanceUntil(config, monitor.spec, at);
    (until === undefined ? free : silenced).push(one);
    if (until === undefined) continue;
    incident.snoozedUntil = until;
    outgoing.setTimer("wake", incident.summaryId ? `summary:${incident.summaryId}` : subjectOf(one), until);
    outgoing.update(subjectOf(one));
  }
  await saveCases(db, silenced);
  return free;
}
