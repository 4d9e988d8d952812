import type { CheckFailure } from "../incidents/check-failure.ts";
import { fromJson, inChunks, putRows } from "./bulk.ts";
import type { Prisma } from "./generated/sqlite/client.ts";
import type { Db } from "./store.ts";

async function find(db: Db, where: Prisma.CheckFailureWhereInput): Promise<CheckFailure[]> {
  const rows = await db.checkFailure.findMany({ where });
  return rows.map((row) => ({ ...row, destinations: fromJson(row.destinations) }) as CheckFailure);
}

export function failuresById(db: Db, ids: readonly string[]): Promise<CheckFailure[]> {
  return inChunks(ids, (piece) => find(db, { id: { in: piece } }));
}

const byOwner = (failures: CheckFailure[]): Map<string, CheckFailure> =>
  new Map(failures.map((failure) => [failure.openFor ?? "", failure]));

/** The lasting failures of these monitors, by monitor id. */
export async function openFailures(db: Db, monitorIds: readonly string[]): Promise<Map<string, CheckFailure>> {
  return byOwner(await inChunks(monitorIds, (ids) => find(db, { openFor: { in: ids } })));
}

export function openFailuresOn(db: Db, sources: string[]): Promise<CheckFailure[]> {
  return find(db, { source: { in: sources }, openFor: { not: null } });
}

/** Why rules watch less than they should, by the owner that each gives its monitors. */
export async function ruleFailures(db: Db): Promise<Map<string, CheckFailure>> {
  return byOwner(await find(db, { monitorId: null, endedAt: null }));
}

/** Those of these monitors whose spell without rows ended since an instant. */
export async function emptyUntilSince(
  db: Db,
  monitorIds: readonly string[],
  since: number,
): Promise<Set<string | null>> {
  const ended = await inChunks(monitorIds, (ids) =>
    find(db, { monitorId: { in: ids }, code: { in: ["empty", "sparse"] }, endedAt: { gte: since } }),
  );
  return new Set(ended.map(({ monitorId }) => monitorId));
}

/** A monitor's old failure must come before its next. */
export async function saveFailures(db: Db, failures: readonly CheckFailure[]): Promise<void> {
  const rows = failures.map((failure) => ({ ...failure, destinations: JSON.stringify(failure.destinations) ?? null }));
  await putRows(db, "CheckFailure", rows);
}
