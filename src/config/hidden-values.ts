import { tableMatcher } from "../queries/patterns.ts";

/** Whether a source's `hide` keeps a column's values from everyone. A pattern is `column` or `table.column`. */
export function hidesValues(hide: boolean | string[] | undefined, table: string, column: string): boolean {
  if (!Array.isArray(hide)) return hide ?? false;
  return tableMatcher(hide.flatMap((pattern) => [pattern, `*.${pattern}`]))(`${table}.${column}`);
}
