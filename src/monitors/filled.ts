import type { Aggregate } from "../queries/requests.ts";
import type { Quantity } from "./monitor-type.ts";
import { formatValue } from "./words.ts";

/** The placeholders that are missing besides NULL and blank text, or null where only NULL is. */
export type Missing = readonly string[] | null;

/** What to ask of a column, and how many filled rows the answer stands for. */
export function filledOf(
  column: string,
  missing: Missing,
): { aggregate: Aggregate; rowsIn: (rows: number, counted: number) => number } {
  const aggregate: Aggregate = missing ? { fn: "missing", column, placeholders: missing } : { fn: "count", column };
  return { aggregate, rowsIn: (rows, counted) => (missing ? rows - counted : counted) };
}

export function filledShare(column: string, missing: Missing): Quantity {
  const { aggregate, rowsIn } = filledOf(column, missing);
  return {
    aggregates: [{ fn: "rows" }, aggregate],
    read: (rows, counted) => ({ rows, amount: 100 * rowsIn(rows, counted) }),
    comparison: "rate",
    describe: (now, usual) => [`${formatValue(now, "percent")} filled`, usual?.toFixed(1).replace(/(\.0)?$/, "%")],
  };
}
