import { expect, test } from "vitest";
import { every } from "../support/world.ts";
import { daily, shop } from "./support.ts";

const FAILURES = { type: "volume", time_column: "created_at", where: "amount = 0" };

test("the days before a filter first matched were zeros", async () => {
  const { insert, run } = await shop(FAILURES);
  await insert([...daily("2026-12-10", "2027-01-11", 50), ...daily("2027-01-11", "2027-01-12", 50, { amount: 0 })]);
  expect((await run()).points).toMatchObject([{ value: 50, status: "anomaly" }]);
});

test.each([FAILURES, { ...FAILURES, time_column: null }])("so are those that runs saw: %j", async (spec) => {
  const { insert, run, world } = await shop({ ...spec, schedule: "daily" });
  for (const at of every("1d", "2027-01-12T18:00Z", "2027-02-02")) {
    await insert([{ at: at - 86_400_000 }, { at }]);
    expect((await run(at)).status).toBe("empty");
  }
  expect(world.hook.types()).toEqual(["monitor.errored"]);
  await insert([...daily("2027-02-01", "2027-02-02", 50, { amount: 0 }), { at: "2027-02-02T17:00Z" }]);
  expect((await run("2027-02-02T18:00Z")).status).toBe("anomaly");
});

test("a filter that began to match weeks ago is judged by those weeks", async () => {
  const { insert, run } = await shop(FAILURES);
  await insert([...daily("2026-06-01", "2027-01-12", 5), ...daily("2026-12-31", "2027-01-12", 50, { amount: 0 })]);
  expect((await run()).status).toBe("ok");
});
