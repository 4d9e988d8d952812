import { describe, expect, test } from "vitest";
import { createWorld, ENGINES } from "../support/world.ts";
import { generic, model, singular, TESTS_RULE, writeManifest } from "./support.ts";

/* Each test has the verdict that `dbt test` gives on these rows. */

const ROWS = `INSERT INTO orders (id, country, email, amount, created_at) VALUES
  (1, 'DE', 'a@x.com', 10, '2020-01-01T00:00:00Z'), (1, 'DE', 'b@x.com', 20, NULL), (1, 'XX', ' ', 30, NULL),
  (2, 'XX', NULL, NULL, NULL), (3, NULL, NULL, NULL, NULL), (NULL, 'FR', 'c@x.com', 0, NULL);
  CREATE TABLE customers (id integer, tier text); INSERT INTO customers VALUES (1, 'a'), (2, 'b')`;

const [U, X] = ["dbt_utils.", "dbt_expectations.expect_"];
const on = (column_name, more = {}) => ({ column_name, ...more });
const to = { to: "ref('customers')", field: "id" };
const other = { compare_model: "ref('customers')" };
const COUNTRIES = ["DE", "FR", "XX"];

const CASES: [verdict: string, kind: string, kwargs: object, config?: object][] = [
  ["fail", "not_null", on("email")],
  ["pass", "not_null", on("email"), { where: "country = 'DE' -- home" }],
  ["warn", "not_null", on('"email"'), { severity: "warn", error_if: ">100" }],
  ["pass", "not_null", on("email"), { severity: "WARN", warn_if: ">=3" }],
  ["warn", "not_null", on("email"), { error_if: ">2" }],
  ["fail", "not_null", on("email"), { warn_if: ">10" }],
  ["pass", "not_null", on("coalesce(email, country, 'none')")],
  ["fail", "unique", on("id")],
  // One value is repeated, in two surplus rows.
  ["pass", "unique", on("id"), { warn_if: ">1", error_if: ">1" }],
  ["fail", "unique", on("id"), { fail_calc: "sum(n_records)", error_if: ">2" }],
  ["pass", "unique", on("email")],
  ["pass", "accepted_values", on("country", { values: COUNTRIES })],
  ["fail", "accepted_values", { arguments: on("country", { values: ["DE", "Cote d''Ivoire"] }) }],
  ["warn", "accepted_values", on("country", { values: ["DE", "FR"] }), { error_if: ">1" }],
  ["pass", "accepted_values", on("id", { values: [1, 2, 3], quote: false })],
  ["fail", "relationships", on("id", to)],
  ["fail", "relationships", on("id + 0", to)],
  ["pass", `${U}relationships_where`, on("id", { ...to, from_condition: "id < 3" })],
  ["fail", `${U}relationships_where`, on("id", { ...to, from_condition: "id < 3", to_condition: "tier = 'a'" })],
  ["pass", `${U}accepted_range`, on("amount", { min_value: 0, max_value: 30 })],
  ["fail", `${U}accepted_range`, on("amount", { min_value: 0, inclusive: false })],
  ["fail", `${U}accepted_range`, on("amount", { max_value: "id * 20" })],
  ["pass", `${U}expression_is_true`, { expression: "amount >= id" }],
  ["fail", `${U}expression_is_true`, on("amount", { expression: "> 0" })],
  ["fail", `${U}not_accepted_values`, on("country", { values: ["XX"] })],
  ["fail", `${U}not_empty_string`, on("email")],
  ["pass", `${U}not_empty_string`, on("email", { trim_whitespace: false })],
  ["pass", `${U}at_least_one`, on("email")],
  ["fail", `${U}at_least_one`, on("email", { group_by_columns: ["country"] })],
  ["pass", `${U}not_constant`, on("country")],
  ["fail", `${U}not_null_proportion`, on("email", { at_least: 0.7 })],
  // NULLs are equal here.
  ["fail", `${U}unique_combination_of_columns`, { combination_of_columns: ["email", "amount"] }],
  ["fail", `${U}equal_rowcount`, other, { fail_calc: "sum(coalesce(diff_count, 0))" }],
  ["fail", `${U}fewer_rows_than`, other, { fail_calc: "sum(coalesce(row_count_delta, 0))" }],
  ["pass", `${X}compound_columns_to_be_unique`, { column_list: ["email", "amount"] }],
  // NULL is in no set.
  ["fail", `${X}column_values_to_be_in_set`, on("country", { value_set: COUNTRIES })],
  ["pass", `${X}column_values_to_be_in_set`, on("country", { value_set: COUNTRIES, row_condition: "id < 3" })],
  ["fail", `${X}column_values_to_be_between`, on("amount", { min_value: 0, strictly: true })],
  ["pass", `${X}column_values_to_match_regex`, on("email", { regex: "@x", row_condition: "country = 'DE'" })],
  ["fail", `${X}column_values_to_match_like_pattern`, on("email", { like_pattern: "%@%" })],
  ["pass", `${X}column_value_lengths_to_equal`, on("country", { value: 2 })],
  ["fail", `${X}column_max_to_be_between`, on("amount", { max_value: 25, group_by: ["country"] })],
  ["pass", `${X}table_row_count_to_be_between`, { min_value: 6 }],
  ["pass", `${X}table_row_count_to_equal_other_table`, { ...other, factor: 3 }],
];

