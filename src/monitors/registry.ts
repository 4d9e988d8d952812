import { seriesKey, type Point } from "../series/point.ts";
import type { BaseSpec } from "./keys.ts";
import type { Memory, MonitorType } from "./monitor-type.ts";
import { completeness } from "./types/completeness.ts";
import { freshness } from "./types/freshness.ts";
import { metric } from "./types/metric.ts";
import { profile } from "./types/profile.ts";
import { reconcile } from "./types/reconcile.ts";
import { schema } from "./types/schema.ts";
import { sql } from "./types/sql.ts";
import { tableStats } from "./types/table-stats.ts";
import { validity } from "./types/validity.ts";
import { volume } from "./types/volume.ts";

const TYPES = {
  freshness,
  volume,
  profile,
  completeness,
  validity,
  reconcile,
  schema,
  sql,
  metric,
  table_stats: tableStats,
};

export const MONITOR_TYPES: Record<string, MonitorType> = TYPES;

/** A valid monitor, with its source settled. Shared keys may be read of any; `type` tells its own. */
export type Spec = BaseSpec & Parameters<(typeof TYPES)[keyof typeof TYPES]["check"]>[0] & { source: string };

export function typeOf({ type }: Pick<BaseSpec, "type">): MonitorType {
  const found = MONITOR_TYPES[type];
  if (!found) throw new Error(`Unknown monitor type "${type}"`);
  return found;
}

/** False for a column that an edit has taken out: no run will judge it again. */
export function watchesColumn(spec: BaseSpec, column: string | undefined): boolean {
  return column === undefined || (typeOf(spec).watches?.(spec, column) ?? true);
}

/** The entries of a type's list, such as its checks. */
export function entriesOf(spec: BaseSpec): readonly object[] {
  const { list } = typeOf(spec);
  return (list && (spec as object as Record<string, object[] | undefined>)[list.key]) ?? [];
}

/** Whether people can tell its limits that an anomaly was expected. */
export function canBeTaught(spec: BaseSpec): boolean {
  return typeOf(spec).learns(spec) || spec.threshold?.change !== undefined;
}

/** Whether people can take what it found as the new expectation. */
export function canAccept(spec: BaseSpec): boolean {
  return typeOf(spec).accept !== undefined;
}

export function canInvestigate(spec: BaseSpec): boolean {
  return typeOf(spec).investigates !== undefined || typeOf(spec).query !== undefined;
}

export function canShowValues(spec: BaseSpec): boolean {
  return typeOf(spec).showsValues ?? false;
}

export function hasFailingRows(spec: BaseSpec, anomaly: Point): boolean {
  return typeOf(spec).failingRows !== undefined && (typeOf(spec).hasFailingRows?.(spec, anomaly) ?? true);
}

/** The key under which a training override covers a point's series. */
export function overrideKey(spec: BaseSpec, point: Point): string {
  return typeOf(spec).overrideKey?.(point) ?? seriesKey(point);
}

/** Makes the next run read the table's history again. */
export function forgetTraining(spec: BaseSpec, memory: Memory): Memory {
  return typeOf(spec).forgetTraining?.(memory) ?? memory;
}
