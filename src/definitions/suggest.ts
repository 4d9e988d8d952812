import { backtestText } from "../cards/backtest.ts";
import type { Bill } from "../cards/bill.ts";
import { settleSpec, sourceProblem } from "../config/config.ts";
import { UserError } from "../errors.ts";
import { hasPast } from "../incidents/catch-up.ts";
import type { RunResult } from "../incidents/run-result.ts";
import { chunks, groupBy, idsOf } from "../lists.ts";
import { newMonitor } from "../monitors/changes.ts";
import { CHAT_OWNER } from "../monitors/monitor.ts";
import { typeOf } from "../monitors/registry.ts";
import { didYouMean, type Spec } from "../monitors/spec.ts";
import { plural } from "../monitors/words.ts";
import { transact, type Transaction } from "../outbox/transaction.ts";
import type { Table, TableRef } from "../queries/catalog.ts";
import { tableMatcher } from "../queries/patterns.ts";
import { estimateTraining } from "../runs/estimate.ts";
import type { RunServices, WriteServices } from "../services.ts";
import { listMonitors, monitorsNamed } from "../store/monitors.ts";
import { storeChanges } from "./change.ts";
import { proposalsByName, tryProposals, type Candidate } from "./proposals.ts";

export interface Suggestion {
  spec: Spec;
  /** What it would have done, in a sentence or two. */
  backtest: string;
}

/** A backtest reads a table's history, so one request looks at no more tables than this. */
const MAX_TABLES = 200;
const TABLES_A_STEP = 10;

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

function verdictOf({ monitor: { spec }, points, notes }: RunResult, now: number): string {
  if (!hasPast(spec)) return "No history to replay: it starts from its first run.";
  const lastAt = points
    .filter(({ status }) => status !== "pending")
    .reduce((latest, { at }) => Math.max(latest, at), 0);
  const latest = new Set(points.filter(({ at }) => at === lastAt).map(({ status }) => status));
  const caution = latest.has("anomaly")
    ? " It would alert now."
    : latest.has("empty")
      ? " It has no rows to judge now."
      : "";
  return [backtestText(points, now) + caution, ...notes].join(" ");
}

/**
 * Proposes monitors for a schema, or for the tables that match a pattern, leaving out each type that a table has
 * already. Stores nothing. `onProgress` counts tables, and `onSkip` says what was left out and why. Where the
 * engine bills by bytes, `mayRead` is asked before any row is read, and nothing is proposed if it says no.
 */
export async function suggestMonitors(
  app: RunServices,
  source: string | undefined,
  schema: string | undefined,
  onProgress?: (done: number, total: number) => unknown,
  onSkip?: (reason: string) => void,
  mayRead?: (bill: Bill) => Promise<boolean>,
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
  const candidates = [...tables.values()]
    .map((table): Candidate => {
      const names = new Map<string, string>();
      const settle: Candidate["settle"] = (keys) => {
        const isNew = !names.has(keys.type);
        const name = names.get(keys.type) ?? freeName(taken, table, keys.type);
        names.set(keys.type, name);
        const { value, problems } = settleSpec(app.config, { name, source, table: table.name, ...keys });
        if (!value && isNew) onSkip?.(`${name}: ${problems[0]?.message}`);
        return value;
      };
      return { table, watched: new Set(watching.get(table.name)?.map(({ type }) => type)), settle };
    })
    .filter((candidate) => proposalsByName(candidate).length > 0);
  // A static table never gets all that its columns' names suggest, and must not keep others from their turn.
  const isUnwatched = ({ watched }: Candidate): number => Number(watched.size === 0);
  const chosen = candidates.toSorted((a, b) => isUnwatched(b) - isUnwatched(a)).slice(0, MAX_TABLES);
  if (candidates.length > MAX_TABLES) {
    const left = plural(candidates.length - MAX_TABLES, "more table");
    onSkip?.(`${left}: one request takes ${MAX_TABLES}. Ask again once these are watched, or give a pattern.`);
  }

  const proposed = chosen.flatMap((one) => proposalsByName(one).map((spec) => ({ spec, table: one.table })));
  const bill = mayRead && (await estimateTraining(warehouse, proposed, app.now()));
  if (bill && !(await mayRead(bill))) return [];

  const suggestions: Suggestion[] = [];
  for (const [index, step] of chunks(chosen, TABLES_A_STEP).entries()) {
    await onProgress?.(index * TABLES_A_STEP, chosen.length);
    for (const results of await tryProposals(app, step)) {
      const counted = results.filter(({ monitor, error }) => !error && typeOf(monitor.spec).fault === "rows");
      if (
        counted.length &&
        counted.every(({ status, points }) => status === "empty" && points.every(({ value }) => !value))
      ) {
        onSkip?.(`${results[0]?.monitor.spec.table}: it has no rows to learn from.`);
        continue;
      }
      for (const result of results) {
        const { spec } = result.monitor;
        if (result.error) onSkip?.(`${spec.name}: ${result.error}`);
        else suggestions.push({ spec, backtest: verdictOf(result, app.now()) });
      }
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
