import { DateTime } from "luxon";
import * as z from "zod";
import type { SeriesName } from "../../../series/point.ts";
import { SEVERITIES } from "../../../series/severity.ts";
import { columnName, MAX_DESCRIPTION_LENGTH } from "../../keys.ts";
import * as value from "../../values.ts";

/* The entries of a validity monitor's `checks`, as people write them. */

export const MAX_CHECKS = 500;
const MAX_VALUES = 1000;

const literal = z
  .unknown()
  .refine((input) => input !== null, "NULL always passes this test. To refuse it, add a not_null check.")
  .pipe(z.union([z.string().max(1000), z.number(), z.boolean()], "Expected text or a number."));

const literals = z.preprocess(
  (input, context) => {
    if (typeof input === "string" && input.includes(","))
      context.addIssue("Put the values in brackets, like [paid, refunded]. One that has a comma needs quotes too.");
    return typeof input === "object" ? input : [input];
  },
  z
    .array(literal)
    .min(1, "List at least one value.")
    .max(MAX_VALUES, `At most ${MAX_VALUES} values fit here. Put them in a table, and use references.`),
);

/** Engines differ in the details, and refuse the rest themselves. */
const pattern = z.preprocess(
  (input) => (typeof input === "number" ? String(input) : input),
  z
    .string("Expected a regular expression. Put it in single quotes.")
    .min(1, "This cannot be blank.")
    .max(2000)
    .superRefine((typed, context) => {
      if (typed.includes("\b")) context.addIssue("In double quotes, \\b is a backspace. Use single quotes.");
      if (/^\/\^|[^\\]\$\/[a-z]*$/.test(typed)) context.addIssue("Write the pattern without the slashes around it.");
      try {
        new RegExp(typed.replace(/^\(\?[a-z]+\)/, ""));
      } catch (error) {
        context.addIssue(`This is not a regular expression: ${String(error).split(": ").at(-1)?.toLowerCase()}.`);
      }
    }),
);

const BOUND_RULE = "This is not a number or a date. Write it like 1500, 0.5 or 2027-01-31.";

const time = z
  .string()
  .trim()
  .overwrite((typed) => typed.replace(" ", "T"))
  .refine((typed) => /^\d{4}-\d\d-\d\d/.test(typed) && DateTime.fromISO(typed, { zone: "UTC" }).isValid, BOUND_RULE);

const isExact = (limit: number | string): boolean =>
  typeof limit === "string" || Math.abs(limit) <= Number.MAX_SAFE_INTEGER;

const bound = z
  .union([value.number, time], BOUND_RULE)
  .refine(isExact, "A limit this large would lose digits. Use holds.");

const TOLERANCE_RULE = "Write a whole number of rows, like 10, or a share of them, like 1%.";

/** A number of rows, or a percentage as text. */
export const tolerance = z.union(
  [
    value.number.pipe(z.int(TOLERANCE_RULE).nonnegative(TOLERANCE_RULE)),
    z
      .string()
      .trim()
      .regex(/^(\d\d?(\.\d+)?|\.\d+) ?%$/, TOLERANCE_RULE),
  ],
  TOLERANCE_RULE,
);
export type Tolerance = z.output<typeof tolerance>;

const keys = z.strictObject({
  name: value.text(300).optional(),
  description: value.text(MAX_DESCRIPTION_LENGTH).optional(),
  column: columnName.optional(),
  not_null: value.flag.refine(Boolean, "Write not_null: true, or leave this check out.").optional(),
  in: literals.optional(),
  not_in: literals.optional(),
  matches: pattern.optional(),
  min: bound.optional(),
  max: bound.optional(),
  above: bound.optional(),
  below: bound.optional(),
  unique: z
    .union(
      [value.flag.pipe(z.literal(true)), value.listOf(columnName, 32).refine((all) => all.length > 0)],
      "Write unique: true beside a column, or list the columns.",
    )
    .optional(),
  references: value
    .text(800)
    .refine((typed) => splitReference(typed) !== undefined, "Name the table and its column, like public.customers.id.")
    .optional(),
  references_where: value.sql.optional(),
  holds: value.sql.optional(),
  query: value.sql.optional(),
  where: value.sql.optional(),
  tolerate: tolerance.optional(),
  warn_above: tolerance.optional(),
  severity: value.keyword(SEVERITIES).optional(),
});
export type ValidityCheck = z.output<typeof keys>;

