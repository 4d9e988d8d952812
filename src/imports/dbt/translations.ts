import { catalogRow, lengthOf, needsSchemaMonitor, regexCheck, timeAgo } from "./engine-sql.ts";
import { allOf, bracketed, type GenericTest, type Translation } from "./generic-test.ts";
import { Untranslatable } from "./jinja.ts";

/* The generic tests that need no compiled SQL. Each fails exactly when its package's own macro does. */

const notNull: Translation = (test) => test.ofColumn({ not_null: true }, `${bracketed(test.column)} IS NOT NULL`);

/** dbt counts the values that fail, and not their rows. */
function amongValues(test: GenericTest, key: "in" | "not_in"): ReturnType<Translation> {
  const { literals, sql } = test.values("values", "quote");
  const condition = `${test.column} ${key === "in" ? "IN" : "NOT IN"} ${sql}`;
  if (!test.mustCountAlike) return test.ofColumn(literals !== undefined && { [key]: literals }, condition);
  const from = test.from(`NOT (${condition})`);
  return { query: `SELECT ${test.column} AS value_field, count(*) AS n_records ${from} GROUP BY ${test.column}` };
}

function refuse(test: GenericTest, ...names: string[]): void {
  const given = names.find((name) => [test.test.given[name] ?? []].flat().some(Boolean));
  if (given) throw new Untranslatable(`Only dbt can write its SQL with ${given}.`);
}

/** Both tables' row counts. */
function compareCounts(test: GenericTest, failure: string, theirs?: string): ReturnType<Translation> {
  refuse(test, "group_by_columns", "group_by", "compare_group_by");
  const other = `SELECT count(*) AS count_b FROM ${test.text("compare_model")}${theirs ? ` WHERE ${bracketed(theirs)}` : ""}`;
  return {
    query: `SELECT * FROM (SELECT count(*) AS count_a ${test.from()}) a CROSS JOIN (${other}) b WHERE ${failure}`,
  };
}

/** dbt_utils groups each side by a constant, so a table with no rows has no count, and the test passes. */
const BOTH_HAVE_ROWS = "count_a > 0 AND count_b > 0";

const BUILT_IN: Record<string, Translation> = {
  not_null: notNull,
  unique: (test) => test.unique([test.column], true),
  accepted_values: (test) => amongValues(test, "in"),
  relationships: (test) => test.references(),
};

const inGroups = (test: GenericTest, failure: string): ReturnType<Translation> =>
  test.aggregate(failure, test.list("group_by_columns"));

const DBT_UTILS: Record<string, Translation> = {
  accepted_range: (test) => test.range(!test.flag("inclusive", true)),
  at_least_one: (test) => inGroups(test, `count(${test.column}) = 0`),
  equal_rowcount: (test) => compareCounts(test, `${BOTH_HAVE_ROWS} AND count_a <> count_b`),
  expression_is_true: (test) => test.holds([test.optional("column_name"), test.text("expression")].join(" ").trim()),
  fewer_rows_than: (test) => compareCounts(test, `${BOTH_HAVE_ROWS} AND count_a >= count_b`),
  not_accepted_values: (test) => amongValues(test, "not_in"),
  not_constant: (test) => inGroups(test, `count(DISTINCT ${test.column}) = 1`),
  not_empty_string: (test) =>
    test.holds(`${test.flag("trim_whitespace", true) ? `trim(${test.column})` : test.column} <> ''`),
  not_null_proportion(test) {
    const [filled, most] = [`count(${test.column})`, test.optional("at_most") ?? "1"];
    return inGroups(test, `${filled} < ${test.text("at_least")} * count(*) OR ${filled} > ${most} * count(*)`);
  },
  recency(test) {
    const latest = `max(${test.text("field")})`;
    const cut = (sql: string): string => (test.flag("ignore_time_component") ? `CAST(${sql} AS date)` : sql);
    return inGroups(test, `${latest} IS NULL OR ${cut(latest)} < ${cut(timeAgo(test))}`);
  },
  relationships_where: (test) => test.references(test.optional("from_condition"), test.optional("to_condition")),
  unique_combination_of_columns(test) {
    refuse(test, "quote_columns");
    return test.unique(test.list("combination_of_columns"), false);
  },
};

