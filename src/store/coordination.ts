import { putRows } from "./bulk.ts";
import type { Db } from "./store.ts";

/* Single statements by which processes that share a store agree. */

/** Requests dated further ahead than this were made before the clock went back. */
const AHEAD_MS = 120_000;

/** Adds to a counter, and gives its new value. */
export async function addToCounter(db: Db, key: string, amount: number): Promise<number> {
  const [row] = await db.$queryRaw<{ value: number }[]>`
    INSERT INTO "Counter" VALUES (${key}, ${amount}) ON CONFLICT ("key") DO UPDATE
    SET "value" = "Counter"."value" + excluded."value" RETURNING "value"`;
  return Number(row?.value);
}

/** Adds one to a counter, unless it has reached a limit. Gives whether it did. */
export async function countUpTo(db: Db, key: string, limit: number): Promise<boolean> {
  const counted = await db.$executeRaw`
    INSERT INTO "Counter" VALUES (${key}, 1) ON CONFLICT ("key") DO UPDATE
    SET "value" = "Counter"."value" + 1 WHERE "Counter"."value" < ${limit}`;
  return counted > 0;
}

/** Gives true to the first process that asks for this turn. */
export async function takeTurn(db: Db, key: string, turn: number): Promise<boolean> {
  const taken = await db.$executeRaw`
    INSERT INTO "Counter" VALUES (${key}, ${turn}) ON CONFLICT ("key") DO UPDATE
    SET "value" = excluded."value" WHERE "Counter"."value" <> excluded."value"`;
  return taken > 0;
}

export async function readCounter(db: Db, key: string): Promise<number | undefined> {
  return (await db.counter.findUnique({ where: { key } }))?.value;
}

export async function setCounter(db: Db, key: string, value: number): Promise<void> {
  await putRows(db, "Counter", [{ key, value }]);
}

/** Gives false for a request that has been taken before. */
export async function takeRequest(db: Db, id: string, at: number): Promise<boolean> {
  return (await putRows(db, "Request", [{ id, actor: "", at }], "keep")) > 0;
}

/** Puts a request down to a person, and gives how many they have made since an instant. */
export async function countRequest(db: Db, id: string, actor: string, since: number): Promise<number> {
  await db.request.updateMany({ where: { id }, data: { actor } });
  return db.request.count({ where: { actor, at: { gt: since, lte: since + AHEAD_MS } } });
}
