import { resolve } from "node:path";
import { settleSpec, type Settings } from "../config/config.ts";
import { ruleInputs, sourceOfRule } from "../config/rule-specs.ts";
import type { Rule } from "../config/schema.ts";
import { dbtProjectAt } from "../imports/dbt-cache.ts";
import type { ImportedTable } from "../imports/imported.ts";
import { findType, type Spec } from "../monitors/spec.ts";
import { habitsByName } from "../monitors/time-columns.ts";
import { someOf } from "../monitors/words.ts";
import type { Table, TableRef } from "../queries/catalog.ts";
import { tableMatcher } from "../queries/patterns.ts";
import { paced } from "../runs/pace.ts";
import type { Uses } from "../services.ts";

async function importedTables(
  { config }: Uses<"config">,
  source: string,
  rule: Rule,
): Promise<ImportedTable[] | undefined> {
  const { type, path, environment } = rule.match;
  const at = (fallback: string): string => resolve(config.folder, path ?? fallback);
  if (type === "sqlmesh_external") return (await import("../imports/sqlmesh.ts")).readSqlMeshExternals(at("."));
  if (type === "coalesce_source")
    return (await import("../imports/coalesce.ts")).readCoalesceSources(at("."), environment);
  if (!type) return undefined;
  const project = await dbtProjectAt(at(config.sources[source]?.dbt_manifest ?? "target/manifest.json"));
  return type === "dbt_source" ? project.sources : project.models;
}

export interface RuleMatches {
  source: string;
  specs: Spec[];
  tables: string[];
  /** Whether the rule still wants a table, whether or not the warehouse has it. */
  wants(table: string): boolean;
  /** By name, why a monitor is not valid on its table. */
  invalid: Map<string, string>;
  /** What the rule leaves unwatched, though it may look covered. */
  notes: string[];
}

function needsRowTime(input: Record<string, unknown>): boolean {
  return findType(input.type)?.[1].wantsRowTime === true && (input.time_column ?? input.expression) === undefined;
}

function withRowTime(input: Record<string, unknown>, table: Table | undefined): Record<string, unknown> {
  const suggested: Partial<Spec> = (table && findType(input.type)?.[1].suggest?.(habitsByName(table))) || {};
  return { ...input, time_column: suggested.time_column };
}

/** The monitors that a rule gives, for the tables that its source has now. */
export async function matchRule(
  app: Uses<"config" | "sources">,
  settings: Settings,
  rule: Rule,
  listTables: (source: string) => Promise<readonly TableRef[]>,
): Promise<RuleMatches> {
  const source = sourceOfRule(settings, rule) ?? "";
  const [listed, imported] = await Promise.all([listTables(source), importedTables(app, source, rule)]);
  const [included, excluded] = [tableMatcher(rule.match.tables ?? ["*"]), tableMatcher(rule.match.exclude ?? [])];
  const declared = imported && new Map(imported.map((table) => [table.table.toLowerCase(), table]));
  const wants = (table: string): boolean =>
    included(table) && !excluded(table) && (declared?.has(table.toLowerCase()) ?? true);
  const matches = listed.filter(({ name }) => wants(name));
  const inputsFor = ruleInputs(settings, rule);
  const specs: Spec[] = [];
  const invalid = new Map<string, string>();
  const views: string[] = [];
  const planned = matches.map(({ name, kind }) => ({
    name,
    // A view has no stats, and a rule over a schema should not raise an error for each.
    inputs: inputsFor({ ...declared?.get(name.toLowerCase()), table: name }).filter(
      ({ type }) => kind === "table" || !findType(type)?.[1].needsStoredTable,
    ),
  }));
  const untimed = planned.filter(({ inputs }) => inputs.some(needsRowTime)).map(({ name }) => name);
  const described = untimed.length ? await app.sources.get(source).describe(untimed) : undefined;
  for (const { name, inputs } of planned) {
    if (!inputs.length) views.push(name);
    for (const given of inputs) {
      const input = needsRowTime(given) ? withRowTime(given, described?.get(name)) : given;
      const { value, problems } = await paced(() => settleSpec(settings, input));
      if (value) specs.push(value);
      else invalid.set(String(input.name), `On ${name}, ${problems[0]?.path.join(".")}: ${problems[0]?.message}`);
    }
  }
  const present = new Set(matches.map(({ name }) => name.toLowerCase()));
  const absent = (imported ?? []).map(({ table }) => table).filter((t) => wants(t) && !present.has(t.toLowerCase()));
  const notes = [
    absent.length ? `Its project names ${someOf(absent)}, which source "${source}" does not show.` : [],
    views.length ? `A view has no table stats, so it leaves out ${someOf(views)}.` : [],
  ].flat();
  return { source, specs, tables: matches.map(({ name }) => name), wants, invalid, notes };
}
