import type { CatchUp } from "../incidents/catch-up.ts";
import { idsOf } from "../lists.ts";
import { putRows } from "./bulk.ts";
import type { Db } from "./store.ts";

/* Rows that are one JSON document each: drafts, catch-ups, requested runs and rules made in chat. */

export async function saveDraft(db: Db, id: string, actor: string, draft: unknown, touchedAt: number): Promise<void> {
  await putRows(db, "Draft", [{ id, actor, draft: JSON.stringify(draft), touchedAt }]);
}

/** Only its author finds a draft. */
export async function findDraft<Draft>(db: Db, id: string, actor: string): Promise<Draft | undefined> {
  const row = await db.draft.findUnique({ where: { id } });
  return row?.actor === actor ? (JSON.parse(row.draft) as Draft) : undefined;
}

/** Gives false if it had gone already, so that a form submitted twice takes effect once. */
export async function removeDraft(db: Db, id: string): Promise<boolean> {
  return (await db.draft.deleteMany({ where: { id } })).count > 0;
}

export async function saveCatchUp(db: Db, { id, startedAt, finishedAt, ...progress }: CatchUp): Promise<void> {
  await putRows(db, "CatchUp", [{ id, startedAt, finishedAt, progress: JSON.stringify(progress) }]);
}

export async function findCatchUp(db: Db, id: string): Promise<CatchUp | undefined> {
  const { progress, ...row } = (await db.catchUp.findUnique({ where: { id } })) ?? {};
  return progress === undefined ? undefined : ({ ...JSON.parse(progress), ...row } as CatchUp);
}

export async function unfinishedCatchUps(db: Db): Promise<string[]> {
  return idsOf(await db.catchUp.findMany({ where: { finishedAt: null }, select: { id: true } }));
}

/** A run that a caller asked for without waiting. It is stored first, so a crash delays it and does not lose it. */
export interface RequestedRun {
  monitorIds: string[];
  lookbackMs?: number;
}

export async function saveRequestedRun(db: Db, id: string, request: RequestedRun): Promise<void> {
  await putRows(db, "RequestedRun", [{ id, request: JSON.stringify(request) }]);
}

export async function requestedRunIds(db: Db): Promise<string[]> {
  return idsOf(await db.requestedRun.findMany({ select: { id: true } }));
}

export async function findRequestedRun(db: Db, id: string): Promise<RequestedRun | undefined> {
  const row = await db.requestedRun.findUnique({ where: { id } });
  return row ? (JSON.parse(row.request) as RequestedRun) : undefined;
}

export async function removeRequestedRun(db: Db, id: string): Promise<void> {
  await db.requestedRun.deleteMany({ where: { id } });
}

export async function saveRule(db: Db, name: string, rule: unknown, createdBy: string): Promise<void> {
  await putRows(db, "Rule", [{ name, rule: JSON.stringify(rule), createdBy }]);
}

export async function storedRules<Rule>(db: Db): Promise<{ rule: Rule; createdBy: string }[]> {
  const rows = await db.rule.findMany({ orderBy: { name: "asc" } });
  return rows.map(({ rule, createdBy }) => ({ rule: JSON.parse(rule) as Rule, createdBy }));
}

export async function removeRule(db: Db, name: string): Promise<boolean> {
  return (await db.rule.deleteMany({ where: { name } })).count > 0;
}
