import * as z from "zod";
import { bucketKeys, columnName, commonKeys, hasRowTime, rowKeys, rowTimeConflicts } from "../../keys.ts";
import type { Conflict } from "../../keys.ts";
import * as value from "../../values.ts";
import { tolerance } from "../validity/checks.ts";

/* What people write. The monitor's own table is the copy, and the one under `against` is the original. */

const { time_column, expression, partition_column, where } = rowKeys;
const sideKeys = {
  time_column,
  expression,
  where,
  sums: value.listOf(columnName, 40).optional(),
  key: value.listOf(columnName, 10).optional(),
};

export const against = z.strictObject({ source: commonKeys.source, table: commonKeys.table, ...sideKeys });

export const schema = z.strictObject({
  type: z.literal("reconcile"),
  ...commonKeys,
  ...bucketKeys,
  ...sideKeys,
  partition_column,
  // Left out, it is its table that is asked for.
  against: z.preprocess((input) => input ?? {}, against),
  tolerate: tolerance.optional(),
});
export type Spec = z.output<typeof schema>;

/** The spec as the original would have it: whatever `against` leaves out is as for the copy. */
export function originalOf({ against, partition_column, ...own }: Spec): Spec {
  const rowTime = (against.time_column ?? against.expression) ? against : own;
  return {
    ...own,
    against,
    source: against.source ?? own.source,
    table: against.table,
    time_column: rowTime.time_column,
    expression: rowTime.expression,
    where: against.where ?? own.where,
    sums: against.sums ?? own.sums,
    key: against.key ?? own.key,
  };
}

export function conflicts(spec: Spec): Conflict[] {
  const { against } = spec;
  const found = rowTimeConflicts(spec);
  const timeKey = (["expression", "time_column"] as const).find((key) => against[key] !== undefined);
  if (against.time_column && against.expression)
    found.push(["against.expression", "Give a time column or an expression, not both."]);
  else if (timeKey && !hasRowTime(spec))
    found.push([`against.${timeKey}`, "Give the monitor's own table a time_column too, or leave this out."]);
  for (const key of ["sums", "key"] as const) {
    const [own = [], other = own] = [spec[key], against[key]];
    if (other.length !== own.length)
      found.push([`against.${key}`, `List one column for each in the monitor's own ${key}, in the same order.`]);
    const twin = own.find((name, index) => own.indexOf(name) < index);
    if (twin !== undefined) found.push([key, `"${twin}" is listed twice.`]);
  }
  const [copy, original] = [spec, originalOf(spec)].map((side) =>
    JSON.stringify([side.source, side.table, side.time_column, side.expression, side.where, side.sums, side.key]),
  );
  if (copy === original)
    found.push(["against.table", "This is the monitor's own table. Name another table, or its source."]);
  return found;
}

export function toleratedShare({ tolerate }: Spec): number {
  return typeof tolerate === "string" ? parseFloat(tolerate) / 100 : 0;
}
