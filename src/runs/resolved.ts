import { say } from "../cards/wording.ts";
import { unrepaired, type Incident } from "../incidents/incident.ts";
import { remeasure } from "../incidents/transitions.ts";
import { groupBy } from "../lists.ts";
import { someOf } from "../monitors/words.ts";
import { storeIncidents, type Transaction } from "../outbox/transaction.ts";
import { accountedBuckets, neverRepaired } from "../store/incidents.ts";
import type { Db } from "../store/store.ts";
import type { Checked } from "./measure.ts";

/* What a run has to do with incidents that are resolved already. */

/** By monitor, the keys of buckets that are still flagged and that an earlier incident of the same series announced. */
export async function accountedFor(db: Db, batch: readonly Checked[]): Promise<Map<string, Set<string>>> {
  const flagged = batch.flatMap(({ monitor, outcome }) => {
    const first = outcome?.points.find(({ status, was, until }) => status === "anomaly" && was === "anomaly" && until);
    return first ? { monitor, at: first.at } : [];
  });
  const since = Math.min(...flagged.map(({ at }) => at));
  const ids = flagged.map(({ monitor }) => monitor.id);
  const rows = groupBy(await accountedBuckets(db, ids, since), ({ monitorId }) => monitorId);
  return new Map(
    flagged.map(({ monitor: { id, state } }) => {
      // Progress starts again when an edit changes what is measured.
      const own = rows.get(id)?.filter(({ openedAt }) => openedAt >= (state.progress.firstRunAt ?? Infinity));
      return [id, new Set(own?.map(({ key }) => key))];
    }),
  );
}

/** A late load or a backfill also repairs the buckets of resolved incidents. */
export async function repairResolved(transaction: Transaction, batch: readonly Checked[]): Promise<void> {
  const repairing = new Map(
    batch
      .filter(({ outcome }) => outcome?.points.some(({ was, status }) => was === "anomaly" && status === "ok"))
      .map((one) => [one.monitor.id, one]),
  );
  const changed = (await neverRepaired(transaction.db, [...repairing.keys()])).flatMap((before): Incident | [] => {
    const healthy = repairing.get(before.monitorId)?.outcome?.points.filter(({ status }) => status === "ok") ?? [];
    const incident = { ...before, anomalies: remeasure(before.anomalies, healthy) };
    const left = unrepaired(incident).length;
    return left === unrepaired(before).length ? [] : { ...incident, resolution: left ? before.resolution : "repaired" };
  });
  await storeIncidents(transaction, changed);
  const whole = new Map(
    changed.filter(({ resolution }) => resolution === "repaired").map(({ id, monitorId }) => [id, monitorId]),
  );
  await transaction.outgoing.replyToAlerts([...whole.keys()], (ids) => {
    const names = ids.flatMap((id) => repairing.get(whole.get(id) ?? "")?.monitor.spec.name ?? []);
    return say(`Repaired: the buckets that ${someOf(names)} had left unrepaired are healthy now.`);
  });
}
