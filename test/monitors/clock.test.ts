// The clock jumps 30 days ahead, a run sees a write, and the clock comes back.
import { expect, test } from "vitest";
import { every } from "../support/world.ts";
import { shop } from "./support.ts";

const AHEAD = "2027-02-11T06:00Z";

test.each([
  ["freshness of all records", { type: "freshness", max_staleness: "2h" }],
  ["freshness of all records at every run", { type: "freshness" }],
  ["table stats", { type: "table_stats", metrics: ["change_delay"], max_staleness: "2h" }],
])("%s notices a stall after the clock came back", async (_, spec) => {
  const { insert, run } = await shop(spec);
  await insert([{ at: "2027-01-12T05:00Z" }]);
  await run();
  await insert([{ at: "2027-01-12T06:00Z" }]);
  expect((await run(AHEAD)).status).toBe("ok");
  expect(await run("2027-01-12T06:10Z")).toMatchObject({ status: "ok", points: [{ value: 0 }] });
  expect(await run("2027-01-12T09:10Z")).toMatchObject({ status: "anomaly", points: [{ value: 3 * 3600 }] });
});

test("learned freshness goes on learning real writes after it saw one in the future", async () => {
  const { insert, run } = await shop({ type: "freshness", time_column: "created_at" });
  await insert([...every("1h", "2026-12-20T00:00Z", "2027-01-12T06:01Z"), AHEAD].map((at) => ({ at })));
  await run();
  await run(AHEAD);
  const statuses: string[] = [];
  for (const at of every("1h", "2027-01-12T07:00Z", "2027-01-12T15:00Z")) {
    await insert([{ at }]);
    statuses.push((await run(at)).status);
  }
  expect(statuses).toEqual(Array(8).fill("ok"));
  expect((await run("2027-01-13T00:00Z")).status).toBe("anomaly");
});
