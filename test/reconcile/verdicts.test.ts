import { describe, expect, test } from "vitest";
import { backtest } from "../../src/runs/backtest.ts";
import { anomalies, DAY, orders, pair, verdicts } from "./support.ts";

describe("narrowing", () => {
  const fill = (side, where, key = "i") =>
    side.run(
      `INSERT INTO orders SELECT ${key}, TIMESTAMP '${DAY} 12:00:00', 1 FROM range(100000) AS t(i) WHERE ${where}`,
    );

  async function compare(copyHas, originalHas, keys = {}) {
    const tables = await pair(keys, { engines: ["DuckDB", "DuckDB"] });
    await fill(tables.copy, copyHas);
    await fill(tables.original, originalHas);
    const moved = { rows: 0, statements: 0 };
    for (const name of ["lake", "shop"])
      await tables.onCompare(name, (_, answer) =>
        Object.assign(moved, { rows: moved.rows + answer.length, statements: moved.statements + 1 }),
      );
    const result = await tables.run();
    return { ...tables, result, moved: { ...moved }, key: result.points[1] };
  }

  test("finds ten missing rows in one more scan of each side, by about a thousand totals", async () => {
    const { key, moved, failingRows } = await compare("i % 10000 <> 77", "true");
    expect(key.detail).toContain("By `id`, 10 rows are missing");
    expect(moved).toEqual({ rows: 4 + 2 * 512, statements: 6 });
    const [{ rows }] = await failingRows(key);
    expect(rows.map(([id]) => Number(id))).toEqual(Array.from({ length: 10 }, (_, index) => 77 + 10_000 * index));
  });

  test("counts three thousand swapped keys exactly, though counts and sums are equal", async () => {
    const { result } = await compare("i >= 1500", "i < 98500");
    expect(verdicts(result)).toEqual({ row_count: ["ok", 0], key: ["anomaly", 3000], sum: ["ok", 0] });
    expect(result.points[1].detail).toContain("By `id`, 1,500 rows are missing");
  });

  test("stops early where very many rows are missing, and still shows some", async () => {
    const { key, moved, failingRows } = await compare("i % 3 <> 0", "true");
    expect(key.detail).toContain("at least 33,334 rows are missing");
    expect(moved.statements).toBe(6);
    const [{ rows }] = await failingRows(key);
    expect(rows.map(([id]) => id % 3)).toEqual(Array(20).fill(0));
  });

  test("does not take very many swapped keys for a tolerable few", async () => {
    const { key } = await compare("i % 2 = 0", "i % 2 = 1", { tolerate: "60%" });
    expect(key).toMatchObject({ status: "anomaly", detail: expect.stringContaining("about") });
    expect(key.value / 100_000).toBeCloseTo(1, 0);
  });
});

test("a sum that missing rows cannot explain is a finding of its own", async () => {
  const { copy, both, run } = await pair();
  await both(orders(100));
  await copy.run("DELETE FROM orders WHERE id = 5; UPDATE orders SET amount = amount / 100");
  expect(anomalies(await run()).map(({ statistic }) => statistic)).toEqual(["row_count", "sum"]);
});

test.each([2, "2%"])("tolerates %s, with the sums that those rows hold", async (tolerate) => {
  const { copy, both, run } = await pair({ tolerate });
  await both(orders(100));
  await copy.run("DELETE FROM orders WHERE id IN (5, 6)");
  expect(verdicts(await run())).toEqual({ row_count: ["ok", 2], key: ["ok", 2], sum: ["ok", 20.5] });
  await copy.run("DELETE FROM orders WHERE id = 7");
  expect(anomalies(await run())).toMatchObject([{ value: 3, high: 2 }]);
});

test("compares two tables of one source, each by its own columns and filter", async () => {
  const against = {
    source: undefined,
    table: "sales",
    time_column: "sold_at",
    key: "no",
    sums: "total",
    where: "total > 0",
  };
  const { copy, run } = await pair({ against, where: "id < 50" });
  await copy.insert([...orders(10), ...orders(1, DAY, 99)]);
  await copy.run(
    "CREATE TABLE sales AS SELECT id AS no, created_at AS sold_at, iif(id < 50, amount, 0) AS total FROM orders",
  );
  expect((await run()).status).toBe("ok");
  await copy.run("UPDATE sales SET total = 11.25 WHERE no = 1");
  expect(anomalies(await run())[0].detail).toBe(
    "`amount` adds up to 102.5 in `main.orders` and `total` to 103.5 in `main.sales`, a difference of 1.",
  );
});

test("the monitor's filter is the original's too", async () => {
  const { original, both, run } = await pair({ where: "id < 50" });
  await both(orders(10));
  await original.insert(orders(3, DAY, 90));
  expect((await run()).status).toBe("ok");
});

test("a backtest and Catch up find the days that differ", async () => {
  const { copy, both, run, world } = await pair({ continuous_scan: false, recheck: "0" });
  for (let date = 11; date <= 16; date++) await both(orders(50, `2027-01-${date}`, 100 * date));
  await copy.run("DELETE FROM orders WHERE id IN (1205, 1206, 1405); UPDATE orders SET id = 1 WHERE id = 1505");
  await run();
  expect(await run("2027-01-17T06:00Z")).toMatchObject({ status: "ok", gaps: [{ at: "2027-01-12T00:00:00Z" }] });
  const found = [
    ["row_count", 2],
    ["row_count", 1],
    ["key", 2],
  ];
  const replayed = await backtest(world.app, world.app.config.monitors[0]);
  expect(replayed.points).toHaveLength(6 * 3);
  expect(anomalies(replayed).map(({ statistic, value }) => [statistic, value])).toEqual(found);
  const caughtUp = await run(undefined, { catchUp: true });
  expect(anomalies(caughtUp).map(({ statistic, value }) => [statistic, value])).toEqual(found);
  expect(caughtUp.gaps).toEqual([]);
});

test("missing rows fail the count, the key and the sum, and are told of once", async () => {
  const { copy, original, run, world } = await pair({ offset: "0s" });
  await original.insert(orders(10));
  await copy.insert(orders(10).slice(1));
  expect((await run()).points.map(({ status }) => status)).toEqual(Array(3).fill("anomaly"));
  const { summary } = world.hook.events[0].data;
  expect(summary).toMatch(/has 9 rows and .* has 10\. By id, 1 row is missing from/);
  expect(summary).not.toMatch(/other anomal|adds up/);
});

test("rows with no row time are compared too", async () => {
  const { copy, original, both, run } = await pair();
  await both(orders(10));
  await original.insert([[99, null, 5]]);
  const [first] = anomalies(await run());
  expect(first).toMatchObject({ value: 1, detail: expect.stringMatching(/^Among the rows with no row time/) });
  await copy.insert([[99, null, 5]]);
  expect(await run("2027-01-12T07:00Z")).toMatchObject({ status: "ok", incident: { state: "resolved" } });
});
