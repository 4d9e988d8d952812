import { plural } from "../monitors/words.ts";
import { formatBytes } from "./monitor.ts";

/** What it costs to learn from some tables' history once, in a backtest or in their monitors' first runs. */
export interface Bill {
  bytes: number;
  tables: number;
  /** The tables that cost most, the dearest first. */
  largest: { table: string; bytes: number }[];
  /** How many tables the engine would give no figure for. */
  unknown: number;
}

export function billText({ bytes, tables, unknown }: Bill): string {
  const left = unknown ? ` That leaves out ${plural(unknown, "table")}, for which the warehouse gave no estimate.` : "";
  return `Learning from the history of ${plural(tables, "table")} reads up to about ${formatBytes(bytes)}, which the warehouse bills.${left}`;
}

export const suggestBillText = (bill: Bill): string =>
  `${billText(bill)} The backtests read that once, and the first runs of the monitors that you accept read it again.`;

/** Empty for one table, whose figure has been given. */
export function largestText({ largest, tables }: Bill): string {
  const named = largest.map(({ table, bytes }) => `${table} (${formatBytes(bytes)})`);
  return tables > 1 && named.length ? `These cost most: ${named.join(", ")}.` : "";
}
