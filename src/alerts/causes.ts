import { stopsSource } from "../incidents/check-failure.ts";
import type { Lineage } from "../lineage/lineage.ts";
import { groupBy } from "../lists.ts";
import type { Fault } from "../monitors/monitor-type.ts";
import { severityRank } from "../series/severity.ts";
import { DAY, HOUR, MINUTE } from "../time/duration.ts";
import { nextSlot } from "../time/schedule.ts";
import { isLive, type Alert, type Cause, type IncidentAlert } from "./alert.ts";

/* Which alerts have one cause. An alert keeps its cause for as long as that speaks for it. */

/** A monitor that fails again this soon after recovering reopens its message, and from its third time quietly. */
export const FLAPPING = { withinMs: 2 * HOUR, quietAfter: 2, remindAfterMs: 15 * MINUTE };
const STORM = { tables: 5, withinMs: 30 * MINUTE };
/** Monitors that fail the same way share a message for this long. A later one would go unnoticed in it. */
const FAILURES_SHARE_MS = 5 * MINUTE;
/** Daily buckets and daily runs put the same outage up to this far apart. */
const OVERLAP_SLACK_MS = DAY;

/** The faults downstream that a fault upstream can bring about. */
const EXPLAINS: Record<Fault, readonly Fault[]> = { rows: ["rows"], values: ["values"], shape: ["shape", "values"] };

export interface Moment {
  now: number;
  /** The time that the latest change is recorded as. It is earlier than `now` for a run as at a past time. */
  changedAt: number;
  lineage: Lineage;
  newId: () => string;
}

const tableOf = ({ table, id }: Alert): string => table?.id ?? id;
const isWithin = (ms: number, cause: Cause | undefined, at: number): boolean =>
  cause !== undefined && Math.abs(at - cause.joinedAt) <= ms;

function leadsCause({ cause, isActive }: IncidentAlert): boolean {
  return isActive && (cause?.kind === "table" || cause?.kind === "storm");
}

function speaksFor(upstream: IncidentAlert, alert: IncidentAlert): boolean {
  return leadsCause(upstream) && severityRank(upstream.route) <= severityRank(alert.route);
}

function explains(upstream: IncidentAlert, alert: IncidentAlert): boolean {
  const overlaps =
    alert.startedAt >= upstream.startedAt - OVERLAP_SLACK_MS &&
    alert.startedAt <= upstream.checkedAt + OVERLAP_SLACK_MS;
  return overlaps && EXPLAINS[upstream.fault].includes(alert.fault) && speaksFor(upstream, alert);
}

/** Lets go of those whose upstream incident no longer speaks for them, or that no longer wait for a digest. */
function release(incidents: readonly IncidentAlert[]): void {
  const leaders = groupBy(incidents.filter(leadsCause), ({ cause }) => cause?.id ?? "");
  for (const alert of incidents) {
    const { cause, route, maintenanceUntil } = alert;
    const isLoose =
      cause?.kind === "digest"
        ? !route.digest
        : cause?.kind === "downstream" && !leaders.get(cause.id)?.some((leader) => speaksFor(leader, alert));
    if (isLoose && !maintenanceUntil) alert.cause = undefined;
  }
}

function placeFailures(alerts: readonly Alert[], { now, changedAt, newId }: Moment): void {
  const failures = alerts.filter((alert) => alert.kind === "failure").filter(isLive);
  for (const alike of groupBy(failures, ({ code, id }) => (code === "rule" ? id : code)).values()) {
    // They share the time of the first, so that a trickle cannot keep one message going.
    let shared = alike.find(
      ({ cause, code }) => cause && (stopsSource(code) || isWithin(FAILURES_SHARE_MS, cause, changedAt)),
    )?.cause;
    for (const alert of alike) {
      if (!alert.cause && !alert.maintenanceUntil && (alert.heldUntil ?? 0) <= now)
        alert.cause = shared ??= { kind: "failure", id: newId(), joinedAt: changedAt };
    }
  }
}

