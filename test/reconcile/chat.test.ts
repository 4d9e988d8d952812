// What people see and do: the form, the incident's card, and a source that is down.
import { renameSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { verifyMonitors } from "../../src/definitions/verify.ts";
import { reconcile } from "../../src/definitions/reconcile.ts";
import { errorsOf, fill, PLATFORMS } from "../form/support.ts";
import { createSlackDriver } from "../support/slack-driver.ts";
import { orders, pair } from "./support.ts";

test.each(PLATFORMS)("the form picks the original's source, table and columns in $name", async ({ driver }) => {
  const chat: any = await driver();
  const { world, config, original, both } = await pair({}, { chat });
  await both(orders(10));
  await original.run("CREATE TABLE sales AS SELECT id AS no, created_at, amount FROM orders");
  await world.configure({ ...config, monitors: [] });
  await world.start();
  const form = await chat.people.editor.openForm("create");
  await fill(form, { Type: "Reconcile", Source: "lake", Table: "main.orders" });
  await form.submit("Save");
  expect(errorsOf(form)).toEqual({ "Original table": "This is required." });
  await fill(form, { "Original's source": "shop", "Original table": "main.sales", Key: ["id"], Sums: ["amount"] });
  await form.submit("Save");
  expect(errorsOf(form)).toEqual({
    "Original's key": expect.stringContaining('main.sales on shop has no column "id"'),
  });
  await fill(form, { "Original's key": ["no"], Tolerate: "1%" });
  await form.submit("Save");
  expect(form.closed, form.text).toBe(true);
  await world.settle();

  const saved = async () => JSON.parse((await world.app.store.db.monitor.findFirst()).spec);
  const against = { source: "shop", table: "main.sales", key: ["no"] };
  expect(await saved()).toMatchObject({ against, key: ["id"], sums: ["amount"], tolerate: "1%" });
  const edit = await chat.people.editor.openForm("edit orders-reconcile");
  await fill(edit, { Tolerate: "3" });
  await edit.submit("Save");
  expect(await saved()).toMatchObject({ against, tolerate: 3 });
  expect(chat.violations()).toEqual([]);
});

test("missing rows are one finding on the card, and Rerun sees the backfill", async () => {
  const chat: any = await createSlackDriver();
  const { world, copy, original } = await pair({}, { chat });
  const rows = orders(1200);
  await original.insert(rows);
  await copy.insert(rows.slice(10));
  await world.start();
  await world.advance("1m");
  const card = chat.messages().at(-1);
  expect(card.text).toMatch(/main\.orders on lake has 1,190 rows and main\.orders on shop has 1,200\./);
  expect(card.text).not.toMatch(/anomalies|amount/);
  await copy.insert(rows.slice(0, 10));
  await chat.people.member.press(card, "Rerun");
  await world.settle();
  expect(world.hook.types()).toEqual(["incident.opened", "incident.resolved"]);
});

test("a source that is down is one message with its name, and resolves nothing", async () => {
  const chat: any = await createSlackDriver();
  const { world, config, copy, original, both } = await pair({}, { chat });
  const [monitor] = config.monitors;
  const monitors = [
    monitor,
    { ...monitor, name: "counts", key: undefined },
    { ...monitor, name: "elsewhere", source: "warehouse" },
    { name: "own", type: "volume", source: "shop", table: "orders", threshold: { min: 1 } },
    { name: "bystander", type: "volume", source: "lake", table: "orders", threshold: { min: 1 } },
  ];
  await world.configure({ ...config, monitors });
  await both(orders(10));
  await copy.run("DELETE FROM orders WHERE id = 2");
  await world.run();
  const before = chat.messages().length;

  renameSync(original.file, `${original.file}.away`);
  await copy.insert([orders(10)[1]]);
  const results = await world.run("2027-01-12T07:00Z");
  expect(results.map(({ status }) => status).sort()).toEqual(["error", "error", "error", "error", "ok"]);
  expect(results.find((one) => one.monitor === "copy")).toMatchObject({ points: [], incident: { state: "open" } });
  await world.run("2027-01-12T08:00Z");
  const told = () =>
    chat
      .messages()
      .slice(before)
      .map(({ text }) => text);
  expect(told()).toEqual([expect.stringMatching(/Could not check: source shop[^]*4 monitors have had no verdict/)]);

  renameSync(`${original.file}.away`, original.file);
  await world.run("2027-01-12T09:00Z", { monitors: ["copy"] });
  expect(told()[0]).toContain("Source shop can be read again");
});

describe("is refused at its line", () => {
  test.each([
    [{ against: { source: "shopp" } }, /:\d+.*There is no source "shopp"\. Did you mean "shop"\?/],
    [{ against: { source: "lake" } }, /This is the monitor's own table/],
    [{ against: { sums: ["a", "b"] } }, /one column for each/],
    [{ against: { tabel: "x" } }, /Did you mean "table"\?/],
    [{ group_by: "id" }, /Unknown key "group_by"/],
  ])("when the file is read: %j", async (keys, message) => {
    await expect((await pair(keys)).run()).rejects.toThrow(message);
  });

  test.each([
    [{ sums: ["amont"] }, /no column "amont"\. Did you mean "amount"\?/],
    [{ sums: ["created_at"] }, /A sum needs numbers, but "created_at"/],
    [{ key: "created_at" }, /A key must be a number, text, a date or a UUID/],
    [{ against: { key: "no" } }, /main\.orders on shop has no column "no"/],
    [{ against: { table: "lost" } }, /Table lost does not exist on shop/],
    [{ where: "typeof(id) GLOB 'i*' AND unixepoch(created_at) > 0" }, /Source "shop" did not accept.*against\.where/],
  ])("when it is applied: %j", async (keys, message) => {
    const { world } = await pair(keys, { engines: ["SQLite", "DuckDB"] });
    const app = await world.open();
    const { problems } = await verifyMonitors(app, (await reconcile(app, { archive: false })).monitors);
    expect(problems[0]).toMatch(/tablewatch\.yml:\d+/);
    expect(problems[0]).toMatch(message);
  });
});
