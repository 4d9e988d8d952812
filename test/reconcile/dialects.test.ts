// The engines that are not run here: their statements for the conformance cases must at least parse.
import { parse } from "@polyglot-sql/sdk";
import { expect, test } from "vitest";
import { dialect as bigquery } from "../../src/sources/bigquery/dialect.ts";
import { dialect as clickhouse } from "../../src/sources/clickhouse/dialect.ts";
import { COMPARE_CASES } from "../../src/sources/conformance/compare.ts";
import { dialect as databricks } from "../../src/sources/databricks/dialect.ts";
import { dialect as snowflake } from "../../src/sources/snowflake/dialect.ts";
import { createDialect as tsql } from "../../src/sources/sqlserver/dialect.ts";
import { dialect as trino } from "../../src/sources/trino/dialect.ts";
import { Warehouse } from "../../src/sources/warehouse.ts";

test.each([bigquery, clickhouse, databricks, snowflake, tsql(false), trino])("$parser", async (dialect) => {
  const statements: string[] = [];
  const run = ({ sql }) => Promise.resolve({ kinds: [], rows: [] }).finally(() => statements.push(sql));
  const settings = { name: "shop", url: "", folder: "/", timezone: "UTC", timeoutMs: 1000, concurrency: 1 };
  const warehouse = new Warehouse(settings, { driver: { run }, dialect } as any, { backsOff: false });
  for (const each of COMPARE_CASES) await each.run(warehouse as any);
  expect(statements).toHaveLength(COMPARE_CASES.length);
  expect(statements.flatMap((sql) => parse(sql, dialect.parser as any).error ?? [])).toEqual([]);
});
