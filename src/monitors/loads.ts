import type { Range } from "../time/ranges.ts";
import type { BaseSpec } from "./keys.ts";
import { ask, type Asking, type Check } from "./monitor-type.ts";
import { unfiltered, type TimedRows } from "./rows.ts";

/** What a table's arrivals say of its buckets, at the time of one run. */
export interface Loads {
  /** `awaited`: the load that completes the bucket has not landed, and is not late yet. */
  stateOf(bucket: Range): "landed" | "awaited" | "overdue";
  /** False on days and at hours that usually have no rows. */
  expectsRows(bucket: Range): boolean;
}

/** Looks for rows that have landed since the last look. A table's monitors share the statement. */
export function* readLoads(_spec: BaseSpec, { now }: Check, rows: TimedRows): Asking<Loads> {
  const [newest] = yield* ask(unfiltered(rows).request([{ fn: "latest", time: rows.time }], { until: now + 1 }));
  const reach = newest?.values[0] ?? -Infinity;
  return {
    stateOf: ({ until }) => (reach >= until || now >= until + 6 * 3_600_000 ? "landed" : "awaited"),
    expectsRows: () => true,
  };
}
