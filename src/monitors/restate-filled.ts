import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../lists.ts";
import { findByName } from "../queries/catalog.ts";
import type { Aggregate } from "../queries/requests.ts";
import { seriesKey } from "../series/point.ts";
import { nameOf, type Series } from "../series/series.ts";
import { bucketEdges } from "../time/buckets.ts";
import { filledOf, type Missing } from "./filled.ts";
import type { BaseSpec } from "./keys.ts";
import type { Asking, Check } from "./monitor-type.ts";
import { askGrouped, groupOf, rowsOf, tableOf } from "./rows.ts";
import type { BucketState } from "./state.ts";

/* When what counts as missing changes, a completeness series is restated in the new terms, so that it does not jump. */

export interface FilledState extends BucketState {
  /** What the stored series count as missing. Series without this count only NULL. */
  missing?: Missing;
  /** Columns that still count only NULL, since blank text would break the limits that were set without it. */
  nullsOnly?: { columns: string[]; threshold: BaseSpec["threshold"] };
}

const BUCKETS_READ = { least: 30, most: 900 };

interface Change {
  column: string;
  from: Missing;
  to: Missing;
}

/** By series key and then by the start of the bucket: how many percentage points the change adds. */
type Shifts = Map<string, Map<number, number>>;

function* readShifts(spec: BaseSpec, check: Check, changes: readonly Change[]): Asking<Shifts> {
  const rows = rowsOf(spec, check);
  const { scanning, trainingMs, spacingMs } = check.timing;
  const stored = [...check.series.values()];
  const lastAt = Math.max(...stored.map(({ points }) => points.at(-1)?.at ?? 0));
  const reachMs = Math.min(Math.max(trainingMs, BUCKETS_READ.least * spacingMs), BUCKETS_READ.most * spacingMs);
  const firstAt = Math.max(lastAt - reachMs, Math.min(...stored.map(({ points }) => points[0]?.at ?? lastAt)));
  const edges = scanning && bucketEdges({ at: firstAt, until: lastAt + 1 }, scanning.grid);
  const pairs = changes.map(({ column, from, to }) => [filledOf(column, from), filledOf(column, to)] as const);
  const aggregates: Aggregate[] = [{ fn: "rows" }, ...pairs.flat().map(({ aggregate }) => aggregate)];
  const window = edges && { at: edges[0], until: edges.at(-1), edges };
  const [answer = []] = yield* askGrouped(spec, [rows.request(aggregates, window)]);

  const shifts: Shifts = new Map();
  for (const row of answer) {
    const [count = 0, ...cells] = row.values.map((value) => value ?? 0);
    for (const [index, [from, to]] of count ? pairs.entries() : []) {
      const key = seriesKey({ group: groupOf(rows, row), column: changes[index]?.column });
      const added = to.rowsIn(count, cells[2 * index + 1] ?? 0) - from.rowsIn(count, cells[2 * index] ?? 0);
      shifts.set(
        key,
        (shifts.get(key) ?? new Map<number, number>()).set(edges?.[row.bucket] ?? 0, (100 * added) / count),
      );
    }
  }
  return shifts;
}

/** A point that the table cannot show any more gets the average shift of those that it can. */
function restated({ points }: Series, shifts: ReadonlyMap<number, number> = new Map()): Series["points"] {
  const average = [...shifts.values()].reduce((sum, shift) => sum + shift / shifts.size, 0);
  return points.map((point) => {
    const shift = shifts.get(point.at) ?? average;
    if (!shift || point.value === null) return point;
    return { ...point, value: Math.min(100, Math.max(0, point.value + shift)), low: undefined, high: undefined };
  });
}

function breaksLimits(
  { min = 0, change }: NonNullable<BaseSpec["threshold"]>,
  before: Series,
  after: Series["points"],
) {
  return before.points.some(({ value }, index) => {
    const next = after[index]?.value ?? null;
    return value !== null && next !== null && next !== value && (change !== undefined || (value >= min && next < min));
  });
}

/**
 * Brings the stored series to what the monitor now counts as missing; they must have been loaded whole. Unless the
 * definition `isExplicit` about it, a column whose fixed limits would break goes on counting only NULL, until they change.
 */
export function* restate(
  spec: BaseSpec,
  check: Check<FilledState>,
  { missing, isExplicit }: { missing: Missing; isExplicit: boolean },
): Asking<void> {
  const { memory } = check;
  const { missing: counted, nullsOnly } = memory;
  const mayKeep = spec.threshold && !isExplicit && counted === undefined ? spec.threshold : undefined;
  const isKept = !isExplicit && isDeepStrictEqual(nullsOnly?.threshold, spec.threshold);
  const byColumn = groupBy([...check.series.values()], (series) => nameOf(series).column ?? "");
  const changes = [...byColumn.keys()].flatMap((column): Change | [] => {
    const wasKept = nullsOnly?.columns.includes(column);
    const [from, to] = [wasKept ? null : (counted ?? null), wasKept && isKept ? null : missing];
    const isText = findByName(tableOf(spec, check).columns, column)?.kind === "text";
    return isText && !isDeepStrictEqual(from, to) ? { column, from, to } : [];
  });
  memory.missing = missing;
  if (!isKept) delete memory.nullsOnly;
  if (!changes.length) return;

  const shifts = yield* readShifts(spec, check, changes);
  for (const { column } of changes) {
    const own = (byColumn.get(column) ?? []).map((series) => ({
      series,
      points: restated(series, shifts.get(series.key)),
    }));
    if (mayKeep && own.some(({ series, points }) => breaksLimits(mayKeep, series, points))) {
      (memory.nullsOnly ??= { columns: [], threshold: mayKeep }).columns.push(column);
      continue;
    }
    for (const { series, points } of own.filter((one) => !isDeepStrictEqual(one.series.points, one.points))) {
      Object.assign(series, { points, changed: true });
      // Nobody was told of what the new terms show in the past, so it is history, as it is to a first run.
      const toldSince = Math.min(check.window?.judge.at ?? check.now, ...check.standing.map(({ at }) => at));
      memory.watchedSince &&= Math.max(memory.watchedSince, toldSince);
    }
  }
}
