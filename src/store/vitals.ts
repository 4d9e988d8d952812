import type { Range } from "../time/ranges.ts";
import { putRows } from "./bulk.ts";
import type { Prisma } from "./generated/sqlite/client.ts";
import { leasesIn } from "./leases.ts";
import type { Db } from "./store.ts";

/* What the bot asks the store about itself. */

export async function countByStatus(db: Db): Promise<{ status: string | null; count: number }[]> {
  const groups = await db.monitorState.groupBy({
    by: ["status"],
    where: { monitor: { archivedAt: null } },
    _count: true,
  });
  return groups.map(({ status, _count }) => ({ status, count: _count }));
}

/** The earliest slot that has not been run; undefined if no monitor is scheduled. */
export async function earliestSlot(db: Db): Promise<number | undefined> {
  return (await db.monitorState.aggregate({ _min: { nextRunAt: true } }))._min.nextRunAt ?? undefined;
}

async function monitorIds(db: Db, where: Prisma.MonitorStateWhereInput, take?: number): Promise<string[]> {
  return (await db.monitorState.findMany({ where, select: { monitorId: true }, take })).map(
    ({ monitorId }) => monitorId,
  );
}

export const dueBefore = (db: Db, at: number): Promise<string[]> => monitorIds(db, { nextRunAt: { lt: at } });

export function lastRunAfter(db: Db, at: number, limit: number): Promise<string[]> {
  return monitorIds(db, { lastRunAt: { gt: at } }, limit);
}

/** Scheduled runs after `since`, for slots before `before`, that started more than `lateMs` late. */
export function lateRuns(
  db: Db,
  since: number,
  before: number,
  lateMs: number,
): Promise<{ monitorId: string; status: string }[]> {
  return db.$queryRaw`
    SELECT "monitorId", "status" FROM "Run" WHERE "at" > ${since} AND "slotAt" < ${before} AND "at" - "slotAt" > ${lateMs}`;
}

export const BOTS = "bot";

export async function runningBots(db: Db, now: number): Promise<number> {
  return (await leasesIn(db, BOTS, now)).length;
}

/** The time with no bot running that channels have yet to hear of. Several count as one. */
export async function unannouncedDowntime(db: Db): Promise<Range | undefined> {
  const { _min, _max } = await db.downtime.aggregate({ _min: { at: true }, _max: { until: true } });
  return _min.at === null || _max.until === null ? undefined : { at: _min.at, until: _max.until };
}

export async function addDowntime(db: Db, { at, until }: Range): Promise<void> {
  await putRows(db, "Downtime", [{ at, until }]);
}

/** Gives false if there was none. */
export async function clearDowntime(db: Db): Promise<boolean> {
  return (await db.downtime.deleteMany()).count > 0;
}
