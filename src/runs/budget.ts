import { plural } from "../monitors/words.ts";
import { CheckError } from "../queries/errors.ts";
import type { Uses } from "../services.ts";
import type { Spend } from "../sources/source.ts";
import { addToCounter, countUpTo, readCounter } from "../store/coordination.ts";

export const BUDGET_PREFIX = "budget ";

/** What the keys of a UTC day's counters start with. */
export function budgetDay(now: number): string {
  return BUDGET_PREFIX + new Date(now).toISOString().slice(0, 10);
}

/**
 * Sends a statement if the source's budget for the day allows it. Bytes are known only afterwards, so the statements
 * that cross that limit still run. A source without a budget never touches the store.
 */
export async function withinBudget<Result>(
  app: Uses<"config" | "now" | "store">,
  source: string,
  statement: () => Promise<Result>,
): Promise<Result> {
  const { queries, bytes } = app.config.sources[source]?.daily_budget ?? {};
  if (!queries && !bytes) return statement();
  const { db } = app.store;
  const day = budgetDay(app.now());
  const spent = (amount: string): CheckError =>
    new CheckError(
      "budget_spent",
      `Source "${source}" has spent its daily budget of ${amount}. Checks go on after 00:00 UTC, or when its daily_budget is raised.`,
    );
  const bytesKey = `${day} bytes ${source}`;
  if (bytes && ((await readCounter(db, bytesKey)) ?? 0) >= bytes) throw spent(plural(bytes, "byte"));
  if (queries && !(await countUpTo(db, `${day} queries ${source}`, queries)))
    throw spent(plural(queries, "query", "queries"));
  const result = await statement();
  const { bytesBilled } = result as Pick<Spend, "bytesBilled">;
  if (bytes && bytesBilled) await addToCounter(db, bytesKey, bytesBilled);
  return result;
}
