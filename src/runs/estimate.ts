import { sumSimple as sum } from "simple-statistics";
import type { Bill } from "../cards/bill.ts";
import { groupBy } from "../lists.ts";
import { firstCheck } from "../monitors/first-check.ts";
import { hasRowTime } from "../monitors/keys.ts";
import { typeOf, watchesColumn } from "../monitors/registry.ts";
import { rowsOf } from "../monitors/rows.ts";
import type { Spec } from "../monitors/spec.ts";
import { timingOf } from "../monitors/timing.ts";
import { findByName, type Table } from "../queries/catalog.ts";
import { CheckError, isSourceWide } from "../queries/errors.ts";
import type { Aggregate, AggregateRequest } from "../queries/requests.ts";
import type { Source } from "../sources/source.ts";
import { DAY } from "../time/duration.ts";

/* What monitors would bill, where the engine tells without running anything. */

interface Planned {
  spec: Spec;
  table: Table;
}

/** A pass over the history of some columns. The bill goes by columns and range, whatever is asked of them. */
function passOver({ spec, table }: Planned, columns: readonly string[], now: number): AggregateRequest {
  const timing = timingOf(spec);
  const aggregates: Aggregate[] = [{ fn: "rows" }, ...columns.map((column) => ({ fn: "count", column }) as const)];
  return rowsOf(spec, { table, timing }).request(aggregates, { at: now - timing.trainingMs, until: now + 1 });
}

/** What a learned monitor reads of the past: its row times, and its own columns in a backtest and in a first run. */
function historyReads(one: Planned, now: number): Partial<Record<"times" | "backtest" | "training", AggregateRequest>> {
  const { spec, table } = one;
  const type = typeOf(spec);
  // A monitor that names a column which is not there fails before it reads anything.
  const isBroken = [spec.time_column, spec.partition_column, spec.group_by].some(
    (name) => name !== undefined && !findByName(table.columns, name),
  );
  if (isBroken || !type.learns(spec)) return {};
  const watched = type.watches ? table.columns.map(({ name }) => name).filter((name) => watchesColumn(spec, name)) : [];
  const columns = "column" in spec && spec.column && !type.query ? [spec.column] : watched;
  const backtest = columns.length ? passOver(one, columns, now) : undefined;
  return {
    times: hasRowTime(spec) ? passOver(one, [], now) : undefined,
    backtest,
    training: type.trainingRead?.(spec, { table, timing: timingOf(spec), now }) ?? backtest,
  };
}

/** The largest statement of a monitor's first run: its first, or one that reads its history. */
export async function estimateBytes(
  source: Source,
  spec: Spec,
  table: Table | undefined,
  now: number,
): Promise<number | undefined> {
  const step = firstCheck(spec, table, now, DAY).next();
  const first = step.done ? undefined : step.value[0];
  const own = (first?.kind === "aggregate" || first?.kind === "scalar") && !first.source ? first : undefined;
  const { times, training } = table ? historyReads({ spec, table }, now) : {};
  const requests = [own, training ?? times].filter((request) => request !== undefined);
  const sizes = await Promise.all(requests.map((request) => source.estimateBytes(request)));
  return sizes.some((size) => size !== undefined) ? Math.max(...sizes.map((size) => size ?? 0)) : undefined;
}

/** How often a monitor goes over row times at most, to learn how its table is loaded and to count its buckets. */
const TIME_PASSES = 6;
const LARGEST_NAMED = 3;

/** Undefined where the engine does not bill by bytes. */
async function tableBill(
  source: Source,
  monitors: readonly Planned[],
  now: number,
): Promise<Pick<Bill, "backtestBytes" | "trainingBytes"> | "unknown" | undefined> {
  // A table's monitors mostly read the same row times.
  const asked = new Map<string, Promise<number | undefined>>();
  const bytesOf = async (request: AggregateRequest | undefined): Promise<number> => {
    if (!request) return 0;
    const key = JSON.stringify({ ...request, table: undefined });
    if (!asked.has(key)) asked.set(key, source.estimateBytes(request));
    return (await asked.get(key)) ?? 0;
  };
  const bill = { backtestBytes: 0, trainingBytes: 0 };
  const reads = monitors.map((one) => historyReads(one, now));
  try {
    for (const { times, backtest, training } of reads) {
      const timeBytes = TIME_PASSES * (await bytesOf(times));
      bill.backtestBytes += timeBytes + (await bytesOf(backtest));
      bill.trainingBytes += timeBytes + (await bytesOf(training));
    }
  } catch (error) {
    if (error instanceof CheckError && !isSourceWide(error.code)) return "unknown";
    throw error;
  }
  return (await Promise.all(asked.values())).some((bytes) => bytes !== undefined) ? bill : undefined;
}

/** Undefined where the engine does not bill by bytes. */
export async function estimateTraining(
  source: Source,
  monitors: readonly Planned[],
  now: number,
): Promise<Bill | undefined> {
  const tables = await Promise.all(
    [...groupBy(monitors, ({ table }) => table.name)].map(async ([table, own]) => ({
      table,
      bill: await tableBill(source, own, now),
    })),
  );
  const known = tables.flatMap(({ table, bill }) => (typeof bill === "object" ? { table, ...bill } : []));
  const unknown = tables.filter(({ bill }) => bill === "unknown").length;
  if (!known.length && !unknown) return undefined;
  return {
    backtestBytes: sum(known.map((one) => one.backtestBytes)),
    trainingBytes: sum(known.map((one) => one.trainingBytes)),
    tables: tables.length,
    largest: known
      .map(({ table, backtestBytes, trainingBytes }) => ({ table, bytes: backtestBytes + trainingBytes }))
      .sort((a, b) => b.bytes - a.bytes)
      .slice(0, LARGEST_NAMED),
    unknown,
  };
}

/** Below this, a read costs a few cents, and nobody is asked. */
const UNASKED_BYTES = 10e9;

export function needsConsent({ backtestBytes, trainingBytes, unknown }: Bill): boolean {
  return backtestBytes + trainingBytes > UNASKED_BYTES || unknown > 0;
}
