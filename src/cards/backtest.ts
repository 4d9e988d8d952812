import type { Block } from "../blocks/card.ts";
import type { Incident } from "../incidents/incident.ts";
import { applyRun } from "../incidents/transitions.ts";
import { groupBy } from "../lists.ts";
import type { Spec } from "../monitors/spec.ts";
import { isNamedAsUpdate } from "../monitors/time-columns.ts";
import { plural } from "../monitors/words.ts";
import type { Point } from "../series/point.ts";
import { DAY } from "../time/duration.ts";
import { listOf, noteBlock, pointLine, textBlock } from "./wording.ts";

const SHOWN_MS = 90 * DAY;

export function recentPoints(points: readonly Point[], now: number, shownMs = SHOWN_MS): Point[] {
  return points.filter(({ at }) => at >= now - shownMs);
}

/** The first anomaly of each incident that these points would have opened, by the live state machine. */
function wouldAlert(points: readonly Point[]): Point[] {
  const openers: Point[] = [];
  let incident: Incident | undefined;
  const inOrder = points.toSorted((a, b) => a.at - b.at);
  const unnamed = { monitorId: "", source: "", now: 0, isPresent: true, newId: () => "" };
  for (const run of groupBy(inOrder, ({ at }) => String(at)).values()) {
    const next = applyRun(incident, { ...unnamed, points: run });
    if (!next) continue;
    if (!incident) openers.push(...next.anomalies.slice(0, 1));
    // Only what still stands decides what happens next.
    incident = next.state === "resolved" ? undefined : { ...next, anomalies: next.anomalies.slice(-200) };
  }
  return openers;
}

/** "Would have alerted 2 times in the last 90 days." It counts only the time that the model could judge. */
export function backtestText(points: readonly Point[], now: number, shownMs = SHOWN_MS): string {
  const judged = recentPoints(points, now, shownMs).filter(({ status }) => status === "ok" || status === "anomaly");
  const [first] = judged;
  if (!first) return `There is too little history to judge. ${points.at(-1)?.detail ?? ""}`.trim();
  const since = judged.reduce((earliest, { at }) => Math.min(earliest, at), first.at);
  const days = Math.max(1, Math.ceil((now - since) / DAY));
  return `Would have alerted ${plural(wouldAlert(judged).length, "time")} in the last ${plural(days, "day")}.`;
}

export function backtestCaveat(spec: Spec): string | undefined {
  if (!isNamedAsUpdate(spec.time_column ?? "")) return undefined;
  return `${spec.time_column} rewrites its own past, so this replay is not what runs would have seen.`;
}

export function backtestBlocks(spec: Spec, points: readonly Point[], now: number, chart?: Block): Block[] {
  const alerts = wouldAlert(recentPoints(points, now)).reverse();
  const caveat = backtestCaveat(spec);
  return [
    textBlock([{ bold: backtestText(points, now) }]),
    ...(caveat ? [noteBlock(caveat)] : []),
    ...(chart ? [chart] : []),
    ...listOf(alerts, 5, (point) => [...(point.until ? [] : [{ time: point.at }, " · "]), ...pointLine(spec, point)]),
  ];
}