/** Their packages count the difference in rows, which is 0 exactly when these find nothing. */
export const COUNTS_ITS_OWN_WAY = new Map([
  ["dbt_utils.equal_rowcount", /^sum\(coalesce\(diff_count, 0\)\)$|^coalesce\(diff_count, 0\)$/],
  ["dbt_utils.fewer_rows_than", /^sum\(coalesce\(row_count_delta, 0\)\)$|^coalesce\(row_count_delta, 0\)$/],
]);

/** Its "now" is in a zone that the project sets, which only the compiled SQL shows. */
export const IS_BETTER_COMPILED = new Set(["dbt_expectations.expect_row_values_to_have_recent_data"]);

const must = (test: GenericTest, condition: string): ReturnType<Translation> =>
  test.aggregate(`NOT (${condition})`, test.list("group_by"));

const between =
  (sql: (column: string) => string): Translation =>
  (test) =>
    must(test, test.between(sql(test.optional("column_name") ?? ""), test.flag("strictly")));

const distinctCount =
  (operator: string): Translation =>
  (test) =>
    must(test, `count(DISTINCT ${test.column}) ${operator} ${test.text("value")}`);

function like(test: GenericTest, patterns: readonly string[], operator: string): ReturnType<Translation> {
  const each = patterns.map((pattern) => `${test.column} ${operator} '${pattern}'`);
  return test.holds(each.join(test.optional("match_on") === "all" ? " AND " : " OR "));
}

/** Unlike accepted_values, this fails NULL. */
const inSet = (test: GenericTest): string =>
  `${test.column} IS NOT NULL AND ${test.column} IN ${test.values("value_set", "quote_values").sql}`;

function ofType(test: GenericTest, types: readonly string[]): ReturnType<Translation> {
  const { from, type } = catalogRow(test);
  return { query: `SELECT column_name, data_type ${from} AND ${type} NOT IN ('${types.join("', '").toUpperCase()}')` };
}

const ofSchema: Translation = () => {
  throw needsSchemaMonitor();
};

