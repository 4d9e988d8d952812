import { max, min, sum } from "simple-statistics";
import { chunks } from "../lists.ts";
import type { Aggregate, AggregateRow } from "../queries/requests.ts";
import { seriesKey, type Group, type Measurement, type SeriesName } from "../series/point.ts";
import { nameOf } from "../series/series.ts";
import { bucketStart } from "../time/buckets.ts";
import { newestBucket, type Scanning } from "../time/windows.ts";
import {
  GROUPED_BUCKETS_A_REQUEST,
  historyMsOf,
  judgeBuckets,
  landedEarly,
  planBuckets,
  type Bucket,
} from "./check-buckets.ts";
import { findFirstRow, findRows, unlessUnmatched, type FilterState } from "./first-row.ts";
import { followGroups, type GroupsState } from "./groups.ts";
import { judgeSeries, notANumberNotes, type MeasuredSeries } from "./judge-numbers.ts";
import { hasRowTime, rowTimeConflicts, type BaseSpec } from "./keys.ts";
import { readLoads } from "./loads.ts";
import type { Asking, Check, Outcome } from "./monitor-type.ts";
import { noticeMoves, rewriteNote, shrinkage, type Totals } from "./rewrites.ts";
import * as table from "./rows.ts";
import { withoutTraining, type BucketState } from "./state.ts";
import { clockOf } from "./table-record.ts";
import { isNamedAsUpdate } from "./time-columns.ts";
import type { Life } from "./turnover.ts";
import { waitsForLoads } from "./waiting.ts";

/** One number that a type computes from a bucket's rows. */
export interface Measure extends Omit<SeriesName, "group">, Pick<MeasuredSeries, "limits" | "wording"> {
  aggregates: Aggregate[];
  /** From the row count and the values of `aggregates`. Not called when there are no rows. */
  read(rows: number, values: (number | null)[]): number | null;
}

export interface AggregateCheck {
  measures: Measure[];
  /** No rows is a count of 0, not "nothing to judge". */
  countsRows?: boolean;
  /** The limits need the table's history even when they are fixed. */
  trains?: boolean;
}

/** The hooks that every type with `checkAggregates` shares. */
export const AGGREGATE_HOOKS = {
  conflicts: rowTimeConflicts,
  hasBuckets: hasRowTime,
  learns: (spec: BaseSpec): boolean => !spec.threshold,
  forgetTraining: withoutTraining,
};

interface Scan extends AggregateCheck {
  spec: BaseSpec;
  check: Check<BucketState & GroupsState & FilterState>;
}

/** For each group, its rows' values by the start of their bucket. The row count comes first. */
type Cells = Map<Group, Map<number, AggregateRow["values"]>>;

const lifeOf = (instants: number[]): Life => ({ firstAt: min(instants), lastAt: max(instants) });

function* readCells({ spec, measures }: Scan, rows: table.Rows, stretches?: Bucket[][]): Asking<Cells> {
  const aggregates: Aggregate[] = [{ fn: "rows" }, ...measures.flatMap((measure) => measure.aggregates)];
  const pieces = rows.grouped ? stretches?.flatMap((buckets) => chunks(buckets, GROUPED_BUCKETS_A_REQUEST)) : stretches;
  const requests = pieces?.map((buckets) => {
    const edges = [buckets[0]?.at ?? 0, ...buckets.map(({ until }) => until)];
    return rows.request(aggregates, { at: edges[0], until: edges.at(-1), edges });
  });
  const cells: Cells = new Map();
  (yield* table.askGrouped(spec, requests ?? [rows.request(aggregates)])).forEach((answer, index) => {
    for (const row of answer.filter(({ values }) => values[0])) {
      const group = table.groupOf(rows, row);
      if (!cells.has(group)) cells.set(group, new Map());
      cells.get(group)?.set(pieces?.[index]?.[row.bucket]?.at ?? 0, row.values);
    }
  });
  return cells;
}

