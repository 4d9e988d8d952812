// Two real engines, each with its own types, collation and zone.
import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { anomalies, DAY, engineNamed, orders, pair, verdicts, wall } from "./support.ts";

const HEALTHY = { row_count: ["ok", 0], key: ["ok", 0], sum: ["ok", 0] };
const PAIRS = [
  ["SQLite", "DuckDB"],
  ["MySQL", "PostgreSQL"],
  ["DuckDB", "PostgreSQL"],
  ["SQLite", "PostgreSQL"],
];
const noon = `${DAY} 12:00:00`;

describe.each(PAIRS)("%s against %s", (...engines) => {
  const check = test.skipIf(!engines.every((name) => engineNamed(name).isThere));
  const [copyEngine] = engines;

  check("finds the rows that are missing on either side, and shows them to nobody else", async () => {
    const { copy, original, both, run, failingRows, world } = await pair({}, { engines });
    await both(orders(3000, DAY, 7_000_001));
    expect(verdicts(await run())).toEqual(HEALTHY);

    await copy.run("DELETE FROM orders WHERE id IN (7000017, 7001234, 7002999)");
    await original.run("DELETE FROM orders WHERE id = 7000500");
    const result = await run();
    expect(verdicts(result)).toEqual({ row_count: ["anomaly", 2], key: ["anomaly", 4], sum: ["anomaly", 20.5] });
    const [here, there] = [
      `\`${copy.schema}.orders\`${copy.schema === original.schema ? " on lake" : ""}`,
      `\`${original.schema}.orders\` on shop`,
    ];
    expect(result.points[0].detail).toBe(
      `${here} has 2,997 rows and ${there} has 2,999. By \`id\`, 3 rows are missing from ${here} and 1 row is missing from ${there}.`,
    );
    const [missing, extra] = await failingRows(result.points[0]);
    expect(missing).toMatchObject({ from: { source: "shop" }, columns: ["id", "created_at", "amount"], total: 3 });
    expect(missing.rows.map(([id]) => id)).toEqual(["7000017", "7001234", "7002999"]);
    expect(extra).toMatchObject({ rows: [["7000500", expect.stringContaining(DAY), "10.25"]], total: 1 });
    const { db } = world.app.store;
    const kept = [result, world.hook.events, world.logs, await db.monitorState.findMany(), await db.anomaly.findMany()];
    expect(JSON.stringify(kept, (_, part) => (typeof part === "bigint" ? String(part) : part))).not.toMatch(
      /\b700\d{4}\b/,
    );
  });

  check("sees one cent in a sum of 10^15, and takes 1.50 for 1.5", async () => {
    const columns = [{ amount: "DECIMAL(20, 2)" }, { amount: "DECIMAL(24, 4)" }];
    const { copy, both, run } = await pair({}, { engines, columns });
    await both(orders(101).map(([id, at]) => [id, at, id === 1 ? "1.50" : "10000000000000.01"]));
    expect(verdicts(await run())).toEqual(HEALTHY);
    await copy.run("UPDATE orders SET amount = 1.51 WHERE id = 1");
    expect(anomalies(await run())).toMatchObject([
      {
        column: "amount",
        value: 0.01,
        detail: expect.stringMatching(/1,000,000,000,000,002\.51 in .* 1,000,000,000,000,002\.5 in .* of 0\.01\./),
      },
    ]);
  });

  check("shows the rows that make a sum differ", async () => {
    const { copy, both, run, failingRows } = await pair({}, { engines, columns: [{}, { amount: "DECIMAL(24, 4)" }] });
    await both(orders(500).map(([id, at]) => [id, at, id % 7 ? (id - 250) / 4 : null]));
    await copy.run("UPDATE orders SET amount = 0.5 WHERE id = 300");
    const shown = await failingRows(anomalies(await run())[0]);
    expect(shown.map(({ rows }) => rows.map(([id, amount]) => [id, Number(amount)]))).toEqual([
      [["300", 12.5]],
      [["300", 0.5]],
    ]);
  });

  check("tells apart integers that are one float, as keys and in sums that overflow 64 bits", async () => {
    const columns = [{ amount: "BIGINT" }, { amount: "BIGINT" }];
    const { copy, original, both, run, failingRows } = await pair({}, { engines, columns });
    const big = 2n ** 62n;
    await both([1n, 2n, 3n].map((offset) => [big + offset, noon, big]));
    await copy.insert([[big + 4n, noon, big]]);
    await original.insert([[big + 5n, noon, big + 1n]]);
    const result = await run();
    expect(verdicts(result)).toEqual({ row_count: ["ok", 0], key: ["anomaly", 2], sum: ["anomaly", 1] });
    expect((await failingRows(result.points[1])).map(({ rows }) => rows[0][0])).toEqual([`${big + 5n}`, `${big + 4n}`]);
  });

  check("takes floats that were added in another order for equal, but not a cent more", async () => {
    const columns = [{ amount: "DOUBLE PRECISION" }, { amount: "DOUBLE PRECISION" }];
    const { copy, original, run } = await pair({}, { engines, columns });
    const rows = orders(2000).map(([id, at]) => [id, at, Math.sin(id) * 10 ** (id % 6)]);
    await copy.insert(rows);
    await original.insert(rows.toReversed());
    expect(verdicts(await run())).toEqual(HEALTHY);
    await copy.run("UPDATE orders SET amount = amount + 0.01 WHERE id = 5");
    expect(anomalies(await run())).toMatchObject([
      { column: "amount", detail: expect.stringContaining("a difference of 0.01.") },
    ]);
  });

  check("compares text keys exactly, whatever their collation, with repeats and NULLs", async () => {
    const columns = [
      { id: `VARCHAR(40)${copyEngine === "MySQL" ? " CHARACTER SET utf8mb4" : ""}` },
      { id: "VARCHAR(40)" },
    ];
    const { copy, original, both, run, failingRows } = await pair({}, { engines, columns });
    const rowsOf = (...keys) => keys.map((key) => [key, noon, 1]);
    await both(rowsOf("a", "B", "_c", "Zoë", "日本", "", null, "twice", "twice"));
    expect(verdicts(await run())).toEqual(HEALTHY);
    await copy.insert(rowsOf("case", "a", "a"));
    await original.insert(rowsOf("CASE", null, "ë"));
    const result = await run();
    expect(verdicts(result)).toEqual({ ...HEALTHY, key: ["anomaly", 6] });
    const shown = await failingRows(result.points[1]);
    expect(shown.map(({ rows }) => rows.map(([key]) => key))).toEqual([
      [null, null, "CASE", "ë"],
      ["a", "a", "a", "case"],
    ]);
    expect(shown[1].title).toContain("less often in");
  });

  check("matches a UUID with its text or its bytes, and a decimal key with an integer", async () => {
    const isBytes = copyEngine === "MySQL";
    const columns = [{ id: isBytes ? "BINARY(16)" : "VARCHAR(36)", amount: "BIGINT" }, { id: "UUID" }];
    const { copy, original, run } = await pair({ key: ["id", "amount"] }, { engines, columns });
    const ids = ["a", "b", "c"].map((seed) => createHash("md5").update(seed).digest("hex"));
    const dashed = (id) => id.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
    await original.insert(ids.map((id) => [dashed(id), noon, 100]));
    await copy.insert(
      ids.map((id) => [isBytes ? { toString: () => `x'${id}'` } : dashed(id).toUpperCase(), noon, 100]),
    );
    expect(verdicts(await run())).toEqual(HEALTHY);
  });

  check("reads each side's timestamps in its own source's zone", async () => {
    const sources = { lake: { timezone: "Asia/Tokyo" }, shop: { timezone: "America/New_York" } };
    const { copy, original, run } = await pair({ timezone: "Europe/Berlin" }, { engines, sources });
    const rows = [...orders(48, "2027-01-10"), ...orders(48, DAY, 100)];
    const shifted = (hours) =>
      rows.map(([id, at, amount]) => [id, wall(Date.parse(`${at}Z`) + hours * 3_600_000), amount]);
    await copy.insert(shifted(9));
    await original.insert(shifted(-5));
    expect(verdicts(await run())).toEqual(HEALTHY);
  });

  check("refuses a sum of a column that is no number", async () => {
    const { copy, run } = await pair({}, { engines, columns: [{ amount: "VARCHAR(9)" }, {}] });
    await copy.insert([[1, noon, "secret"]]);
    const { status, error } = await run();
    expect([status, error]).toEqual([
      "error",
      expect.stringMatching(/"amount" of \w+\.orders (is varchar|holds values that are not numbers)/i),
    ]);
  });
});

