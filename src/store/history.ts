import { putRows } from "./bulk.ts";
import type { Db } from "./store.ts";

export interface RunRecord {
  monitorId: string;
  version: number;
  at: number;
  trigger: string;
  /** The scheduled time that the run was for. */
  slotAt: number | null;
  status: string;
  points: number;
  error: string | null;
}

export async function addRuns(db: Db, runs: readonly RunRecord[]): Promise<void> {
  await putRows(db, "Run", runs, "keep");
}

export function recentRuns(db: Db, monitorId: string, limit: number): Promise<RunRecord[]> {
  return db.run.findMany({ where: { monitorId }, orderBy: { version: "desc" }, take: limit });
}

export interface Activity {
  at: number;
  actor: string;
  actorName: string;
  /** In words, to follow the person's name: "acknowledged the incident". */
  action: string;
  monitorId: string | null;
  incidentId: string | null;
}

export async function addActivities(db: Db, activities: readonly Activity[]): Promise<void> {
  await db.activity.createMany({ data: [...activities] });
}

export function recentActivities(db: Db, monitorId: string, limit: number): Promise<Activity[]> {
  return db.activity.findMany({ where: { monitorId }, orderBy: { seq: "desc" }, take: limit });
}

export function recentVersions(
  db: Db,
  monitorId: string,
  limit: number,
): Promise<{ revision: number; at: number; by: string; spec: string }[]> {
  return db.monitorVersion.findMany({ where: { monitorId }, orderBy: { revision: "desc" }, take: limit });
}
