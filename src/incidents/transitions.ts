import { seriesKey, toPoint, type Point } from "../series/point.ts";
import { excess, worstOf, type Anomaly, type Incident, type Resolution } from "./incident.ts";

/** Why people should hear of an incident again. */
export type Escalation = "new_series" | "worse" | "new_level";

export interface Transition {
  incident: Incident;
  /** `joined` changes the card and tells nobody. */
  event: "opened" | "joined" | "resolved" | Escalation;
  /** The anomalies that this run added. */
  added: Point[];
}

export interface RunVerdicts {
  monitorId: string;
  now: number;
  points: readonly Point[];
  /** A run for the present. Rerun and Catch up only repair: healthy buckets elsewhere say nothing of the present. */
  isPresent: boolean;
  newId(): string;
}

/** A bucket is one anomaly; a table's present state is one for each series, however many runs see it. */
export function anomalyKey(point: Point): string {
  return `${seriesKey(point)}${point.until === undefined ? "" : point.at}`;
}

/** An anomaly of the whole table, such as its being empty, is answered by any of the monitor's series. */
function answers(point: Point, anomaly: Point): boolean {
  return (
    (anomaly.group === undefined || anomaly.group === point.group) &&
    (anomaly.column === undefined || anomaly.column === point.column)
  );
}

function isNewAnomaly({ status, was, over, until }: Point): boolean {
  return status === "anomaly" && !over && (was !== "anomaly" || until === undefined);
}

export function resolve(incident: Incident, at: number, resolution: Resolution, by: string | null = null): Incident {
  return { ...incident, state: "resolved", resolvedAt: at, resolvedBy: by, resolution, snoozedUntil: null };
}

/** The anomalies after their own points have been measured again. */
export function remeasure(anomalies: readonly Anomaly[], points: readonly Point[]): Anomaly[] {
  const current = points.filter((point) => !point.over);
  const byKey = new Map(current.map((point) => [anomalyKey(point), point]));
  return anomalies.map((anomaly) => {
    const exact = byKey.get(anomalyKey(anomaly));
    if (exact?.status === "anomaly") {
      // A state keeps the time at which it was first seen.
      return { ...toPoint(exact), at: anomaly.at, state: anomaly.state === "passed" ? "passed" : "standing" };
    }
    const same = exact
      ? [exact]
      : current.filter((point) => answers(point, anomaly) && (anomaly.until === undefined || point.at === anomaly.at));
    return same.length && same.every(({ status }) => status === "ok") ? { ...anomaly, state: "repaired" } : anomaly;
  });
}

/** No rows where a model expects none, as at night: that looks the same whether or not an outage is over. */
function isQuietHour({ status, value, low = 0, expected }: Point): boolean {
  return status === "ok" && value === 0 && low <= 0 && expected !== undefined;
}

/** Buckets are passed when their series has later, newly judged points, and all of those are healthy. */
function pass(anomalies: readonly Anomaly[], points: readonly Point[]): Anomaly[] {
  const firstVerdicts = points.filter(
    (point) =>
      point.status !== "pending" &&
      !point.inconclusive &&
      (point.was === undefined || point.was === "pending" || isNewAnomaly(point)),
  );
  const healthyFrom = new Map<string, number>();
  return anomalies.map((anomaly) => {
    if (anomaly.state !== "standing" || anomaly.until === undefined) return anomaly;
    const isDrop = (anomaly.value ?? 0) < (anomaly.low ?? -Infinity);
    const key = `${seriesKey(anomaly)}${isDrop}`;
    if (!healthyFrom.has(key)) {
      const own = firstVerdicts.filter((point) => answers(point, anomaly) && !(isDrop && isQuietHour(point)));
      healthyFrom.set(key, own.every(({ status }) => status === "ok") ? (own.at(-1)?.at ?? -Infinity) : -Infinity);
    }
    return anomaly.at < (healthyFrom.get(key) ?? -Infinity) ? { ...anomaly, state: "passed" } : anomaly;
  });
}

function escalation(before: Incident, flagged: readonly Point[]): Escalation | undefined {
  const known = new Set(before.anomalies.map(seriesKey));
  if (flagged.some((point) => !known.has(seriesKey(point)))) return "new_series";
  // Measured from the start, so that a slow slide counts too. A silence grows by itself, which is no news.
  const atOpening = before.anomalies.filter(({ at, until }) => (until ?? at) <= before.openedAt);
  const [worstBefore, worstNow] = [atOpening, flagged].map((points) =>
    worstOf(points.filter(({ silence }) => !silence)),
  );
  if (!before.worsened && worstBefore && worstNow) {
    const [was, is] = [excess(worstBefore), excess(worstNow)];
    if ((is >= 2 * was || worstNow.value === 0) && is - was >= 0.25) return "worse";
  }
  if (!before.offeredNewNormal && flagged.some(({ steadySince }) => steadySince !== undefined)) return "new_level";
  return undefined;
}

/** What a run does to its monitor's unresolved incident, if anything. A run that judged nothing changes nothing. */
export function applyRun(before: Incident | undefined, run: RunVerdicts): Transition | undefined {
  const { points, now, monitorId } = run;
  const flagged = points.filter(isNewAnomaly).map(toPoint);
  const known = new Set(before?.anomalies.map(anomalyKey));
  const added = flagged.filter((point) => !known.has(anomalyKey(point)));
  const standing = added.map((point): Anomaly => ({ ...point, state: "standing" }));
  if (!before) {
    if (!added.length) return undefined;
    const blank = { owner: null, ownerName: null, snoozedUntil: null, summaryId: null, upstreamId: null };
    const unresolved = { resolvedAt: null, resolvedBy: null, resolution: null, note: null };
    const flags = { worsened: false, offeredNewNormal: false };
    const incident = {
      id: run.newId(),
      monitorId,
      openedAt: now,
      ...blank,
      ...unresolved,
      ...flags,
      anomalies: standing,
    };
    return { incident: { ...incident, state: "open" }, event: "opened", added };
  }

  const remeasured = remeasure(before.anomalies, points);
  const anomalies = [...(run.isPresent ? pass(remeasured, points) : remeasured), ...standing];
  const incident = { ...before, anomalies };
  if (!anomalies.some(({ state }) => state === "standing")) {
    const resolution = anomalies.every(({ state }) => state === "repaired") ? "repaired" : "recovered";
    return { incident: resolve(incident, now, resolution), event: "resolved", added };
  }
  const event = escalation(before, flagged);
  if (event === "worse") incident.worsened = true;
  if (event === "new_level") incident.offeredNewNormal = true;
  if (!event && JSON.stringify(anomalies) === JSON.stringify(before.anomalies)) return undefined;
  return { incident, event: event ?? "joined", added };
}
