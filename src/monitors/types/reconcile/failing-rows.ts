import type { Column } from "../../../queries/catalog.ts";
import type { PartRowsRequest } from "../../../queries/compare.ts";
import type { Point } from "../../../series/point.ts";
import { SHOWN_ROWS, type FailingRows } from "../../failing-rows.ts";
import { askAll, type Asking } from "../../monitor-type.ts";
import { narrow } from "./narrow.ts";
import { findSides, readTotals, rowsIn, type Looking, type Side } from "./sides.ts";
import type { Spec } from "./spec.ts";

const unquoted = (label: string): string => label.replaceAll("`", "");

/** In the same order for both sides. */
function shownColumns({ key, rows: { time }, sums }: Side): (Column | undefined)[] {
  return [...key.map(({ column }) => column), time && "column" in time ? time.column : undefined, ...sums];
}

/** For each side, the rows that the other lacks: their key, row time and summed columns. Without a key, none is known. */
export function* failingRows(spec: Spec, { at, until }: Point, check: Looking): Asking<FailingRows[]> {
  if (!spec.key?.length) return [];
  const sides = yield* findSides(spec, check);
  const buckets = until === undefined ? [] : [{ at, until }];
  const totals = yield* readTotals(sides, [buckets]);
  const gap = (yield* narrow(sides, buckets, new Map(totals.entries()), SHOWN_ROWS)).get(0);
  if (!gap) return [];
  const [copy, original] = sides;
  const lists = [
    { side: original, other: copy, count: gap.missing, parts: gap.found.filter(({ surplus }) => surplus < 0) },
    { side: copy, other: original, count: gap.extra, parts: gap.found.filter(({ surplus }) => surplus > 0) },
  ]
    .filter(({ parts }) => parts.length)
    .map((list) => ({ ...list, columns: [...new Set(shownColumns(list.side).flatMap((column) => column ?? []))] }));
  const answers = yield* askAll(
    lists.map(({ side, parts, columns }): PartRowsRequest => ({
      kind: "partRows",
      ...rowsIn(side, buckets),
      parts: parts.slice(0, SHOWN_ROWS),
      columns,
      limit: SHOWN_ROWS,
    })),
  );
  return lists.map(({ side, other, count, columns }, index) => {
    const rows = (answers[index] ?? []).toSorted((a, b) =>
      (a[0] ?? "").localeCompare(b[0] ?? "", "en", { numeric: true }),
    );
    const isRepeated = new Set(rows.map((row) => JSON.stringify(row.slice(0, side.key.length)))).size < rows.length;
    const how = isRepeated ? "whose key is missing from, or less often in," : "that are missing from";
    return {
      title: unquoted(`Rows of ${side.label} ${how} ${other.label}`),
      from: { source: side.source, tables: [side.table.name] },
      twin: {
        source: other.source,
        table: other.table.name,
        columns: columns.map((column) => shownColumns(other)[shownColumns(side).indexOf(column)]?.name),
      },
      columns: columns.map(({ name }) => name),
      rows,
      total: gap.precision === "exact" && rows.length <= count ? count : undefined,
    };
  });
}
