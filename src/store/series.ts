import { chunks, groupBy } from "../lists.ts";
import type { Point } from "../series/point.ts";
import type { Series, SeriesSet, SeriesStatus } from "../series/series.ts";
import type { TrainingOverride } from "../series/training-overrides.ts";
import { inChunks, putRows } from "./bulk.ts";
import { pack, unpack } from "./packing.ts";
import type { Db } from "./store.ts";

export interface SeriesOwner {
  monitorId: string;
  measure: string;
  /** Every point and no checkpoint, for a refit or a look further back than the tail. */
  whole: boolean;
}

const POINTS_A_CHUNK = 1024;

/** Each monitor's series, by monitor id. */
export async function loadSeries(db: Db, owners: readonly SeriesOwner[]): Promise<Map<string, SeriesSet>> {
  const sets = new Map(owners.map(({ monitorId }): [string, SeriesSet] => [monitorId, new Map<string, Series>()]));
  const byId = new Map(owners.map((owner) => [owner.monitorId, owner]));
  const rows = await inChunks([...byId.keys()], (ids) => db.series.findMany({ where: { monitorId: { in: ids } } }));
  const wholeIds = [...new Set(rows.map(({ monitorId }) => monitorId))].filter((id) => byId.get(id)?.whole);
  const sealed = new Map<string, Point<SeriesStatus>[]>();
  const sealedRows = await inChunks(wholeIds, (ids) =>
    db.seriesChunk.findMany({ where: { monitorId: { in: ids } }, orderBy: { firstAt: "asc" } }),
  );
  for (const { monitorId, measure, key, points } of sealedRows) {
    const name = monitorId + measure + key;
    if (!sealed.get(name)?.push(...unpack(points))) sealed.set(name, unpack(points));
  }
  for (const { monitorId, measure, key, tail, checkpoint } of rows) {
    const owner = byId.get(monitorId);
    if (owner?.measure !== measure) continue;
    const points = [...(sealed.get(monitorId + measure + key) ?? []), ...unpack(tail)];
    // A series with no points is a document, which no refit could rebuild.
    const series = {
      key,
      points,
      checkpoint: owner.whole && points.length ? undefined : (checkpoint ?? undefined),
      sealed: [],
    };
    // A series loaded whole is stored whole again, since its chunks are replaced.
    sets.get(monitorId)?.set(key, { ...series, changed: owner.whole });
  }
  return sets;
}

export async function saveSeries(db: Db, sets: readonly (SeriesOwner & { series: SeriesSet })[]): Promise<void> {
  const rewritten = sets.filter(({ whole, series }) => whole && series.size);
  for (const piece of chunks(rewritten, 200)) {
    await db.seriesChunk.deleteMany({ where: { OR: piece.map(({ monitorId, measure }) => ({ monitorId, measure })) } });
  }
  const changed = sets.flatMap(({ monitorId, measure, whole, series }) =>
    [...series.values()]
      .filter(({ changed }) => changed)
      .map((one) => ({
        id: { monitorId, measure, key: one.key },
        refitted: whole || one.sealed.length > 0 || !one.points.length,
        ...one,
      })),
  );
  // The model is by far the largest part, and moves only when points are sealed.
  const tails = changed.filter(({ refitted }) => !refitted).map(({ id, points }) => ({ ...id, tail: pack(points) }));
  const models = changed
    .filter(({ refitted }) => refitted)
    .map(({ id, points, checkpoint }) => ({ ...id, tail: pack(points), checkpoint: checkpoint ?? null }));
  const sealed = changed.flatMap(({ id, sealed }) =>
    chunks(sealed, POINTS_A_CHUNK).map((points) => ({
      ...id,
      firstAt: points[0]?.at ?? 0,
      lastAt: points.at(-1)?.at ?? 0,
      points: pack(points),
    })),
  );
  await putRows(db, "Series", tails);
  await putRows(db, "Series", models);
  await putRows(db, "SeriesChunk", sealed);
}

/** One series' points from an instant on. */
export async function pointsSince(
  db: Db,
  id: { monitorId: string; measure: string; key: string },
  since: number,
): Promise<Point<SeriesStatus>[]> {
  const sealed = await db.seriesChunk.findMany({
    where: { ...id, lastAt: { gte: since } },
    orderBy: { firstAt: "asc" },
  });
  const series = await db.series.findUnique({ where: { monitorId_measure_key: id }, select: { tail: true } });
  const packs = [...sealed.map(({ points }) => points), ...(series ? [series.tail] : [])];
  return packs.flatMap(unpack).filter(({ at }) => at >= since);
}

export async function seriesKeys(db: Db, monitorId: string, measure: string): Promise<string[]> {
  const rows = await db.series.findMany({
    where: { monitorId, measure },
    select: { key: true },
    orderBy: { key: "asc" },
  });
  return rows.map(({ key }) => key);
}

/** Each monitor's overrides, oldest first. */
export async function loadOverrides(db: Db, monitorIds: readonly string[]): Promise<Map<string, TrainingOverride[]>> {
  const rows = await inChunks(monitorIds, (ids) =>
    db.trainingOverride.findMany({ where: { monitorId: { in: ids } }, orderBy: { at: "asc" } }),
  );
  const overrides = rows.map(
    (row) => ({ ...row, ranges: JSON.parse(row.ranges) as unknown }) as TrainingOverride & { monitorId: string },
  );
  return groupBy(overrides, ({ monitorId }) => monitorId);
}

export async function addOverride(db: Db, monitorId: string, override: TrainingOverride, at: number): Promise<void> {
  const { id, kind, ranges } = override;
  await db.trainingOverride.create({ data: { id, monitorId, kind, ranges: JSON.stringify(ranges), at } });
}

/** Gives the id of the monitor that the override was for, if it was still there. */
export async function removeOverride(db: Db, id: string): Promise<string | undefined> {
  const override = await db.trainingOverride.findUnique({ where: { id } });
  await db.trainingOverride.deleteMany({ where: { id } });
  return override?.monitorId;
}
