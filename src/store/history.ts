import { putRows } from "./bulk.ts";
import type { Prisma } from "./generated/sqlite/client.ts";
import type { Db } from "./store.ts";

export type RunRecord = Prisma.RunModel;
export type Activity = Omit<Prisma.ActivityModel, "seq">;

export async function addRuns(db: Db, runs: readonly RunRecord[]): Promise<void> {
  await putRows(db, "Run", runs, "keep");
}

export function recentRuns(db: Db, monitorId: string, limit: number): Promise<RunRecord[]> {
  return db.run.findMany({ where: { monitorId }, orderBy: { version: "desc" }, take: limit });
}

export async function addActivities(db: Db, activities: readonly Activity[]): Promise<void> {
  await db.activity.createMany({ data: [...activities] });
}

export function recentActivities(db: Db, monitorId: string, limit: number): Promise<Activity[]> {
  return db.activity.findMany({ where: { monitorId }, orderBy: { seq: "desc" }, take: limit });
}

export function recentVersions(db: Db, monitorId: string, limit: number): Promise<Prisma.MonitorVersionModel[]> {
  return db.monitorVersion.findMany({ where: { monitorId }, orderBy: { revision: "desc" }, take: limit });
}
