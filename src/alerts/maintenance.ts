import { durationMs } from "../monitors/values.ts";
import { spellingMatcher } from "../queries/patterns.ts";
import type { KnownTable } from "../queries/tables.ts";
import { parseInstant } from "../time/instants.ts";
import { nextSlot } from "../time/schedule.ts";

export interface MaintenanceWindow {
  tables: string[];
  timezone?: string;
  from?: string;
  until?: string;
  schedule?: string;
  duration?: string;
}

/** For an instant: the end of the maintenance that a table is in, if it is in any. */
export function maintenanceAt(
  windows: readonly MaintenanceWindow[],
  defaultZone: string,
  now: number,
): (table: KnownTable | undefined) => number | undefined {
  const running = windows.flatMap(({ tables, timezone: zone = defaultZone, from, until, schedule, duration }) => {
    const lengthMs = durationMs(duration) ?? 0;
    const startsAt = schedule ? nextSlot(schedule, zone, now - lengthMs) : from ? parseInstant(from, zone) : -Infinity;
    const endsAt = until ? parseInstant(until, zone) : startsAt + lengthMs;
    return startsAt <= now && now < endsAt ? { covers: spellingMatcher(tables), endsAt } : [];
  });
  running.sort((a, b) => b.endsAt - a.endsAt);
  return (table) => table && running.find(({ covers }) => covers(table))?.endsAt;
}