/** Gives each table's new incidents the cause of their table, or of one upstream. Gives the tables that have neither. */
function placeByTable(
  incidents: readonly IncidentAlert[],
  moment: Moment,
  reopens: (alert: Alert) => Cause | undefined,
): IncidentAlert[][] {
  const { changedAt: joinedAt, lineage, newId } = moment;
  const byTable = groupBy(incidents, tableOf);
  const tables = [...byTable].flatMap(([table, all]) => {
    const arriving = all.filter(({ cause, maintenanceUntil }) => !cause && !maintenanceUntil);
    return arriving.length ? { all, arriving, above: lineage(table) } : [];
  });
  const founders: IncidentAlert[][] = [];
  // A table has more tables above it than any of those has, so this puts upstream first.
  for (const { all, arriving, above } of tables.sort((a, b) => a.above.length - b.above.length)) {
    const upstream = above
      .flatMap((table) => byTable.get(table) ?? [])
      .findLast((other) => arriving.every((alert) => explains(other, alert)))?.cause;
    const shared =
      all.find(leadsCause)?.cause ??
      (upstream?.kind === "table" ? { ...upstream, kind: "downstream" as const } : upstream);
    const cause = shared ?? { kind: "table" as const, id: arriving.map(reopens).find(Boolean)?.id ?? newId() };
    // A table with a fault of its own takes its other incidents back from the upstream message.
    const members = shared ? arriving : [...arriving, ...all.filter((one) => one.cause?.kind === "downstream")];
    for (const alert of members) alert.cause = { ...cause, joinedAt };
    if (!shared) founders.push(members);
  }
  return founders;
}

function placeIncidents(alerts: readonly Alert[], moment: Moment): void {
  const { now, changedAt, newId } = moment;
  const all = alerts.filter((alert) => alert.kind === "incident");
  const incidents = all.filter(isLive);
  const recovered = all.filter(({ end }) => end?.how === "measured");
  const recoveries = groupBy(recovered, ({ monitorId }) => monitorId ?? "");
  const flapsOf = ({ monitorId, openedAt }: Alert): Alert[] =>
    (recoveries.get(monitorId ?? "") ?? []).filter(
      ({ end }) => Math.abs(openedAt - (end?.at ?? 0)) <= FLAPPING.withinMs,
    );
  release(incidents);
  for (const alert of incidents) {
    const { route, routing, told } = alert;
    if (!told) alert.flaps = flapsOf(alert).length;
    if (alert.cause || alert.maintenanceUntil || !route.digest) continue;
    const dueAt = nextSlot(`daily at ${route.digest}`, routing.timezone, now);
    alert.cause = { kind: "digest", id: `digest-${dueAt}`, dueAt, joinedAt: changedAt };
  }

  const reopens = (alert: Alert) => flapsOf(alert).findLast(({ cause }) => cause?.kind === "table")?.cause;
  const founders = placeByTable(incidents, moment, reopens);
  if (!founders.length) return;
  const recent = incidents.filter(({ cause }) => isWithin(STORM.withinMs, cause, changedAt));
  const running = recent.find(({ cause }) => cause?.kind === "storm")?.cause;
  if (!running && new Set(recent.filter(({ cause }) => cause?.kind === "table").map(tableOf)).size <= STORM.tables)
    return;
  const storm: Cause = { kind: "storm", id: running?.id ?? newId(), joinedAt: changedAt };
  const founded = new Set(founders.map(([first]) => first?.cause?.id));
  for (const alert of incidents)
    if (founded.has(alert.cause?.id) && alert.cause?.joinedAt === changedAt) alert.cause = storm;
}

/** Sets the cause of each alert that is due to be told and has none. Alerts come oldest first. */
export function assignCauses(alerts: readonly Alert[], moment: Moment): void {
  for (const ofSource of groupBy(alerts, ({ source }) => source).values()) {
    placeFailures(ofSource, moment);
    placeIncidents(ofSource, moment);
  }
}
