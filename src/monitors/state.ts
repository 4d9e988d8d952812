import type { LateRows } from "../detection/loads/late-rows.ts";
import type { Arrivals } from "../detection/loads/record.ts";
import type { Range } from "../time/ranges.ts";

/* The parts from which a type composes what it remembers between runs. They are stored as JSON: rename no key. */

export interface RowsState {
  /** The earliest time at which the table is known to have had rows. */
  rowsSince?: number;
  /** The table had rows and was found with none. */
  emptied?: boolean;
  /** Since when its newest rows have been gone. */
  replacingSince?: number;
}

export interface TrainingState {
  /** History has been read from the table, this far back. */
  trainedMs?: number;
  /** From when people were told of what the model flags. */
  watchedSince?: number;
  /** The time column changes old rows, so only what runs observe is trusted. */
  rewritesPast?: boolean;
}

export interface BucketState extends RowsState, TrainingState {
  /** What the last run counted, and when. */
  totals?: Record<number, number>;
  measuredAt?: number;
  /** The newest bucket whose load had landed by then. Rows that come to it later are late. */
  landed?: Range;
  late?: LateRows;
  /** The rows of recent buckets when their load had just landed, and at the last run. */
  sights?: Record<number, [first: number, last: number]>;
  /** Buckets to measure again, since they may still get rows. */
  pending?: Range[];
}

export interface WritesState extends RowsState, TrainingState {
  /** By series: the last write, the row count that showed it, and the loads of a group or a filter's own rows. */
  writes?: Record<string, { at?: number; count?: number; arrivals?: Arrivals }>;
}

export const withoutTraining = ({ trainedMs, ...rest }: TrainingState): TrainingState => rest;

const INSTANT_KEY = /^(at|until)$|(At|Since)$/;

/**
 * A copy for a check to change, with no instant later than `now`: the clock may have jumped ahead and come back. What
 * was seen then happened by now at the latest, so it counts as now; a list of instants just loses it.
 */
export function recall<State extends object>(memory: State, now: number): State {
  const isLater = (value: unknown): boolean => typeof value === "number" && value > now;
  return JSON.parse(JSON.stringify(memory), (key, value: unknown) => {
    if (!INSTANT_KEY.test(key)) return value;
    return Array.isArray(value) ? value.filter((at) => !isLater(at)) : isLater(value) ? now : value;
  }) as State;
}
