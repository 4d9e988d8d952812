import type { Limits } from "../detection/limits.ts";
import { CheckError } from "../queries/errors.ts";
import type { Aggregate, AggregateRequest, AggregateRow, RowTime } from "../queries/requests.ts";
import { seriesKey, type Measurement } from "../series/point.ts";
import { nameOf } from "../series/series.ts";
import { DAY } from "../time/duration.ts";
import type { Scanning } from "../time/windows.ts";
import { historyMsOf, judgeBuckets, planBuckets, type Bucket, type BucketSeries } from "./check-buckets.ts";
import { judgeMeasurements } from "./judge-numbers.ts";
import type { BaseSpec } from "./keys.ts";
import { askAll, type Asking, type Check, type Outcome } from "./monitor-type.ts";
import * as table from "./rows.ts";
import type { Wording } from "./words.ts";

/** One number that a type computes from a bucket's rows. */
export interface Measure {
  column?: string;
  aggregates: Aggregate[];
  /** From the row count and the values of `aggregates`. Not called when there are no rows. */
  read(rows: number, values: (number | null)[]): number | null;
}

export interface AggregateCheck {
  measures: Measure[];
  limits: Limits;
  wording: Wording;
  /** No rows is a count of 0, not "nothing to judge". */
  countsRows?: boolean;
  /** Whether the limits need the table's history. */
  trains: boolean;
}

type Group = string | null | undefined;
/** For each group, its rows' values by the start of their bucket. The row count comes first. */
type Cells = Map<Group, Map<number, AggregateRow["values"]>>;

// With a hundred groups, this keeps an answer within the sources' cap on rows.
const GROUPED_BUCKETS_A_REQUEST = 900;
const RECENT_MS = 40 * DAY;

/** Asks for groups, and says which column is to blame when there are too many. */
export function* askGrouped(spec: BaseSpec, requests: readonly AggregateRequest[]): Asking<AggregateRow[][]> {
  try {
    return yield* askAll(requests);
  } catch (error) {
    throw error instanceof CheckError && error.code === "too_many_rows" && spec.group_by
      ? table.tooManyGroups(spec)
      : error;
  }
}

function* readCells(spec: BaseSpec, rows: table.Rows, how: AggregateCheck, stretches?: Bucket[][]): Asking<Cells> {
  const aggregates: Aggregate[] = [{ fn: "rows" }, ...how.measures.flatMap((measure) => measure.aggregates)];
  const size = rows.grouped ? GROUPED_BUCKETS_A_REQUEST : Infinity;
  const pieces = stretches?.flatMap((buckets) =>
    Array.from({ length: Math.max(1, Math.ceil(buckets.length / size)) }, (_, index) =>
      rows.grouped ? buckets.slice(index * size, (index + 1) * size) : buckets,
    ),
  );
  const requests = pieces?.map((buckets) => {
    const edges = [buckets[0]?.at ?? 0, ...buckets.map(({ until }) => until)];
    return rows.request(aggregates, { at: edges[0], until: edges.at(-1), edges });
  });
  const cells: Cells = new Map();
  (yield* askGrouped(spec, requests ?? [rows.request(aggregates)])).forEach((answer, index) => {
    for (const row of answer.filter(({ values }) => values[0])) {
      const group = table.groupOf(rows, row);
      if (!cells.has(group)) cells.set(group, new Map());
      cells.get(group)?.set(pieces?.[index]?.[row.bucket]?.at ?? 0, row.values);
    }
  });
  return cells;
}

/** The groups with rows now and those seen before, since one that stops sending rows is the one to catch. */
function groupsOf(spec: BaseSpec, check: Check, cells: Cells): Group[] {
  const known = [...check.series.values()].map((series) => nameOf(series).group).filter((group) => group !== undefined);
  const groups = [...new Set([...known, ...cells.keys()])].filter((group) => !check.isMuted(group));
  if (groups.length > table.MAX_GROUPS) throw table.tooManyGroups(spec);
  return groups.length || known.length ? groups : [undefined];
}

function readSeries(
  how: AggregateCheck,
  group: Group,
  buckets: readonly Omit<Measurement, "value">[],
  valuesAt: (at: number) => AggregateRow["values"] | undefined,
  noRows: number | null,
): BucketSeries[] {
  let end = 1;
  return how.measures.map((measure) => {
    const [from, to] = [end, (end += measure.aggregates.length)];
    const measurements = buckets.map((bucket) => {
      const values = valuesAt(bucket.at);
      const rows = values?.[0] ?? 0;
      return { ...bucket, rows, value: values ? measure.read(rows, values.slice(from, to)) : noRows };
    });
    return { name: { group, column: measure.column }, measurements };
  });
}

/** What "no rows" reads as: a table that never had any is `empty`, unless a fixed minimum says that it is wrong. */
function noRowsValue(spec: BaseSpec, check: Check, how: AggregateCheck): number | null {
  const neverHadRows = check.memory.rowsSince === undefined;
  return how.countsRows && (!neverHadRows || (spec.threshold?.min ?? 0) > 0) ? 0 : null;
}

/** Fixed limits on a filter's count apply to 0 as well: "no failed orders" is an answer, not an empty table. */
function countsMatches({ where, threshold }: BaseSpec, how: AggregateCheck): boolean {
  return Boolean(how.countsRows && where && (threshold?.min ?? threshold?.max) !== undefined);
}

