import { byId, groupBy } from "../lists.ts";
import { findByName } from "../queries/catalog.ts";
import type { KnownTable } from "../queries/tables.ts";

/** The ids of the tables that a table is built from, directly or not, nearest first. */
export type Lineage = (tableId: string) => readonly string[];

function finder<Named extends { name: string }>(all: readonly Named[]): (name: string) => Named | undefined {
  const alike = groupBy(all, ({ name }) => name.toLowerCase());
  return (name) => findByName(alike.get(name.toLowerCase()) ?? [], name);
}

/** The lineage among some tables of one source, from a project that has its own spelling of them. */
export function lineageAmong(tables: readonly KnownTable[], upstream: ReadonlyMap<string, readonly string[]>): Lineage {
  const known = byId(tables);
  const inCatalog = finder([...known.values()]);
  const inProject = finder([...upstream].map(([name, above]) => ({ name, above })));
  return (id) => inProject(known.get(id)?.name ?? "")?.above.flatMap((name) => inCatalog(name)?.id ?? []) ?? [];
}
