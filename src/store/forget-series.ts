import type { Db } from "./store.ts";

/** Removes some of a monitor's series, with all their points. */
export async function forgetSeries(db: Db, monitorId: string, keys: readonly string[]): Promise<void> {
  for (const key of keys) {
    await db.seriesChunk.deleteMany({ where: { monitorId, key } });
    await db.series.deleteMany({ where: { monitorId, key } });
  }
}
