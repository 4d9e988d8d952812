// An edit of a limit is judged at once, however it arrives.
import { expect, test } from "vitest";
import { apply, monitorsOf } from "../definitions/support.ts";
import { office, SLACK } from "../form/support.ts";

const volume = (min) => ({ type: "volume", time_column: "created_at", threshold: { min } });
const inFile = (min, keys = {}) => ({ monitors: [{ name: "v", table: "orders", ...volume(min), ...keys }] });
const inRule = (min) => ({ rules: [{ name: "r", match: { tables: ["*.orders"] }, monitors: [volume(min)] }] });
const stateOf = async (world) => Object.values(await monitorsOf(world))[0].state;

test("a limit that is edited in the form is judged at once", async () => {
  const { form, save, chat } = await office(SLACK);
  await save(await form({ Type: "Volume", "Minimum rows": "3" }));
  await save(await form({ "Minimum rows": "5" }, "edit orders-volume"));
  expect(chat.messages()[0].text).toMatch(/at least 5[^]*Open incident/);
  await save(await form({ "Minimum rows": "2" }, "edit orders-volume"));
  expect(chat.messages()[0].text).toMatch(/at least 2[^]*Healthy/);
  expect(chat.messages()[0].text).not.toMatch(/edited after/);
});

test.each([
  ["a file", inFile],
  ["a rule", inRule],
])("a limit that is edited in %s is judged at once, after apply or a restart", async (_, config) => {
  const { world } = await office(SLACK, config(3));
  await world.configure(config(5));
  await apply(world);
  await world.settle();
  expect(world.hook.types()).toEqual(["incident.opened"]);
  await world.stop();
  await world.configure(config(2));
  await world.start();
  expect(world.hook.types()).toEqual(["incident.opened", "incident.resolved"]);
});

test("a new description or severity costs no run", async () => {
  const { world } = await office(SLACK, inFile(3));
  const { lastRunAt } = await stateOf(world);
  await world.advance("1m");
  await world.configure(inFile(3, { description: "Orders", severity: "high" }));
  await apply(world);
  await world.settle();
  expect((await stateOf(world)).lastRunAt).toBe(lastRunAt);
});

test("a monitor that only runs when asked says that its verdict is older than its limit", async () => {
  const { world, ask, member } = await office(SLACK, inFile(3, { schedule: "on_demand" }));
  await world.run();
  await world.configure(inFile(5, { schedule: "on_demand" }));
  await apply(world);
  expect((await ask(member, "show v")).text).toMatch(/at least 5[^]*edited after this verdict/);
  await world.run();
  expect((await ask(member, "show v")).text).not.toMatch(/edited after/);
});
