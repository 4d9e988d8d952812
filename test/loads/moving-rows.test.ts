import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/world.ts";
import { dayAt, days, dense, hoursInto, instant, near, play, rows, timesOf, volume, watching } from "./support.ts";

const stamp = (at) => `'${new Date(at).toISOString()}'`;

describe.each(ENGINES)("on %s", (engine) => {
  test.each([[[0, 6]], [[6]]])(
    "a table reloaded nightly, run at hours %j, has the size of each reload judged",
    async (hours) => {
      const { warehouse, run, hook } = await watching(volume(), { engine });
      const load = async (day) => {
        await warehouse.sql("DELETE FROM orders");
        await warehouse.insert(Array(day === 12 ? 30 : 100).fill(hoursInto(day, 3)));
      };
      await load(0);
      const results = await play(run, { from: 1, until: 13, hours, load });
      expect([results["11 06"].status, timesOf(results, "anomaly")]).toEqual(["ok", ["12 06"]]);
      expect(hook.types()).toEqual(["incident.opened"]);
    },
  );

  test.each([
    ["updated_at", {}],
    ["touched", { loading: "updated_in_place" }],
  ])("rows that an update moves to a later %s are not lost", async (column, keys) => {
    const { warehouse, run, hook } = await watching(volume({ time_column: column, ...keys }), { engine });
    await warehouse.insert(days([...Array(29).fill(50), 100]).map((at) => ({ at })));
    await warehouse.sql(`ALTER TABLE orders RENAME created_at TO ${column}`);
    const load = (day) => {
      const recent = `SELECT id FROM orders WHERE ${column} >= '${dayAt(day - 1)}' ORDER BY id LIMIT 50`;
      const added = Array.from({ length: 50 }, (_, n) => `(${day * 1000 + n}, ${stamp(hoursInto(day, 12))})`);
      return warehouse.sql(
        `UPDATE orders SET ${column} = ${stamp(hoursInto(day, 12))} WHERE id IN (${recent}); INSERT INTO orders (id, ${column}) VALUES ${added.join()}`,
      );
    };
    const results = await play(run, { from: 30, until: 42, hours: [0], load });
    expect(results["41 00"]).toMatchObject({ status: "ok", notes: [expect.stringContaining("Updates move rows")] });
    expect(hook.types()).toEqual([]);
  });
});

test.each(["exchanged_at", "updated_at"])(
  "rows deleted from a judged bucket of %s are an anomaly, every time",
  async (column) => {
    const { warehouse, run } = await watching(volume({ time_column: column, threshold: { min: 5 } }));
    await warehouse.insert(days(Array(20).fill(10)));
    await warehouse.sql(`ALTER TABLE orders RENAME created_at TO ${column}`);
    for (let day = 10; day < 16; day++) {
      expect((await run(dayAt(day + 1))).points.at(-1).status).toBe("ok");
      await warehouse.sql(
        `DELETE FROM orders WHERE ${column} >= ${stamp(dayAt(day))} AND ${column} < ${stamp(dayAt(day + 1))} OR ${column} = ${stamp(dayAt(day + 1))}`,
      );
      expect((await run(instant(dayAt(day + 1)) + 1)).points.at(-1)).toMatchObject({ value: 0, status: "anomaly" });
    }
  },
);

test.each([{}, { threshold: { min: 50 }, loading: "rolling_window" }])(
  "with %j, a table that keeps two days drops the third without an incident",
  async (keys) => {
    const { warehouse, run, hook } = await watching(volume(keys));
    await warehouse.insert(dense(0, 2));
    const load = async (day) => {
      await warehouse.insert(dense(day - 1, day));
      await warehouse.remove(dayAt(0), dayAt(day - 2));
    };
    const results = await play(run, { from: 3, until: 14, hours: [6], load });
    expect(results["13 06"]).toMatchObject({ status: "ok", loads: expect.stringContaining("Old rows are dropped") });
    expect(hook.types()).toEqual([]);
  },
);

test("a table that is cut down to its newest load has lost its rows", async () => {
  const { warehouse, run } = await watching(volume({ time_column: "loaded_at" }));
  await warehouse.insert(days(near(100, 32)).map((at) => at - (at % 86_400_000) + 3 * 3_600_000));
  await warehouse.sql("ALTER TABLE orders RENAME created_at TO loaded_at");
  await run(hoursInto(30, 6));
  await warehouse.sql(`DELETE FROM orders WHERE loaded_at < ${stamp(dayAt(31))}`);
  expect((await run(hoursInto(31, 6))).status).toBe("anomaly");
});

test("the odd row deleted every day does not cost a table its history", async () => {
  const { warehouse, run } = await watching(volume());
  await warehouse.insert(rows("1d", dayAt(0), dayAt(36), 100));
  for (let day = 30; day < 36; day++) {
    await run(dayAt(day));
    await warehouse.remove(dayAt(day - 1), instant(dayAt(day - 1)) + 1);
  }
  const result = await run(dayAt(36));
  expect([result.status, result.notes]).toEqual(["ok", undefined]);
});