const DBT_EXPECTATIONS: Record<string, Translation> = {
  expect_column_values_to_not_be_null: notNull,
  expect_column_values_to_be_null: (test) => test.holds(`${test.column} IS NULL`),
  expect_column_values_to_be_unique: (test) => test.unique([test.column], true),
  expect_column_values_to_be_between: (test) => test.range(test.flag("strictly")),
  expect_column_values_to_be_in_set: (test) => test.holds(inSet(test)),
  expect_column_distinct_values_to_be_in_set: (test) => ({
    query: `SELECT DISTINCT ${test.column} AS value_field ${test.from(`NOT (${inSet(test)})`)}`,
  }),
  expect_column_values_to_not_be_in_set(test) {
    const { literals, sql } = test.values("value_set", "quote_values");
    return test.ofColumn(literals !== undefined && { not_in: literals }, `${test.column} NOT IN ${sql}`);
  },
  expect_column_values_to_match_regex: (test) => regexCheck(test, [test.text("regex")], true),
  expect_column_values_to_not_match_regex: (test) => regexCheck(test, [test.text("regex")], false),
  expect_column_values_to_match_regex_list: (test) => regexCheck(test, test.list("regex_list"), true),
  expect_column_values_to_not_match_regex_list: (test) => regexCheck(test, test.list("regex_list"), false),
  expect_column_values_to_match_like_pattern: (test) => like(test, [test.text("like_pattern")], "LIKE"),
  expect_column_values_to_not_match_like_pattern: (test) => like(test, [test.text("like_pattern")], "NOT LIKE"),
  expect_column_values_to_match_like_pattern_list: (test) => like(test, test.list("like_pattern_list"), "LIKE"),
  expect_column_values_to_not_match_like_pattern_list: (test) => like(test, test.list("like_pattern_list"), "NOT LIKE"),
  expect_column_value_lengths_to_be_between: (test) => test.holds(test.between(lengthOf(test), test.flag("strictly"))),
  expect_column_value_lengths_to_equal: (test) => test.holds(`${lengthOf(test)} = ${test.text("value")}`),
  expect_column_pair_values_to_be_equal: (test) => test.holds(`${test.text("column_A")} = ${test.text("column_B")}`),
  expect_column_pair_values_A_to_be_greater_than_B: (test) =>
    test.holds(`${test.text("column_A")} ${test.flag("or_equal") ? ">=" : ">"} ${test.text("column_B")}`),
  expect_compound_columns_to_be_unique(test) {
    refuse(test, "quote_columns");
    const columns = test.list("column_list");
    if (test.optional("ignore_row_if") === "any_value_is_missing") return test.unique(columns, true);
    return test.unique(columns, false, `NOT (${allOf(columns.map((one) => `${one} IS NULL`))})`);
  },
  expect_column_max_to_be_between: between((column) => `max(${column})`),
  expect_column_min_to_be_between: between((column) => `min(${column})`),
  expect_column_mean_to_be_between: between((column) => `avg(${column})`),
  expect_column_sum_to_be_between: between((column) => `sum(${column})`),
  expect_column_unique_value_count_to_be_between: between((column) => `count(DISTINCT ${column})`),
  expect_column_distinct_count_to_equal: distinctCount("="),
  expect_column_distinct_count_to_be_greater_than: distinctCount(">"),
  expect_column_distinct_count_to_be_less_than: distinctCount("<"),
  expect_table_row_count_to_be_between: between(() => "count(*)"),
  expect_table_row_count_to_equal: (test) => must(test, `count(*) = ${test.text("value")}`),
  expect_table_row_count_to_equal_other_table(test) {
    const theirs = test.optional("compare_row_condition") ?? test.optional("row_condition");
    return compareCounts(test, `count_a <> count_b * ${test.optional("factor") ?? "1"}`, theirs);
  },
  expect_row_values_to_have_recent_data(test) {
    const latest = `max(CASE WHEN ${test.column} <= current_timestamp THEN ${test.column} END)`;
    return test.aggregate(`${latest} IS NULL OR ${latest} < ${timeAgo(test)}`, []);
  },
  expect_column_values_to_be_of_type: (test) => ofType(test, [test.text("column_type")]),
  expect_column_values_to_be_in_type_list: (test) => ofType(test, test.list("column_type_list")),
  expect_column_to_exist(test) {
    if (test.optional("column_index")) throw needsSchemaMonitor();
    return { query: `SELECT * FROM (SELECT count(*) AS found ${catalogRow(test).from}) listed WHERE found = 0` };
  },
  expect_table_column_count_to_be_between: ofSchema,
  expect_table_column_count_to_equal: ofSchema,
  expect_table_column_count_to_equal_other_table: ofSchema,
  expect_table_columns_to_contain_set: ofSchema,
  expect_table_columns_to_match_ordered_list: ofSchema,
  expect_table_columns_to_match_set: ofSchema,
  expect_table_columns_to_not_contain_set: ofSchema,
};

/** By package and name, such as `dbt.unique`. */
export const TRANSLATIONS = new Map<string, Translation>(
  Object.entries({ dbt: BUILT_IN, dbt_utils: DBT_UTILS, dbt_expectations: DBT_EXPECTATIONS }).flatMap(([home, all]) =>
    Object.entries(all).map(([name, translation]) => [`${home}.${name}`, translation] as const),
  ),
);
