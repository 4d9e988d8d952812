import * as z from "zod";
import { flag, listOf, text } from "../monitors/values.ts";
import { tableMatcher } from "../queries/patterns.ts";

const pattern = text(500).refine((typed) => !/^\.|\.$|\.\.|,/.test(typed), {
  error: 'Write each entry as column, table.column or schema.table.column, in a list: [email, "users.*"].',
});
const patterns = listOf(pattern, 5000);

/** A source's `hide`. A union would report only that neither of its sides fits, and not what is wrong. */
export const hideKey = z
  .unknown()
  .superRefine((input, context) => {
    if (flag.safeParse(input).success) return;
    if (typeof input === "object" && !Array.isArray(input))
      return context.addIssue('Write true to hide every value, or list columns: [email, "users.*"].');
    // As a column's name it would hide nothing, and say nothing.
    if (typeof input === "string" && /^\s*(all|everything|values)\s*$/i.test(input))
      return context.addIssue(`Write true to hide every value. For a column of that name, write [${input.trim()}].`);
    for (const { path, message } of patterns.safeParse(input).error?.issues ?? [])
      context.addIssue({ code: "custom", path, message: message.replace(/^Invalid input.*/, "Expected text here.") });
  })
  .pipe(z.union([flag, patterns]));

const unquoted = (name: string): string => name.replace(/["`]/g, "");

/** Whether a source's `hide` keeps a column's values from everyone. A pattern is `column` or `table.column`. */
export function hidesValues(hide: boolean | string[] | undefined, table: string, column: string): boolean {
  if (!Array.isArray(hide)) return hide ?? false;
  const spellings = hide.map(unquoted).flatMap((typed) => {
    // The catalog may name a table without the database that a pattern has in front.
    const withoutDatabase = typed.split(".").slice(-3).join(".");
    return [typed, `*.${typed}`, withoutDatabase];
  });
  return tableMatcher(spellings)(unquoted(`${table}.${column}`));
}

export function hiddenGroupsMessage(source: string, column: string): string {
  return `Source "${source}" hides the values of ${column}, and channels would see them as the names of groups. Group by another column.`;
}
