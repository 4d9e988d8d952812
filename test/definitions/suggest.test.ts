import { describe, expect, test } from "vitest";
import { suggestMonitors } from "../../src/definitions/suggest.ts";
import { createWorld, ENGINES, every, iso, ms } from "../support/world.ts";
import { answerTo, CHATS, createTables, monitorsOf } from "./support.ts";

describe.each(ENGINES)("on %s", (engine) => {
  test("each table gets the monitors, time column, bucket and keys that suit it", async () => {
    const world = await createWorld({ warehouse: engine });
    const { warehouse } = world;
    await warehouse.insert(every("1m", "2027-01-03T00:00Z", "2027-01-12T00:00Z"));
    await warehouse.sql("CREATE TABLE stamped (created_at timestamp, landed timestamp)");
    const loadOf = (at) => at - (at % ms("1d")) + ms("27h") + ((Math.floor(at / ms("1d")) * 7) % 20) * ms("1m");
    const stamped = every("2h", "2026-11-20T00:00Z", "2027-01-08T00:00Z").map(
      (at) => `('${iso(at)}', '${iso(loadOf(at))}')`,
    );
    await warehouse.sql(`INSERT INTO stamped VALUES ${stamped.join()}`);
    await warehouse.sql(`CREATE TABLE codes (code text); INSERT INTO codes VALUES ('a');
      CREATE VIEW code_view AS SELECT * FROM codes;
      CREATE TABLE users (user_id integer, paid integer, updated_at timestamp); INSERT INTO users VALUES (1, 1, '2027-01-11');
      CREATE TABLE lookup (updated_at timestamp); INSERT INTO lookup VALUES ('2025-08-30');
      CREATE TABLE reloaded (loaded_at timestamp); INSERT INTO reloaded VALUES ('2027-01-11 03:10'), ('2027-01-11 03:10');
      CREATE TABLE untimed (created_at timestamp); INSERT INTO untimed VALUES (NULL); ANALYZE`);
    const [progress, skipped] = [[] as any[], [] as string[]];
    const found = await suggestMonitors(
      await world.open(),
      "warehouse",
      warehouse.schema.toUpperCase(),
      (...step) => progress.push(step),
      (reason) => skipped.push(reason),
    );
    const row = ({ spec }: any) => [spec.name, spec.time_column, spec.bucket].filter(Boolean).join(" ");
    const ofTypes = (...types) => found.filter(({ spec }) => types.includes(spec.type));
    expect(ofTypes("freshness", "volume").map(row).sort()).toEqual([
      "code_view-volume",
      "orders-freshness created_at",
      "orders-volume created_at 1h",
      "reloaded-freshness loaded_at",
      "stamped-freshness landed",
      "stamped-volume created_at 1d",
      "users-freshness updated_at",
    ]);
    const stored = ["codes", "lookup", "orders", "reloaded", "stamped", "untimed", "users"];
    const tablesOf = (type) =>
      ofTypes(type)
        .map(({ spec }) => spec.table?.split(".")[1])
        .sort();
    expect([tablesOf("table_stats"), tablesOf("schema")]).toEqual([stored, ["code_view", ...stored]]);
    expect(found.find(({ spec }) => spec.name === "stamped-volume")?.backtest).toMatch(/alerted 1 time .* alert now/);
    expect(skipped).toEqual([]);
    expect(progress.at(-1)).toEqual([8, 8]);
    expect(await monitorsOf(world)).toEqual({});
  });

  test("a misspelt schema or source is named", async () => {
    const world = await createWorld({ warehouse: engine });
    const [app, { schema }] = [await world.open(), world.warehouse];
    await expect(suggestMonitors(app, "warehouse", `${schema}x`)).rejects.toThrow(`Did you mean "${schema}"?`);
    await expect(suggestMonitors(app, "warehous", schema)).rejects.toThrow('Did you mean "warehouse"?');
  });
});

test("one request takes 200 tables, and says how many are left", async () => {
  const world = await createWorld();
  const tables = Array.from({ length: 203 }, (_, n) => `CREATE TABLE t${n} AS SELECT 1 AS a;`);
  await world.warehouse.sql(`BEGIN; ${tables.join("")} COMMIT`);
  const skipped: string[] = [];
  const found = await suggestMonitors(await world.open(), "warehouse", "t*", undefined, (why) => skipped.push(why));
  expect(new Set(found.map(({ spec }) => spec.table)).size).toBe(200);
  expect(skipped).toEqual([expect.stringMatching(/^3 more tables/)]);
});

test.each(CHATS)("in $platform, an editor reviews pages and creates those ticked", async ({ driver, engine }) => {
  const chat = await driver();
  const { editor, member } = chat.people;
  const world = await createWorld({ warehouse: engine, store: engine, chat });
  const tables = Array.from({ length: 11 }, (_, index) => `t${index + 10}`);
  await createTables(world, ...tables);
  for (const table of tables)
    await world.warehouse.insert(every("6h", "2027-01-01T00:00Z", "2027-01-12T00:00Z"), table);
  await world.start();
  expect((await answerTo(world, member, "suggest")).text).toMatch(/Only editors/);

  const answer = await answerTo(world, editor, `suggest ${world.warehouse.schema}`);
  expect(editor.answers().map(({ text }) => text.split("\n")[0])).toEqual([
    "Backtesting monitors for 12 tables…",
    "Backtested 10 of 12 tables…",
    expect.stringMatching(/^\d\d monitors suggested for 11 tables. Nothing is created yet.$/),
  ]);
  const form = await editor.pressForDialog(answer, "Review");
  expect(form.text).toMatch(/Left out \w+.orders: it has no rows/);
  await form.submit("Untick all");
  await form.fill("t10-volume", true);
  while (!form.text.includes("t20-freshness")) await form.submit("Next");
  await form.fill("t20-freshness", true);
  await form.submit();
  expect(form.closed).toBe(true);
  await world.settle();
  const monitors = await monitorsOf(world);
  expect(Object.keys(monitors).sort()).toEqual(["t10-volume", "t20-freshness"]);
  expect(monitors["t10-volume"]).toMatchObject({ spec: { notify: [chat.channel, "hook"] }, createdBy: editor.id });
  expect(monitors["t10-volume"].state.lastRunAt).not.toBeNull();
  expect(chat.messages()[0].text).toMatch(/created 2 suggested monitors/);
  expect((await editor.pressForDialog(answer, "Review")).text).toMatch(/used, expired/);
  expect((await answerTo(world, editor, "suggest t10")).text).toMatch(/4 monitors suggested for 1 table/);
  expect(chat.violations()).toEqual([]);
});
