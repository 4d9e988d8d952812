import * as z from "zod";
import { findByName } from "../../queries/catalog.ts";
import { AGGREGATE_HOOKS, checkAggregates, type Measure } from "../check-aggregates.ts";
import { aggregateFields } from "../fields.ts";
import { limitsOf } from "../judge-numbers.ts";
import { aggregateKeys, columnName, percentLimitKeys } from "../keys.ts";
import type { MonitorType, Quantity } from "../monitor-type.ts";
import { columnOf, ROW_COUNT, suggestBuckets, tableOf } from "../rows.ts";
import type { BucketState } from "../state.ts";
import { listOf } from "../values.ts";
import { describeLimits, formatValue } from "../words.ts";

const schema = z.strictObject({
  type: z.literal("completeness"),
  ...aggregateKeys,
  ...percentLimitKeys,
  columns: listOf(columnName, 150).refine((columns) => columns.length > 0, "Choose at least one column."),
});

const KEY_COLUMN = /^(id|uuid|ID|UUID)$|_(id|key|uuid|ID|KEY|UUID)$|[a-z]I[dD]$/;
const MAX_KEY_COLUMNS = 10;

const filledShare = (column: string): Quantity => ({
  aggregates: [{ fn: "rows" }, { fn: "count", column }],
  read: (rows, filled) => ({ rows, amount: 100 * filled }),
  comparison: "rate",
  describe: (now, usual) => [`${formatValue(now, "percent")} non-null`, usual?.toFixed(1).replace(/(\.0)?$/, "%")],
});

export const completeness: MonitorType<z.output<typeof schema>, BucketState> = {
  ...AGGREGATE_HOOKS,
  label: "Completeness",
  fault: "values",
  schema,
  suggest(table) {
    const keys = table.columns.map(({ name }) => name).filter((name) => KEY_COLUMN.test(name));
    const buckets = suggestBuckets(table);
    return buckets && keys.length > 0 && { ...buckets, columns: keys.slice(0, MAX_KEY_COLUMNS) };
  },
  fields: (context) => [
    { kind: "search_many", id: "columns", label: "Columns" },
    ...aggregateFields(context, " % non-null"),
  ],
  watches: (spec, column) => spec.columns.some((name) => findByName([{ name: column }], name)),
  unit: () => "percent",
  describe: (spec) => `Non-null share of ${spec.columns.join(", ")}: ${describeLimits(spec, "percent")}`,
  investigates: (_, column) => (column ? filledShare(column) : ROW_COUNT),
  check(spec, check) {
    const names = new Set(spec.columns.map((name) => columnOf(tableOf(spec, check), name).name));
    const measures = [...names].map((column): Measure => ({
      column,
      aggregates: [{ fn: "count", column }],
      read: (rows, [filled]) => (100 * (filled ?? 0)) / rows,
      limits: limitsOf(spec, check, "percent"),
      wording: { unit: "percent", suffix: " non-null" },
    }));
    return checkAggregates(spec, check, { measures });
  },
};
