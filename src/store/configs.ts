import type { Routing } from "../alerts/routing.ts";
import type { Settings } from "../config/config.ts";
import type { Rule } from "../config/schema.ts";
import { fromJson, putRows } from "./bulk.ts";
import type { Db } from "./store.ts";

/** What bots need of a config as it was last applied. They use this, and never their own copy of the file. */
export interface AppliedConfig {
  rules: Rule[];
  dbtMonitors?: Rule[];
  defaults: Settings["defaults"];
  routing?: Routing;
}

export async function appliedConfig(db: Db, owner: string): Promise<AppliedConfig> {
  const row = await db.appliedConfig.findUnique({ where: { owner } });
  return row
    ? { ...(JSON.parse(row.rules) as AppliedConfig), routing: fromJson(row.routing) }
    : { rules: [], defaults: {} };
}

export async function saveAppliedConfig(db: Db, owner: string, { routing, ...rules }: AppliedConfig): Promise<void> {
  await putRows(db, "AppliedConfig", [{ owner, rules: JSON.stringify(rules), routing: JSON.stringify(routing) }]);
}

export async function appliedRoutings(db: Db): Promise<Map<string, Routing | undefined>> {
  const rows = await db.appliedConfig.findMany({ select: { owner: true, routing: true } });
  return new Map(rows.map(({ owner, routing }) => [owner, fromJson<Routing>(routing)]));
}