test("SQLite's decimals count exactly as text, and as floats that took a step of arithmetic", async () => {
  const { copy, original, run } = await pair(
    {},
    { engines: ["SQLite", "DuckDB"], columns: [{ amount: "" }, { amount: "DECIMAL(30, 2)" }] },
  );
  await copy.insert([
    [1, noon, "100000000000000000000.01"],
    [2, noon, 0.1 + 0.2],
    [3, noon, ""],
  ]);
  await original.insert([
    [1, noon, "100000000000000000000.01"],
    [2, noon, "0.30"],
    [3, noon, null],
  ]);
  expect(verdicts(await run())).toEqual(HEALTHY);
  await copy.run("UPDATE orders SET amount = '100000000000000000000.02' WHERE id = 1");
  expect(anomalies(await run())).toMatchObject([
    { column: "amount", detail: expect.stringMatching(/100,000,000,000,000,000,000\.32 in .* of 0\.01\./) },
  ]);
});

test("a sum that is NaN is an error, and no match", async () => {
  const columns = [{ amount: "DOUBLE" }, { amount: "DOUBLE" }];
  const { both, run } = await pair({}, { engines: ["DuckDB", "DuckDB"], columns });
  await both([[1, noon, "NaN"]]);
  expect(await run()).toMatchObject({ status: "error", error: expect.stringContaining("NaN or infinite") });
});
