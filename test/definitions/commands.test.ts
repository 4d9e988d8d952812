import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { dump, load } from "js-yaml";
import { acceptSuggestions } from "../../src/definitions/suggest.ts";
import { saveRule, storedRules } from "../../src/store/documents.ts";
import { tablewatch } from "../support/cli.ts";
import { createReceiver, createWorld, ENGINES, every } from "../support/world.ts";
import { apply, createTables, monitorsOf, namesOf, write } from "./support.ts";

const shape = (name, keys = {}) => ({ name, type: "schema", table: "orders", ...keys });

describe.each(ENGINES)("on %s", (engine) => {
  // The command reads the real clock.
  const worldWith = (config = {}) =>
    createWorld({ at: new Date().toISOString(), warehouse: engine, store: engine, config });
  const cli = (world, ...args) => tablewatch(world.folder, args, world.env);

  test("plan shows the difference and changes nothing, and a broken file changes nothing", async () => {
    const world = await worldWith({ monitors: [shape("kept"), shape("edited"), shape("dropped")] });
    await apply(world);
    const before = await monitorsOf(world);
    await world.configure({ monitors: [shape("kept"), shape("edited", { table: "other" }), shape("added")] });
    expect(await cli(world, "plan")).toMatchObject({
      code: 0,
      stdout: `~ edited (schema on other)
    table: "orders" → "other"
    This starts a new series: its history is set aside, and an open incident is closed.
+ added (schema on orders)
- dropped (schema on orders)

Plan: 1 to create, 1 to update, 1 to archive.
`,
    });
    writeFileSync(world.path, readFileSync(world.path, "utf8").replace("table: other", "tabel: other"));
    const broken = await cli(world, "apply", "--json");
    expect([broken.code, broken.json().error]).toEqual([2, expect.stringMatching(/^tablewatch.yml:\d+: .*table/)]);
    expect(await monitorsOf(world)).toEqual(before);
  });

  test("apply gives a running bot a new source, a new channel and a monitor on them", async () => {
    const world = await worldWith();
    await world.start();
    const pager = await createReceiver();
    const file: any = load(readFileSync(world.path, "utf8"));
    file.sources.second = file.sources.warehouse;
    file.channels.pager = { webhook: pager.url };
    file.monitors = [
      { ...shape("rows", { source: "second", notify: "pager" }), type: "volume", threshold: { min: 1 } },
    ];
    writeFileSync(world.path, dump(file));
    expect((await cli(world, "apply", "--json")).json()).toMatchObject({
      applied: true,
      changes: [{ action: "create", monitor: "rows" }],
    });
    await world.advance("2m");
    expect(pager.types()).toEqual(["incident.opened"]);
  });

  test("what export prints applies with no change, whatever the defaults, and can be adopted", async () => {
    const defaults = { severity: "high", timezone: "Asia/Tokyo" };
    const world = await worldWith({ defaults });
    const app = await world.open();
    const query = "SELECT count(*)\nFROM orders WHERE email IN ('${HOME}', '$${a}', '${1}') ";
    const specs = [
      { name: "007", type: "sql", source: "warehouse", query: query.trim(), threshold: { max: 1e21 } },
      shape("“yes”", { source: "warehouse", notify: ["hook"], ...defaults, description: "null" }),
    ];
    await acceptSuggestions(app, specs, "slack:U1");
    const monitors = [{ type: "schema", notify: ["hook"], use_defaults: false }];
    await saveRule(
      app.store.db,
      "r",
      { name: "r", source: "warehouse", match: { tables: ["*"] }, monitors },
      "slack:U1",
    );
    await apply(world);

    write(world, "chat.yml", (await cli(world, "export")).stdout);
    await world.configure({ defaults, include: "chat.yml" });
    expect(await cli(world, "apply")).toMatchObject({
      code: 0,
      stdout: "No changes to monitors.\n",
      stderr: expect.stringMatching(/still owns rule r, 007.*--adopt/),
    });
    const { changes } = (await cli(world, "apply", "--adopt", "--json")).json();
    expect(changes.map(({ keys }) => Object.keys(keys))).toEqual([["owner"], ["owner"], ["owner"]]);
    expect(await storedRules(app.store.db)).toEqual([]);
  });

  test("suggest prints a file that can be included, or creates the monitors", async () => {
    const world = await worldWith({ monitors: [{ name: "mine", type: "freshness", table: "ORDERS" }] });
    await createTables(world, "unused");
    await world.warehouse.insert(every("2h", Date.now() - 40 * 86_400_000, Date.now()));
    const { stdout, stderr } = await cli(world, "suggest", world.warehouse.schema);
    expect(stdout).toMatch(/# Would have alerted 0 times in the last \d+ days.\n {2}- name: orders-volume/);
    expect(stderr).toMatch(/^Left out \w+.unused: it has no rows/);
    expect(await namesOf(world)).toEqual([]);
    write(world, "suggested.yml", stdout);
    await world.configure({ include: "suggested.yml" });
    const names = world.app.config.monitors.map(({ name }) => name);
    expect([names.includes("orders-volume"), names.includes("orders-freshness")]).toEqual([true, false]);

    expect((await cli(world, "suggest", "--accept")).stdout).toMatch(/orders-freshness[^]*Created 1 monitor\./);
    expect((await monitorsOf(world))["orders-freshness"].owner).toBe("chat");
  });
});
