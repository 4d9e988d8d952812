import type { ColumnKind, Table } from "../../queries/catalog.ts";
import { CheckError } from "../../queries/errors.ts";
import type { AggregateRequest } from "../../queries/requests.ts";
import type { Source } from "../source.ts";

export interface ConformanceCase {
  name: string;
  run: (source: Source) => Promise<unknown>;
  expected: unknown;
}

export const ASKER = { tag: "conformance" };

export function inlineTable(name: string, kinds: Record<string, ColumnKind>, inlineRows: Table["inlineRows"]): Table {
  const columns = Object.entries(kinds).map(([column, kind]) => ({ name: column, type: kind, kind }));
  return { name, path: [name], kind: "view", columns, inlineRows };
}

/** Rows as `[bucket, group, ...values]`, in a fixed order. */
export async function measure(source: Source, request: Omit<AggregateRequest, "kind">): Promise<unknown[][]> {
  const rows = await source.aggregate({ kind: "aggregate", ...request }, ASKER);
  return rows
    .toSorted((a, b) => a.bucket - b.bucket || ((a.group ?? "") < (b.group ?? "") ? -1 : 1))
    .map(({ bucket, group, values }) => [bucket, group, ...values]);
}

/** The code that the work fails with. */
export async function refusal(work: Promise<unknown>): Promise<unknown> {
  try {
    return { answered: await work };
  } catch (error) {
    return error instanceof CheckError ? error.code : error;
  }
}

/** The table, and its columns in the engine's quotes, for the SQL that a user would write. */
export async function spell(source: Source, table: Table): Promise<{ from: string; column: (name: string) => string }> {
  const from = (await source.tableSql?.(table)) ?? table.name;
  return { from, column: (name) => new RegExp(`AS (\\S${name}\\S)[ ,)]`).exec(from)?.[1] ?? name };
}
