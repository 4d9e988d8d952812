import { shownAnomaly } from "../cards/incident.ts";
import type { InvestigationResult } from "../cards/investigation.ts";
import * as explaining from "../incidents/explain.ts";
import type { Anomaly, IncidentWithMonitor } from "../incidents/incident.ts";
import { typeOf } from "../monitors/registry.ts";
import { columnOf } from "../monitors/rows.ts";
import type { Spec } from "../monitors/spec.ts";
import type { Column } from "../queries/catalog.ts";
import type { Aggregate, AggregateRequest } from "../queries/requests.ts";
import type { Uses } from "../services.ts";
import { DAY, WEEK } from "../time/duration.ts";
import type { Range } from "../time/ranges.ts";
import { comparableTo, openInquiry, type Inquiry } from "./inquiry.ts";

/* The warehouse's side of Investigate: at most 34 aggregate statements, each over one bucket or one week. */

const LIMITS = { profiled: 30, compared: 6, values: 50 };

function candidatesIn({ table: { columns }, hidesValues }: Inquiry, spec: Spec): string[] {
  const mayBeCategory = ({ name, kind, type }: Column): boolean =>
    name !== spec.time_column &&
    !hidesValues(name) &&
    (kind === "text" || kind === "boolean" || (kind === "number" && /int/i.test(type)));
  const isText = ({ kind }: Column): number => Number(kind !== "number");
  const ranked = columns.filter(mayBeCategory).sort((a, b) => isText(b) - isText(a));
  return ranked.slice(0, LIMITS.profiled).map(({ name }) => name);
}

interface Profile {
  window: Range;
  rows: number;
  /** By candidate column, with NULL as a value. */
  values: number[];
}

async function profile(inquiry: Inquiry, columns: readonly string[], window: Range): Promise<Profile> {
  const counts = columns.flatMap((column): Aggregate[] => [
    { fn: "distinct", column },
    { fn: "count", column },
  ]);
  const [row] = await inquiry.ask({ ...inquiry.rows.request([{ fn: "rows" }, ...counts], window), groupBy: undefined });
  const [rows = 0, ...cells] = row?.values.map((value) => value ?? 0) ?? [];
  const values = columns.map((_, at) => (cells[2 * at] ?? 0) + Number((cells[2 * at + 1] ?? 0) < rows));
  return { window, rows, values };
}

/** A column whose values hardly repeat names rows, not kinds of row, however few they are. */
function lowCardinality(columns: readonly string[], profiles: readonly Profile[]): string[] {
  const rows = Math.max(...profiles.map((one) => one.rows));
  return columns
    .map((name, at) => ({ name, values: Math.max(...profiles.map(({ values }) => values[at] ?? 0)) }))
    .filter(({ values }) => values > 1 && values <= Math.min(LIMITS.values, rows / 2))
    .sort((a, b) => a.values - b.values)
    .slice(0, LIMITS.compared)
    .map(({ name }) => name);
}

function byValue({ rows }: Inquiry, groupBy: string, aggregates: Aggregate[], window: Range): AggregateRequest {
  // Late rows may add a few values between the two looks.
  return { ...rows.request(aggregates, window), groupBy, maxRows: 2 * LIMITS.values };
}

