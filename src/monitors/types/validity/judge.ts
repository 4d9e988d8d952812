import type { Group, Measurement, Point, SeriesName } from "../../../series/point.ts";
import { seriesKey } from "../../../series/point.ts";
import { judgeSeries } from "../../judge-numbers.ts";
import type { Check } from "../../monitor-type.ts";
import type { TrainingState } from "../../state.ts";
import { ROWS } from "../../words.ts";
import type { ValidityCheck } from "./checks.ts";
import type { Count, Counted } from "./count.ts";
import { toleranceLimits, verdictOf } from "./tolerance.ts";
import { verdictWords } from "./wording.ts";

/* From counts of failing rows to points. */

/** A check with the name of its series. */
export interface Named {
  entry: ValidityCheck;
  name: Required<Omit<SeriesName, "group">>;
}

export type Slot = Omit<Measurement, "value" | "rows">;

/** Rows by group and bucket. */
export function lookUp(counts: readonly Count[]): (group: Group, at: number | undefined) => number {
  const keyOf = (group: Group, at?: number): string => `${at} ${JSON.stringify(group)}`;
  const byKey = new Map(counts.map(({ group, at, rows }) => [keyOf(group, at), rows]));
  return (group, at) => byKey.get(keyOf(group, at)) ?? 0;
}

export function standingOf({ standing }: Pick<Check, "standing">, name: SeriesName): Point[] {
  return standing.filter(({ column, statistic }) => column === name.column && statistic === name.statistic);
}

/** Those with rows, and those that were failing: their bad rows may have been deleted. */
export function groupsOf(check: Check, name: SeriesName, all: readonly Count[]): Group[] {
  const groups = new Set([...all, ...standingOf(check, name)].map(({ group }) => group));
  return [...groups].filter((group) => !check.isMuted(group));
}

export function judgeMeasurements(
  check: Check<TrainingState>,
  { entry, name }: Named,
  series: { group?: Group; measurements: readonly Measurement[]; keepFrom?: number },
): Point[] {
  const { group, measurements, keepFrom } = series;
  const isFilling = ({ until = 0 }: Slot): boolean => until > check.now;
  const limits = toleranceLimits(entry, measurements.find(isFilling)?.at);
  // Good rows so far are not the bucket's first verdict, or a few of them would end an incident each midnight.
  const hold = (point: Point): Pick<Point, "status"> | undefined =>
    point.status === "ok" && isFilling(point) ? { status: "pending" } : undefined;
  const rowsAt = new Map(measurements.map(({ at, rows }) => [at, rows]));
  const measured = { name: { group, ...name }, limits, wording: ROWS, measurements };
  return judgeSeries(check, measured, { keepFrom, hold }).map((point) => {
    const [failing, rows] = [point.value ?? 0, rowsAt.get(point.at)];
    const verdict = verdictOf(entry, { value: failing, rows }, isFilling(point));
    const detail = verdictWords(entry, { failing, rows, which: isFilling(point) ? "so far" : undefined });
    return { ...point, ...verdict, rows, detail, ...(point.status === "pending" && { inconclusive: true }) };
  });
}

/** A slot with no rows has nothing to judge, unless it was failing. A slot without `until` is the whole table. */
export function judgeSlots(
  check: Check<TrainingState>,
  named: Named,
  counts: Counted & { all: readonly Count[] },
  slots: readonly Slot[],
  keepFrom?: number,
): Point[] {
  const [all, checked, failing] = [lookUp(counts.all), lookUp(counts.checked), lookUp(counts.failing)];
  return groupsOf(check, named.name, counts.all).flatMap((group) => {
    const stored = check.series.get(seriesKey({ group, ...named.name }))?.points ?? [];
    const flagged = new Set(stored.filter(({ status }) => status === "anomaly").map(({ at }) => at));
    const measurements = slots.flatMap((slot) => {
      const at = slot.until === undefined ? undefined : slot.at;
      if (at !== undefined && !all(group, at) && !flagged.has(at)) return [];
      // Keys are counted a moment after rows, and may include some that have just come.
      return { ...slot, value: failing(group, at), rows: Math.max(checked(group, at), failing(group, at)) };
    });
    return measurements.length ? judgeMeasurements(check, named, { group, measurements, keepFrom }) : [];
  });
}
