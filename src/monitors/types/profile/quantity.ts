import { filledShare } from "../../filled.ts";
import type { Quantity } from "../../monitor-type.ts";
import { ROW_COUNT } from "../../rows.ts";
import { columnQuantity } from "../metric.ts";

/** What Investigate breaks down for a finding. A shape or a mix is no amount that some rows could account for. */
export function quantityOf(
  column: string | undefined,
  statistic = "",
  placeholders: readonly string[],
): Quantity | undefined {
  if (column === undefined || statistic === "gaps" || statistic === "repeats") return ROW_COUNT;
  if (["null", "blank", "placeholder"].includes(statistic)) return filledShare(column, placeholders);
  return ["size", "large", "small", "negative", "zero"].includes(statistic) ? columnQuantity("avg", column) : undefined;
}
