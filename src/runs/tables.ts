import { groupBy, idsOf } from "../lists.ts";
import { CheckError } from "../queries/errors.ts";
import { spellingMatcher } from "../queries/patterns.ts";
import { identify } from "../queries/tables.ts";
import type { Uses } from "../services.ts";
import { monitoredTables, setTables, unidentifiedMonitors } from "../store/tables.ts";

/**
 * Asks the catalog for the tables of monitors that no run has identified yet. Those that it cannot show, or whose
 * source is down, go by their own spelling until it can.
 */
export async function identifyTables(app: Uses<"sources" | "store">, only?: string): Promise<void> {
  const bySource = groupBy(await unidentifiedMonitors(app.store.db), ({ source }) => source);
  const lookUps = [...bySource]
    .filter(([source]) => (only ?? source) === source)
    .map(async ([source, monitors]) => {
      try {
        const tables = await app.sources.get(source).describe([...new Set(monitors.map(({ spelling }) => spelling))]);
        await app.store.write(async (db) => {
          // Read again, since a monitor may have been edited meanwhile.
          const found = (await unidentifiedMonitors(db)).flatMap((monitor) => {
            const table = monitor.source === source ? tables.get(monitor.spelling) : undefined;
            return table ? { id: monitor.id, table: identify(source, table) } : [];
          });
          await setTables(db, found);
        });
      } catch (error) {
        if (!(error instanceof CheckError)) throw error;
      }
    });
  await Promise.all(lookUps);
}

/** Gives, for a table's name or a pattern, the ids of the live monitors on it. */
export async function monitorFinder(app: Uses<"sources" | "store">): Promise<(pattern: string) => string[]> {
  await identifyTables(app);
  const tables = await monitoredTables(app.store.db);
  return (pattern) => idsOf(tables.filter(spellingMatcher([pattern])));
}
