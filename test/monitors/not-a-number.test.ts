import { describe, expect, test } from "vitest";
import { backtest } from "../../src/runs/backtest.ts";
import { monitorsOf } from "../definitions/support.ts";
import { byGroup, daily, REAL_ENGINES, shop, statusesOf } from "./support.ts";

const AVERAGE = { type: "metric", time_column: "created_at", aggregate: "avg", column: "amount" };
const QUERY = "SELECT sum(amount) FROM orders WHERE created_at >= :window_start AND created_at < :window_end";
const BAD = { PostgreSQL: "NaN", DuckDB: "Infinity", SQLite: "9e999" };

describe.each(REAL_ENGINES.filter(({ name, isThere }) => isThere && name in BAD))(
  "on $name, a row that is not finite",
  (engine) => {
    const bad = (day, row = {}) => ({ at: `${day}T12:30Z`, amount: BAD[engine.name], ...row });
    async function steady(monitors, ...rows) {
      const made = await shop(monitors, { engine });
      await made.insert([...daily("2026-11-10", "2027-01-15", 3), ...rows]);
      return made;
    }

    test("fails its own bucket, by name, and no monitor that shares the statement", async () => {
      const others = [
        { type: "volume", time_column: "created_at" },
        { ...AVERAGE, column: "id", aggregate: "distinct_count" },
      ];
      const { runAll, world } = await steady(
        [AVERAGE, { type: "sql", query: QUERY, training: "20d" }, ...others],
        bad("2027-01-11"),
      );
      const results = await runAll();
      expect(statusesOf(results)).toEqual([
        expect.stringMatching(/judge amount in the bucket from 2027-01-11.*NaN or infinite/),
        expect.stringMatching(/judge the result in the bucket from 2027-01-11/),
        "ok",
        "ok",
      ]);
      expect(results[0].points).toMatchObject([{ at: "2027-01-11T00:00:00Z", value: null, status: "error" }]);
      expect(JSON.stringify(world.hook.events)).toMatch(/monitor\.errored.*2027-01-11/);
      expect(statusesOf(await runAll("2027-01-13T06:00Z"))).toEqual(Array(4).fill("ok"));
    });

    test("in history is named and left out, by a run, a catch-up and a backtest", async () => {
      const { run, world } = await steady(AVERAGE, bad("2026-11-23"), bad("2027-01-13"));
      expect(await run()).toMatchObject({
        status: "ok",
        notes: [expect.stringMatching(/out of training: 2026-11-23/)],
      });
      const caughtUp = await run("2027-01-15T06:00Z", { catchUp: true });
      expect(caughtUp.points.map(({ status }) => status)).toEqual(["ok", "ok", "error", "ok"]);
      expect(caughtUp).toMatchObject({ error: expect.stringContaining("2027-01-13"), gaps: [] });
      const { points } = await backtest(world.app, (await monitorsOf(world))["monitor-0"].spec);
      expect(points.filter(({ status }) => status === "error").map(({ at }) => at)).toEqual(
        ["2026-11-23", "2027-01-13"].map(Date.parse),
      );
    });

    test("fails one group, while another opens an incident, and recovers when it is removed", async () => {
      const spec = { ...AVERAGE, group_by: "country", threshold: { max: 50 } };
      const { run, sql, world } = await steady(
        spec,
        bad("2027-01-11", { country: "FR" }),
        bad("2027-01-11", { country: "US", amount: 99 }),
      );
      const result = await run();
      expect(byGroup(result)).toEqual({ DE: "ok", FR: "error", US: "anomaly" });
      expect(result).toMatchObject({ error: expect.stringContaining("country = FR"), incident: { state: "open" } });
      expect(world.hook.types().sort()).toEqual(["incident.opened", "monitor.errored"]);
      await sql("UPDATE orders SET amount = 1");
      expect(await run("2027-01-12T07:00Z")).toMatchObject({ status: "ok", incident: { state: "resolved" } });
    });
  },
);
