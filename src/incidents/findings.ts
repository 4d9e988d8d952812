import { groupBy } from "../lists.ts";
import { seriesKey, type Point } from "../series/point.ts";
import { worstOf } from "./incident.ts";

/** The anomalies of one series: one thing that is wrong, however many buckets show it. */
export interface Finding<Item extends Point = Point> {
  key: string;
  /** The strongest of `points`. */
  lead: Item;
  points: Item[];
}

/** The strongest first. */
export function findingsOf<Item extends Point>(anomalies: readonly Item[]): Finding<Item>[] {
  const beats = (a: Finding<Item>, b: Finding<Item>): number => Number(worstOf([b.lead, a.lead]) === a.lead);
  return [...groupBy(anomalies, seriesKey)]
    .flatMap(([key, points]) => {
      const lead = worstOf(points);
      return lead ? { key, lead, points } : [];
    })
    .sort((a, b) => beats(b, a) - beats(a, b));
}
