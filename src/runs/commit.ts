import { randomUUID } from "node:crypto";
import type { App } from "../app.ts";
import { repairedNote } from "../cards/thread-notes.ts";
import { unrepaired } from "../incidents/incident.ts";
import { applyRun, remeasure } from "../incidents/transitions.ts";
import type { Trigger } from "../monitors/monitor-type.ts";
import { announceIncidents, type IncidentChange } from "../outbox/announce-incidents.ts";
import { announceTroubles } from "../outbox/announce-troubles.ts";
import { transact, type Transaction } from "../outbox/outgoing.ts";
import { addRuns } from "../store/history.ts";
import { neverRepaired, openIncidents, saveIncidents } from "../store/incidents.ts";
import { saveStates, stateVersions } from "../store/monitors.ts";
import { saveSeries } from "../store/series.ts";
import { gapsOf } from "../time/windows.ts";
import { advance } from "./advance.ts";
import { lineageOf } from "./lineage.ts";
import type { Checked } from "./measure.ts";
import type { RunResult } from "./result.ts";

export interface Commit {
  now: number;
  trigger: Trigger;
  /** Marks the deliveries, so that a command can wait for its own. */
  origin?: string;
}

/** A late load or a backfill also repairs the buckets of incidents that have already been resolved. */
async function repairResolved({ db, outgoing }: Transaction, checked: readonly Checked[]): Promise<void> {
  const repairing = new Map(
    checked
      .filter(({ outcome }) => outcome?.points.some(({ was, status }) => was === "anomaly" && status === "ok"))
      .map((one) => [one.monitor.id, one]),
  );
  const changes = (await neverRepaired(db, [...repairing.keys()])).flatMap((before) => {
    const { monitor, outcome } = repairing.get(before.monitorId) ?? {};
    const incident = { ...before, anomalies: remeasure(before.anomalies, outcome?.points ?? []) };
    const left = unrepaired(incident).length;
    if (!monitor || left === unrepaired(before).length) return [];
    if (!left) incident.resolution = "repaired";
    outgoing.update(`incident:${incident.id}`, { reply: left ? undefined : repairedNote(monitor) });
    return { incident, source: monitor.spec.source };
  });
  await saveIncidents(db, changes);
}

/** What a monitor's card and its incident's card show of its state. */
function shownState({ state }: RunResult["monitor"]): string {
  return JSON.stringify([state.status, state.error, gapsOf(state.progress.coverage), state.progress.notes]);
}

/**
 * Stores one source's checked monitors with their incidents and outbox rows, all or nothing. A monitor that was run or
 * edited since it was read is left out of both the store and the results.
 */
export async function commit(
  app: App,
  batch: readonly Checked[],
  { now, trigger, origin }: Commit,
): Promise<RunResult[]> {
  const source = batch[0]?.monitor.spec.source ?? "";
  const hasAnomaly = batch.some(({ outcome }) => outcome?.points.some(({ status }) => status === "anomaly"));
  const lineage = hasAnomaly ? await lineageOf(app, source) : undefined;
  const results = await transact(app, { at: now, origin }, async (transaction) => {
    const { db, outgoing } = transaction;
    const versions = await stateVersions(
      db,
      batch.map(({ monitor }) => monitor.id),
    );
    const current = batch.filter(({ monitor }) => versions.get(monitor.id) === monitor.state.version);
    const open = await openIncidents(
      db,
      current.map(({ monitor }) => monitor.id),
    );
    const changes: IncidentChange[] = [];
    const runs = current.map((checked) => {
      const { monitor, outcome, scope } = checked;
      const before = open.get(monitor.id);
      const verdicts = { monitorId: monitor.id, now, isPresent: scope.kind === "present", newId: randomUUID };
      const transition = outcome && applyRun(before, { ...verdicts, points: outcome.points });
      const result = advance(checked, now, trigger, transition?.incident ?? before);
      if (transition) changes.push({ ...transition, monitor: result.monitor });
      if (shownState(monitor) !== shownState(result.monitor) || (transition && transition.event !== "joined")) {
        // Only monitors made or shown in chat have a card.
        outgoing.update(`monitor:${monitor.id}`);
        if (before) outgoing.update(`incident:${before.id}`);
      }
      return { checked, result };
    });

    await repairResolved(transaction, current);
    await announceIncidents(transaction, changes, lineage);
    const troubled = runs.map(({ checked, result }) => ({ monitor: result.monitor, cause: checked.error?.code }));
    await announceTroubles(transaction, troubled, () =>
      saveStates(
        db,
        runs.map(({ result }) => result.monitor),
      ),
    );
    await saveSeries(
      db,
      current.flatMap(({ monitor, outcome, whole, series }) =>
        outcome ? { monitorId: monitor.id, measure: monitor.state.progress.measure, whole, series } : [],
      ),
    );
    await addRuns(
      db,
      runs.map(({ checked: { monitor }, result }) => ({
        monitorId: monitor.id,
        version: monitor.state.version,
        at: now,
        trigger,
        slotAt: trigger === "schedule" ? monitor.state.nextRunAt : null,
        status: result.status,
        points: result.points.length,
        error: result.error ?? null,
      })),
    );
    return runs.map(({ result }) => result);
  });
  for (const { monitor, status, error, incident } of results) {
    const ids = {
      monitor: monitor.id,
      name: monitor.spec.name,
      run: `${monitor.id}/${monitor.state.version}`,
      incident: incident?.id,
    };
    app.log[status === "error" || status === "anomaly" ? "info" : "debug"]({ ...ids, status, error }, "ran a monitor");
    monitor.state.version++;
  }
  app.events.emit("committed", results);
  return results;
}
