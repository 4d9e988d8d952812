import { resolve } from "../incidents/transitions.ts";
import type { Monitor } from "../monitors/monitor.ts";
import { watchesColumn } from "../monitors/registry.ts";
import { announceIncidents } from "../outbox/announce-incidents.ts";
import { announceTroubles } from "../outbox/announce-troubles.ts";
import type { Transaction } from "../outbox/outgoing.ts";
import { openIncidents } from "../store/incidents.ts";
import { saveMonitors } from "../store/monitors.ts";

/** Stores changed definitions. An incident whose monitor is gone, or measures something else, is closed and kept. */
export async function storeChanges(transaction: Transaction, monitors: readonly Monitor[], by: string): Promise<void> {
  const { db, outgoing, at } = transaction;
  const existing = monitors.filter(({ state }) => state.version > 0);
  const open = await openIncidents(
    db,
    existing.map(({ id }) => id),
  );
  const closing = existing.flatMap((monitor) => {
    const incident = open.get(monitor.id);
    outgoing.update(`monitor:${monitor.id}`);
    if (!incident) return [];
    // No run will judge a column that the monitor has dropped, so its anomalies must not hold the incident open.
    const dropped = incident.anomalies.filter(({ column }) => !watchesColumn(monitor.spec, column));
    const anomalies = incident.anomalies.map((one) =>
      one.state === "standing" && dropped.includes(one) ? { ...one, state: "passed" as const } : one,
    );
    const noneLeft = dropped.length > 0 && anomalies.every(({ state }) => state !== "standing");
    const ends = monitor.archivedAt !== null || monitor.state.lastRunAt === null || noneLeft;
    return ends
      ? { monitor, incident: resolve(incident, at, "closed"), event: "resolved" as const }
      : { monitor, incident: { ...incident, anomalies }, event: "joined" as const };
  });
  const leaving = existing.filter(
    ({ archivedAt, state }) => state.troubleId && (archivedAt !== null || state.status === null),
  );
  await announceTroubles(
    transaction,
    leaving.map((monitor) => ({ monitor })),
    () => saveMonitors(db, monitors, by, at),
  );
  await announceIncidents(transaction, closing);
}