function* checkWholeTable(spec: BaseSpec, check: Check, how: AggregateCheck, rows: table.Rows): Asking<Outcome> {
  const cells = yield* readCells(spec, rows, how);
  const hasRows = cells.size > 0 || (spec.where !== undefined && (yield* table.countRows(table.unfiltered(rows))) > 0);
  if (cells.size || (hasRows && countsMatches(spec, how))) table.sawRows(check, check.now);
  if (hasRows) delete check.memory.emptied;
  const grace = hasRows ? undefined : table.reloadGrace(check);
  if (grace) return grace;
  const now = [{ at: check.now, purpose: "judge" as const, emptied: check.memory.emptied }];
  const judging = { ...how, keepFrom: check.now, holdMs: 0 };
  const points = groupsOf(spec, check, cells)
    .flatMap((group) => readSeries(how, group, now, () => cells.get(group)?.get(0), noRowsValue(spec, check, how)))
    .flatMap(({ name, measurements }) => judgeMeasurements(check, name, measurements, judging));
  return { points };
}

/** Notes since when the table has had rows. Gives an outcome if the run should end here, to look again. */
function* lookForRows(
  spec: BaseSpec,
  check: Check,
  how: AggregateCheck,
  { rows, time, firstJudged }: { rows: table.Rows; time: RowTime; firstJudged: number },
): Asking<Outcome | undefined> {
  const recentAt = (check.memory.rowsSince ?? Infinity) <= firstJudged ? firstJudged - RECENT_MS : undefined;
  const all = table.unfiltered(rows);
  const firstRowAt = yield* table.firstRowAt(spec, countsMatches(spec, how) ? all : rows, time, recentAt);
  if (firstRowAt !== undefined) return void table.sawRows(check, firstRowAt);
  const isFiltered = spec.where !== undefined && !countsMatches(spec, how);
  if (!isFiltered || (yield* table.firstRowAt(spec, all, time, recentAt)) === undefined)
    return table.reloadGrace(check);
  delete check.memory.emptied;
  return undefined;
}

function* checkByBucket(
  spec: BaseSpec,
  check: Check,
  how: AggregateCheck,
  { rows, time, scanning }: { rows: table.Rows; time: RowTime; scanning: Scanning },
): Asking<Outcome> {
  const { memory } = check;
  if ("column" in time && time.column.kind === "date" && scanning.grid.widthMs < DAY) {
    const message = `"${time.column.name}" holds dates without a time of day, so its bucket must be whole days.`;
    throw new CheckError("bad_result", message);
  }
  if (table.looksRewritten(spec)) memory.rewritesPast = true;
  const plan = planBuckets(check, scanning, memory.rewritesPast ? 0 : historyMsOf(spec, check, how.trains));
  const buckets = plan.stretches.flat();
  if (!buckets[0]) return { points: [] };
  const cells = yield* readCells(spec, rows, how, plan.stretches);

  const firstFilled = buckets.find(({ at }) => [...cells.values()].some((values) => values.has(at)));
  if (firstFilled) table.sawRows(check, firstFilled.at);
  // Empty buckets are zeros only if the table had rows before them, and only while it has any at all.
  const firstJudged = plan.judged[0]?.at ?? Infinity;
  if (!firstFilled || (memory.rowsSince ?? Infinity) > firstJudged) {
    const grace = yield* lookForRows(spec, check, how, { rows, time, firstJudged });
    if (grace) return grace;
  }

  const { rowsSince, emptied } = memory;
  const known = buckets
    .filter(({ until, purpose }) => (rowsSince === undefined ? purpose !== "history" : until > rowsSince))
    .map((bucket) => ({ ...bucket, emptied: emptied && bucket.purpose === "judge" }));
  const measured = groupsOf(spec, check, cells).flatMap((group) => {
    const values = cells.get(group);
    const stored = check.series.get(seriesKey({ group, column: how.measures[0]?.column }));
    const storedSince = stored?.checkpoint === undefined ? stored?.points[0]?.at : -Infinity;
    // A group's buckets before its first row are unknown, as a table's are.
    const since = group === undefined ? -Infinity : Math.min(storedSince ?? Infinity, ...(values?.keys() ?? []));
    const own = known.filter(({ at }) => at >= since);
    return readSeries(how, group, own, (at) => values?.get(at), noRowsValue(spec, check, how));
  });

  const learnsFillTime = !spec.threshold && spec.offset === undefined;
  const outcome = judgeBuckets(check, scanning, plan, measured, {
    ...how,
    learnsFillTime,
    timeColumn: spec.time_column,
  });
  const notes = memory.rewritesPast ? [table.rewriteNote(spec)] : [];
  if (!known.length) notes.push("The table's first row is later than the buckets that were due.");
  return { ...outcome, notes };
}

/** Measures and judges a type whose numbers are aggregates of a table's rows: by bucket, or whole without row time. */
export function* checkAggregates(spec: BaseSpec, check: Check, how: AggregateCheck): Asking<Outcome> {
  const rows = table.rowsOf(spec, check);
  const { scanning } = check.timing;
  const outcome = yield* scanning && rows.time
    ? checkByBucket(spec, check, how, { rows, time: rows.time, scanning })
    : checkWholeTable(spec, check, how, rows);
  const notes = [...table.partitionNotes(spec, check, rows), ...table.silentGroupNotes(spec, outcome.points)];
  return { ...outcome, notes: [...(outcome.notes ?? []), ...notes] };
}
