import { plural } from "../monitors/words.ts";
import { formatBytes } from "./monitor.ts";

/** What it costs, at most, to read some tables' history. */
export interface Bill {
  backtestBytes: number;
  /** For the monitors' first runs. */
  trainingBytes: number;
  tables: number;
  /** The tables that cost most, the dearest first. */
  largest: { table: string; bytes: number }[];
  /** How many tables the engine would give no figure for. */
  unknown: number;
}

export function billText({ trainingBytes, tables, unknown }: Bill): string {
  const left = unknown ? ` That leaves out ${plural(unknown, "table")}, for which the warehouse gave no estimate.` : "";
  return `First training on ${plural(tables, "table")} reads up to about ${formatBytes(trainingBytes)}, which the warehouse bills.${left}`;
}

export const suggestBillText = (bill: Bill): string =>
  `${billText(bill)} Before that, the backtests read up to about ${formatBytes(bill.backtestBytes)}.`;

/** Empty for one table, whose figure has been given. */
export function largestText({ largest, tables }: Bill): string {
  const named = largest.map(({ table, bytes }) => `${table} (${formatBytes(bytes)})`);
  return tables > 1 && named.length ? `These cost most: ${named.join(", ")}.` : "";
}
