import { backtestText } from "../cards/backtest.ts";
import { settleSpec, sourceProblem } from "../config/config.ts";
import { median } from "../detection/numbers.ts";
import { UserError } from "../errors.ts";
import { hasPast } from "../incidents/catch-up.ts";
import type { RunResult } from "../incidents/run-result.ts";
import { chunks, groupBy, idsOf } from "../lists.ts";
import { newMonitor } from "../monitors/changes.ts";
import { CHAT_OWNER } from "../monitors/monitor.ts";
import { MONITOR_TYPES, typeOf } from "../monitors/registry.ts";
import { likelyTimeColumn } from "../monitors/rows.ts";
import { didYouMean, type Spec } from "../monitors/spec.ts";
import { plural } from "../monitors/words.ts";
import { transact, type Transaction } from "../outbox/transaction.ts";
import type { Table, TableRef } from "../queries/catalog.ts";
import { isSourceWide } from "../queries/errors.ts";
import { tableMatcher } from "../queries/patterns.ts";
import { backtestAll } from "../runs/backtest.ts";
import { forPresent } from "../runs/prepare.ts";
import { tryMonitors } from "../runs/run.ts";
import type { RunServices, WriteServices } from "../services.ts";
import { listMonitors, monitorsNamed } from "../store/monitors.ts";
import { WEEK } from "../time/duration.ts";
import { storeChanges } from "./change.ts";

export interface Suggestion {
  spec: Spec;
  /** What it would have done, in a sentence or two. */
  backtest: string;
}

/** A backtest reads a table's history, so one request looks at no more tables than this. */
const MAX_TABLES = 200;
const TABLES_A_STEP = 10;
const BUSY_ROWS_A_DAY = 1000;

function proposals(table: Table, watched: ReadonlySet<string>): { type: string }[] {
  // A table without a row time gets one monitor, and only if it has none.
  if (watched.size && !likelyTimeColumn(table)) return [];
  return Object.entries(MONITOR_TYPES).flatMap(([type, definition]) => {
    const keys = !watched.has(type) && definition.suggest?.(table);
    return keys ? { type, ...keys } : [];
  });
}

function tablesIn(all: readonly TableRef[], source: string, typed = ""): TableRef[] {
  const schemaOf = ({ path }: TableRef): string => path.at(-2) ?? "";
  const schemas = [...new Set(all.map(schemaOf))];
  if (!all.length) throw new UserError(`Source "${source}" has no table that its account can see.`);
  const asked = typed.trim();
  if (!asked && schemas.length === 1) return [...all];
  const inSchema = all.filter((table) => schemaOf(table).toLowerCase() === asked.toLowerCase());
  const matches = tableMatcher([asked]);
  const found = inSchema.length ? inSchema : all.filter(({ name }) => matches(name));
  if (found.length) return found;
  const hint = (asked && didYouMean(asked, schemas)) || ` It has ${plural(schemas.length, "schema")}.`;
  const problem = asked ? `has no schema or table "${asked}"` : `needs a schema to look at, such as ${schemas[0]}`;
  throw new UserError(`Source "${source}" ${problem}.${hint}`);
}

function freeName(taken: Set<string>, { name, path }: Table, type: string): string {
  const suffix = type.replace("_", "-");
  let free = `${path.at(-1)?.slice(-250)}-${suffix}`;
  for (let count = 1; taken.has(free); count++) free = `${name.slice(-250)}-${suffix}${count > 1 ? `-${count}` : ""}`;
  taken.add(free);
  return free;
}

/** What has no history to replay is run once, so that nothing is proposed that cannot run. */
async function tryAll(app: RunServices, specs: readonly Spec[]): Promise<RunResult[]> {
  const once = forPresent(
    specs.flatMap((spec) => (hasPast(spec) ? [] : newMonitor(spec, CHAT_OWNER, null, app.now()))),
  );
  const results = (await Promise.all([backtestAll(app, specs.filter(hasPast)), tryMonitors(app, once)])).flat();
  const down = results.find(({ errorCode }) => errorCode && isSourceWide(errorCode));
  if (down) throw new UserError(down.error ?? "");
  return specs.flatMap(({ name }) => results.find(({ monitor }) => monitor.spec.name === name) ?? []);
}

/** A table with many rows, in nearly every hour of the last week, is counted by the hour. */
async function withFinerBuckets(app: RunServices, results: readonly RunResult[]): Promise<RunResult[]> {
  const lastWeek = ({ points }: RunResult): number[] =>
    points.filter(({ at }) => at >= app.now() - WEEK).map(({ value }) => value ?? 0);
  const busy = results.filter((result) => {
    const { spec } = result.monitor;
    return typeOf(spec).fault === "rows" && spec.bucket && median(lastWeek(result)) >= BUSY_ROWS_A_DAY;
  });
  const hourly = await backtestAll(
    app,
    busy.map(({ monitor: { spec } }) => ({ ...spec, bucket: "1h", schedule: spec.schedule ?? "@hourly" })),
  );
  const steady = hourly.filter((result) => lastWeek(result).filter(Boolean).length >= 0.9 * 7 * 24);
  return results.map((daily) => steady.find(({ monitor }) => monitor.spec.name === daily.monitor.spec.name) ?? daily);
}

