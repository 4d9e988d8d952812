import { sum } from "simple-statistics";
import { groupBy } from "../../../lists.ts";
import { seriesKey, type Point } from "../../../series/point.ts";
import { plural } from "../../words.ts";
import type { Spec } from "./spec.ts";

/** "All 3 checks pass on 1,200 rows." */
export function describePassing({ checks }: Spec, points: readonly Point[]): string {
  const byCheck = [...groupBy(points, ({ column, statistic }) => seriesKey({ column, statistic })).values()];
  const rows = Math.max(0, ...byCheck.map((own) => sum(own.map((point) => point.rows ?? 0))));
  const tolerated = byCheck.filter((own) => own.some(({ value }) => value)).length;
  const judged = Math.min(byCheck.length, checks.length);
  const subject =
    judged < checks.length
      ? `The ${plural(judged, "check")} measured`
      : (["Its check", "Both checks"][judged - 1] ?? `All ${judged} checks`);
  const soFar = points.some(({ inconclusive }) => inconclusive) ? " so far" : "";
  const within = tolerated
    ? ` ${plural(tolerated, "check has", "checks have")} failing rows, but no more than tolerated.`
    : "";
  return `${subject} ${judged === 1 ? "passes" : "pass"}${rows ? ` on ${plural(rows, "row")}` : ""}${soFar}.${within}`;
}
