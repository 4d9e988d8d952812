import type { TableRowsRequest } from "../../../queries/rows.ts";

type Found = { title: string; test: TableRowsRequest["test"] };

/** By a finding's statistic, the rows that it counts. A size, a mix or a shape is not about particular rows. */
export const COUNTED_ROWS: Record<string, ((column: string, placeholders: readonly string[]) => Found) | undefined> = {
  null: (column) => ({ title: `Rows in which ${column} is NULL`, test: { test: "not_null", column } }),
  blank: (column) => ({
    title: `Rows in which ${column} is blank`,
    test: { test: "missing", column, orNull: false, texts: [""] },
  }),
  placeholder: (column, texts) => ({
    title: `Rows in which ${column} is a placeholder`,
    test: { test: "missing", column, orNull: false, texts },
  }),
  negative: (column) => ({ title: `Rows in which ${column} is negative`, test: { test: "range", column, min: 0 } }),
  zero: (column) => ({ title: `Rows in which ${column} is zero`, test: { test: "not_in", column, values: [0] } }),
  repeats: (column) => ({
    title: `Rows that repeat a value of ${column}`,
    test: { test: "unique", columns: [column] },
  }),
};
