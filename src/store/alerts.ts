import { sqltag as sql, type Sql } from "@prisma/client/runtime/client";
import type { AlertFacts, AlertMessage, Told } from "../alerts/alert.ts";
import type { Decision } from "../alerts/decide.ts";
import { routeOf, type Routing } from "../alerts/routing.ts";
import type { CheckFailure } from "../incidents/check-failure.ts";
import { RESOLUTIONS, type Incident } from "../incidents/incident.ts";
import { groupBy } from "../lists.ts";
import { typeOf } from "../monitors/registry.ts";
import type { Spec } from "../monitors/spec.ts";
import { identify } from "../queries/tables.ts";
import { inChunks, putRows } from "./bulk.ts";
import { readCounter, setCounter } from "./coordination.ts";
import { addMessages, messagesAbout } from "./messages.ts";
import type { Db } from "./store.ts";

/* What a decision about alerts reads and writes. It reads no anomalies, so that it stays quick in a storm. */

/** Starts the record of new incidents and failures. */
export async function addAlerts(db: Db, ids: readonly string[]): Promise<void> {
  await putRows(
    db,
    "Alert",
    ["id"],
    ids.map((id) => ({ id })),
    "keep",
  );
}

interface Row {
  id: string;
  config: string | null;
  /** Null unless the monitor is as it was when `config` was chosen. */
  isUnedited: number | null;
  revision: number | null;
  told: string | null;
  settledAt: number | null;
  source: string;
  monitorId: string | null;
  openedAt: number;
  spec: string | null;
  isActive: number;
  lastRunAt: number | null;
  tableId: string | null;
  tableName: string | null;
  database: string | null;
}
type IncidentRow = Row & { startedAt: number | null; quietUntil: number | null; snoozedGroups: string } & Pick<
    Incident,
    "state" | "owner" | "snoozedUntil" | "resolvedAt" | "resolution" | "news" | "newsCount"
  >;
type FailureRow = Row & { destinations: string | null } & Pick<
    CheckFailure,
    "code" | "heldUntil" | "endedAt" | "ending"
  >;

const inScope = (since: number): Sql => sql`(a."settledAt" IS NULL OR a."settledAt" >= ${since})`;

function select<Found>(db: Db, columns: Sql, from: Sql, where: Sql): Promise<Found[]> {
  return db.$queryRaw`
    SELECT a."id", a."config", a."told", a."settledAt", x."source", x."monitorId", x."openedAt", ${columns},
      m."spec", m."revision", CASE WHEN coalesce(m."revision", 0) = coalesce(a."revision", 0) THEN 1 END AS "isUnedited",
      CASE WHEN m."enabled" AND NOT m."paused" THEN 1 ELSE 0 END AS "isActive",
      s."lastRunAt", s."tableId", t."name" AS "tableName", t."database"
    FROM "Alert" a JOIN ${from} x ON x."id" = a."id" LEFT JOIN "Monitor" m ON m."id" = x."monitorId"
    LEFT JOIN "MonitorState" s ON s."monitorId" = m."id" LEFT JOIN "Table" t ON t."id" = s."tableId" WHERE ${where}`;
}

/** An alert with the config whose routing it follows. */
export type StoredAlert = AlertFacts & { routedBy: { config: string; revision: number | null; isStored: boolean } };

/**
 * The alerts that are not settled, or were settled since an instant, oldest first. Each follows the routing of the
 * config that found it or last edited its monitor, so that processes with different files decide alike.
 */
