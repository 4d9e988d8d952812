import type { TableRowsRequest } from "../../queries/rows.ts";
import { DAY } from "../../time/duration.ts";
import type { Source } from "../source.ts";
import { ASKER, inlineTable, spell, type ConformanceCase } from "./case.ts";

/* The statements that read failing rows. */

const START = Date.parse("2026-03-07T00:00:00Z");
const day = (index: number): number => START + index * DAY;
const BIG = "9007199254740993";

const lines = inlineTable("lines", { happened: "number", id: "number", code: "text", status: "text", shop: "text" }, [
  [day(-5), 1, "a", "lost", "x"],
  [day(-4), 2, "b", "paid", "x"],
  [day(-3), 3, "b", "paid", "x"],
  [day(0), 4, "a", "lost", "x"],
  [day(0) + 1, BIG, "c", "it's", "x"],
  [day(0) + 2, 6, "c", "lost", "y"],
  [day(0) + 3, 7, "d", " N/A", null],
  [day(0) + 4, 8, null, " ", "y"],
  [day(1), 9, "d", "lost", "x"],
  [null, 10, null, null, "x"],
]);
const parents = inlineTable("parents", { code: "text" }, [["a"], ["d"], [null]]);
const time = { column: { name: "happened", type: "number", kind: "number" as const }, zone: "UTC" };
const window = { time, at: day(0), until: day(1) };
const unpaid = { test: "in", column: "status", values: ["paid", " ", " N/A"] } as const;
const repeats = { test: "unique", columns: ["code"] } as const;

interface Expected {
  ids: string[];
  total: number;
  commonest?: unknown[][];
  /** The rows that the query to paste gives, if not `total`. */
  pasted?: number;
}

function rowsCase(
  name: string,
  own: Pick<TableRowsRequest, "test"> & Partial<TableRowsRequest>,
  expected: Expected,
): ConformanceCase {
  return {
    name: `failing rows: ${name}`,
    async run(source: Source): Promise<unknown> {
      const request = { kind: "rows", table: lines, window, columns: ["id"], counted: [], limit: 20, ...own } as const;
      const { rows, originals = [], total, commonest, sql } = await source.rows(request, ASKER);
      // T-SQL allows no ORDER BY in a subquery.
      const query = sql.replace(/\nORDER BY .*$/, "");
      return [
        rows.map(([id], index) => (originals.includes(index) ? `${id} first` : id)),
        total,
        commonest?.counts.map(({ values, rows: count }) => [...values, count]),
        await source.scalar({ kind: "scalar", query, countsRows: true }, ASKER),
      ];
    },
    expected: [expected.ids, expected.total, expected.commonest, expected.pasted ?? expected.total],
  };
}

export const ROWS_CASES: readonly ConformanceCase[] = [
  rowsCase(
    "those of the bucket are shown exactly, and all are counted",
    { test: unpaid, counted: ["status"], limit: 2 },
    {
      ids: ["4", BIG],
      total: 3,
      commonest: [
        ["lost", 2],
        ["it's", 1],
      ],
    },
  ),
  rowsCase("a group keeps its own", { test: unpaid, only: { column: "shop", group: "y" } }, { ids: ["6"], total: 1 }),
  rowsCase(
    "those with no time are found",
    { test: { test: "not_null", column: "code" }, window: { time, outside: {} } },
    { ids: ["10"], total: 1 },
  ),
  rowsCase(
    "blanks and placeholders are missing",
    { test: { test: "missing", column: "status", orNull: true, texts: ["", "n/a"] } },
    { ids: ["7", "8"], total: 2 },
  ),
  rowsCase(
    "a repeat follows the row that it repeats, in any bucket",
    { test: repeats, counted: ["code"] },
    {
      ids: ["1 first", "4", `${BIG} first`, "6"],
      total: 2,
      commonest: [
        ["a", 1],
        ["c", 1],
      ],
      pasted: 6,
    },
  ),
  rowsCase("or only in its own", { test: repeats, isLocal: true }, { ids: [`${BIG} first`, "6"], total: 1, pasted: 2 }),
  rowsCase(
    "orphans are found",
    { test: { test: "references", column: "code", parent: parents, parentColumn: "code" } },
    { ids: [BIG, "6"], total: 2 },
  ),
  {
    name: "failing rows: a query's are read with their names, also after a WITH",
    async run(source: Source): Promise<unknown> {
      const { from, column } = await spell(source, lines);
      const query = `WITH found AS (SELECT * FROM ${from}) SELECT ${column("id")}, ${column("status")} FROM found WHERE ${column("id")} > 100`;
      const { columns, rows, total } = await source.rows({ kind: "rows", query, limit: 20 }, ASKER);
      return [columns, rows, total];
    },
    expected: [["id", "status"], [[BIG, "it's"]], 1],
  },
];
