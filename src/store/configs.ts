import type { Routing } from "../alerts/routing.ts";
import type { Settings } from "../config/config.ts";
import type { Rule } from "../config/schema.ts";
import { putRows } from "./bulk.ts";
import type { Db } from "./store.ts";

/** What bots need of a config as it was last applied. They use this, and never their own copy of the file. */
export interface AppliedConfig {
  rules: Rule[];
  defaults: Settings["defaults"];
  routing?: Routing;
}

export async function appliedConfig(db: Db, owner: string): Promise<AppliedConfig> {
  const row = await db.appliedConfig.findUnique({ where: { owner } });
  if (!row) return { rules: [], defaults: {} };
  return {
    ...(JSON.parse(row.rules) as AppliedConfig),
    routing: row.routing === null ? undefined : (JSON.parse(row.routing) as Routing),
  };
}

export async function saveAppliedConfig(db: Db, owner: string, { routing, ...rules }: AppliedConfig): Promise<void> {
  await putRows(
    db,
    "AppliedConfig",
    ["owner"],
    [{ owner, rules: JSON.stringify(rules), routing: JSON.stringify(routing) }],
  );
}

export async function appliedRoutings(db: Db): Promise<Map<string, Routing>> {
  const rows = await db.appliedConfig.findMany({ select: { owner: true, routing: true } });
  return new Map(
    rows.flatMap(({ owner, routing }) => (routing === null ? [] : [[owner, JSON.parse(routing) as Routing] as const])),
  );
}