const ON_POSTGRES: typeof CASES = [
  ["fail", `${U}recency`, { field: "created_at", datepart: "day", interval: 1 }],
  ["fail", `${X}row_values_to_have_recent_data`, on("created_at", { datepart: "day", interval: 1 })],
  ["fail", `${X}column_values_to_match_regex`, on("email", { regex: "." })],
  ["pass", `${X}column_values_to_not_match_regex`, on("email", { regex: "\\d", flags: "i" })],
  ["pass", `${X}column_values_to_be_of_type`, on("id", { column_type: "integer" })],
  ["fail", `${X}column_values_to_be_of_type`, on("id", { column_type: "text" })],
  ["fail", `${X}column_to_exist`, on("gone")],
];

const OVER_15 = "{# why #}{{ config(tags=['a']) }} select * from {{ ref('orders') }} where amount > 15";
const POSITIVE =
  "{% test positive(model, column_name) %} select * from {{ model }} where {{ column_name }} <= 0 {% endtest %}";

function verdictOf(points) {
  const failing = points.filter(({ status }) => status !== "ok");
  if (!points.length || failing.some(({ status }) => status !== "anomaly")) return JSON.stringify(points);
  return !failing.length ? "pass" : failing.every(({ severity }) => severity === "low") ? "warn" : "fail";
}

describe.each(ENGINES)("on %s", (engine) => {
  test("each test gets dbt's verdict, from a manifest without compiled SQL", async () => {
    const world = await createWorld({ warehouse: engine, config: { rules: [TESTS_RULE] } });
    await world.warehouse.sql(ROWS);
    const cases: [string, any][] = [
      ...[...CASES, ...(engine === "postgres" ? ON_POSTGRES : [])].map(
        ([verdict, kind, kwargs, config], index): [string, any] => [
          verdict,
          generic(kind, kwargs, { config, also: ["customers"], name: `${index} ${kind}` }),
        ],
      ),
      ["fail", singular("rows", OVER_15)],
      ["warn", singular("limited", OVER_15, { config: { limit: 1, error_if: ">1" } })],
      ["warn", singular("summed", OVER_15, { config: { fail_calc: "sum(amount)", warn_if: ">40", error_if: ">50" } })],
      ["pass", singular("exactly", OVER_15, { config: { warn_if: "!= 2", error_if: "!= 2" } })],
      ["fail", generic("positive", on("amount"), { name: "own macro" })],
      ["pass", generic("positive", on("amount"), { name: "own macro where", config: { where: "id = 1" } })],
    ];
    const macros = { "macro.shop.test_positive": { macro_sql: POSITIVE } };
    writeManifest(world, [model("orders"), model("customers"), ...cases.map(([, node]) => node)], { macros });

    const [{ points }, ...others] = await world.run();
    const verdicts = cases.map(([, { name }]) => [
      name,
      verdictOf(points.filter(({ column }) => column.split(",")[0] === name)),
    ]);
    expect(Object.fromEntries(verdicts)).toEqual(
      Object.fromEntries(cases.map(([verdict, { name }]) => [name, verdict])),
    );
    expect(others).toEqual([]);
  });
});
