import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { dump } from "js-yaml";
import { reconcile } from "../../src/definitions/reconcile.ts";
import { createSlackDriver } from "../support/slack-driver.ts";
import { createWorld, ENGINES } from "../support/world.ts";
import { apply, createTables, elsewhere, monitorsOf, namesOf, write } from "./support.ts";

const rule = (match, more = {}) => ({ name: "r", match, monitors: [{ type: "schema" }], ...more });
const RAW = rule({ tables: ["raw_*"] });

function manifest(schema, ...sources) {
  const node = (keys) => ({ database: "d", schema, config: { enabled: true }, ...keys });
  const byName = (nodes) => Object.fromEntries(nodes.map((one) => [one.name, node(one)]));
  return JSON.stringify({
    metadata: { dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json" },
    sources: byName(sources.map((one) => ({ resource_type: "source", identifier: one.name, ...one }))),
    nodes: byName([{ resource_type: "model", name: "fct", alias: "orders", depends_on: { nodes: [] } }]),
  });
}

describe.each(ENGINES)("on %s", (engine) => {
  async function worldWith(config, ...tables) {
    const world = await createWorld({ warehouse: engine, store: engine, config });
    await createTables(world, ...tables);
    return world;
  }

  test("a pattern covers its tables, less those excluded, tuned or replaced", async () => {
    const world = await worldWith({}, "raw_a", "raw_b", "raw_c", "raw_tmp_1");
    await world.warehouse.sql("CREATE VIEW raw_view AS SELECT * FROM orders");
    const table = `${world.warehouse.schema}.raw_c`;
    const keys = {
      monitors: [{ type: "table_stats" }, { type: "volume", name: "rows", time_column: "created_at" }],
      overrides: { raw_a: { severity: "high", expression: "created_at" }, raw_b: { name: "rows", enabled: false } },
    };
    await world.configure({
      rules: [rule({ tables: ["RAW_*"], exclude: ["raw_tmp_*"] }, keys)],
      monitors: [{ name: `r/${table}/rows`, type: "schema", table }],
    });
    await apply(world);
    const monitors = await monitorsOf(world);
    expect(await namesOf(world)).toEqual([
      ...["a", "b", "c"].flatMap((letter) => [`r/raw_${letter}/rows`, `r/raw_${letter}/table_stats`]),
      "r/raw_view/rows",
    ]);
    expect(monitors["r/raw_a/table_stats"].spec.severity).toBe("high");
    expect(monitors["r/raw_a/rows"].spec).not.toHaveProperty("time_column");
    expect([monitors["r/raw_b/rows"].spec.enabled, monitors["r/raw_b/table_stats"].spec.enabled]).toEqual([
      false,
      undefined,
    ]);
    expect(monitors["r/raw_c/rows"].spec.type).toBe("schema");
    expect((await apply(world)).changes).toEqual([]);
  });

  test("dbt sources bring their row time, filter and limit, and one that the warehouse lacks is named", async () => {
    const world = await worldWith(
      { rules: [rule({ type: "dbt_source" }, { monitors: [{ type: "freshness" }] })] },
      "other",
    );
    const freshness = { error_after: { count: 1501, period: "minute" }, filter: "country = 'DE'" };
    const sources = [
      { name: "shop", identifier: "ORDERS", loaded_at_field: "created_at", freshness },
      { name: "lost" },
    ];
    write(world, "target/manifest.json", manifest(world.warehouse.schema, ...sources));
    await world.warehouse.insert([{ at: "2027-01-10T00:00Z" }, { at: "2027-01-11T23:00Z", country: "FR" }]);
    expect(await world.run()).toMatchObject([{ status: "anomaly", points: [{ value: 48 * 3600, high: 1501 * 60 }] }]);
    expect((await apply(world)).warnings).toContainEqual(expect.stringMatching(/names \w+.lost, which source/));
  });

  test("dbt models, SQLMesh external models and Coalesce sources are matched", async () => {
    const types = { dbt_model: "dbt/m.json", sqlmesh_external: "mesh", coalesce_source: "coalesce" };
    const rules = Object.entries(types).map(([type, path]) => rule({ type, path }, { name: type }));
    const world = await worldWith({ rules }, "raw_a", "raw_b");
    const { schema } = world.warehouse;
    write(world, "dbt/m.json", manifest(schema));
    write(world, "mesh/external_models.yaml", `- name: lake.${schema}.raw_a`);
    const operation = { type: "sourceInput", locationName: "SRC" };
    write(world, "coalesce/nodes/SRC-RAW_B.yml", dump({ name: "RAW_B", operation }));
    write(world, "coalesce/environments/e.yml", dump({ name: "Prod", mappingDefinitions: { SRC: { schema } } }));
    await apply(world);
    const names = ["coalesce_source/raw_b/schema", "dbt_model/orders/schema", "sqlmesh_external/raw_a/schema"];
    expect(await namesOf(world)).toEqual(names);

    write(world, "mesh/external_models.yaml", "- name: [");
    expect((await apply(world)).problems).toEqual([expect.stringMatching(/"sqlmesh_external" could not be matched/)]);
    expect(await namesOf(world)).toEqual(names);
  });

  test("one table that does not suit a rule is a problem, and the others are watched", async () => {
    const monitors = [{ type: "volume", bucket: "1h" }];
    const world = await worldWith({ rules: [rule({ type: "dbt_source" }, { monitors })] }, "raw_a");
    const sources = [{ name: "orders", loaded_at_field: "created_at" }, { name: "raw_a" }];
    write(world, "target/manifest.json", manifest(world.warehouse.schema, ...sources));
    expect((await apply(world)).problems).toEqual([expect.stringMatching(/raw_a, bucket: bucket needs a time_column/)]);
    expect(await namesOf(world)).toEqual(["r/orders/volume"]);
  });

  test("a running bot picks up a new table, and reports a lost one once", async () => {
    const world = await worldWith({ rules: [RAW] }, "raw_a");
    await world.start();
    await createTables(world, "raw_b");
    await world.advance("15m");
    expect((await monitorsOf(world))["r/raw_b/schema"].state.status).toBe("ok");

    await world.warehouse.sql("DROP TABLE raw_a");
    for (const step of ["6h", "1d", "3d"]) await world.advance(step);
    expect((await monitorsOf(world))["r/raw_a/schema"].state.error).toMatch(/raw_a does not exist/);
    await world.advance("4d");
    expect(await namesOf(world)).toEqual(["r/raw_b/schema"]);
    expect(world.hook.types()).toEqual(["monitor.errored"]);
  });

  test("a bot with a stale file and manifest follows the applied rules, and undoes nothing", async () => {
    const dbt = rule({ type: "dbt_source" }, { name: "dbt" });
    const world = await worldWith({ project: "shop", rules: [RAW, dbt] }, "raw_a", "stg_a");
    const { schema } = world.warehouse;
    write(world, "target/manifest.json", manifest(schema, { name: "orders" }));
    await world.start();
    write(world, "ci/target/manifest.json", manifest(schema, { name: "orders" }, { name: "raw_a" }));
    const rules = [rule({ tables: ["stg_*"] }), dbt];
    const monitors = [{ name: "new", type: "schema", table: "orders" }];
    await reconcile(await elsewhere(world, "ci/tablewatch.yml", { project: "shop", rules, monitors }), {
      archive: true,
    });
    await createTables(world, "raw_b", "stg_b");
    await world.advance("1h");
    expect(await namesOf(world)).toEqual([
      "dbt/orders/schema",
      "dbt/raw_a/schema",
      "new",
      "r/stg_a/schema",
      "r/stg_b/schema",
    ]);
    expect((await monitorsOf(world))["dbt/orders/schema"].spec.notify).toBeUndefined();
  });
});

test("a rule whose source is down at start says so once, and is matched a minute after it is back", async () => {
  const chat = await createSlackDriver();
  const world = await createWorld({ chat, config: { rules: [rule({ tables: ["*"] })] } });
  const file = join(world.folder, "warehouse.db");
  renameSync(file, `${file}.away`);
  await world.start();
  for (const step of ["1m", "1m"]) await world.advance(step);
  expect(chat.messages().map(({ text }) => text)).toEqual([expect.stringMatching(/Rule "r" could not be matched/)]);

  renameSync(`${file}.away`, file);
  await world.advance("1m");
  expect(await namesOf(world)).toEqual(["r/orders/schema"]);
  const [message] = chat.messages();
  for (const { text } of [message, message.replies[0]]) expect(text).toMatch(/Rule "r" is watching its tables now/);
  expect(world.hook.types()).toEqual(["monitor.errored", "monitor.recovered"]);
});

test("a rule that matches nothing says so in chat, once, and pages nobody", async () => {
  const chat = await createSlackDriver();
  const world = await createWorld({ chat, config: { rules: [RAW] } });
  await world.start();
  await world.stop();
  await world.start();
  expect(chat.messages().map(({ text }) => text)).toEqual([expect.stringMatching(/Rule "r" watches nothing/)]);
  expect(world.hook.types()).toEqual([]);
});

test("a bot whose file is broken when it is told of an apply keeps its settings", async () => {
  const world = await createWorld({ config: { project: "shop" } });
  await world.start();
  writeFileSync(world.path, "sources: [");
  const monitors = [{ name: "new", type: "schema", table: "orders" }];
  await reconcile(await elsewhere(world, "ci.yml", { project: "shop", monitors }), { archive: true });
  await world.advance("1m");
  expect((await monitorsOf(world)).new.state.status).toBe("ok");
  expect(world.logs.filter(({ level }) => level >= 50)).toMatchObject([{ msg: expect.stringMatching(/yml:1: /) }]);
});
