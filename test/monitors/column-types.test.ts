// Each type is compared and shown as what it means, whatever the driver makes of it.
import { describe, expect, test } from "vitest";
import { REAL_ENGINES, shop, statusesOf } from "./support.ts";

const TYPES = {
  PostgreSQL: {
    setUp: "CREATE DOMAIN price AS real; CREATE DOMAIN cash AS money",
    numbers: ["real", "float8", "numeric", "numeric(10,2)", "money", "price", "cash"],
    notNumbers: { interval: "'1 hour'", "int[]": "'{3}'", time: "'01:00'" },
    groups: { numeric: ["1.0, 1.00, 2.50", "1", "2.5"], bytea: ["'\\x00ff', '\\x00fe'", "\\x00fe", "\\x00ff"] },
  },
  MySQL: {
    numbers: ["float", "float(7,2)", "double", "decimal(10,2)"],
    notNumbers: { time: "'01:00'", "set('a','b')": "'b'", "varbinary(9)": "'12'" },
    groups: {
      "bit(1)": ["0, 1", "0", "1"],
      "bit(8)": ["200, 201", "200", "201"],
      "varbinary(9)": ["0xff, 0xfe, 0x00, 'é'", "0x00", "0xFE", "0xFF", "é"],
      "bigint unsigned": ["18446744073709551615", "18446744073709551615"],
    },
  },
  SQLite: {
    numbers: ["real", "decimal(10,2)", ""],
    notNumbers: { blob: "x'31'" },
    groups: { blob: ["x'00ff', x'00fe'", "0x00FE", "0x00FF"], integer: ["9007199254740993", "9007199254740993"] },
  },
  DuckDB: {
    numbers: ["float", "double", "decimal(38,10)"],
    notNumbers: { bit: "'101'", "int[]": "[3]", json: "'1'", interval: "'1 hour'" },
    groups: { float: ["19.99", "19.99"], hugeint: ["9007199254740993", "9007199254740993"] },
  },
};
const exactly = (value) => ({ threshold: { min: value, max: value } });
const metric = (index, aggregate, value) => ({
  type: "metric",
  table: `t${index}`,
  column: "v",
  aggregate,
  ...exactly(value),
});
const table = (index, type, values) =>
  `CREATE TABLE t${index} (v ${type}); INSERT INTO t${index} VALUES (${values.replaceAll(", ", "), (")})`;

describe.each(REAL_ENGINES.filter(({ isThere }) => isThere))("on $name", (engine) => {
  const { setUp = "SELECT 1", numbers, notNumbers, groups } = TYPES[engine.name];

  test("a value that equals its limit is within it", async () => {
    const values = { min: 0.1, max: 19.99, sum: 20.49, avg: 5.1225 };
    const monitors = numbers.flatMap((type, index) => [
      ...Object.entries(values).map(([aggregate, value]) => metric(index, aggregate, value)),
      ...(/money|cash/.test(type) ? [] : [{ type: "sql", query: `SELECT max(v) FROM t${index}`, ...exactly(19.99) }]),
    ]);
    const { sql, runAll } = await shop(monitors, { engine });
    await sql([setUp, ...numbers.map((type, index) => table(index, type, "0.1, 0.2, 0.2, 19.99"))].join(";"));
    expect((await runAll()).filter(({ status }) => status !== "ok")).toEqual([]);
  });

  test("a 32-bit float keeps its seventh digit", async () => {
    const { sql, runAll } = await shop([metric(0, "max", 1234567), metric(0, "max", 1234566)], { engine });
    await sql(table(0, numbers[0], "1234567"));
    expect(statusesOf(await runAll())).toEqual(["ok", "anomaly"]);
  });

  test("what is no number is not made into one", async () => {
    const types = Object.entries(notNumbers);
    const monitors = types.flatMap((_, index) => ["max", "sum"].map((aggregate) => metric(index, aggregate, 0)));
    const { sql, runAll } = await shop(monitors, { engine });
    await sql(types.map(([type, value], index) => table(index, type, value)).join(";"));
    expect(statusesOf(await runAll())).toEqual(monitors.map(() => expect.stringMatching(/number|function sum/)));
  });

  test("each value is one group, with a name that can be read", async () => {
    const types = Object.entries<string[]>(groups);
    const { sql, runAll } = await shop(
      types.map((_, index) => ({ type: "volume", table: `t${index}`, group_by: "v" })),
      { engine },
    );
    await sql(types.map(([type, [values]], index) => table(index, type, values)).join(";"));
    const found = (await runAll()).map(({ points, error }) => error ?? points.map(({ group }) => group).sort());
    expect(found).toEqual(types.map(([, [, ...names]]) => names));
  });
});
