import * as z from "zod";
import { normalisedLimits } from "../../detection/limits.ts";
import { CheckError } from "../../queries/errors.ts";
import { checkAggregates, type Measure } from "../check-aggregates.ts";
import { aggregateFields } from "../fields.ts";
import { limitsOf } from "../judge-numbers.ts";
import { bucketKeys, columnName, commonKeys, hasRowTime, limitKeys, rowKeys, rowTimeConflicts } from "../keys.ts";
import type { MonitorType } from "../monitor-type.ts";
import { columnOf, tableOf } from "../rows.ts";
import { keyword, normaliseKeyword } from "../values.ts";
import { describeLimits } from "../words.ts";

const LABELS = {
  avg: "Average",
  sum: "Sum",
  min: "Minimum",
  max: "Maximum",
  distinct_count: "Distinct count",
  duplicate_count: "Duplicate count",
  normalised_avg: "Normalised average",
};
type Kind = keyof typeof LABELS;

const SYNONYMS = new Map<string, Kind>([
  ["average", "avg"],
  ["mean", "avg"],
  ["distinct", "distinct_count"],
  ["count_distinct", "distinct_count"],
  ["duplicates", "duplicate_count"],
  ["normalized_avg", "normalised_avg"],
  ["normalised_average", "normalised_avg"],
  ["normalized_average", "normalised_avg"],
]);

const schema = z.strictObject({
  type: z.literal("metric"),
  ...commonKeys,
  ...rowKeys,
  ...bucketKeys,
  ...limitKeys,
  aggregate: z.preprocess(
    (input) => (typeof input === "string" ? (SYNONYMS.get(normaliseKeyword(input)) ?? input) : input),
    keyword(Object.keys(LABELS) as [Kind, ...Kind[]]),
  ),
  column: columnName,
});

function measureOf(kind: Kind, column: string): Measure {
  if (kind === "duplicate_count") {
    // Values beyond the first of their kind. NULLs are not duplicates of each other.
    const aggregates = [
      { fn: "count" as const, column },
      { fn: "distinct" as const, column },
    ];
    return { column, aggregates, read: (_, [filled, distinct]) => (filled ?? 0) - (distinct ?? 0) };
  }
  const fn = kind === "distinct_count" ? "distinct" : kind === "normalised_avg" ? "avg" : kind;
  return { column, aggregates: [{ fn, column }], read: (_, [value]) => value ?? null };
}

const isCount = (kind: Kind): boolean => kind.endsWith("_count");

export const metric: MonitorType<z.output<typeof schema>> = {
  label: "Metric",
  fault: "values",
  schema,
  conflicts: rowTimeConflicts,
  fields: (context) => [
    {
      kind: "select",
      id: "aggregate",
      label: "Aggregate",
      value: "avg",
      hint: "A normalised average is divided by its own usual level, so 1 is normal.",
      choices: Object.entries(LABELS).map(([value, label]) => ({ value, label })),
    },
    { kind: "search", id: "column", label: "Column" },
    ...aggregateFields(context, ""),
  ],
  measures: ({ aggregate, column }) => [aggregate, column],
  hasBuckets: hasRowTime,
  learns: (spec) => !spec.threshold,
  unit: ({ aggregate }) => (isCount(aggregate) ? "count" : "number"),
  describe: (spec) => `${LABELS[spec.aggregate]} of ${spec.column}: ${describeLimits(spec, "number")}`,
  check(spec, check) {
    const column = columnOf(tableOf(spec, check), spec.column);
    const counts = isCount(spec.aggregate);
    if (!counts && column.kind !== "number" && column.kind !== "other") {
      const message = `${LABELS[spec.aggregate]} needs numbers, but "${column.name}" is ${column.type}.`;
      throw new CheckError("bad_result", message);
    }
    const normalised = spec.aggregate === "normalised_avg";
    const limits = limitsOf(spec, check, counts ? (hasRowTime(spec) ? "count" : "total") : "number");
    return checkAggregates(spec, check, {
      measures: [measureOf(spec.aggregate, column.name)],
      limits: normalised ? normalisedLimits(limits, check.timing.spacingMs) : limits,
      wording: {
        unit: counts ? "count" : "number",
        suffix: normalised ? " times the usual average" : ` (${LABELS[spec.aggregate].toLowerCase()})`,
      },
      trains: !spec.threshold || normalised,
    });
  },
};
