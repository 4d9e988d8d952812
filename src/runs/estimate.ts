import { sumSimple as sum } from "simple-statistics";
import type { Bill } from "../cards/bill.ts";
import { groupBy } from "../lists.ts";
import { firstCheck } from "../monitors/first-check.ts";
import { typeOf, watchesColumn } from "../monitors/registry.ts";
import { rowsOf } from "../monitors/rows.ts";
import type { Spec } from "../monitors/spec.ts";
import { timingOf } from "../monitors/timing.ts";
import type { Table } from "../queries/catalog.ts";
import { CheckError, isSourceWide } from "../queries/errors.ts";
import type { Aggregate, AggregateRequest } from "../queries/requests.ts";
import type { Source } from "../sources/source.ts";
import { DAY } from "../time/duration.ts";

/* What monitors would bill, where the engine tells without running anything. */

/** One pass over the history that a monitor learns from. Only the columns and the range count, not what is asked of them. */
function trainingPass(spec: Spec, table: Table, now: number): AggregateRequest | undefined {
  const type = typeOf(spec);
  const timing = timingOf(spec);
  if (type.trainingRead) return type.trainingRead(spec, { table, timing, now });
  if (!type.learns(spec) || !type.investigates) return undefined;
  const columns = type.watches ? table.columns.filter(({ name }) => watchesColumn(spec, name)) : [];
  const named = [...columns.map(({ name }) => name), ...("column" in spec && spec.column ? [spec.column] : [])];
  const aggregates: Aggregate[] = [{ fn: "rows" }, ...named.map((column) => ({ fn: "count", column }) as const)];
  return rowsOf(spec, { table, timing }).request(aggregates, { at: now - timing.trainingMs, until: now + 1 });
}

/** The largest statement of a monitor's first run: its first, or the one that reads its history. */
export async function estimateBytes(
  source: Source,
  spec: Spec,
  table: Table | undefined,
  now: number,
): Promise<number | undefined> {
  const step = firstCheck(spec, table, now, DAY).next();
  const first = step.done ? undefined : step.value[0];
  const own = (first?.kind === "aggregate" || first?.kind === "scalar") && !first.source ? [first] : [];
  const requests = [...own, ...[table && trainingPass(spec, table, now)].filter((pass) => pass !== undefined)];
  const sizes = (await Promise.all(requests.map((request) => source.estimateBytes(request)))).filter(
    (size) => size !== undefined,
  );
  return sizes.length ? Math.max(...sizes) : undefined;
}

/** How often learning goes over the columns that a monitor reads, at most. Row times are read for the loads too. */
const PASSES = { rows: 5, values: 3, shape: 0 };
const LARGEST_NAMED = 3;

/** Undefined where the engine does not bill by bytes. */
export async function estimateTraining(
  source: Source,
  monitors: readonly { spec: Spec; table: Table }[],
  now: number,
): Promise<Bill | undefined> {
  const bytesOf = async ({ spec, table }: (typeof monitors)[number]): Promise<number | "unknown" | undefined> => {
    try {
      const pass = trainingPass(spec, table, now);
      const bytes = pass && (await source.estimateBytes(pass));
      return bytes && bytes * PASSES[typeOf(spec).fault];
    } catch (error) {
      if (error instanceof CheckError && !isSourceWide(error.code)) return "unknown";
      throw error;
    }
  };
  const tables = await Promise.all(
    [...groupBy(monitors, ({ table }) => table.name)].map(async ([table, own]) => ({
      table,
      sizes: await Promise.all(own.map(bytesOf)),
    })),
  );
  if (!tables.some(({ sizes }) => sizes.some((size) => size !== undefined))) return undefined;
  const known = tables
    .map(({ table, sizes }) => ({ table, bytes: sum(sizes.filter((size) => typeof size === "number")) }))
    .sort((a, b) => b.bytes - a.bytes);
  return {
    bytes: sum(known.map(({ bytes }) => bytes)),
    tables: tables.length,
    largest: known.filter(({ bytes }) => bytes).slice(0, LARGEST_NAMED),
    unknown: tables.filter(({ sizes }) => sizes.includes("unknown")).length,
  };
}

/** Below this, a read costs a few cents, and nobody is asked. */
const UNASKED_BYTES = 10e9;

export const needsConsent = ({ bytes, unknown }: Bill): boolean => bytes > UNASKED_BYTES || unknown > 0;
