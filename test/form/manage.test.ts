import { describe, expect, test } from "vitest";
import { load } from "js-yaml";
import { monitorEntry } from "../../src/config/write-yaml.ts";
import { daily } from "../monitors/support.ts";
import { fill, office, PLATFORMS, SLACK } from "./support.ts";

const timed = { table: "orders", time_column: "created_at" };

describe.each(PLATFORMS)("$name", (platform) => {
  test("show, run, pause, resume and delete", async () => {
    const { form, save, ask, editor, member, monitors, world, chat } = await office(platform);
    await save(await form({ Type: "Volume", "Minimum rows": "3", Name: "Daily orders" }));
    const [card] = chat.messages();
    expect((await ask(member, "show “daily ORDERS” ")).text).toMatch(/at least 3[^]*Healthy[^]*cost \d+ statements?/);
    expect((await ask(member, "show daily order")).text).toMatch(/Did you mean "Daily orders"/);
    expect((await ask(member, "pause Daily orders")).text).toMatch(/Only editors/);
    expect((await editor.pressForDialog(card, "SQL")).text).toMatch(/count\(\*\)/);

    await ask(editor, "Pause Daily orders");
    await world.advance("2d");
    expect(card.text).toMatch(/Paused/);
    expect(world.hook.types()).toEqual([]);
    await ask(editor, "resume Daily orders");
    expect(world.hook.types()).toEqual(["incident.opened"]);

    await world.warehouse.insert(daily("2027-01-12", "2027-01-14", 3));
    await member.command("run Daily orders");
    await world.settle();
    expect(world.hook.types().at(-1)).toBe("incident.resolved");

    const question = await ask(editor, "delete Daily orders");
    expect(await monitors()).toHaveLength(1);
    await editor.press(question, "Delete");
    await world.settle();
    expect([await monitors(), card.text]).toEqual([[], expect.stringMatching(/was deleted/)]);
  });

  test("a new limit or schedule keeps the series, and a new bucket warns and starts another", async () => {
    const { form, save, monitors } = await office(platform);
    await save(await form({ Type: "Volume" }));
    const [before] = await monitors();
    const tuning = await form(
      { "Minimum rows": "1", Schedule: "hourly", Offset: "1h", Severity: "high" },
      "edit orders-volume",
    );
    expect(tuning.text).not.toMatch(/new series/);
    await save(tuning);
    const [tuned] = await monitors();
    expect(tuned.spec).toEqual({
      ...before.spec,
      threshold: { min: 1 },
      schedule: "hourly",
      offset: "1h",
      severity: "high",
    });
    expect(tuned.state.progress.coverage).toEqual(before.state.progress.coverage);

    const changing = await form({ "Minimum rows": "", Bucket: "6h" }, "edit orders-volume");
    expect(changing.text).toMatch(/starts a new series/);
    await save(changing);
    const [changed] = await monitors();
    expect(changed.state.progress.measure).not.toBe(before.state.progress.measure);
    expect(changed.spec).not.toHaveProperty("threshold");
  });

  test("a group that has ended is retired from the card, and brought back", async () => {
    const { form, save, world, editor, chat, monitors } = await office(platform);
    await world.warehouse.insert(daily("2027-01-08", "2027-01-10", 1, { country: "FR" }));
    await save(
      await form({ Type: "Completeness", Columns: ["email"], "Minimum % filled": "95", "Group by": "country" }),
    );
    const [card] = chat.messages();
    expect(card.text).toMatch(/Nothing to judge for country = FR/);
    const statusNext = async () => {
      await world.advance("6h");
      return (await monitors())[0].state.status;
    };
    const groups = await editor.pressForDialog(card, "Groups");
    await fill(groups, { Group: "country = FR" });
    await save(groups);
    expect(await statusNext()).toBe("ok");
    await editor.press(card, "Watch again");
    await world.settle();
    expect(await statusNext()).toBe("empty");
  });
});

test("the form of a monitor from the config file gives back its own definition", async () => {
  const monitors = [
    {
      type: "freshness",
      table: "ORDERS",
      expression: "created_at",
      training: "30d",
      owners: ["U0123456789", "U0123456780"],
    },
    { type: "freshness", ...timed, schedule: "on_demand", max_staleness: "2d", cdc: true },
    { type: "volume", ...timed, bucket: "2h", threshold: { change: 20 }, enabled: false },
    { type: "completeness", table: "orders", columns: ["email"] },
    { type: "schema", table: "orders", columns: ["id"], types: { id: "int" } },
    { type: "sql", query: "SELECT 1", threshold: { min: 0 } },
    { type: "metric", ...timed, aggregate: "max", column: "amount", direction: "up" },
    { type: "table_stats", table: "orders", metrics: ["change_delay"] },
  ].map((spec, index) => ({ name: `m${index}`, ...spec }));
  const { form, world } = await office(SLACK, { monitors, defaults: { sensitivity: "low" } });
  for (const spec of world.app.config.monitors) {
    const one = await form({}, `edit ${spec.name}`);
    await one.submit();
    expect(
      load(
        one.text
          .slice(one.text.indexOf("\n- "))
          .split("```")[0]
          .replace(/\n\S*Back.*/s, ""),
      ),
      one.text,
    ).toEqual([monitorEntry(world.app.config, spec)]);
    one.close();
  }
});

test("taking a failing column out of a monitor ends its incident", async () => {
  const { form, save, world } = await office(SLACK);
  await world.warehouse.insert(daily("2027-01-11", "2027-01-12", 1, { email: null }));
  await save(await form({ Type: "Completeness", Columns: ["email", "amount"], "Minimum % filled": "95" }));
  await save(await form({ Columns: ["amount"] }, "edit orders-completeness"));
  expect(world.hook.types()).toEqual(["incident.opened", "incident.resolved"]);
});

test("a schema change stands until it is accepted", async () => {
  const { form, save, world, chat, editor, monitors } = await office(SLACK);
  await save(await form({ Type: "Schema" }));
  await world.warehouse.sql("ALTER TABLE orders DROP COLUMN email");
  for (let run = 0; run < 2; run++) await world.advance("6h");
  const incident = chat.messages()[1];
  expect(incident.text).toMatch(/− email \(TEXT\) was removed/);
  await editor.press(
    incident,
    incident.buttons.find((label) => label.startsWith("Accept")),
  );
  await world.settle();
  await world.advance("6h");
  expect([world.hook.types(), (await monitors())[0].state.status]).toEqual([
    ["incident.opened", "incident.resolved"],
    "ok",
  ]);
});
