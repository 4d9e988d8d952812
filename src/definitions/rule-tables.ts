import type { Rule } from "../config/schema.ts";
import type { ImportedTable } from "../imports/imported.ts";
import { someOf } from "../monitors/words.ts";
import type { TableRef } from "../queries/catalog.ts";
import { partsOf, tableMatcher } from "../queries/patterns.ts";
import type { Source } from "../sources/source.ts";
import { databaseInProject, inCatalog, type Project } from "./projects.ts";

export interface RuleTable extends TableRef {
  /** What the project says of it. Absent from a seed or a snapshot, which a rule over models takes only tests from. */
  member?: ImportedTable;
  /** Set if the rule takes its dbt tests. */
  tested?: ImportedTable;
}

export interface RuleTables {
  tables: RuleTable[];
  database?: string;
  /** Whether a table of the project is in the source's database. */
  isHere: (table: ImportedTable) => boolean;
  /** Whether the rule's patterns take a table, wherever it is. */
  isIncluded: (table: string) => boolean;
  /** Whether the rule still wants a table, whether or not the warehouse has it. */
  wants: (table: string) => boolean;
  notes: string[];
}

/** Any table tells. Several are asked, since one may have been dropped since it was listed. */
async function databaseOf(source: Source, listed: readonly TableRef[]): Promise<string | undefined> {
  const [table] = (await source.describe(listed.slice(0, 3).map(({ name }) => name))).values();
  return table?.database;
}

/** The tables that a rule matches in its source now. */
export async function findRuleTables(
  source: Source,
  rule: Rule,
  project: Project,
  listed: readonly TableRef[],
): Promise<RuleTables> {
  const { tables: patterns = ["*"], exclude = [], type } = rule.match;
  const hasFullNames = [...patterns, ...exclude, ...Object.keys(rule.overrides ?? {})].some(
    (one) => partsOf(one).length > 2,
  );
  const database = hasFullNames || project.all.length ? await databaseOf(source, listed) : undefined;
  const [included, excluded] = [tableMatcher(patterns, database), tableMatcher(exclude, database)];
  const isIncluded = (table: string): boolean => included(table) && !excluded(table);

  const asked = (type === "dbt_model" && project.tested.length ? project.tested : project.members)?.filter(
    ({ table }) => isIncluded(table),
  );
  const known =
    database &&
    databaseInProject(project.all, asked ?? project.tested.filter(({ table }) => isIncluded(table)), database);
  const isHere = (table: ImportedTable): boolean => !known || (table.database?.toLowerCase() ?? known) === known;
  const here = asked?.filter(isHere);

  // `table:` also finds what a listing leaves out, such as one partition of a table.
  const matched = listed.filter(({ name }) => included(name));
  const exact = patterns.filter((one) => !/[*?]/.test(one));
  const found = new Set(matched.flatMap(({ name, path }) => [name, path.at(-1) ?? ""].map((one) => one.toLowerCase())));
  const unlisted = [...exact, ...(here ?? []).map(({ table }) => table)].filter(
    (one) => !found.has(partsOf(one).slice(-2).join(".").toLowerCase()),
  );
  const described = await source.describe(rule.isOneMonitor ? patterns : unlisted);
  const candidates = [
    ...new Map([...(rule.isOneMonitor ? [] : matched), ...described.values()].map((one) => [one.name, one])).values(),
  ];

  const [members, tested] = [project.members ?? [], project.tested].map((all) =>
    inCatalog(all.filter(isHere), candidates),
  );
  const inProject = here && inCatalog(here, candidates);
  const tables = candidates
    .filter(({ name }) => isIncluded(name) && (inProject?.has(name) ?? true))
    .map(({ name, path, kind }) => ({
      name,
      path,
      kind,
      tested: tested?.get(name),
      member: project.members ? members?.get(name) : { table: name },
    }));

  const located = new Set([...(inProject?.values() ?? [])].map(({ table }) => table));
  const absent = (here ?? []).map(({ table }) => table).filter((table) => !located.has(table));
  const names = new Set([...tables.map(({ name }) => name), ...absent.map((name) => name.toLowerCase())]);
  const elsewhere = (asked ?? []).filter((table) => !isHere(table)).map((one) => `${one.database}.${one.table}`);
  const missing = exact.filter(
    (one) => unlisted.includes(one) && !described.has(one) && !absent.some(tableMatcher([one], database)),
  );
  const notes = [
    missing.length ? `It names ${someOf(missing)}, which source "${source.name}" does not show.` : [],
    absent.length ? `Its project names ${someOf(absent)}, which source "${source.name}" does not show.` : [],
    elsewhere.length
      ? `Source "${source.name}" reads the database ${database}, so it leaves out ${someOf(elsewhere)}.`
      : [],
    known && known !== database.toLowerCase()
      ? `Its project names the database ${known} and never ${database}, which source "${source.name}" reads, so tables are matched by schema and name.`
      : [],
  ].flat();
  const wants = (table: string): boolean =>
    isIncluded(table) && (!here || names.has(table) || names.has(table.toLowerCase()));
  return { tables, database, isHere, isIncluded, wants, notes };
}