function verdictOf({ monitor: { spec }, points }: RunResult, now: number): string {
  if (!hasPast(spec)) return "No history to replay: it starts from its first run.";
  const lastAt = points.reduce((latest, { at }) => Math.max(latest, at), 0);
  const latest = new Set(points.filter(({ at }) => at === lastAt).map(({ status }) => status));
  const caution = latest.has("anomaly")
    ? " It would alert now."
    : latest.has("empty")
      ? " It has no rows to judge now."
      : "";
  return backtestText(points, now) + caution;
}

/**
 * Proposes monitors for a schema, or for the tables that match a pattern, leaving out each type that a table has
 * already. Stores nothing. `onProgress` counts tables, and `onSkip` says what was left out and why.
 */
export async function suggestMonitors(
  app: RunServices,
  source: string | undefined,
  schema: string | undefined,
  onProgress?: (done: number, total: number) => unknown,
  onSkip?: (reason: string) => void,
): Promise<Suggestion[]> {
  const unknown = sourceProblem(app.config, source);
  if (source === undefined || unknown) throw new UserError(unknown ?? "");
  const warehouse = app.sources.get(source);
  const [all, stored] = await Promise.all([warehouse.listTables(), listMonitors(app.store.db)]);
  const tables = await warehouse.describe(tablesIn(all, source, schema).map(({ name }) => name));
  const unapplied = app.config.monitors.map((spec) => ({ ...spec, table: spec.table ?? null }));
  const known = [...stored, ...unapplied];
  // A monitor that has not been applied has no table id yet, so the catalog is asked for each spelling.
  const own = known.flatMap(({ table, type, ...monitor }) =>
    table && monitor.source === source ? { table, type } : [],
  );
  const resolved = await warehouse.describe(
    [...new Set(own.map(({ table }) => table))].filter((name) => !tables.has(name)),
  );
  const watching = groupBy(own, ({ table }) => resolved.get(table)?.name ?? table);
  const taken = new Set(known.map(({ name }) => name));
  const specsByTable = [...tables.values()]
    .map((table) =>
      proposals(table, new Set(watching.get(table.name)?.map(({ type }) => type))).flatMap((keys) => {
        const name = freeName(taken, table, keys.type);
        const { value, problems } = settleSpec(app.config, { name, source, table: table.name, ...keys });
        if (!value) onSkip?.(`${name}: ${problems[0]?.message}`);
        return value ?? [];
      }),
    )
    .filter((specs) => specs.length);
  const chosen = specsByTable.slice(0, MAX_TABLES);
  if (specsByTable.length > MAX_TABLES) {
    const left = plural(specsByTable.length - MAX_TABLES, "more table");
    onSkip?.(`${left}: one request takes ${MAX_TABLES}. Ask again once these are watched, or give a pattern.`);
  }

  const suggestions: Suggestion[] = [];
  for (const [index, step] of chunks(chosen, TABLES_A_STEP).entries()) {
    await onProgress?.(index * TABLES_A_STEP, chosen.length);
    const results = await withFinerBuckets(app, await tryAll(app, step.flat()));
    const sawNoRows = ({ status, points }: RunResult): boolean =>
      status === "empty" && points.every(({ value }) => !value);
    const empty = new Set(results.filter(sawNoRows).map(({ monitor }) => monitor.spec.table));
    for (const table of empty) {
      const cause = results.find(({ monitor, error }) => error && monitor.spec.table === table)?.error;
      onSkip?.(`${table}: ${cause ?? "it has no rows to learn from."}`);
    }
    for (const result of results.filter(({ monitor }) => !empty.has(monitor.spec.table))) {
      const { spec } = result.monitor;
      if (result.error) onSkip?.(`${spec.name}: ${result.error}`);
      else suggestions.push({ spec, backtest: verdictOf(result, app.now()) });
    }
  }
  await onProgress?.(chosen.length, chosen.length);
  return suggestions;
}

/** Creates them all or none, to be edited in chat. `also` joins the transaction, and is given their ids. */
export async function acceptSuggestions(
  app: WriteServices,
  specs: readonly Spec[],
  createdBy: string | null,
  also?: (transaction: Transaction, ids: string[]) => Promise<void>,
): Promise<void> {
  await transact(app, {}, async (transaction) => {
    const monitors = specs.map((spec) => newMonitor(spec, CHAT_OWNER, createdBy, transaction.at));
    const ids = idsOf(monitors);
    await also?.(transaction, ids);
    const names = specs.map(({ name }) => name);
    const [clash] = await monitorsNamed(transaction.db, names);
    if (clash) throw new UserError(`There is now a monitor called ${clash.spec.name}. Nothing was created.`);
    await storeChanges(transaction, monitors, createdBy ?? "tablewatch suggest");
  });
  app.events.emit("due");
}