/** The groups with rows now and those seen before, since one that stops sending rows is the one to catch. */
function groupsOf({ check }: Scan, cells: Cells): Group[] {
  const known = [...check.series.values()].map((series) => nameOf(series).group).filter((group) => group !== undefined);
  const groups = [...new Set([...known, ...cells.keys()])].filter((group) => !check.isMuted(group));
  return groups.length || known.length ? groups : [undefined];
}

function readSeries(
  { spec, check, measures, countsRows }: Scan,
  group: Group,
  buckets: readonly Omit<Measurement, "value">[],
  valuesAt: (at: number) => AggregateRow["values"] | undefined,
): MeasuredSeries[] {
  // A table that never had rows is `empty`, unless a fixed minimum says that this is wrong.
  const noRows = countsRows && (check.memory.rowsSince !== undefined || (spec.threshold?.min ?? 0) > 0) ? 0 : null;
  let end = 1;
  return measures.map((measure) => {
    const { column, statistic, limits, wording } = measure;
    const [from, to] = [end, (end += measure.aggregates.length)];
    const measurements = buckets.map((bucket) => {
      const values = valuesAt(bucket.at);
      const rows = values?.[0] ?? 0;
      return { ...bucket, rows, value: values ? measure.read(rows, values.slice(from, to)) : noRows };
    });
    return { name: { group, column, statistic }, limits, wording, measurements };
  });
}

function* checkWholeTable(scan: Scan, rows: table.Rows): Asking<Outcome> {
  const { spec, check } = scan;
  const cells = yield* readCells(scan, rows);
  const grace = yield* findRows(scan, rows, cells.size > 0);
  if (grace) return grace;
  const now = [{ at: check.now, emptied: check.memory.emptied }];
  const seen = new Map([...cells.keys()].map((group) => [group, lifeOf([check.now])]));
  const groups = yield* followGroups(spec, check, rows, { seen, stepMs: 1 });
  const points = groupsOf(scan, cells)
    .filter((group) => groups.endOf(group) === undefined)
    .flatMap((group) => readSeries(scan, group, now, () => cells.get(group)?.get(0)))
    .flatMap((series) => judgeSeries(check, series));
  return { points: [...points, ...groups.closing({ at: check.now })], notes: groups.notes };
}

/** Fixed limits need no record of the table's loads, until a bucket is found empty or with fewer rows. */
function needsLoads(spec: BaseSpec, { records, memory }: Check<BucketState>, { time }: table.TimedRows): boolean {
  const mayMove = spec.loading !== undefined || memory.rewritesPast === true || isNamedAsUpdate(spec.time_column ?? "");
  return !spec.threshold || mayMove || records.stored.has(clockOf(time));
}

function totalsOf(cells: Cells, buckets: readonly Bucket[]): Totals {
  const rowsAt = (at: number): number => sum([...cells.values()].map((values) => values.get(at)?.[0] ?? 0));
  return Object.fromEntries(buckets.flatMap(({ at, purpose }) => (purpose === "history" ? [] : [[at, rowsAt(at)]])));
}

function addsUp({ countsRows, measures }: Scan): boolean {
  const asked = measures.flatMap(({ aggregates }) => aggregates);
  return countsRows === true || asked.some(({ fn }) => fn === "sum" || fn === "distinct");
}

