import { hasFailingRows } from "../monitors/registry.ts";
import { findingsOf } from "./findings.ts";
import { standing, unrepaired, type Anomaly, type IncidentWithMonitor } from "./incident.ts";

/** A check or column of an incident whose failing rows can be shown. */
export interface RowFinding extends IncidentWithMonitor {
  /** The one to show first. */
  lead: Anomaly;
  /** Its other flagged buckets, the newest first. */
  otherBuckets: Anomaly[];
}

/** The worst first: those that stand, then those never repaired. Repaired ones count only if there are no others. */
export function rowFindings({ incident, monitor }: IncidentWithMonitor): RowFinding[] {
  const hasRows = (anomaly: Anomaly): boolean => anomaly.state !== "dropped" && hasFailingRows(monitor.spec, anomaly);
  const left = unrepaired(incident);
  const all = findingsOf((left.length ? left : incident.anomalies).filter(hasRows));
  const leads = new Map(findingsOf(standing(incident).filter(hasRows)).map(({ key, lead }) => [key, lead]));
  const rank = (key: string): number => (leads.has(key) ? [...leads.keys()].indexOf(key) : leads.size);
  return all
    .sort((a, b) => rank(a.key) - rank(b.key))
    .map(({ key, lead: worst, points }) => {
      // Without buckets, only the latest point describes the table as it may still be.
      const lead = worst.until === undefined ? (points.at(-1) ?? worst) : (leads.get(key) ?? worst);
      const otherBuckets = points.filter((point) => point !== lead && point.until !== undefined).reverse();
      return { incident, monitor, lead, otherBuckets };
    });
}
