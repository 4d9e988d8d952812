import * as z from "zod";
import { checkAggregates } from "../check-aggregates.ts";
import { aggregateFields } from "../fields.ts";
import { limitsOf } from "../judge-numbers.ts";
import { bucketKeys, commonKeys, hasRowTime, limitKeys, rowKeys, rowTimeConflicts } from "../keys.ts";
import type { MonitorType } from "../monitor-type.ts";
import { describeLimits } from "../words.ts";

const schema = z.strictObject({ type: z.literal("volume"), ...commonKeys, ...rowKeys, ...bucketKeys, ...limitKeys });

export const volume: MonitorType<z.output<typeof schema>> = {
  label: "Volume",
  fault: "rows",
  schema,
  conflicts: rowTimeConflicts,
  fields: (context) => aggregateFields(context, " rows"),
  hasBuckets: hasRowTime,
  learns: (spec) => !spec.threshold,
  unit: () => "count",
  describe: (spec) =>
    `${hasRowTime(spec) ? `Rows each ${spec.bucket ?? "1d"}` : "Rows in the table"}: ${describeLimits(spec, "count")}`,
  check: (spec, check) =>
    checkAggregates(spec, check, {
      measures: [{ aggregates: [], read: (rows) => rows }],
      limits: limitsOf(spec, check, hasRowTime(spec) ? "count" : "total"),
      wording: { unit: "count", suffix: " rows" },
      countsRows: true,
      trains: !spec.threshold,
    }),
};
