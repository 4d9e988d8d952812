/** A table that a transformation project knows of, with what the project says about its freshness. */
export interface ImportedTable {
  /** `schema.table`, unquoted unless a part holds a dot. */
  table: string;
  database?: string;
  description?: string;
  /** dbt's `loaded_at_field`, when it is a bare column name. */
  timeColumn?: string;
  /** dbt's `loaded_at_field`, when it is anything else. */
  expression?: string;
  /** dbt's freshness filter. */
  where?: string;
  /** As written: it may hold Jinja. */
  loadedAtQuery?: string;
  errorAfterMs?: number;
  /** Absent unless it comes before `errorAfterMs`. */
  warnAfterMs?: number;
  usesMetadata?: true;
  /** dbt's `freshness: null`. */
  isFreshnessOff?: true;
  tags?: string[];
  /** Names, mail addresses or chat ids. */
  owners?: string[];
}

/** In lower case. */
export function databasesOf(tables: readonly ImportedTable[]): Set<string> {
  return new Set(tables.flatMap(({ database }) => database?.toLowerCase() ?? []));
}

export function tableName(...parts: (string | undefined)[]): string {
  return parts
    .filter((part) => part !== undefined)
    .map((part) => (part.includes(".") ? `"${part.replaceAll('"', '""')}"` : part))
    .join(".");
}

export function fullName({ database = "", table }: ImportedTable): string {
  return `${database}\n${table}`;
}

/**
 * Each table once, with no key for what is not set, so that it can be spread over defaults. Of two entries for one
 * table, the one that says more is kept.
 */
export function distinctTables(tables: readonly ImportedTable[]): ImportedTable[] {
  const detail = (table?: ImportedTable): number => Object.values(table ?? {}).filter(Boolean).length;
  const byName = new Map<string, ImportedTable>();
  for (const table of tables) {
    if (detail(table) > detail(byName.get(fullName(table)))) byName.set(fullName(table), table);
  }
  const withoutBlanks = ({ table, ...rest }: ImportedTable): ImportedTable => ({
    table,
    ...Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== undefined)),
  });
  return [...byName.values()].map(withoutBlanks);
}
