import type { Subject } from "../alerts/alert.ts";
import { forChunks, inChunks, putRows } from "./bulk.ts";
import type { Prisma } from "./generated/sqlite/client.ts";
import type { Db } from "./store.ts";

export interface Message {
  id: string;
  subject: Subject;
  destination: string;
  ref: string | null;
  revision: number;
  shownRevision: number;
}

export function toMessage({ subjectKind, subjectId, ...row }: Prisma.MessageModel): Message {
  return { ...row, subject: { kind: subjectKind as Subject["kind"], id: subjectId } };
}

async function find(db: Db, where: Prisma.MessageWhereInput): Promise<Message[]> {
  return (await db.message.findMany({ where })).map(toMessage);
}

export function messagesAbout(db: Db, subjectIds: readonly string[]): Promise<Message[]> {
  return inChunks([...new Set(subjectIds)], (ids) => find(db, { subjectId: { in: ids } }));
}

export function messagesById(db: Db, ids: readonly string[]): Promise<Message[]> {
  return inChunks([...new Set(ids)], (piece) => find(db, { id: { in: piece } }));
}

export async function messageById(db: Db, id: string): Promise<Message | undefined> {
  return (await find(db, { id }))[0];
}

export async function messageByRef(db: Db, ref: string | undefined): Promise<Message | undefined> {
  return ref === undefined ? undefined : (await find(db, { ref }))[0];
}

export async function addMessages(
  db: Db,
  messages: readonly Pick<Message, "id" | "subject" | "destination">[],
): Promise<void> {
  const unposted = { revision: 0, shownRevision: 0 };
  const rows = messages.map(({ id, subject, destination }) => ({
    id,
    subjectKind: subject.kind,
    subjectId: subject.id,
    destination,
    ...unposted,
  }));
  await putRows(db, "Message", rows);
}

export function markOutdated(db: Db, ids: readonly string[]): Promise<void> {
  const data = { revision: { increment: 1 } };
  return forChunks(ids, (piece) => db.message.updateMany({ where: { id: { in: piece } }, data }));
}

export async function markShown(db: Db, id: string, ref: string | null, shownRevision: number): Promise<void> {
  await db.message.updateMany({ where: { id }, data: { ref, shownRevision } });
}

/** An alert in a message. One that has `moved` is reported elsewhere now. */
export interface Showing {
  messageId: string;
  alertId: string;
  moved: boolean;
}

export function showingsOf(db: Db, alertIds: readonly string[]): Promise<Showing[]> {
  return inChunks(alertIds, (ids) => db.messageAlert.findMany({ where: { alertId: { in: ids }, moved: false } }));
}

export function showingsIn(db: Db, messageIds: readonly string[]): Promise<Showing[]> {
  return inChunks(messageIds, (ids) => db.messageAlert.findMany({ where: { messageId: { in: ids } } }));
}
