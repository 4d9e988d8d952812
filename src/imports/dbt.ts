import * as z from "zod";
import { readText } from "../files/text.ts";
import { upstreamTables, type Step } from "../lineage/upstream.ts";
import { DAY, HOUR, MINUTE } from "../time/duration.ts";
import { distinctTables, fullName, tableName, type ImportedTable } from "./imported.ts";
import { optionalText, parseFile } from "./project-files.ts";

export interface DbtProject {
  sources: ImportedTable[];
  models: ImportedTable[];
  /** For each table, seeds and snapshots too, every table that it is built from, directly or not, nearest first. */
  upstream: Map<string, string[]>;
}

const PERIODS = { minute: MINUTE, hour: HOUR, day: DAY };
const TABLE_TYPES = ["source", "model", "seed", "snapshot"];

// A limit that is not set is null, or holds nulls.
const limitMs = z
  .object({ count: z.number().nonnegative().nullish(), period: z.enum(["minute", "hour", "day"]).nullish() })
  .nullish()
  .transform((limit) => (limit?.count && limit.period ? limit.count * PERIODS[limit.period] : undefined));

// These sit at the top of a node, under `config` (from dbt 1.9), or both.
const freshnessSettings = {
  loaded_at_field: optionalText,
  freshness: z.object({ warn_after: limitMs, error_after: limitMs, filter: optionalText }).nullish(),
};

// A project may put the quotes of an awkward name in the name itself.
const identifier = optionalText.transform((name) => name?.replace(/^(["`])(.+)\1$/, "$2"));

const nodeSchema = z.object({
  resource_type: z.string(),
  name: z.string(),
  identifier,
  alias: identifier,
  schema: identifier,
  database: identifier,
  description: optionalText,
  depends_on: z.object({ nodes: z.array(z.string()).nullish() }).nullish(),
  config: z.object({ enabled: z.boolean().nullish(), materialized: optionalText, ...freshnessSettings }).nullish(),
  ...freshnessSettings,
});
type DbtNode = z.output<typeof nodeSchema>;

const manifestSchema = z.object({
  metadata: z.object({ dbt_schema_version: z.string().includes("/manifest/", "Expected target/manifest.json") }),
  nodes: z.record(z.string(), nodeSchema),
  sources: z.record(z.string(), nodeSchema),
});

function toTable(node: DbtNode): ImportedTable {
  const { config, database, description } = node;
  const loadedAt = node.loaded_at_field ?? config?.loaded_at_field;
  const [own, configured] = [node.freshness, config?.freshness];
  const isColumn = /^[\p{L}_][\p{L}\p{N}_$]*$/u.test(loadedAt ?? "");
  return {
    table: tableName(node.schema, node.identifier ?? node.alias ?? node.name),
    database,
    description,
    [isColumn ? "timeColumn" : "expression"]: loadedAt,
    where: own?.filter ?? configured?.filter,
    maxStalenessMs: own?.error_after ?? configured?.error_after ?? own?.warn_after ?? configured?.warn_after,
  };
}

/** The enabled sources and models of a dbt `manifest.json` that are in the warehouse, and their lineage. */
export async function readDbtManifest(path: string): Promise<DbtProject> {
  const text = await readText(path);
  const manifest = parseFile(path, "a dbt manifest", manifestSchema, () => JSON.parse(text));
  const nodes = Object.entries({ ...manifest.sources, ...manifest.nodes })
    .filter(([, node]) => TABLE_TYPES.includes(node.resource_type) && node.config?.enabled !== false)
    .map(([id, node]) => ({ id, node, table: node.config?.materialized === "ephemeral" ? undefined : toTable(node) }));

  // A source that names a model's own table is the same step, so lineage runs through it.
  const stepsByTable = new Map<string, Step>();
  const stepsById = new Map<string, Step>();
  for (const { id, table } of nodes) {
    const key = table ? fullName(table) : id;
    const step = stepsByTable.get(key) ?? { table: table?.table, parents: [] };
    stepsByTable.set(key, step);
    stepsById.set(id, step);
  }
  for (const { id, node } of nodes) {
    stepsById.get(id)?.parents.push(...(node.depends_on?.nodes ?? []).flatMap((parent) => stepsById.get(parent) ?? []));
  }

  const tablesOf = (type: string): ImportedTable[] =>
    distinctTables(nodes.flatMap(({ node, table }) => (table && node.resource_type === type ? table : [])));
  return {
    sources: tablesOf("source"),
    models: tablesOf("model"),
    upstream: upstreamTables([...stepsByTable.values()]),
  };
}