export async function loadAlerts(
  db: Db,
  since: number,
  own: { config: string; routingOf: (config: string) => Routing },
): Promise<StoredAlert[]> {
  const common = (row: Row, spec: Partial<Spec>) => {
    const { id, source, monitorId, openedAt, tableId, tableName, database } = row;
    const stored = row.isUnedited ? row.config : null;
    const routing = own.routingOf(stored ?? own.config);
    const table =
      tableId && tableName
        ? { id: tableId, source, name: tableName, database }
        : spec.table === undefined
          ? undefined
          : identify(source, { name: spec.table });
    return {
      ...{ id, source, monitorId, openedAt, table, routing, route: routeOf(routing, spec) },
      routedBy: {
        config: stored ?? own.config,
        revision: row.revision && Number(row.revision),
        isStored: stored !== null,
      },
      checkedAt: row.lastRunAt ?? openedAt,
      told: row.told === null ? undefined : (JSON.parse(row.told) as Told),
      isSettled: row.settledAt !== null,
    };
  };
  const incidents = await select<IncidentRow>(
    db,
    sql`x."state", x."owner", x."snoozedUntil", x."snoozedGroups", x."quietUntil", x."resolvedAt", x."resolution", x."news",
      x."newsCount", (SELECT min("at") FROM "Anomaly" WHERE "incidentId" = x."id") AS "startedAt"`,
    sql`"Incident"`,
    inScope(since),
  );
  const failures = await select<FailureRow>(
    db,
    sql`x."code", x."destinations", x."heldUntil", x."endedAt", x."ending"`,
    sql`"CheckFailure"`,
    inScope(since),
  );
  return [
    ...incidents.map((row): StoredAlert => {
      const { state, owner, quietUntil, news, resolution, resolvedAt } = row;
      const spec = JSON.parse(row.spec ?? "") as Spec;
      return {
        ...common(row, spec),
        ...{ kind: "incident", fault: typeOf(spec).fault, owner, quietUntil, news, newsCount: Number(row.newsCount) },
        state: state === "resolved" ? "ended" : state,
        end: resolution ? { at: resolvedAt ?? 0, how: RESOLUTIONS[resolution] } : undefined,
        isActive: Number(row.isActive) === 1,
        startedAt: row.startedAt ?? row.openedAt,
        snoozeEnds: [
          row.snoozedUntil ?? [],
          Object.values(JSON.parse(row.snoozedGroups) as Incident["snoozedGroups"]),
        ].flat(),
      };
    }),
    ...failures.map((row): StoredAlert => {
      const { code, heldUntil, endedAt, ending, destinations } = row;
      const facts = common(row, JSON.parse(row.spec ?? "{}") as Partial<Spec>);
      if (destinations !== null)
        Object.assign(facts.route, { destinations: JSON.parse(destinations) as string[], mentions: [] });
      return {
        ...facts,
        ...{ kind: "failure", code, heldUntil, state: ending ? "ended" : "open" },
        end: ending ? { at: endedAt ?? 0, how: ending === "checked" ? "measured" : "closed" } : undefined,
      };
    }),
  ].sort((a, b) => a.openedAt - b.openedAt);
}

/** The messages that show these alerts, and all others of their causes. */
export async function loadAlertMessages(db: Db, since: number, alerts: readonly AlertFacts[]): Promise<AlertMessage[]> {
  const showings = await db.$queryRaw<
    (Omit<AlertMessage, "subject" | "alertIds"> & {
      kind: AlertMessage["subject"]["kind"];
      subjectId: string;
      alertId: string;
    })[]
  >`
    SELECT m."id", m."subjectKind" AS "kind", m."subjectId", m."destination", l."alertId" FROM "Alert" a
    JOIN "MessageAlert" l ON l."alertId" = a."id" JOIN "Message" m ON m."id" = l."messageId" WHERE ${inScope(since)} AND NOT l."moved"`;
  const messages = new Map<string, AlertMessage>();
  for (const message of await messagesAbout(
    db,
    alerts.flatMap(({ told }) => told?.cause?.id ?? []),
  ))
    messages.set(message.id, { ...message, alertIds: [] });
  for (const [id, own] of groupBy(showings, ({ id }) => id)) {
    const [{ kind, subjectId, destination }] = own as [(typeof own)[number]];
    messages.set(id, {
      id,
      subject: { kind, id: subjectId },
      destination,
      alertIds: own.map(({ alertId }) => alertId),
    });
  }
  return [...messages.values()];
}

const ALERTS_DUE = "alerts due";

/** Whether time has brought something to decide. */
export async function areAlertsDue(db: Db, now: number): Promise<boolean> {
  return ((await readCounter(db, ALERTS_DUE)) ?? Infinity) <= now;
}

export async function saveDecision(
  db: Db,
  alerts: readonly StoredAlert[],
  decision: Decision,
  now: number,
): Promise<void> {
  const changes = new Map(decision.alerts.map((change) => [change.id, change]));
  const rows = alerts.flatMap((alert) => {
    const {
      id,
      routedBy: { config, revision, isStored },
    } = alert;
    const { told, isSettled } = changes.get(id) ?? alert;
    if (!changes.has(id) && (isStored || isSettled)) return [];
    return { id, config, revision, told: JSON.stringify(told) ?? null, settledAt: isSettled ? now : null };
  });
  await putRows(db, "Alert", ["id"], rows);
  await addMessages(
    db,
    decision.messages.filter(({ isNew }) => isNew).map(({ message }) => message),
  );
  const links = decision.messages.flatMap(({ message, joined, moved }) => [
    ...joined.map((alertId) => ({ messageId: message.id, alertId, moved: false })),
    ...moved.map((alertId) => ({ messageId: message.id, alertId, moved: true })),
  ]);
  await putRows(db, "MessageAlert", ["messageId", "alertId"], links);
  await setCounter(db, ALERTS_DUE, Math.min(decision.nextAt, Number.MAX_SAFE_INTEGER));
}

/** What has been said of each of these alerts. */
export async function toldOf(db: Db, ids: readonly string[]): Promise<Map<string, Told>> {
  const rows = await inChunks(ids, (piece) =>
    db.alert.findMany({ where: { id: { in: piece } }, select: { id: true, told: true } }),
  );
  return new Map(rows.flatMap(({ id, told }) => (told === null ? [] : [[id, JSON.parse(told) as Told] as const])));
}
