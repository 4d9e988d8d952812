import { resolve } from "node:path";
import { dbtProjectAt } from "../imports/dbt-cache.ts";
import { lineageAmong, type Lineage } from "../lineage/lineage.ts";
import { groupBy } from "../lists.ts";
import type { KnownTable } from "../queries/tables.ts";
import type { Uses } from "../services.ts";

/** Undefined without a manifest. One that cannot be read costs only the grouping, never an alert. */
export async function readUpstream(
  { config, log }: Uses<"config" | "log">,
  source: string,
  database: string | undefined,
): Promise<Map<string, string[]> | undefined> {
  const fromRule = config.rules.find(
    ({ match, ...rule }) => match.type?.startsWith("dbt") && (rule.source ?? source) === source,
  );
  const manifest = config.sources[source]?.dbt_manifest ?? fromRule?.match.path;
  try {
    return manifest ? (await dbtProjectAt(resolve(config.folder, manifest))).upstream(database) : undefined;
  } catch (err) {
    log.warn({ err, source }, "cannot read the dbt manifest, so incidents are not grouped by lineage");
    return undefined;
  }
}

export async function loadLineage(app: Uses<"config" | "log">, tables: readonly KnownTable[]): Promise<Lineage> {
  const lineages: Lineage[] = [];
  for (const [source, own] of groupBy(tables, ({ source }) => source)) {
    const database = own.find((table) => table.database)?.database ?? undefined;
    const upstream = own.length > 1 ? await readUpstream(app, source, database) : undefined;
    if (upstream) lineages.push(lineageAmong(own, upstream));
  }
  return (tableId) => lineages.flatMap((lineage) => lineage(tableId));
}
