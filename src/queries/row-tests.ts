import type { Table } from "./catalog.ts";

export type Literal = string | number | boolean;

/** What each row should satisfy by itself. Columns have the catalog's spelling. NULL fails only `not_null`. */
export type RowTest =
  | { test: "not_null"; column: string }
  | { test: "in" | "not_in"; column: string; values: readonly Literal[] }
  /** The pattern may match anywhere in the value. */
  | { test: "matches"; column: string; pattern: string }
  | { test: "range"; column: string; min?: number; max?: number; above?: number; below?: number }
  /** A range of times, from `at` and before `until`. `zone` is the monitor's. */
  | { test: "period"; column: string; at?: number; until?: number; zone: string }
  /** A user's SQL condition. */
  | { test: "holds"; condition: string };

/** What depends on other rows too, wherever they are in time. A key with a NULL in it passes. */
export type KeyTest =
  /** The rows that fail are those beyond the first of their kind, by row time. */
  | { test: "unique"; columns: readonly string[] }
  /** `parentWhere` is a user's SQL condition on the parent's rows. */
  | { test: "references"; column: string; parent: Table; parentColumn: string; parentWhere?: string };

/** A test of the rows that pass `where`, a user's SQL condition. */
export type Filtered<Test> = Test & { where?: string };

export function isKeyTest(one: RowTest | KeyTest): one is KeyTest {
  return one.test === "unique" || one.test === "references";
}
