import * as z from "zod";
import { findByName } from "../../queries/catalog.ts";
import { checkAggregates, type Measure } from "../check-aggregates.ts";
import { aggregateFields } from "../fields.ts";
import { limitsOf } from "../judge-numbers.ts";
import {
  bucketKeys,
  columnName,
  commonKeys,
  hasRowTime,
  percentLimitKeys,
  rowKeys,
  rowTimeConflicts,
} from "../keys.ts";
import type { MonitorType } from "../monitor-type.ts";
import { columnOf, tableOf } from "../rows.ts";
import { listOf } from "../values.ts";
import { describeLimits } from "../words.ts";

const schema = z.strictObject({
  type: z.literal("completeness"),
  ...commonKeys,
  ...rowKeys,
  ...bucketKeys,
  ...percentLimitKeys,
  columns: listOf(columnName, 150).refine((columns) => columns.length > 0, "Choose at least one column."),
});

export const completeness: MonitorType<z.output<typeof schema>> = {
  label: "Completeness",
  fault: "values",
  schema,
  conflicts: rowTimeConflicts,
  fields: (context) => [
    { kind: "search_many", id: "columns", label: "Columns" },
    ...aggregateFields(context, " % non-null"),
  ],
  watches: (spec, column) => spec.columns.some((name) => findByName([{ name: column }], name)),
  hasBuckets: hasRowTime,
  learns: (spec) => !spec.threshold,
  unit: () => "percent",
  describe: (spec) => `Non-null share of ${spec.columns.join(", ")}: ${describeLimits(spec, "percent")}`,
  check(spec, check) {
    const names = new Set(spec.columns.map((name) => columnOf(tableOf(spec, check), name).name));
    return checkAggregates(spec, check, {
      measures: [...names].map((column): Measure => ({
        column,
        aggregates: [{ fn: "count", column }],
        read: (rows, [filled]) => (100 * (filled ?? 0)) / rows,
      })),
      limits: limitsOf(spec, check, "percent"),
      wording: { unit: "percent", suffix: " non-null" },
      trains: !spec.threshold,
    });
  },
};