export const CHECK_KEYS = Object.keys(keys.shape);

export const BOUNDS = ["min", "max", "above", "below"] as const;
const TESTS = ["not_null", "in", "not_in", "matches", "range", "unique", "references", "holds", "query"] as const;
export type TestName = (typeof TESTS)[number];

function testsOf(check: ValidityCheck): TestName[] {
  return TESTS.filter((test) => (test === "range" ? BOUNDS : [test]).some((key) => check[key] !== undefined));
}

export const testOf = (check: ValidityCheck): TestName => testsOf(check)[0] ?? "not_null";

/** The key that holds a check's test. */
export function testKeyOf(check: ValidityCheck): string {
  return BOUNDS.find((key) => check[key] !== undefined) ?? testOf(check);
}

/** The last part is the column. It may be in double quotes, and then hold dots. */
export function splitReference(typed: string): { table: string; column: string } | undefined {
  const [, table, column] = /^(.+?)\.("[^"]+"|[^."]+)$/s.exec(typed) ?? [];
  return table && column ? { table, column } : undefined;
}

function problemOf(check: ValidityCheck): [key: string | undefined, message: string] | undefined {
  const [test, second] = testsOf(check);
  if (!test)
    return [undefined, "Give a test: not_null, in, not_in, matches, min, max, unique, references, holds or query."];
  if (second)
    return [undefined, `A check has one test, and this one has ${test} and ${second}. Write a check for each.`];
  const hasOwnColumns = test === "holds" || test === "query" || Array.isArray(check.unique);
  if (!hasOwnColumns && check.column === undefined) return ["column", "Name the column to test."];
  if (Array.isArray(check.unique) && check.column !== undefined)
    return ["column", "Give a column with unique: true, or a list under unique, not both."];
  if (check.references_where !== undefined && test !== "references")
    return ["references_where", "This is only for a check with references."];
  if (test === "query" && check.where !== undefined) return ["where", "Put the filter in the query itself."];
  const share = (["tolerate", "warn_above"] as const).find((key) => typeof check[key] === "string");
  if (test === "query" && share) return [share, "A query's rows are no share of anything. Give a number of rows."];
  const [low, high] = [check.min ?? check.above, check.max ?? check.below];
  if (new Set(BOUNDS.flatMap((key) => (check[key] === undefined ? [] : typeof check[key]))).size > 1)
    return [undefined, "Give every limit as a number, or every limit as a date."];
  if (low !== undefined && high !== undefined && low > high)
    return [check.max === undefined ? "below" : "max", "The upper bound is below the lower one."];
  const { tolerate = 0, warn_above: warnAbove } = check;
  if (
    warnAbove !== undefined &&
    (tolerate === 0 ||
      (typeof warnAbove === typeof tolerate && parseFloat(`${warnAbove}`) >= parseFloat(`${tolerate}`)))
  )
    return ["warn_above", "A warning comes first, so this must be less than tolerate."];
  return undefined;
}

export const checkKeys = keys.superRefine((check, context) => {
  const [key, message] = problemOf(check) ?? [];
  if (message) context.addIssue({ code: "custom", path: key ? [key] : [], message });
});

/** What a point's `column` is: the check's name, else its column. */
export function labelOf(check: ValidityCheck): string {
  const columns = Array.isArray(check.unique) ? check.unique.join(", ") : check.column;
  return check.name ?? columns ?? check.holds?.replace(/\s+/g, " ").slice(0, 100) ?? "query";
}

/** Each check's series. Checks that are alike in label and test are numbered. */
export function seriesNames(checks: readonly ValidityCheck[]): Required<Omit<SeriesName, "group">>[] {
  const seen = new Map<string, number>();
  return checks.map((check) => {
    const [column, test] = [labelOf(check), testOf(check)];
    const count = (seen.get(`${test} ${column}`) ?? 0) + 1;
    seen.set(`${test} ${column}`, count);
    return { column, statistic: count > 1 ? `${test}_${count}` : test };
  });
}
