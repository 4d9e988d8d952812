import { write } from "../definitions/support.ts";

/* Manifests in the shape that dbt writes, for a world's warehouse. */

export const TESTS_RULE = {
  name: "dbt",
  match: { type: "dbt_model" },
  monitors: [{ type: "validity", checks: "dbt" }],
};

export const databaseOf = (world) => /^postgres.*\/(\w+)$/.exec(world.warehouse.url)?.[1] ?? "main";

export const model = (name, keys = {}) => ({ resource_type: "model", name, alias: name, ...keys });
export const source = (name, keys = {}) => ({
  resource_type: "source",
  source_name: "raw",
  name,
  identifier: name,
  ...keys,
});

const CONFIG = {
  enabled: true,
  severity: "ERROR",
  where: null,
  limit: null,
  fail_calc: "count(*)",
  warn_if: "!= 0",
  error_if: "!= 0",
};

/** A generic test such as `dbt_utils.recency`, on `orders` unless `on` names another table. */
export function generic(kind, kwargs = {} as any, { on = "orders", also = [] as string[], config = {}, ...keys } = {}) {
  const [name, namespace = null] = kind.split(".").reverse();
  const words = Object.values(kwargs)
    .flat()
    .map((value) => String(value).replace(/\W+/g, "_"));
  return {
    resource_type: "test",
    name: [namespace ?? [], name, on, words.join("__")].flat().join("_"),
    column_name: kwargs.column_name ?? null,
    test_metadata: { name, namespace, kwargs: { ...kwargs, model: `{{ get_where_subquery(ref('${on}')) }}` } },
    depends_on: { nodes: [...also, on] },
    config: { ...CONFIG, ...config },
    ...keys,
  };
}

export function singular(name, raw_code, { config = {}, ...keys } = {}) {
  return {
    resource_type: "test",
    name,
    raw_code,
    depends_on: { nodes: ["orders"] },
    config: { ...CONFIG, ...config },
    ...keys,
  };
}

export function manifestFor(world, all, more = {}) {
  const [nodes, sources] = [{}, {}];
  for (const node of all) {
    const placed = { database: databaseOf(world), schema: world.warehouse.schema, package_name: "shop", ...node };
    const relation = [placed.database, placed.schema, node.identifier ?? node.alias].map((part) => `"${part}"`);
    const id = node.resource_type === "test" ? `test.${node.name}.${Object.keys(nodes).length}` : node.name;
    (node.resource_type === "source" ? sources : nodes)[id] = { relation_name: relation.join("."), ...placed };
  }
  const metadata = { dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json", project_name: "shop" };
  return JSON.stringify({ metadata, nodes, sources, ...more });
}

export const writeManifest = (world, all, more = {}) =>
  write(world, "target/manifest.json", manifestFor(world, all, more));