function* checkByBucket(scan: Scan, rows: table.TimedRows, scanning: Scanning): Asking<Outcome> {
  const { spec, check } = scan;
  const { memory } = check;
  table.requireWholeDays(rows.time, scanning.grid.widthMs);
  // Looking comes first, so that a load which lands meanwhile is not taken to be in the counts.
  let loads = needsLoads(spec, check, rows) ? yield* readLoads(spec, check, rows) : undefined;
  const plan = planBuckets(check, scanning, memory.rewritesPast ? 0 : historyMsOf(spec, check, scan.trains));
  if (!plan.stretches[0]?.[0]) return { points: [] };
  const early = loads && waitsForLoads(spec) ? landedEarly(check, scanning, loads) : [];
  if (early.length) plan.stretches.push(early);
  const buckets = plan.stretches.flat();
  const cells = yield* readCells(scan, rows, plan.stretches);

  const firstFilled = buckets.find(({ at }) => [...cells.values()].some((values) => values.has(at)));
  // Empty buckets are zeros only if the table had rows before them, and only while it has any at all.
  const grace = yield* findFirstRow(scan, rows, plan, firstFilled?.at);
  if (grace) return grace;
  const groups = yield* followGroups(spec, check, rows, {
    seen: new Map([...cells].map(([group, values]) => [group, lifeOf([...values.keys()])])),
    // A day may be an hour short.
    stepMs: 0.9 * scanning.grid.widthMs,
    round: (at) => bucketStart(at, scanning.grid),
  });

  const { rowsSince, emptied } = memory;
  const known = buckets
    .filter(({ until, purpose }) => (rowsSince === undefined ? purpose !== "history" : until > rowsSince))
    .map((bucket) => ({ ...bucket, emptied: emptied && bucket.purpose === "judge" }));
  const measured = groupsOf(scan, cells).flatMap((group) => {
    const values = cells.get(group);
    const stored = check.series.get(seriesKey({ ...scan.measures[0], group }));
    const storedSince = stored?.checkpoint === undefined ? stored?.points[0]?.at : -Infinity;
    // A group's buckets before its first row are unknown, as a table's are.
    const since = group === undefined ? -Infinity : Math.min(storedSince ?? Infinity, ...(values?.keys() ?? []));
    // A learned total cannot be told from a part of a bucket.
    const partial = !spec.threshold && addsUp(scan) ? groups.passing(group) : undefined;
    const endAt = groups.endOf(group) ?? Infinity;
    const own = known.filter(({ at }) => at >= since && (partial ? at < endAt : at <= endAt));
    if (endAt < Infinity && own.every(({ purpose }) => purpose === "history")) return [];
    return readSeries(scan, group, own, (at) => values?.get(at)).map((series) => ({ ...series, partial }));
  });

  const totals = totalsOf(cells, known);
  const newestAt = Math.max(...Object.keys(memory.totals ?? {}).map(Number));
  const areGone =
    totals[newestAt] === 0 &&
    !emptied &&
    Object.entries(totals).every(([at, count]) => !count || Number(at) < newestAt);
  const replacing = table.replaceGrace(spec, check, areGone);
  if (replacing) return replacing;
  const lacksRows = !scan.countsRows && spec.offset === undefined && Object.values(totals).includes(0);
  if (lacksRows || shrinkage(memory, totals).length) loads ??= yield* readLoads(spec, check, rows);
  const hasMovedOn = noticeMoves(spec, check, loads, totals);
  const outcome = judgeBuckets(spec, check, plan, measured, { loads, hasMovedOn });
  const notes = [...(memory.rewritesPast ? [rewriteNote(spec)] : []), ...groups.notes, ...notANumberNotes(measured)];
  if (check.window) outcome.points.push(...groups.closing(newestBucket(scanning, check.now)));
  if (!known.length) {
    notes.push("The table's first row is later than the buckets that were due.");
    outcome.isTooEarly = true;
  }
  return { ...outcome, notes };
}

/** Measures and judges a type whose numbers are aggregates of a table's rows: by bucket, or whole without row time. */
export function* checkAggregates(spec: BaseSpec, check: Check<BucketState>, how: AggregateCheck): Asking<Outcome> {
  const scan = { ...how, spec, check };
  const rows = table.rowsOf(spec, check);
  const { scanning } = check.timing;
  const outcome = yield* scanning && rows.time
    ? checkByBucket(scan, { ...rows, time: rows.time }, scanning)
    : checkWholeTable(scan, rows);
  const notes = [...table.partitionNotes(spec, check, rows), ...table.silentGroupNotes(spec, outcome.points)];
  return { ...outcome, points: unlessUnmatched(scan, outcome.points), notes: [...(outcome.notes ?? []), ...notes] };
}