async function compareBuckets(
  inquiry: Inquiry,
  one: IncidentWithMonitor,
  lead: Anomaly & Range,
): Promise<InvestigationResult> {
  const { spec } = one.monitor;
  const bucket = { at: lead.at, until: lead.until };
  const column = lead.column === undefined ? undefined : columnOf(inquiry.table, lead.column).name;
  const quantity = typeOf(spec).investigates?.(spec, column, lead.statistic);
  // The size of text is its length, which cannot be summed as the column itself can.
  const sumsText =
    quantity?.aggregates.some(({ fn }) => fn === "sum") && columnOf(inquiry.table, column ?? "").kind === "text";
  if (!quantity || sumsText) return { isIndivisible: true };
  const { aggregates, read, comparison } = quantity;
  const candidates = candidatesIn(inquiry, spec).filter((name) => name !== column);
  let earlier: Profile[] = [];
  for (const windows of comparableTo(bucket, one)) {
    const profiles = await Promise.all(windows.map((window) => profile(inquiry, candidates, window)));
    earlier = profiles.filter(({ rows }) => rows);
    if (earlier.length) break;
  }
  const now = await profile(inquiry, candidates, bucket);
  const columns = earlier.length ? lowCardinality(candidates, [now, ...earlier]) : [];
  const cellsOf = async (column: string, { window }: Profile): Promise<explaining.Breakdown["now"]> => {
    const answer = await inquiry.ask(byValue(inquiry, column, aggregates, window));
    return new Map(answer.map(({ group, values }) => [group, read(values[0] ?? 0, values[1] ?? 0)]));
  };
  const breakdowns: explaining.Breakdown[] = [];
  for (const column of columns) {
    const [own = new Map(), ...others] = await Promise.all([now, ...earlier].map((one) => cellsOf(column, one)));
    breakdowns.push({ column, now: own, earlier: others });
  }
  const explanations = explaining.explain(breakdowns, comparison);
  const best = explanations[0]?.column ?? columns[0];
  const request = best ? byValue(inquiry, best, aggregates, bucket) : inquiry.rows.request(aggregates, bucket);
  const comparedWith = earlier.map(({ window }) => window);
  const sql = await inquiry.source.toSql(request);
  const counts = breakdowns.map(
    ({ column, now, earlier }) => [column, explaining.commonValues([now, ...earlier])] as const,
  );
  return {
    sql,
    common: new Map(counts),
    buckets: { bucket, rows: now.rows, comparedWith, columns, quantity, explanations },
  };
}

async function findStoppedWriters(
  inquiry: Inquiry,
  spec: Spec,
  lastWriteAt: number,
  now: number,
): Promise<InvestigationResult> {
  const { time } = inquiry.rows;
  if (!time) return {};
  // A grouped monitor's other groups may have gone on writing.
  const at = lastWriteAt - Math.min(Math.max(2 * DAY, now - lastWriteAt), WEEK / 2);
  const window = { at, until: Math.min(now + 1, at + WEEK) };
  const candidates = candidatesIn(inquiry, spec);
  const columns = lowCardinality(candidates, [await profile(inquiry, candidates, window)]);
  const aggregates: Aggregate[] = [{ fn: "rows" }, { fn: "earliest", time }, { fn: "latest", time }];
  const writers = await Promise.all(
    columns.map(async (column) => {
      const all = (await inquiry.ask(byValue(inquiry, column, aggregates, window))).map(({ group, values }) => {
        const [rows = 0, firstAt = 0, lastAt = 0] = values.map((value) => value ?? 0);
        return { value: group, rows, firstAt, lastAt };
      });
      const common = explaining.commonValues([new Map(all.map((writer) => [writer.value, writer]))]);
      return { column, stopped: explaining.stoppedEarly(all), common };
    }),
  );
  const best = writers.find(({ stopped }) => stopped.length) ?? writers[0];
  const request = best ? byValue(inquiry, best.column, aggregates, window) : inquiry.rows.request(aggregates, window);
  return {
    writers,
    common: new Map(writers.map(({ column, common }) => [column, common])),
    sql: await inquiry.source.toSql(request),
  };
}

/** Looks into an incident's worst anomaly. It rejects with a `CheckError` when the warehouse does not answer. */
export async function lookInWarehouse(
  app: Uses<"config" | "events" | "now" | "sources">,
  one: IncidentWithMonitor,
): Promise<InvestigationResult> {
  const { spec } = one.monitor;
  const lead = shownAnomaly(one);
  const source = app.sources.get(spec.source);
  const query = typeOf(spec).query?.(spec);
  const bucket = lead?.until === undefined ? undefined : { at: lead.at, until: lead.until };
  if (query) return { sql: await source.toSql({ kind: "scalar", query, window: bucket }) };
  if (!lead || !spec.table || (!bucket && !lead.silence) || !(spec.time_column ?? spec.expression)) return {};

  const inquiry = await openInquiry(app, spec, "investigate");
  if (bucket) return compareBuckets(inquiry, one, { ...lead, ...bucket });
  return findStoppedWriters(inquiry, spec, lead.silence?.lastWriteAt ?? lead.at, app.now());
}
