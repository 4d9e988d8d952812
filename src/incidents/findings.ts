import { groupBy } from "../lists.ts";
import { seriesKey, type Point } from "../series/point.ts";
import { worstOf } from "./incident.ts";

/** The anomalies of one series: one thing that is wrong, however many buckets show it. */
export interface Finding<Item extends Point = Point> {
  key: string;
  /** The strongest of `points`, among those with a fair share of rows. */
  lead: Item;
  points: Item[];
}

const FULL_ENOUGH = 0.6;

/** The strongest first. */
export function findingsOf<Item extends Point>(anomalies: readonly Item[]): Finding<Item>[] {
  const beats = (a: Finding<Item>, b: Finding<Item>): number => Number(worstOf([b.lead, a.lead]) === a.lead);
  return [...groupBy(anomalies, seriesKey)]
    .flatMap(([key, points]) => {
      // A bucket that has only begun to fill gives the least certain figures.
      const mostRows = points.reduce((most, { rows = 0 }) => Math.max(most, rows), 0);
      const lead = worstOf(points.filter(({ rows = 0 }) => rows >= FULL_ENOUGH * mostRows));
      return lead ? { key, lead, points } : [];
    })
    .sort((a, b) => beats(b, a) - beats(a, b));
}
