import type { Column } from "../../queries/catalog.ts";
import type { Cell } from "../../queries/rows.ts";
import { textOf } from "../catalog-rows.ts";
import type { Dialect } from "./dialect.ts";
import { isReadable } from "./profile.ts";

/* Values for people to read. The engine writes them as text, since a driver would round big numbers and move times. */

const LONGEST_CELL = 300;

export function cellSql(dialect: Dialect, column: Column): string {
  const sql = dialect.quote(column.name);
  if (!dialect.castsAnyType && !isReadable(dialect, column))
    return `CASE WHEN ${sql} IS NOT NULL THEN ${dialect.text(`(${column.type || "not text"})`)} END`;
  return `substring(${dialect.asText(sql, column)}, 1, ${LONGEST_CELL + 1})`;
}

export function readCell(value: unknown): Cell {
  const characters = [...(textOf(value) ?? "")];
  return characters.length > LONGEST_CELL ? `${characters.slice(0, LONGEST_CELL).join("")}…` : (textOf(value) ?? null);
}

/** Drivers that give rows as objects need names. */
export function numbered(expressions: readonly string[], prefix = "tw"): { names: string[]; selected: string[] } {
  const names = expressions.map((_, index) => `${prefix}_${index + 1}`);
  return { names, selected: expressions.map((sql, index) => `${sql} AS ${names[index]}`) };
}
