import { groupBy } from "../lists.ts";
import type { TableRecord } from "../monitors/table-record.ts";
import type { KnownTable } from "../queries/tables.ts";
import { inChunks, putRows } from "./bulk.ts";
import type { Db } from "./store.ts";
import { tablesById } from "./tables.ts";

/** Each table's records, by its id and then by clock. */
export async function loadRecords(db: Db, tableIds: readonly string[]): Promise<Map<string, Map<string, TableRecord>>> {
  const rows = await inChunks(tableIds, (ids) => db.arrivals.findMany({ where: { tableId: { in: ids } } }));
  return new Map(
    [...groupBy(rows, ({ tableId }) => tableId)].map(([tableId, own]) => [
      tableId,
      new Map(own.map(({ clock, record }) => [clock, JSON.parse(record) as TableRecord])),
    ]),
  );
}

export async function saveRecords(
  db: Db,
  records: readonly { tableId: string; clock: string; record: TableRecord }[],
): Promise<void> {
  const rows = records.map(({ record, ...key }) => ({
    ...key,
    record: JSON.stringify(record),
  }));
  await putRows(db, "Arrivals", rows);
}

export interface TableChange {
  tableId: string;
  mark: string;
  changingSince: number | null;
  owedUntil: number | null;
}

export async function tableChanges(db: Db, tableIds: readonly string[]): Promise<Map<string, TableChange>> {
  const rows = await inChunks(tableIds, (ids) => db.tableChange.findMany({ where: { tableId: { in: ids } } }));
  return new Map(rows.map((row) => [row.tableId, row]));
}

export async function saveTableChanges(db: Db, changes: readonly TableChange[]): Promise<void> {
  await putRows(db, "TableChange", changes);
}

/** A stored spec holds only the keys that were given, and quotes inside its values are escaped. */
const HAS_DEFAULT_SCHEDULE = { spec: { not: { contains: '"schedule":' } } };

/** The tables that have a running monitor with a default schedule. */
export async function followedTables(db: Db): Promise<KnownTable[]> {
  const where = { nextRunAt: { not: null }, monitor: HAS_DEFAULT_SCHEDULE };
  const rows = await db.monitorState.groupBy({ by: ["tableId"], where });
  return tablesById(
    db,
    rows.flatMap(({ tableId }) => tableId ?? []),
  );
}

/** The running monitors on these tables that have a default schedule, and have not run since an instant. */
export async function followerIds(db: Db, tableIds: readonly string[], ranBefore: number): Promise<string[]> {
  const rows = await inChunks(tableIds, (ids) =>
    db.monitorState.findMany({
      where: {
        tableId: { in: ids },
        nextRunAt: { not: null },
        lastRunAt: { lt: ranBefore },
        monitor: HAS_DEFAULT_SCHEDULE,
      },
      select: { monitorId: true },
    }),
  );
  return rows.map(({ monitorId }) => monitorId);
}
