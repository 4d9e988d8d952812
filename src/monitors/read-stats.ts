import type { Table, TableStats } from "../queries/catalog.ts";
import type { BaseSpec } from "./keys.ts";
import { ask, type Asking, type Check } from "./monitor-type.ts";
import { countRows, rowsOf } from "./rows.ts";
import type { WritesState } from "./state.ts";

/* What a table's metadata says, read beside what it said at the last run. */

export interface StatsState extends WritesState {
  /** Table stats as the last run read them. `correction` is what a real count added to the metadata's row count. */
  stats?: TableStats & { correction?: number };
  rebuilt?: boolean;
}

export interface TableActivity {
  stats: TableStats;
  /** The last write and the last change of the row count, once one is known. */
  wroteAt?: number;
  changedAt?: number;
}

/**
 * What to add to the metadata's row count. An engine that loses its counters may lose that count with them, so a drop
 * that comes with a reset, or that reads as an emptied table, is confirmed by counting.
 */
function* correctionOf(spec: BaseSpec, check: Check<StatsState>, stats: TableStats, reset: boolean): Asking<number> {
  const { stats: before, rowsSince, emptied } = check.memory;
  if (!before || rowsSince === undefined) return 0;
  const [was, is] = [before.rowCount ?? 0, stats.rowCount ?? 0];
  if (is === 0 ? !emptied : reset && is < was) return (yield* countRows(rowsOf(spec, check))) - is;
  // A move that writes cannot explain is the engine's own recount.
  const writes = (stats.writeCounter ?? 0) - (before.writeCounter ?? 0);
  return is > 0 && Math.abs(is - was) <= writes ? (before.correction ?? 0) : 0;
}

export function* readStats(spec: BaseSpec, check: Check<StatsState>, table: Table): Asking<TableActivity> {
  const { memory, now } = check;
  const told = yield* ask({ kind: "stats", table });
  const before = memory.stats;
  const rebuilt = before?.generation !== undefined && (told.generation ?? before.generation) !== before.generation;
  // A counter that falls was reset, not written to.
  const counted = (told.writeCounter ?? NaN) - (before?.writeCounter ?? NaN);
  const correction = yield* correctionOf(spec, check, told, counted < 0 && !rebuilt);
  const isKnown = told.rowCount !== undefined || memory.rowsSince !== undefined;
  const rowCount = isKnown ? (told.rowCount ?? 0) + correction : undefined;

  const { delay, change_delay: change } = memory.writes ?? {};
  const wroteAt =
    told.lastWriteAt === undefined ? (counted > 0 || rebuilt ? now : delay?.at) : Math.min(told.lastWriteAt, now);
  const isResampled = told.isEstimate && (told.lastWriteAt ?? told.writeCounter) !== undefined && wroteAt === delay?.at;
  const changedAt = (change?.count ?? rowCount) !== rowCount && !isResampled ? now : change?.at;
  memory.writes = { delay: { at: wroteAt }, change_delay: { at: changedAt, count: rowCount } };
  memory.stats = { ...told, correction: correction || undefined };
  if (rebuilt) memory.rebuilt = true;
  return { stats: { ...told, rowCount }, wroteAt, changedAt };
}
